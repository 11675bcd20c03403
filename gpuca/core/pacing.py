"""Cutting work into short launches.

A device runs behind the host, and nothing stops a launch once it is queued. Keeping only a
little queued is what allows Ctrl-C and progress bars, and keeps display watchdogs quiet.
"""

from collections.abc import Callable, Iterator
from time import perf_counter

from gpuca.core.team import ALONE, Team
from gpuca.errors import InputError

Report = Callable[[int], object]
"""Told now and then how much is done. It stops the work by raising an exception."""
Progress = Report | None

TARGET_SECONDS = 0.1

# Work is counted in words read or updated. The slowest devices do this much in about the target.
_FIRST_ALLOWANCE = 1 << 22
_FASTEST_GROWTH = 8


def next_allowance(allowance: int, done: int, seconds: float) -> int:
    """The work that fits in TARGET_SECONDS, given that `done` took `seconds`."""
    fitting = int(done * TARGET_SECONDS / max(seconds, 1e-9))
    return max(1, min(fitting, allowance * _FASTEST_GROWTH))


class Pacer:
    """Calls `wait` about every TARGET_SECONDS, learning how much work that is."""

    def __init__(self, wait: Callable[[], None], team: Team = ALONE) -> None:
        self._wait, self._team = wait, team
        self._allowance = _FIRST_ALLOWANCE
        self._queued = 0
        self._since = perf_counter()
        self._has_waited = False

    def resume(self) -> None:
        """Go on after an idle spell, with what has been learnt. Nothing may be queued."""
        self._queued, self._since, self._has_waited = 0, perf_counter(), False

    def room(self) -> int:
        """The words that may be queued at once. If a wait is due, that comes first."""
        if self._queued >= self._allowance:
            self._catch_up()
        return self._allowance

    def count(self, words: int) -> None:
        """They are about to be queued."""
        self._queued += words

    def slices(
        self, count: int, cost: int, wave: int = 1, most: int = 2**63
    ) -> Iterator[tuple[int, int]]:
        """Split `count` tasks of `cost` words each into (first, how many), to start in turn.

        Slices hold whole multiples of `wave`, the number of tasks that run side by side, and
        no more than `most` tasks.
        """
        first = 0
        while first < count:
            waves = max(1, self.room() // (cost * wave))
            size = min(waves * wave, count - first, most)
            self.count(size * cost)
            yield first, size
            first += size

    def now_and_then(self, action: Callable[[], object]) -> None:
        """Do `action` if a wait has come due since it was last done. Its time does not count.

        A team does it together.
        """
        if any(self._team.each(self._has_waited or self._queued >= self._allowance)):
            self._catch_up()
            action()
            self._since, self._has_waited = perf_counter(), False

    def _catch_up(self) -> None:
        self._wait()
        now = perf_counter()
        self._allowance = next_allowance(self._allowance, self._queued, now - self._since)
        self._queued, self._since, self._has_waited = 0, now, True


def reporting(progress: Progress) -> Report:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function such as print, not {progress!r}")
    return progress or (lambda _: None)


def after(done: int, progress: Progress) -> Report:
    """For a later part of a job, of which that much is already done."""
    report = reporting(progress)
    return lambda more: report(done + more)


def standing_at(done: int, progress: Progress) -> Report:
    """For work that is not counted, during which `progress` must still be able to stop the job."""
    report = reporting(progress)
    return lambda _: report(done)
