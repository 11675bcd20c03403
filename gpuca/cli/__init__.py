"""The `gpuca` command. Each subcommand parses, calls the library, and prints."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import gpuca
from gpuca.cli.bench import bench
from gpuca.cli.devices import devices
from gpuca.cli.eca import eca
from gpuca.cli.genome import genome
from gpuca.cli.launch import as_one_job
from gpuca.cli.life import life
from gpuca.cli.lyapunov import lyapunov
from gpuca.cli.resume import resume
from gpuca.cli.tierra import tierra
from gpuca.cli.view import view
from gpuca.interrupts import ENDING_SIGNALS


@contextmanager
def _exiting_cleanly_on_signals() -> Iterator[None]:
    """By default they kill the process outright, which would leave a half-written file."""
    fatal = [each for each in ENDING_SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any encoding
            sys.stdout.reconfigure(errors="backslashreplace")
        with as_one_job():
            try:
                with _exiting_cleanly_on_signals():
                    return super().invoke(ctx)
            except gpuca.Error as error:
                raise click.ClickException(str(error)) from error
            except MemoryError as error:
                raise click.ClickException("out of memory; ask for less, or free some") from error
            except KeyboardInterrupt:
                click.echo("Interrupted.", err=True)
                ctx.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    commands=[life, eca, lyapunov, tierra, genome, resume, view, devices, bench],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(gpuca.__version__, prog_name="gpuca")
def main() -> None:
    """Artificial life and chaos at GPU speed."""
