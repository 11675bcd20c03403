"""Lyapunov fractals on the CPU, beside the plain NumPy loop. Run it on an idle Linux machine:

python -m benchmarks.lyapunov_cpu
"""

import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.processes import on_cores, time_command
from gpuca import Lyapunov
from gpuca.core.timing import best_seconds, require_equal
from gpuca.devices import open_device

VIEWS = {
    "AB over [2, 4]": ("AB", (2, 4), (2, 4)),
    "chaos, AB over [3.9, 4]": ("AB", (3.9, 4), (3.9, 4)),
    "12 letters (zircon)": ("BBBBBBAAAAAA", (3.4, 4), (2.5, 3.4)),
    "founding, AB over [0, 4]": ("AB", (0, 4), (4, 0)),
}
WARMUP, ITERATIONS = 200, 1000
# The loop is timed on each of these, since it is fastest on a size that fits in cache.
LOOP_SIDES = (64, 128, 256)
COMMANDS = {
    "--view founding -o founding.png": 3,
    "--view founding --sheet -o sheet.png": 2,
    "--view swallow --zoom 1000 --size 512 -o zoom.mp4": 2,
    "AB --paper A0 -o poster.tif": 1,
    "--view zircon --paper A0 --depth 16 -o poster.png": 1,
    "AB --size 32768 --supersample 1 -o gigapixel.tif": 1,
}


def plain_loop(word, a, b, side, precision):
    centres = (np.arange(side) + 0.5) / side
    grids = np.meshgrid(a[0] + (a[1] - a[0]) * centres, b[1] - (b[1] - b[0]) * centres)
    rates = {letter: grid.astype(precision) for letter, grid in zip("AB", grids, strict=True)}
    x, total = np.full((side, side), 0.5, precision), np.zeros((side, side), precision)
    with np.errstate(divide="ignore"):
        for step in range(WARMUP + ITERATIONS):
            r = rates[word[step % len(word)]]
            if step >= WARMUP:
                total += np.log(np.abs(r * (1 - 2 * x)))
            x = r * x * (1 - x)
    return total / ITERATIONS


def rate(action, side):
    return side**2 * (WARMUP + ITERATIONS) / best_seconds(action, 0.5, 3)


def rates(view, precision, device):
    """Steps a second of the loop, the NumPy backend and `device`."""
    expected = plain_loop(*view, 128, precision)
    found = [max(rate(partial(plain_loop, *view, n, precision), n) for n in LOOP_SIDES)]
    for name, side in (("numpy", 512), (device, 1024)):
        exponents = Lyapunov(*view, WARMUP, ITERATIONS, device=name).exponents
        errors = (exponents(128, precision) - expected)[np.isfinite(expected)]
        # Chaotic samples can agree only on average.
        alike = np.median(abs(errors)) < 0.02 and abs(np.median(errors)) < 1e-3
        require_equal(alike, True, "exponents", name)
        found.append(rate(partial(exponents, side, precision), side))
    return found


@click.command()
@click.option("--device", default="opencl")
@click.option("--commands/--no-commands", default=True, help="Time whole commands too.")
def main(device, commands):
    with tempfile.TemporaryDirectory() as folder:
        for arguments, runs in COMMANDS.items() if commands else ():
            time_command(f"lyapunov {arguments}", device, Path(folder), runs)
    print(f"{open_device(device).description}; steps a second on one core")
    for precision in ("float32", "float64"):
        for name, view in VIEWS.items():
            loop, fallback, ours = on_cores(1, rates, view, precision, device)
            print(
                f"{name:25} {precision} loop {loop:.2e}; NumPy backend {fallback:.2e}, "
                f"{fallback / loop:.1f}x; {device} {ours:.2e}, {ours / loop:.0f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
