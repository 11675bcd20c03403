"""Taking a job through its stages, saving it now and then, and stopping it on a signal."""

import os
import signal
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Self

import numpy as np

from gpuca.core.files import check_writable, claiming
from gpuca.core.pacing import Report
from gpuca.core.signals import ENDING_SIGNALS, deferred_signals
from gpuca.core.team import Team, Total
from gpuca.jobs import checkpoint
from gpuca.jobs.inputs import Inputs
from gpuca.jobs.journal import Journal
from gpuca.jobs.stages import Monitor, Stage, Stopped, Work

USUAL_SECONDS = 600


@dataclass
class JobRecord:
    description: dict[str, Any]
    """The fields of the job, as JSON has them."""
    device: str | None = None
    checkpoint_every: float = USUAL_SECONDS
    remarks: dict[str, Any] = field(default_factory=dict)
    folder: str = "."
    """Where the job began, from the checkpoint's folder."""
    place: int | None = None
    stage: int = 0
    finished: bool = False
    settled: dict[str, Any] = field(default_factory=dict)
    """What the job has decided so far, such as a drawn seed."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of inputs that a job of format 1 has not copied."""

    @classmethod
    def from_format_1(cls, job: dict[str, Any]) -> tuple[Self, list[str]]:
        """With the command line, which stands in for its description, device and interval."""
        settled = dict(job)
        kept = {name: settled.pop(name) for name in ("folder", "stage", "finished")}
        place, digests = settled.pop("place", None), settled.pop("sources", {})
        arguments = list(settled.pop("arguments"))
        return cls({}, **kept, place=place, settled=settled, digests=digests), arguments

    def note_place(self, path: Path) -> None:
        self.folder = os.path.relpath(Path.cwd(), Path(os.path.realpath(path)).parent)
        self.place = place_of(path)


def place_of(path: Path) -> int:
    """It tells whether a checkpoint has been moved, without giving away where it was."""
    return zlib.crc32(os.fsencode(Path(os.path.realpath(path)).parent))


class Run:
    """One go at a job. Only the stage under way has a state and a journal in the checkpoint."""

    def __init__(
        self,
        kind: str,
        record: JobRecord,
        path: Path | None,
        is_resumed: bool,
        device: str | None,
        team: Team,
        monitor: Monitor,
        ending: ExitStack,
    ) -> None:
        """What it takes is given back when `ending` closes."""
        self.device, self.team, self.monitor = device, team, monitor
        self.is_kept, self.resumed = path is not None, path if is_resumed else None
        self.first_stage, self._had_finished = record.stage, record.finished
        self._kind, self._record, self._path, self._ending = kind, record, path, ending
        self._due = monotonic() + record.checkpoint_every if is_resumed else 0.0
        self._signal = 0
        self._votes: Total | None = None
        if path is not None:
            self.claim(path)
            check_writable(path, team)
            record.note_place(path)
        self.inputs = ending.enter_context(closing(Inputs(path, team, record.digests)))
        if self.resumed is not None:
            with checkpoint.reading(self.resumed) as reader:
                self.inputs.restore(reader)

    def claim(self, path: Path, as_folder: bool = False) -> None:
        """Keep other jobs away from it until this one ends."""
        if self.team.is_first:
            self._ending.enter_context(claiming(path, as_folder))

    def settled[Settled](self, kind: Callable[..., Settled]) -> Settled:
        """A dataclass whose fields are saved with the job, as they were when it last was."""
        settled = kind(**self._record.settled)
        self._record.settled = vars(settled)
        return settled

    def should_write(self, path: Path) -> bool:
        """What a finished job wrote may have been replaced since, by something newer."""
        return not (self._had_finished and self.team.from_one(path.exists))

    def carry_out[Result](self, work: Work[Result]) -> Result:
        # Between stages, the last checkpoint is as good as any. A team has no vote there.
        self._ending.enter_context(
            self._handling_signals(self._stop, self.is_kept and self.team.size == 1)
        )
        for number, stage in list(enumerate(work.stages))[self.first_stage :]:
            source = self.resumed if number == self.first_stage else None
            task = stage.begin(source)
            self._record.stage, self._record.finished = number, False
            try:
                with self.monitor.watching(task) as report:
                    self._advance(work, stage, source, report)
            except BaseException as error:
                work.cut_short(error)
                raise
            stage.end()
        if work.has_last_files:
            self._save_the_end(work, is_finished=False)
        result = work.conclude()
        self._save_the_end(work, is_finished=True)
        return result

    def _advance(self, work: Work[Any], stage: Stage, source: Path | None, report: Report) -> None:
        # A lone process with nothing to save is left to its usual handlers.
        noting = self._handling_signals(self._note_signal, self.is_kept or self.team.size > 1)
        with closing(Journal(self._path, self.team.is_first)) as journal, noting:
            if source is not None:
                journal.restore(source)
            self._save = partial(self._write, work, journal)
            if not self._due:
                self._save()
            stage.advance(partial(self._poll, report), journal)
            self._count_votes(wait=True)

    def _save_the_end(self, work: Work[Any], is_finished: bool) -> None:
        self._record.stage, self._record.finished = len(work.stages), is_finished
        with deferred_signals():
            self._write(work, Journal())

    @contextmanager
    def _handling_signals(self, handle: Callable[[int], None], is_wanted: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if is_wanted and threading.current_thread() is threading.main_thread():
                for each in ENDING_SIGNALS:
                    if signal.getsignal(each) not in (signal.SIG_IGN, None):
                        usual = signal.signal(each, lambda number, _frame: handle(number))
                        stack.callback(signal.signal, each, usual)
            yield

    def _note_signal(self, number: int) -> None:
        self._signal = number

    def _stop(self, number: int) -> None:
        text = "Interrupted." + f" To go on: gpuca resume {self._path}" * bool(self._due)
        self.monitor.note(text)
        raise Stopped(text, number)

    def _poll(self, report: Report, done: int) -> None:
        report(done)
        self._count_votes(wait=self.team.size == 1)

    def _count_votes(self, wait: bool) -> None:
        """A team acts on the votes of the call before, so that none of it has to wait for them."""
        if self._votes is not None:
            self._act(self._votes)
        is_due = self.is_kept and self.team.is_first and monotonic() >= self._due
        votes = [is_due, *(self._signal == each for each in ENDING_SIGNALS)]
        self._votes = self.team.start_total(np.array(votes, np.int64))
        if wait:
            self._act(self._votes)

    def _act(self, votes: Total) -> None:
        (is_due, *signals), self._votes = votes.result().tolist(), None
        if is_due or any(signals):
            self._save()
        for number, count in zip(ENDING_SIGNALS, signals, strict=True):
            if count:
                self._stop(number)

    def _write(self, work: Work[Any], journal: Journal) -> None:
        if self._path is None or self._had_finished:
            return
        with checkpoint.writing(self._path, self._kind, self.team, is_its_job=True) as writer:
            work.store(writer)
            self.inputs.store(writer)
            journal.store(writer, work.compresses_journal)
            writer.facts["job"] = vars(self._record)
        self._due = monotonic() + self._record.checkpoint_every
