"""What a command says while it works, on streams that may be closed or full by then."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractContextManager,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from datetime import timedelta
from time import perf_counter
from typing import Any, TextIO, cast

import click

from gpuca import Monitor
from gpuca.core.pacing import Report
from gpuca.core.team import Team
from gpuca.devices import UNDECIDED, Device, open_device
from gpuca.jobs import Task

_SECONDS_BETWEEN_LOG_LINES = 30
_SECONDS_BETWEEN_DETAILS = 0.25

Show = Callable[[Any, bool], None]
"""Prints a result, as JSON if so told."""


class _Forgiving:
    """A stream that keeps its first fault to itself, and drops what comes after."""

    def __init__(self, stream: TextIO, faults: list[OSError]) -> None:
        self._stream, self._faults = stream, faults

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        return _Forgiving(found, self._faults) if name == "buffer" else found

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self._faults.append(error)
            # Or Python would meet the fault again as it exits.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """A message that fails costs no result. Lost output is reported once all else is done."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    faults: list[OSError] = []
    try:
        with (
            redirect_stdout(sys.stdout and cast(TextIO, _Forgiving(sys.stdout, faults))),
            redirect_stderr(sys.stderr and cast(TextIO, _Forgiving(sys.stderr, []))),
        ):
            yield
    except SystemExit as ending:
        if ending.code or not faults:
            raise
    if faults:
        if not isinstance(faults[0], BrokenPipeError):  # whose reader has seen enough
            click.echo(f"Error: cannot write to standard output: {faults[0].strerror}", err=True)
        sys.exit(1)


def announce(name: str | Device) -> None:
    """Say which device is at work, and say so again if the job outgrows NumPy."""
    device = open_device(name)
    UNDECIDED.on_moving = lambda better: None if better.name == device.name else announce(better)
    click.echo(f"Device {device.name}: {device.description}", err=True)


class Terminal(Monitor):
    takes_partial_results = True

    def __init__(self, team: Team, show: Show, as_json: bool) -> None:
        super().__init__()
        self._team, self._show, self.remarks = team, show, {"json": True} if as_json else {}

    def note(self, text: str) -> None:
        click.echo(text, err=True)

    def working_on(self, device: str) -> None:
        announce(device)

    def watching(self, task: Task) -> AbstractContextManager[Report]:
        # Details would ask the other processes, which are not listening.
        return _progress(task if self._team.size == 1 else task._replace(details=str))

    def show(self, result: Any) -> None:
        self._show(result, self.remarks.get("json", False))

    partial_result = show


@contextmanager
def _progress(task: Task) -> Iterator[Report]:
    """A terminal gets a bar, and a log gets a line now and then."""
    total, noun, work_each, unit, details = task
    start = last_shown = perf_counter()

    def status(done: int) -> str:
        speed = done / (perf_counter() - start)
        parts = [f"{done:,} {noun}" if total is None else f"{done:,}/{total:,} {noun}"]
        if done:
            parts.append(f"{speed * work_each:.2e} {unit}/s")
        if done and total is not None:
            parts.append(f"{timedelta(seconds=round(min((total - done) / speed, 1e12)))} left")
        return ", ".join(parts)

    def is_due(seconds: float) -> bool:
        nonlocal last_shown
        if due := perf_counter() - last_shown >= seconds:
            last_shown = perf_counter()
        return due

    def log(done: int) -> None:
        if is_due(_SECONDS_BETWEEN_LOG_LINES):
            click.echo(f"{status(done)}\n{details()}".rstrip(), err=True)

    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, Progress
    from rich.text import Text

    bar = Progress(BarColumn(None), "{task.description}")
    row = bar.add_task(status(0), total=total)

    def show(done: int) -> None:
        bar.update(row, completed=done, description=status(done))
        if is_due(_SECONDS_BETWEEN_DETAILS) and (lines := details()):
            live.update(Group(bar, Text(lines)))

    with Live(bar, console=Console(stderr=True), refresh_per_second=10, transient=True) as live:
        yield show
