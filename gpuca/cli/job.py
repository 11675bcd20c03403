"""A command that can be checkpointed, stopped and resumed."""

import hashlib
import os
import shutil
import signal
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from pathlib import Path
from time import monotonic
from typing import Any

import click
import numpy as np

from gpuca import checkpoint
from gpuca.cli.claims import claim
from gpuca.cli.inputs import Inputs
from gpuca.cli.launch import Stopped
from gpuca.cli.options import DURATION, PATH
from gpuca.errors import InputError, explaining_os_errors
from gpuca.interrupts import ENDING_SIGNALS, deferred_signals
from gpuca.journal import Journal, Piece
from gpuca.output import as_path, check_writable
from gpuca.pacing import Report
from gpuca.paths import exists, is_file
from gpuca.scope import scope, working
from gpuca.stored_job import finished_job_in
from gpuca.team import Team, Total

Store = Callable[[checkpoint.Writer], None]

RESUMED = "gpuca.resumed"
_ARGUMENTS = "gpuca.arguments"
_USUAL_SECONDS = 600


class JobCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)


def checkpointed(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and gives the command a Job in their place."""

    @click.option(
        "--checkpoint",
        "path",
        type=PATH,
        metavar="FILE",
        help="Save the job now and then, and on Ctrl-C or SIGTERM, for `gpuca resume FILE`.",
    )
    @click.option(
        "--checkpoint-every", "seconds", type=DURATION, metavar="TIME", help="[default: 10m]"
    )
    @wraps(command)
    def with_job(path: Path | None, seconds: float | None, **options: Any) -> None:
        if path is None and seconds is not None:
            raise click.UsageError("--checkpoint-every needs --checkpoint FILE")
        command(
            job=Job(path, _USUAL_SECONDS if seconds is None else seconds),
            **options,
        )

    return with_job


class Job:
    """It runs in stages. Only the one under way has a state and a journal in the checkpoint."""

    def __init__(self, path: Path | None, seconds: float) -> None:
        context = click.get_current_context()
        self._kind, self._path, self._seconds = str(context.command.name), path, seconds
        self.team = scope().team
        _check_same_job(context, self.team)
        self.resumed: Path | None = context.meta.get(RESUMED)
        self.facts: dict[str, Any] = {"stage": 0}
        """What has been settled so far, such as a drawn seed."""
        self._inputs: Inputs | None = None
        if path is not None:
            claim(path)
            check_writable(path)
            self._inputs = Inputs(path, self.team)
        if self.resumed is not None and self._inputs is not None:
            with checkpoint.reading(self.resumed) as reader:
                self.facts = reader.facts["job"]
                self._inputs.restore(reader)
        _check_files(context, path, is_new=self.resumed is None)
        self.team.each(None)  # all have looked before the first one writes
        if path is not None:
            folder = os.path.relpath(Path.cwd(), Path(os.path.realpath(path)).parent)
            self.facts |= {"arguments": context.meta[_ARGUMENTS], "folder": folder}
            self.facts["place"] = place_of(path)
        self.had_finished: bool = self.facts.get("finished", False)
        self.first_stage: int = self.facts["stage"]
        self._due = monotonic() + seconds if self.resumed else 0.0
        self._signal = 0
        self._votes: Total | None = None

    @property
    def is_kept(self) -> bool:
        return self._path is not None

    def should_write(self, path: Path) -> bool:
        """What a finished job wrote may have been replaced since, by something newer."""
        return not (self.had_finished and self.team.from_one(path.exists))

    def copy_of(self, name: str | Path) -> Path | None:
        """Of an input that the job has kept."""
        return self._inputs.copy_of(str(name)) if self._inputs else None

    def keep(self, name: str | Path, content: bytes | None = None) -> None:
        """Put an input in the checkpoint, for a job that will read it again."""
        if self._inputs is None or self.copy_of(name):
            return
        if content is not None:
            self._inputs.keep(str(name), lambda copy: copy.write(content))
        elif is_file(path := as_path(name)):
            with explaining_os_errors("read", path), path.open("rb") as file:
                # Some checkpoints hold only a digest of each input.
                if digest := self.facts.get("sources", {}).get(str(path)):
                    if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                        raise InputError(f"{path} has changed since the job began; put it back")
                    file.seek(0)
                self._inputs.keep(str(name), partial(shutil.copyfileobj, file))

    def state_for(self, stage: int) -> Path | None:
        """The checkpoint that a stage goes on from, unless it starts afresh."""
        return self.resumed if stage == self.first_stage else None

    @contextmanager
    def stage(self, number: int, store: Store) -> Iterator[Callable[[Report], Report]]:
        """Gives a wrapper for reports of progress, which may then save or raise Stopped."""
        self.facts |= {"stage": number, "finished": False}
        with ExitStack() as stack:
            journal = self._journal(number, stack)
            self._save = partial(self._write, store, journal)
            stack.enter_context(working(self.team, journal))
            if self.is_kept or self.team.size > 1:
                self._note_signals(stack)
            if self.is_kept and not self._due:
                self._save()
            yield lambda report: partial(self._poll, report)
            self._count_votes(wait=True)

    def conclude(self, stages: int, store: Store, is_finished: bool) -> None:
        """Once before any last files are written, so that a failure loses nothing; then after."""
        if self.is_kept:
            self.facts |= {"stage": stages, "finished": is_finished}
            with deferred_signals():
                self._write(store, Journal(is_kept=False))

    def finish_in_stage(self) -> None:
        """For a job whose results are in its last journal."""
        self._count_votes(wait=True)
        if self.is_kept:
            self.facts["finished"] = True
            self._save()

    def _journal(self, stage: int, stack: ExitStack) -> Journal:
        beside = self._path if self.team.is_first else None
        if (source := self.state_for(stage)) is None:
            journal = Journal(self.is_kept, beside)
        else:
            with checkpoint.reading(source) as reader:
                carried = {
                    name: reader.array(f"carried/{name}") for name in reader.names("carried")
                }
            journal = Journal(True, beside, _earlier_pieces(source))
            journal.carried = carried
        stack.callback(journal.close)
        return journal

    def _note_signals(self, stack: ExitStack) -> None:
        def note(number: int, _frame: object) -> None:
            self._signal = number

        for each in ENDING_SIGNALS:
            if signal.getsignal(each) != signal.SIG_IGN:
                stack.callback(signal.signal, each, signal.signal(each, note))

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
        if self.is_kept and (is_due or any(signals)):
            self._save()
        for number, count in zip(ENDING_SIGNALS, signals, strict=True):
            if count:
                saved = f" To go on: gpuca resume {self._path}" * self.is_kept
                click.echo(f"Interrupted.{saved}", err=True)
                raise Stopped(128 + number)

    def _write(self, store: Store, journal: Journal) -> None:
        assert self._path is not None
        assert self._inputs is not None
        if self.had_finished:
            return
        with checkpoint.writing(self._path, self._kind, is_its_job=True) as writer:
            store(writer)
            self._inputs.store(writer)
            writer.facts["job"] = self.facts
            for name, array in journal.carried.items():
                writer.add(f"carried/{name}", array.copy())
            for index, piece in enumerate(journal.pieces()):
                # Grey frames and cells shrink a hundredfold; a poster would only take longer.
                writer.add(f"journal/{index}", piece, compress=self._kind != "lyapunov")
        self._due = monotonic() + self._seconds


def _earlier_pieces(path: Path) -> Iterator[Piece]:
    with checkpoint.reading(path) as reader:
        for index in range(len(reader.names("journal"))):
            yield reader.array(f"journal/{index}")


def place_of(path: Path) -> int:
    """It tells whether a checkpoint has been moved, without giving away where it was."""
    return zlib.crc32(os.fsencode(Path(os.path.realpath(path)).parent))


def _check_same_job(context: click.Context, team: Team) -> None:
    options = {name: value for name, value in context.params.items() if name != "device"}
    if len(set(team.each(repr((context.command.name, Path.cwd(), sorted(options.items())))))) > 1:
        raise InputError(
            "the processes differ in their arguments or folders, so they cannot share one job; if "
            "they are separate jobs, set GPUCA_MPI=0"
        )


def _check_files(context: click.Context, path: Path | None, is_new: bool) -> None:
    for name, value in context.params.items():
        for each in value if isinstance(value, tuple) else [value]:
            if name != "path" and isinstance(each, Path):
                if path and os.path.realpath(path) == os.path.realpath(each):
                    raise InputError(f"--checkpoint would replace {each}; choose another name")
                if name == "outputs":
                    finished_job_in(each)
    if path is None or not is_new:
        return
    earlier = finished_job_in(path)
    if earlier is None and exists(path) and path.stat().st_size:
        raise InputError(f"{path} exists, and is not a job's checkpoint; choose another name")
    if earlier is None:
        return
    draws_a_seed = earlier.get("seed") is not None and context.params.get("seed") is None
    if draws_a_seed or earlier["job"]["arguments"] != context.meta[_ARGUMENTS]:
        raise InputError(f"{path} holds the end of another job; choose another name, or delete it")
