"""The Tierra part of `gpuca bench`."""

from collections.abc import Iterator
from functools import partial

from gpuca.core.quantities import counted
from gpuca.core.timing import Measurement, best_seconds, require_equal
from gpuca.devices import HOST, Device
from gpuca.tierra.batch import Tierra

# A small soup fills, and starts to reap and evolve, soon enough for NumPy to follow it.
_CHECKED = {"SoupSize": 3000, "GenPerFlaw": 4, "GenPerInsIns": 4}


def check(device: Device) -> None:
    ours, reference = (Tierra(1, 1, _CHECKED, device=d).run(100_000) for d in (device, HOST))
    for part in (Tierra.memory, Tierra.cells):
        require_equal(part(ours), part(reference), "run", device.name)


def measure(device: Device, seconds: float, is_small: bool = False) -> Iterator[Measurement]:
    """Check the kernel against NumPy, then time it on stock soups that have filled."""
    check(device)
    count, step = (
        (8192, 100_000) if device.is_gpu else (1, 50_000) if device is HOST else (32, 10**6)
    )
    count = min(count, 2) if is_small else count
    soups = Tierra(count, 1, device=device).run(10**6)
    rate = count * step / best_seconds(partial(soups.run, step), seconds)
    yield Measurement("tierra", "run", counted(count, "soup"), rate, "instructions/s")
