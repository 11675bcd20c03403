"""What a command says on standard error while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import perf_counter

import click

from gpuca.devices import UNDECIDED, Device, open_device
from gpuca.pacing import Report
from gpuca.scope import scope

_SECONDS_BETWEEN_LOG_LINES = 30
_SECONDS_BETWEEN_DETAILS = 0.25


def announce(name: str | Device) -> None:
    """Say which device is at work, and say so again if the job outgrows NumPy."""
    device = open_device(name)
    UNDECIDED.on_moving = lambda better: None if better.name == device.name else announce(better)
    click.echo(f"Device {device.name}: {device.description}", err=True)


@contextmanager
def progress(
    total: int | None, noun: str, work_each: int, unit: str, details: Callable[[], str] = str
) -> Iterator[Report]:
    """Gives a function to call with how many of `total` are done, at `work_each` units apiece.

    A terminal gets a bar; a log gets a line now and then. `details` gives lines to show below.
    """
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

    if scope().team.size > 1:
        details = str  # it would ask the other processes, which are not listening
    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, Progress
    from rich.text import Text

    bar = Progress(BarColumn(None), "{task.description}")
    task = bar.add_task(status(0), total=total)

    def show(done: int) -> None:
        bar.update(task, completed=done, description=status(done))
        if is_due(_SECONDS_BETWEEN_DETAILS) and (lines := details()):
            live.update(Group(bar, Text(lines)))

    with Live(bar, console=Console(stderr=True), refresh_per_second=10, transient=True) as live:
        yield show
