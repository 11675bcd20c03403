"""Tierra on a GPU: its rate by batch size, and by how many soups share a warp.

python -m benchmarks.tierra_gpu

Soups are timed just after they fill. With --millions 50, the largest batch is then timed over
that whole run, as the target of 2e10 instructions a second on an H100 has it.
"""

import click

from benchmarks.tierra_cpu import timed
from gpuca import Tierra
from gpuca.devices import open_device
from gpuca.tierra import bench


@click.command()
@click.option("--device", default="cuda", envvar="GPUCA_DEVICE")
@click.option("--soups", "counts", multiple=True, default=[256, 4096, 32768])
@click.option("--millions", default=0)
@click.option("--small", is_flag=True)
def main(device, counts, millions, small):
    counts, millions = ([2], 1) if small else (counts, millions)
    chosen = open_device(device)
    bench.check(chosen)
    print(f"{chosen.description}; instructions a second")
    for count in counts:
        soups = Tierra(count, 1, device=chosen).run(1e6)
        engine = soups._soups.runner.engine
        print(f"{count} soups, of {engine.side_by_side} threads; spacing {engine.spacing(count)}")
        for spacing in (1, 4, 32):
            engine.spacing = lambda _soups, spacing=spacing: spacing
            rate, host = timed(soups, 100_000)
            print(f"  spacing {spacing:2}: {rate:.2e}, {host:.1%} on the host", flush=True)
        del soups, engine
    if millions:
        rate, host = timed(Tierra(max(counts), 1, device=chosen), millions * 10**6)
        print(f"{max(counts)} soups to {millions}M: {rate:.2e}, {host:.1%} on the host")


if __name__ == "__main__":
    main()
