"""`gpuca bench`"""

import json
from dataclasses import asdict
from itertools import chain

import click

from gpuca.cli.launch import refuse_a_team
from gpuca.cli.options import DURATION, SIZE, device_option, json_option
from gpuca.cli.progress import announce
from gpuca.devices import KernelDevice, open_device
from gpuca.eca import bench as eca_bench
from gpuca.life import bench as life_bench
from gpuca.lyapunov import bench as lyapunov_bench
from gpuca.quantities import real_number
from gpuca.tierra import bench as tierra_bench
from gpuca.tierra.placing import measure_switch

_SMALL_BOARD = (128, 512)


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
    if tune and isinstance(chosen, KernelDevice):
        chosen.notes.start_afresh()
        chosen.tunes_at_once = True
    rows = chain(
        life_bench.measure(chosen, size or (_SMALL_BOARD if small else None), seconds),
        eca_bench.measure(chosen, seconds, small),
        lyapunov_bench.measure(chosen, seconds, small),
        tierra_bench.measure(chosen, seconds, small),
    )
    for row in rows:
        results.append(asdict(row))
        line = f"{row.system:10}{row.kernel:26}{row.size:>14}  {row.rate:.2e} {row.unit}"
        click.echo(line, err=as_json)
    if tune and chosen.is_gpu and not small and (soups := measure_switch(chosen)):
        click.echo(f"Tierra will use a GPU for {soups:,} soups or more.", err=as_json)
    if as_json:
        report = {"device": chosen.name, "description": chosen.description, "results": results}
        click.echo(json.dumps(report))
