"""Lyapunov fractals on a GPU: the kernel against the card's arithmetic, and an A0 poster.

python -m benchmarks.lyapunov_gpu
"""

import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks.processes import time_command
from gpuca import Lyapunov
from gpuca.core.timing import best_seconds
from gpuca.devices import open_device
from gpuca.lyapunov.bench import require_alike
from gpuca.lyapunov.engines import Orbits
from gpuca.lyapunov.engines.kernel import KernelEngine
from gpuca.lyapunov.maps import QuadraticForm
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.setup import preset

# So many samples a pixel that copying the result takes next to no time.
PIXELS, SAMPLES = 1024, 16


def issue_rate(device):
    """The float32 multiply-adds that a CUDA card can start in a second."""
    import cupy

    card = cupy.cuda.Device(int(device.name.partition(":")[2]))
    lanes = 64 if int(card.compute_capability) <= 80 else 128
    return card.attributes["MultiProcessorCount"] * lanes * card.attributes["ClockRate"] * 1e3


def report_kernel(name, device, pixels, exits_early):
    setup = preset(name).changed(shape=pixels)
    frame, view = setup.sampling(SAMPLES), setup.view
    orbits = Orbits.of(frame, "float32")
    tables = [orbits.table(axis, range(pixels)) for axis in (frame.across, frame.down)]
    engine, colouring = (
        KernelEngine(device, orbits, exits_early),
        Colouring(setup.style.palette, 1, 8),
    )
    seconds = best_seconds(partial(engine.pixels, *tables, colouring, lambda share: None), 1.0)
    samples = (pixels * SAMPLES) ** 2 / seconds
    line = (
        f"{name:9} early exit {'on' if exits_early else 'off':3} {samples * view.steps:.3e} steps/s"
    )
    if device.runtime == "cuda" and not exits_early:
        a_sample = (
            view.steps * (1 if isinstance(orbits.form, QuadraticForm) else 2) + view.iterations
        )
        line += (
            f"; the map alone takes {samples * a_sample / issue_rate(device):.0%} of the issue rate"
        )
    print(line, flush=True)


@click.command()
@click.option("--device", default="cuda", envvar="GPUCA_DEVICE")
@click.option("--small", is_flag=True)
def main(device, small):
    pixels, paper = (8, "10x10mm") if small else (PIXELS, "A0")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("poster.tif", "poster.png"):
            time_command(f"lyapunov AB --paper {paper} -o {name}", device, Path(folder))
    chosen = open_device(device)
    print(chosen.description)
    require_alike(*(Lyapunov(device=d).render(64) for d in (device, "numpy")), 1, "pixels", device)
    for name in ("standard", "zircon", "founding"):
        for exits_early in (False, True):
            report_kernel(name, chosen, pixels, exits_early)


if __name__ == "__main__":
    main()
