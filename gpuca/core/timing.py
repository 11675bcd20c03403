"""What every system's benchmark shares."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from gpuca.errors import DeviceError


@dataclass(frozen=True)
class Measurement:
    system: str
    kernel: str
    size: str
    rate: float
    unit: str


def require_equal(result: ArrayLike, expected: ArrayLike, kernel: str, device: str) -> None:
    if not np.array_equal(result, expected):
        raise DeviceError(f"{kernel!r} on {device} disagrees with NumPy; do not trust this device")


def best_seconds(action: Callable[[], object], budget: float, least_runs: int = 2) -> float:
    """The shortest time that `action` takes, over the runs that fit in `budget` seconds."""
    times: list[float] = []
    while len(times) < least_runs or sum(times) < budget:
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return min(times)
