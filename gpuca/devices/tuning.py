"""Finding the fastest of a few ways to launch a kernel, out of a long job's time."""

import math
from collections.abc import Callable, Sequence
from time import perf_counter

from gpuca.devices.base import KernelDevice
from gpuca.errors import DeviceError

SHARE_OF_A_JOB = 0.03
TRIAL_SECONDS = 0.01
"""About as long as it takes to tell two candidates apart."""

_FIRST_GUESS = 2.0  # seconds for a trial, most of which go to the compiler
_CLEAR_WIN = 0.98


class Tuner[T]:
    """Pits the best so far against one candidate at a time, and notes who won.

    The candidates must all give the same results. The first is used until another has beaten it.
    """

    def __init__(
        self, device: KernelDevice, topic: str, candidates: Sequence[T], cost: float = _FIRST_GUESS
    ) -> None:
        self._device, self._topic, self._cost = device, f"the fastest for {topic}", cost
        self._candidates = {repr(each): each for each in candidates}
        self._before = device.busy_seconds, device.tuning_seconds

    @property
    def best(self) -> T:
        return self._candidates[self._ranking()[0]]

    def improve(self, seconds_of: Callable[[T], float]) -> bool:
        """Hold as many trials as the job so far has paid for, and say whether there were any."""
        before = self._device.tuning_seconds
        while self._can_afford_a_trial() and (name := self._untried()):
            device, (best, *beaten), start = self._device, self._ranking(), perf_counter()
            try:
                # The challenger goes first, since a card's clock drops while the compiler runs.
                challenge = seconds_of(self._candidates[name])
            except DeviceError:  # the job is sound without it
                challenge = math.inf
            wins = challenge < _CLEAR_WIN * seconds_of(self._candidates[best])
            device.notes.put(self._topic, [name, best, *beaten] if wins else [best, *beaten, name])
            self._cost = perf_counter() - start
            device.tuning_seconds += self._cost
        return self._device.tuning_seconds > before

    def _can_afford_a_trial(self) -> bool:
        device = self._device
        tuning = device.tuning_seconds - self._before[1]
        working = device.busy_seconds - self._before[0] - tuning
        return device.tunes_at_once or tuning + self._cost <= SHARE_OF_A_JOB * working

    def _ranking(self) -> list[str]:
        """Those that have been tried, the best first."""
        noted = self._device.notes.get(self._topic)
        known = [n for n in map(str, noted) if n in self._candidates] if type(noted) is list else []
        return known or [next(iter(self._candidates))]

    def _untried(self) -> str | None:
        tried = self._ranking()
        return next((name for name in self._candidates if name not in tried), None)


def seconds_each(device: KernelDevice, queue: Callable[[], object]) -> float:
    """How long the device takes over what `queue` gives it, once it is warm."""
    times: list[float] = []
    device.wait()
    while len(times) < 3 or sum(times) < 2 * TRIAL_SECONDS:
        start = perf_counter()
        queue()
        device.wait()
        times.append(perf_counter() - start)
    return min(times)
