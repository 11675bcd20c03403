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
@device_option
@json_option
def bench(
    size: tuple[int, int] | None, seconds: float, tune: bool, device: str | None, as_json: bool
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
        life_bench.measure(chosen, size, seconds),
        eca_bench.measure(chosen, seconds),
        lyapunov_bench.measure(chosen, seconds),
        tierra_bench.measure(chosen, seconds),
    )
    for row in rows:
        results.append(asdict(row))
        line = f"{row.system:10}{row.kernel:26}{row.size:>14}  {row.rate:.2e} {row.unit}"
        click.echo(line, err=as_json)
    if as_json:
        report = {"device": chosen.name, "description": chosen.description, "results": results}
        click.echo(json.dumps(report))
