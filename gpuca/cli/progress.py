"""What a command says on standard error while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import perf_counter

import click

from gpuca.devices import Device, passed_over

_SECONDS_BETWEEN_LOG_LINES = 30


def announce(device: Device, asked_for: str | None) -> None:
    """Name the device and, if it was chosen automatically, any installed one that failed."""
    for status in passed_over(asked_for):
        if status.problem and "No module named" not in status.problem:
            reason = status.problem.splitlines()[0]
            click.echo(f"Passed over {status.name}: {reason} (see `gpuca devices`)", err=True)
    click.echo(f"Device {device.name}: {device.description}", err=True)


@contextmanager
def progress(total: int, noun: str, work_each: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with how many of `total` are done, at `work_each` units apiece.

    A terminal gets a bar; a log gets a line now and then.
    """
    start = last_line = perf_counter()

    def status(done: int) -> str:
        speed = done / (perf_counter() - start)
        text = f"{done:,}/{total:,} {noun}"
        if not done:
            return text
        left = timedelta(seconds=round(min((total - done) / speed, 1e12)))
        return f"{text}, {speed * work_each:.2e} {unit}/s, {left} left"

    def log(done: int) -> None:
        nonlocal last_line
        if perf_counter() - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            click.echo(status(done), err=True)
            last_line = perf_counter()

    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    with Progress(BarColumn(None), "{task.description}", console=console, transient=True) as bar:
        task = bar.add_task(status(0), total=total)
        yield lambda done: bar.update(task, completed=done, description=status(done))
