"""`gpuca devices`"""

import json
from dataclasses import asdict

import click

import gpuca
from gpuca.cli.options import json_option
from gpuca.devices import asked_for


@click.command()
@json_option
def devices(as_json: bool) -> None:
    """List the devices, best first, and say why any does not work."""
    statuses = gpuca.list_devices()
    automatic = next(status for status in statuses if status.problem is None)
    if as_json:
        click.echo(
            json.dumps({"devices": list(map(asdict, statuses)), "automatic": automatic.name})
        )
        return
    for status in statuses:
        note = click.style("  <- automatic choice", bold=True) if status is automatic else ""
        click.echo(str(status).replace("\n", "\n    ") + note)
    if asked := asked_for(None):
        click.echo(f"GPUCA_DEVICE is {asked}, which takes the place of the automatic choice.")
