"""`gpuca bench`"""

import json
from dataclasses import asdict

import click

from gpuca.cli.launch import refuse_a_team
from gpuca.cli.options import DURATION, SIZE, device_option, json_option
from gpuca.cli.terminal import announce
from gpuca.core.quantities import real_number
from gpuca.devices import open_device
from gpuca.systems import measure
from gpuca.tierra import measure_switch


@click.command()
@click.option(
    "--size", type=SIZE, metavar="WxH", help="Life's board.  [default: 65536 on a GPU, else 4096]"
)
@click.option(
    "--seconds",
    type=DURATION,
    metavar="TIME",
    default=0.5,
    show_default=True,
    help="Time to spend on each kernel.",
)
@click.option(
    "--tune", is_flag=True, help="First find this GPU's fastest launch shapes, and keep them."
)
@click.option("--small", is_flag=True, help="Use small sizes, which check as much but time little.")
@device_option
@json_option
def bench(
    size: tuple[int, int] | None,
    seconds: float,
    tune: bool,
    small: bool,
    device: str | None,
    as_json: bool,
) -> None:
    """Check each kernel against NumPy, then time it."""
    refuse_a_team("bench")
    seconds = real_number(seconds, "--seconds", 0, 3600)
    chosen = open_device(device)
    announce(chosen)
    results = []
    for row in measure(chosen, seconds, size, small, tune):
        results.append(asdict(row))
        line = f"{row.system:10}{row.kernel:26}{row.size:>14}  {row.rate:.2e} {row.unit}"
        click.echo(line, err=as_json)
    if tune and chosen.is_gpu and not small and (soups := measure_switch(chosen)):
        click.echo(f"Tierra will use a GPU for {soups:,} soups or more.", err=as_json)
    if as_json:
        report = {"device": chosen.name, "description": chosen.description, "results": results}
        click.echo(json.dumps(report))
