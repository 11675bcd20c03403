"""The `gpuca` command. Each subcommand parses, calls the library, and prints."""

import importlib
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import gpuca
from gpuca.cli.launch import Agreed, as_one_job
from gpuca.cli.terminal import forgiving_streams
from gpuca.core.signals import ENDING_SIGNALS
from gpuca.errors import speaking_to

_COMMANDS = ["bench", "devices", "eca", "genome", "life", "lyapunov", "resume", "tierra", "view"]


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
    """Each is in the module of its name, which is loaded only if it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # All of them for an unknown name, so that click can suggest the nearest.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            self.add_command(getattr(importlib.import_module(f"gpuca.cli.{name}"), name))
        return super().get_command(ctx, cmd_name)

    def main(self, *arguments: Any, **options: Any) -> Any:
        with forgiving_streams():
            return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with as_one_job(ctx), speaking_to("command"):
            try:
                with _exiting_cleanly_on_signals():
                    return super().invoke(ctx)
            except gpuca.Error as error:
                raise click.ClickException(str(error)) from error
            except MemoryError as error:
                raise click.ClickException("out of memory; ask for less, or free some") from error
            except gpuca.Stopped as stop:
                raise Agreed(128 + stop.signal) from None
            except KeyboardInterrupt:
                click.echo("Interrupted.", err=True)
                ctx.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gpuca.__version__, prog_name="gpuca")
def main() -> None:
    """Artificial life and chaos at GPU speed."""
