"""The Lyapunov part of `gpuca bench`."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import format_size
from gpuca.core.timing import Measurement, best_seconds, require_equal
from gpuca.devices import HOST, Device
from gpuca.lyapunov.fractal import Lyapunov

_CHECKED_SHAPE = (48, 64)


def measure(device: Device, seconds: float, is_small: bool = False) -> Iterator[Measurement]:
    """Check each kernel against NumPy, then time it. Steps that early exit skips count too."""
    shape = _CHECKED_SHAPE if is_small else default_shape(device)
    ours, reference = Lyapunov(device=device), Lyapunov(device=HOST)
    steps = math.prod(shape) * ours.view.steps
    for precision in ("float32", "float64") if device.has_float64 else ("float32",):
        kernel = f"exponents, {precision}"
        result, expected = (f.exponents(_CHECKED_SHAPE, precision) for f in (ours, reference))
        require_alike(result, expected, 1e-3, kernel, device.name)
        rate = steps / best_seconds(partial(ours.exponents, shape, precision), seconds)
        yield Measurement("lyapunov", kernel, format_size(shape), rate, "steps/s")

    kernel = "pixels of 4x4 samples"
    require_alike(
        ours.render(_CHECKED_SHAPE), reference.render(_CHECKED_SHAPE), 1, kernel, ours.device
    )
    shape = (shape[0] // 4, shape[1] // 4)
    steps = math.prod(shape) * 16 * ours.view.steps
    rate = steps / best_seconds(partial(ours.render, shape), seconds)
    yield Measurement("lyapunov", kernel, format_size(shape), rate, "steps/s")


def default_shape(device: Device) -> tuple[int, int]:
    return (8192, 8192) if device.is_gpu else (512, 512) if device is HOST else (2048, 2048)


def require_alike(
    result: NDArray[np.generic],
    expected: NDArray[np.generic],
    within: float,
    kernel: str,
    device: str,
) -> None:
    """Chaotic samples, a fifth of the standard view, can agree only on average."""
    errors = (result.astype(float) - expected.astype(float)) / within
    alike = np.mean(abs(errors) <= 1) > 0.7 and abs(errors.mean()) < 1
    require_equal(alike, True, kernel, device)
