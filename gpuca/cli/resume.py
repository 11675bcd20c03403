"""`gpuca resume`"""

import contextlib
import os
from pathlib import Path

import click

from gpuca import checkpoint
from gpuca.cli.job import RESUMED, JobCommand, place_of
from gpuca.cli.options import PATH, device_option, json_option
from gpuca.errors import InputError, explaining_os_errors


@click.command()
@click.argument("file", type=PATH)
@device_option
@json_option
@click.pass_context
def resume(context: click.Context, file: Path, device: str | None, as_json: bool) -> None:
    """Finish the job whose --checkpoint is FILE, as it was first asked for."""
    path = Path(os.path.realpath(file))
    group = context.find_root().command
    assert isinstance(group, click.Group)
    with checkpoint.reading(path) as reader:
        kind, job = reader.facts["kind"], reader.facts.get("job")
        if not isinstance(command := group.get_command(context, kind), JobCommand):
            raise KeyError(kind)
        if job is None:
            raise InputError(f"{file} holds a state but no job; run it on with `gpuca {kind}`")
        arguments, folder = list(job["arguments"]), path.parent / job["folder"]
        if job["finished"]:
            click.echo("This job had already finished.", err=True)
        if job.get("place") != place_of(path):
            click.echo(f"{file} has been moved, so the job goes on in this folder.", err=True)
            folder = Path.cwd()
    with contextlib.ExitStack() as stack:
        with explaining_os_errors("enter the job's folder", folder):
            stack.enter_context(contextlib.chdir(folder))
        inner = stack.enter_context(command.make_context(kind, arguments, context.parent))
        inner.meta[RESUMED] = inner.params["path"] = path
        inner.params["device"] = device or inner.params["device"]
        inner.params["as_json"] |= as_json
        command.invoke(inner)
        named = [*inner.params.get("outputs", ()), *(f["file"] for f in job.get("files", ()))]
        for name in dict.fromkeys(map(str, named)) if job["finished"] else ():
            if not Path(name).exists():
                click.echo(f"{name} is gone, and only a new run can make it again.", err=True)
