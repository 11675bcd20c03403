"""A small case for the kernels, with which a device proves itself."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpuca.lyapunov.engine import Engine
from gpuca.lyapunov.frame import Frame
from gpuca.lyapunov.numpy_engine import NumpyEngine
from gpuca.lyapunov.orbits import Orbits, Reals
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.presets import preset

_SHAPE = (9, 70)
# In any order, these rates keep every orbit stable and well away from a derivative of 0.
_RATES = (2.5, 2.8)
_MOST_STEPS = 5000


def agrees_with_numpy(engine_for: Callable[[Orbits], Engine], like: Orbits) -> bool:
    """With the very program that `like` needs, unless its orbits are too long for NumPy."""
    view = like.view.changed(a=_RATES, b=_RATES, x0=0.6, fixed=dict.fromkeys(like.view.fixed, 2.6))
    if view.steps > _MOST_STEPS:
        view = view.changed(warmup=101, iterations=203)
    orbits, colouring = replace(like, view=view), Colouring(preset("standard").style.palette, 1, 8)

    def results(engine: Engine) -> list[np.ndarray]:
        plain, fine = (_tables(orbits, Frame.of(view, _SHAPE, side)) for side in (1, 2))
        exponents = engine.exponents(*plain, report=lambda _: None)
        return [exponents, engine.pixels(*fine, colouring=colouring, report=lambda _: None) / 1]

    ours, reference = results(engine_for(orbits)), results(NumpyEngine(orbits))
    return all(
        abs(a - b).max() <= most for a, b, most in zip(ours, reference, (1e-3, 1), strict=True)
    )


def _tables(orbits: Orbits, frame: Frame) -> tuple[Reals, Reals]:
    across, down = (orbits.table(axis, range(axis.pixels)) for axis in (frame.across, frame.down))
    return across, down
