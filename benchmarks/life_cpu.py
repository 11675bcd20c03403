"""Life on the CPU, beside its peers. Run it on an idle Linux machine, from the project's root:

    python -m benchmarks.life_cpu --lifealg PATH

PATH is the `lifealgo` program of rokicki/lifealg. bgolly is used if it is installed.
"""

import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.processes import on_cores, time_command
from gpuca import Life
from gpuca.core.quantities import format_size
from gpuca.core.timing import best_seconds, require_equal
from gpuca.devices import open_device
from gpuca.life.bench import update_rate

SMALL, LARGE, ODD = (4096, 4096), (16384, 16384), (3001, 5000)
CASES = [
    (SMALL, "B3/S23", "torus"),
    (LARGE, "B3/S23", "torus"),
    (SMALL, "B3/S23", "dead"),
    (ODD, "B3/S23", "torus"),
    (SMALL, "B36/S23", "torus"),
    (SMALL, "B2467/S018", "torus"),  # a circuit of the largest size
    (ODD, "B2467/S018", "dead"),
]
ROUNDS = 3


def gpuca_rate(device, shape, rule="B3/S23", boundary="torus"):
    life = Life.random(shape, seed=1, rule=rule, boundary=boundary, device=device)
    return update_rate(life.step, shape, 1.0)


def check(device, shape, rule, boundary):
    boards = (
        Life.random(shape, seed=1, rule=rule, boundary=boundary, device=d)
        for d in (device, "numpy")
    )
    require_equal(*(life.step(135).to_numpy() for life in boards), rule, device)


def eight_slice_step(cells):
    wrapped, (rows, columns) = np.pad(cells, 1, mode="wrap"), cells.shape
    first, second, *rest = (
        wrapped[y : y + rows, x : x + columns] for y in range(3) for x in range(3) if y * x != 1
    )
    counts = first + second
    for neighbours in rest:
        counts += neighbours
    return ((counts | cells) == 3).view(np.uint8)


def eight_slice_rate():
    life = Life.random(SMALL, seed=1, device="numpy")
    cells = life.to_numpy()
    require_equal(eight_slice_step(cells), life.step().to_numpy(), "eight slices", "numpy")
    return cells.size / best_seconds(lambda: eight_slice_step(cells), 1.0)


def run(*command):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def lifealg(program, shape, generations, *start):
    """Its final population, and its own timing of the steps alone."""
    sizes = ("-w", shape[1], "-h", shape[0], "-m", generations, "-i", generations)
    report = re.search(r"Final pop is (\d+) time (\S+)", run(program, *sizes, *start, "avx23"))
    return int(report[1]), math.prod(shape) * generations / float(report[2])


def check_lifealg(program, shape, device, folder):
    # Its edges are neither a torus nor quite dead, so the soup keeps away from them.
    life = Life.random(shape, seed=1, margin=64, device=device)
    life.save(folder / "soup.rle")
    population, _ = lifealg(program, shape, 50, "-f", folder / "soup.rle")
    require_equal(population, life.step(50).population, "lifealg", device)


def bgolly_rate(device, folder):
    """On the unbounded plane, where it is fastest, less the time to read and write the file."""
    life = Life.random(4096 + 2048, seed=1, margin=1024, device=device)
    life.save(folder / "soup.rle", (1024, 1024, *SMALL))

    def golly(generations, *more):
        counts = ("-m", generations, "-i", max(generations, 1))
        run("bgolly", "-a", "QuickLife", "-q", "-q", *counts, *more, folder / "soup.rle")

    golly(1000, "-o", folder / "end.rle")
    theirs = Life.load(folder / "end.rle", life.shape, device=device)
    require_equal(theirs.population, life.step(1000).population, "bgolly", device)
    seconds = best_seconds(lambda: golly(1000), 0) - best_seconds(lambda: golly(0), 0)
    return math.prod(SMALL) * 1000 / seconds


@click.command()
@click.option("--lifealg", "program", type=click.Path(exists=True, resolve_path=True))
@click.option("--device", default="opencl")
def main(program, device):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for arguments in (
            "--size 256 --seed 1 -g 300",
            "--size 65536 --seed 1 -g 1000",
            "--size 131072 --seed 1 -g 128",
        ):
            time_command(f"life {arguments} -o board.png", device, folder)

        print(open_device(device).description)
        jobs = {(case, n): (n, gpuca_rate, device, *case) for case in CASES for n in (1, 2)}
        jobs["NumPy backend"] = (1, gpuca_rate, "numpy", SMALL)
        jobs["eight-slice sum"] = (1, eight_slice_rate)
        for case in CASES:
            check(device, *case)
        if program:
            for shape in (SMALL, LARGE):
                check_lifealg(program, shape, device, folder)
                jobs[f"lifealg avx23 {format_size(shape)}"] = (1, lifealg_rate, program, shape)
        rounds = [{key: on_cores(*job) for key, job in jobs.items()} for _ in range(ROUNDS)]
        rates = {key: max(each[key] for each in rounds) for key in jobs}
        if shutil.which("bgolly"):
            rates["bgolly QuickLife"] = bgolly_rate(device, folder)
    report(rates)


def lifealg_rate(program, shape):
    return lifealg(program, shape, int(6e10) // math.prod(shape), "-r")[1]


def report(rates):
    print("Cell updates a second, the best of several runs")
    for case in CASES:
        (shape, rule, boundary), one, two = case, rates[case, 1], rates[case, 2]
        print(
            f"{format_size(shape):12}{rule:11}{boundary:6} one core {one:.2e} "
            f"({one / rates[CASES[0], 1]:.2f} of the first), two {two:.2e} ({two / one:.2f}x)"
        )
    for peer, ours in (
        (f"lifealg avx23 {format_size(SMALL)}", rates[CASES[0], 1]),
        (f"lifealg avx23 {format_size(LARGE)}", rates[CASES[1], 1]),
        ("bgolly QuickLife", rates[CASES[0], 1]),
        ("eight-slice sum", rates["NumPy backend"]),
    ):
        if peer in rates:
            print(f"{peer:29} {rates[peer]:.2e}; gpuca {ours:.2e}, {ours / rates[peer]:.1f}x")


if __name__ == "__main__":
    main()
