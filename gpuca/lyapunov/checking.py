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


def agrees_with_numpy(engine_for: Callable[[Orbits], Engine], like: Orbits) -> bool:
    """In the precision and form of `like`. No orbit is chaotic, since those differ."""
    recipe = preset("standard").changed(a=(2.3, 2.9), b=(2.2, 2.8), warmup=101, iterations=203)
    orbits, colouring = replace(like, view=recipe.view), Colouring(recipe.style.palette, 1, 8)

    def results(engine: Engine) -> list[np.ndarray]:
        plain, fine = (_tables(orbits, Frame.of(recipe.view, _SHAPE, side)) for side in (1, 2))
        exponents = engine.exponents(*plain, report=lambda _: None)
        return [exponents, engine.pixels(*fine, colouring=colouring, report=lambda _: None) / 1]

    ours, reference = results(engine_for(orbits)), results(NumpyEngine(orbits))
    return all(
        abs(a - b).max() <= most for a, b, most in zip(ours, reference, (1e-3, 1), strict=True)
    )


def _tables(orbits: Orbits, frame: Frame) -> tuple[Reals, Reals]:
    across, down = (orbits.table(axis, range(axis.pixels)) for axis in (frame.across, frame.down))
    return across, down
