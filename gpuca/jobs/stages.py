"""What a system supplies to carry out a job, and what is told of it meanwhile."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from gpuca.core.pacing import Progress, Report, reporting
from gpuca.jobs import checkpoint
from gpuca.jobs.journal import Journal


class Task(NamedTuple):
    """What a stage's progress counts: `total` of `noun`, each worth `work_each` of `unit`."""

    total: int | None
    noun: str
    work_each: int
    unit: str
    details: Callable[[], str] = str
    """Lines that say how things stand."""


class Stage(NamedTuple):
    """A part of a job, which can be saved and stopped at each of its reports of progress."""

    begin: Callable[[Path | None], Task]
    """Gets the checkpoint that it goes on from, unless it starts afresh."""
    advance: Callable[[Report, Journal], object]
    end: Callable[[], object] = bool
    """Called once no checkpoint can send the job back into this stage."""


class Work[Result](ABC):
    """The systems, files and results of one job, while it is carried out."""

    stages: Sequence[Stage]
    has_last_files = False
    """Whether `conclude` writes any. The job is then saved first, so a failure loses nothing."""
    compresses_journal = True

    def store(self, writer: checkpoint.Writer) -> None:  # noqa: B027
        """Put the present state in a checkpoint."""

    @abstractmethod
    def conclude(self) -> Result: ...

    def cut_short(self, error: BaseException) -> None:  # noqa: B027
        """Called in place of `conclude` if a stage fails or is stopped."""


class Monitor:
    """Told what a job is doing. This one only passes on each stage's progress."""

    takes_partial_results = False

    def __init__(self, progress: Progress = None) -> None:
        self._report = reporting(progress)
        self.remarks: dict[str, Any] = {}
        """They are kept in the checkpoint, for the monitor that sees the job resumed."""

    def note(self, text: str) -> None:
        """Something that a person would want to know."""

    def working_on(self, device: str) -> None:
        """Called once, when the device has been chosen."""

    def watching(self, task: Task) -> AbstractContextManager[Report]:
        return nullcontext(self._report)

    def partial_result(self, result: Any) -> None:
        """What there is of a job that is about to raise an exception."""


class Stopped(KeyboardInterrupt):
    """A signal has stopped a job in all its processes, and any checkpoint has been saved."""

    def __init__(self, text: str, number: int) -> None:
        super().__init__(text)
        self.signal = signal.Signals(number)
