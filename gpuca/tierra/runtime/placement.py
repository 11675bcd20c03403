"""Which device suits a batch: a GPU runs many soups faster than the CPU, and a few slower."""

from contextlib import suppress
from functools import cache, partial
from typing import Any

from gpuca.core.team import ALONE, Team
from gpuca.core.timing import best_seconds
from gpuca.devices import UNDECIDED, Device, KernelDevice, open_device
from gpuca.devices.choice import best_cpu
from gpuca.devices.host import usable_cores
from gpuca.devices.tuning import SHARE_OF_A_JOB
from gpuca.errors import CapacityError, DeviceError
from gpuca.tierra.runtime.runner import Runner
from gpuca.tierra.settings import Setup

# Until it has been measured: how many times more slowly a GPU runs one soup than a CPU core does.
_SOUPS_A_CORE_FOR_A_GPU = 128
_MOST_SOUPS_TRIED = 4096
_UNTIMED, _TIMED = 500_000, 50_000  # instructions
_SECONDS_TO_MEASURE = 30

_SECONDS_ON_NUMPY = 1e-6  # for an instruction, roughly
# A large batch is made where it is likely to end up.
_LIKELY_INSTRUCTIONS = 20_000


def first_device(soups: int, team: Team) -> Device:
    if team.size > 1:
        return best_device(soups, team)
    return device_for(soups, soups * _LIKELY_INSTRUCTIONS)


def device_for(soups: int, instructions: float) -> Device:
    """For a batch that is still on NumPy, and has that many to run in all."""
    seconds = instructions * _SECONDS_ON_NUMPY
    return UNDECIDED.choice("Tierra", seconds, partial(best_device, soups))


def count_on_numpy(instructions: int) -> None:
    UNDECIDED.spend("Tierra", instructions * _SECONDS_ON_NUMPY)


def best_device(soups: int, team: Team = ALONE) -> Device:
    cpu, _turn = best_cpu(), team.rank_on_host  # which all must work out together
    return cpu if cpu and soups < _fewest_for_a_gpu(cpu) else open_device(None, team)


def learn_from(device: Device) -> None:
    """Measure where a GPU takes over, if the work on `device` so far has paid for that."""
    is_long = getattr(device, "busy_seconds", 0) * SHARE_OF_A_JOB >= _SECONDS_TO_MEASURE
    if is_long:
        _measure_once()


@cache
def _measure_once() -> None:
    cpu, gpu = best_cpu(), open_device()
    if cpu and _noted(cpu).get("gpu") != gpu.description:
        with suppress(CapacityError, DeviceError):  # the job is sound without it
            measure_switch(gpu)


def measure_switch(gpu: Device) -> int | None:
    """Note the fewest soups that it runs faster than the CPU does; None if there is no choice."""
    if not gpu.is_gpu or (cpu := best_cpu()) is None:
        return None
    soups, on_cpu = _fewest_for_a_gpu(cpu), _rate(cpu, 4 * usable_cores())
    # A GPU's rate grows nearly in proportion to the batch, so two guesses come close.
    for _ in range(2):
        tried = min(soups, _MOST_SOUPS_TRIED)
        soups = max(round(tried * on_cpu / _rate(gpu, tried)), 1)
    cpu.notes.put(_topic(), {"gpu": gpu.description, "soups": soups})
    return soups


def _fewest_for_a_gpu(cpu: KernelDevice) -> int:
    return int(_noted(cpu).get("soups", _SOUPS_A_CORE_FOR_A_GPU * usable_cores()))


def _noted(cpu: KernelDevice) -> dict[str, Any]:
    return cpu.notes.get(_topic()) or {}


def _topic() -> str:
    """It is among the CPU's notes, so that a small batch need not open the GPU."""
    return f"the fewest Tierra soups that a GPU runs faster than {usable_cores()} cores"


def _rate(device: Device, soups: int) -> float:
    runner = Runner(Setup.checked(soups, 1, None, None), device).run_for(_UNTIMED)
    return soups * _TIMED / best_seconds(partial(runner.run_for, _TIMED), 0)
