"""Every kind of call, on inputs that nothing was tuned for. Run it on an idle Linux machine:

python -m benchmarks.features [--device NAME] [--only TEXT]

Each call is timed on the device and on NumPy, once their results agree. Then whole commands are
timed with cold and warm kernel caches, and at one and ten times a size.
"""

import copy
import os
import tempfile
from pathlib import Path
from unittest import mock

import click
import numpy as np

from benchmarks.processes import time_command
from gpuca import ECA, Life, Lyapunov, Tierra
from gpuca.core.timing import best_seconds

TINY_COMMANDS = [
    "life --size 99x77 --seed 1 -g 100 -o a.png",
    "eca 45 -g 100 -o a.png",
    "lyapunov AABAB --size 99x77 -o a.png",
    "tierra --seed 1 -i 100k --replace -o a",
]
SCALED_COMMANDS = {
    "life --size 20001x{} --seed 1 -g 1000 -o a.png": 30_011,
    "eca 45 --width {} --seed 1 -g 100k --column centre -o a.npy": 20_000_003,
    "lyapunov AABAB --size 3001x{} -o a.tif": 1_001,
    "tierra --soups {} --seed 1 -i 1M --replace -o a": 500,
}


def life_cases(folder):
    def soup(shape, **options):
        return lambda device: Life.random(shape, seed=1, device=device, **options)

    def stepping(generations):
        return lambda life: life.step(generations).population

    for shape in (16, 16), (333, 517), (7001, 9001), (1_000_000, 20), (20, 1_000_000):
        generations = min(max(4 * 10**9 // (shape[0] * shape[1]), 128), 5000)
        work = shape[0] * shape[1] * generations
        yield f"Life, {shape[1]}x{shape[0]}", soup(shape), stepping(generations), work
    shape = (4001, 4099)
    board, cells = soup(shape), shape[0] * shape[1]
    yield "Life, B1357/S02468", soup(shape, rule="B1357/S02468"), stepping(256), 256 * cells
    yield "Life, populations", board, lambda life: life.populations(256), 256 * cells
    yield "Life, one step and a count", board, stepping(1), cells
    yield "Life, one step and to_numpy", board, lambda life: life.step().to_numpy(), cells
    yield "Life, copy", board, lambda life: copy.copy(life).population, cells
    array = board("numpy").to_numpy()
    yield "Life, from an array", str, lambda device: Life(array, device=device).population, cells
    for suffix in "ckpt", "npy", "rle", "mc", "cells":

        def round_trip(life, path=folder / f"a.{suffix}"):
            life.save(path)
            return Life.load(path, device=life.device).population

        yield f"Life, save and load .{suffix}", board, round_trip, cells


def eca_cases():
    def row(width, **options):
        return lambda device: ECA.random(width, seed=1, device=device, **{"rule": 45} | options)

    yield "ECA, 1001 cells", row(1001), lambda eca: eca.step(20_000).population, 1001 * 20_000
    yield "ECA, 10,000,019", row(10_000_019), lambda eca: eca.step(999).population, 10_000_019 * 999
    yield "ECA, history", row(10_007), lambda eca: eca.history(5000), 10_007 * 5000
    batch = row(101, starts=100, rule=range(256))
    yield "ECA, 25,600 rows of 101", batch, lambda eca: eca.step(999).population, 25_600 * 101 * 999


def lyapunov_cases():
    for word, shape in ("AABAB", (301, 403)), ("AB" * 400 + "A", (301, 403)), ("AABAB", (9001, 3)):
        yield (
            f"Lyapunov, {len(word)} letters, {shape[1]}x{shape[0]}",
            lambda device, word=word: Lyapunov(word, device=device),
            lambda view, shape=shape: np.median(view.exponents(shape)),
            shape[0] * shape[1] * 1200,
        )


def tierra_cases():
    for soups, instructions in (1, 1), (1, 200_000), (1000, 200):
        yield (
            f"Tierra, {soups} by {instructions:,} a call",
            lambda device, soups=soups: Tierra(soups, seed=1, device=device),
            lambda batch, instructions=instructions: batch.run(instructions).stats()["FreeMem"],
            soups * instructions,
        )


def time_calls(device, only, folder):
    print(f"{'A second':40}{device:>10}{'numpy':>10}")
    for name, make, act, work in (
        *life_cases(folder),
        *eca_cases(),
        *lyapunov_cases(),
        *tierra_cases(),
    ):
        if only not in name:
            continue
        subjects = [make(each) for each in (device, "numpy")]
        ours, reference = (np.asarray(act(subject)) for subject in subjects)
        # Chaotic exponents agree only statistically.
        np.testing.assert_allclose(
            ours, reference, rtol=1e-2 * (ours.dtype.kind == "f"), err_msg=name
        )
        rates = (work / best_seconds(lambda: act(each), 0.5) for each in subjects)  # noqa: B023
        print(f"{name:40}" + "".join(f"{rate:10.1e}" for rate in rates), flush=True)


def time_commands(device, only, folder):
    for command in filter(lambda command: only in command, TINY_COMMANDS):
        with tempfile.TemporaryDirectory() as cache:
            variables = dict.fromkeys(("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUPY_CACHE_DIR"), cache)
            with mock.patch.dict(os.environ, variables):
                for state in "Cold", "Warm":
                    print(f"{state}: ", end="")
                    time_command(command, device, folder, runs=1)
                print("No device named: ", end="")
                time_command(command, None, folder)
    for command, size in SCALED_COMMANDS.items():
        if only in command:
            time_command(command.format(size), device, folder)
            time_command(command.format(10 * size), device, folder, runs=1)


@click.command()
@click.option("--device", default="opencl")
@click.option("--only", default="", help="Only what has this text in its name.")
def main(device, only):
    with tempfile.TemporaryDirectory() as folder:
        time_commands(device, only, Path(folder))
        time_calls(device, only, Path(folder))


if __name__ == "__main__":
    main()
