"""The `gpuca` command. Each subcommand parses, calls the library, and prints."""

import signal
from typing import Any

import click

import gpuca
from gpuca.cli.bench import bench
from gpuca.cli.devices import devices
from gpuca.cli.life import life


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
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
    commands=[life, devices, bench],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(gpuca.__version__, prog_name="gpuca")
def main() -> None:
    """Artificial life and chaos at GPU speed."""
