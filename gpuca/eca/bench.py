"""The elementary automata's part of `gpuca bench`."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from gpuca.core.timing import Measurement, best_seconds, require_equal
from gpuca.devices import HOST, Device
from gpuca.eca.automaton import ECA

# Enough updates for one rule to get the kernel of its own.
_CHECKED_WIDTH, _CHECKED_GENERATIONS = 1_000_003, 600


def measure(device: Device, seconds: float, is_small: bool = False) -> Iterator[Measurement]:
    """Check each form of the kernel against NumPy, then time it."""
    cells = 2**16 if is_small else 2**28 if device.is_gpu else 2**20
    cases: list[tuple[str, list[int], Callable[[ECA, int], object], int]] = [
        ("step, rule 30", [30], ECA.step, 8192),
        ("step, 4 rules", [30, 54, 90, 110], ECA.step, 2048),
        ("record and count", [30], ECA.populations, 256),
    ]
    for kernel, rule, run, generations in cases:
        checked = [
            ECA.random(_CHECKED_WIDTH // len(rule), 0.5, 1, rule=rule, device=d)
            for d in (device, HOST)
        ]
        ours, reference = (each.step(_CHECKED_GENERATIONS).history(3) for each in checked)
        require_equal(ours, reference, kernel, device.name)

        rows = ECA.random(cells // len(rule), 0.5, 1, rule=rule, device=device)
        generations //= 8 if device is HOST else 1
        rate = cells * generations / best_seconds(partial(run, rows, generations), seconds)
        yield Measurement("eca", kernel, f"{math.prod(rows.shape)} cells", rate, "cell updates/s")
