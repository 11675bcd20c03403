"""`gpuca view`"""

import json
from pathlib import Path

import click

from gpuca.cli.launch import refuse_a_team
from gpuca.cli.options import PATH, device_option, json_option
from gpuca.cli.terminal import announce
from gpuca.devices import open_device
from gpuca.errors import InputError
from gpuca.media import stills
from gpuca.systems import SYSTEMS, system_of


@click.command()
@click.argument("file", required=False, type=PATH)
@click.option(
    "--system",
    type=click.Choice(list(SYSTEMS), case_sensitive=False),
    help="The one to start with, and that FILE is for.  [default: the file's, or life]",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8765, or any free one]"
)
@device_option
@json_option
def view(
    file: Path | None, system: str | None, port: int | None, device: str | None, as_json: bool
) -> None:
    """Watch and steer Life, elementary automata, Lyapunov fractals and Tierra in a browser.

    FILE is a pattern, a checkpoint, a Lyapunov picture or a soup_in.
    """
    refuse_a_team("view")
    try:
        from gpuca.viewer.server import Server, listen
    except ModuleNotFoundError as error:
        raise InputError(
            f"the viewer needs {error.name}; pip install '.[view]' in gpuca's folder"
        ) from error
    import asyncio  # which the other commands need not wait for

    from gpuca.viewer.studio import Studio

    with listen(port) as listener:
        server = Server(Studio(system or _system_of(file), file, device), listener)
        announce(open_device(device))
        forward = f"ssh -C -L {server.port}:127.0.0.1:{server.port} THIS_HOST"
        click.echo(f"From another machine, first run `{forward}`. Ctrl-C stops.", err=True)
        click.echo(json.dumps({"address": server.address}) if as_json else server.address)
        asyncio.run(server.serve())


def _system_of(file: Path | None) -> str:
    if file is None:
        return "life"
    if (system := system_of(file)) == "lyapunov":
        raise InputError(f"{file} is a job with nothing to view yet; `gpuca resume` it")
    if system is not None:
        return system
    if file.suffix.lower() in stills.SUFFIXES:
        return "lyapunov"
    return "tierra" if "soup_in" in file.name.lower() else "life"
