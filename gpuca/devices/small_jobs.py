"""With no device named, a job stays on NumPy for as long as a kernel would take to get ready."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from gpuca.core.team import Team
from gpuca.devices.base import Device
from gpuca.devices.cache import Notes
from gpuca.devices.choice import named_device, open_device

# Roughly, the seconds that it takes to start a runtime, and to compile a kernel as well.
_STARTING, _COMPILING = 0.25, 2.0


class Undecided(Device):
    """NumPy, for now. A `kernel` is named by whatever makes it need compiling afresh."""

    def __init__(self) -> None:
        self.on_moving: Callable[[Device], object] = lambda _: None
        # For the whole process, or a loop of small jobs would never get a kernel.
        self._spent: dict[str, float] = defaultdict(float)

    @cached_property
    def _notes(self) -> Notes:
        return Notes("any device")

    def spend(self, kernel: str, seconds: float) -> None:
        """Count work that NumPy has done in the kernel's place."""
        self._spent[kernel] += seconds

    def is_outgrown(self, kernel: str, seconds: float) -> bool:
        """Whether the kernel would pay, if NumPy has that much more to do."""
        wait = _STARTING if self._notes.get(f"{kernel} has been compiled") else _COMPILING
        return self._spent[kernel] + seconds > wait

    def choice(
        self, kernel: str, seconds: float, best: Callable[[], Device] = open_device
    ) -> Device:
        """This again, or else the best device."""
        if not self.is_outgrown(kernel, seconds):
            return self
        if self._spent[kernel] < math.inf:
            self._notes.put(f"{kernel} has been compiled", True)
        self._spent[kernel] = math.inf
        self.on_moving(device := best())
        return device


UNDECIDED = Undecided()


def device_for_job(name: str | Device | None, team: Team, can_wait: bool = True) -> Device:
    """As `open_device`, for a job that can move. A team's processes could not agree on when."""
    is_movable = can_wait and team.size == 1
    return named_device(name, team) or (UNDECIDED if is_movable else open_device(None, team))


def name_to_keep(device: Device) -> str | None:
    """What a pickle stores, to open the same device again."""
    return None if device is UNDECIDED else device.name
