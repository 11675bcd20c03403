"""`gpuca resume`"""

from pathlib import Path
from typing import Any, cast

import click

import gpuca
from gpuca import InputError
from gpuca.cli.job import JobCommand
from gpuca.cli.launch import team_of
from gpuca.cli.options import PATH, device_option, json_option
from gpuca.cli.terminal import Terminal
from gpuca.errors import explaining_os_errors
from gpuca.jobs import JobRecord
from gpuca.systems import system_of


@click.command()
@click.argument("file", type=PATH)
@device_option
@json_option
@click.pass_context
def resume(context: click.Context, file: Path, device: str | None, as_json: bool) -> None:
    """Finish the job whose --checkpoint is FILE, as it was first asked for."""
    group, team = cast(click.Group, context.find_root().command), team_of(context)
    with explaining_os_errors("read", file):
        file.stat()
    if (system := system_of(file)) is None:
        raise InputError(f"{file} is not a checkpoint")
    command = cast(JobCommand, group.get_command(context, system))

    def from_format_1(arguments: list[str], record: JobRecord) -> None:
        """The command line is parsed once more, and the next save keeps what it describes."""
        first = command.make_context(system, arguments, context.parent)
        record.description = command.job_of(first).description()
        record.device, record.remarks = first.params["device"], {"json": first.params["as_json"]}
        if (seconds := first.params["checkpoint_every"]) is not None:
            record.checkpoint_every = seconds

    terminal = Terminal(team, command.show, as_json)
    where: dict[str, Any] = {"device": device, "comm": team.comm}
    terminal.show(gpuca.resume(file, **where, progress=terminal, migrate=from_format_1))
