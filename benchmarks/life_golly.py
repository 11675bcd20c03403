"""Life's files, rule families and unbounded plane, beside bgolly. On an idle Linux machine:

python -m benchmarks.life_golly
"""

import base64
import math
import random
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import click

from benchmarks.processes import on_cores, time_command
from gpuca import Life
from gpuca.core.timing import best_seconds, require_equal

SIDE = 4096
# Each with the generations that it is timed for. The random MAP has no B0.
RULES = {
    "/2/3": 10,
    "345/2/4": 10,
    "B2-a/S12": 200,
    "B3/S2-i34q": 200,
    "B2cin3aejkq4j5-eknr6k7c/S12cei3-aciy4aiknqrz5cq6a7e": 200,
    "MAP" + base64.b64encode(b"\0" + random.Random(1).randbytes(63)).decode(): 200,
    "B2/S34H": 200,
    "B2/S013V": 200,
}


def soup(device, rule="Life", boundary="unbounded"):
    return Life.random(SIDE, seed=1, rule=rule, boundary=boundary, device=device)


def stepping_seconds(make, generations):
    life, start = make(), perf_counter()
    life.step(generations)
    return perf_counter() - start


def bgolly_seconds(path, generations, algorithm="QuickLife", output=None, runs=1):
    counts = ["-m", str(generations), "-i", str(max(generations, 1))]
    command = ["bgolly", "-q", "-q", "-a", algorithm, *counts, *(["-o", output] if output else [])]
    run = partial(subprocess.run, [*command, path], check=True, capture_output=True)
    return best_seconds(run, 0, runs)


def files(device, folder):
    life, path, theirs = soup(device), folder / "soup.rle", folder / "golly.rle"
    writing = best_seconds(partial(life.save, path), 1)
    reading = best_seconds(partial(Life.load, path, device=device), 1)
    read, both = (bgolly_seconds(path, 0, output=each, runs=3) for each in (None, theirs))
    require_equal(Life.load(theirs, device=device).to_numpy(), life.to_numpy(), "RLE", device)
    for job, ours, peer in (("Reading", reading, read), ("Writing", writing, both - read)):
        print(f"{job} RLE: {ours:.2f} s; bgolly {peer:.2f} s; {peer / ours:.1f}x", flush=True)


def family(device, folder, rule, generations):
    life, path, theirs = soup(device, rule), folder / "soup.rle", folder / "golly.rle"
    algorithm = "Generations" if life.states > 2 else "QuickLife"
    life.save(path)
    bgolly_seconds(path, generations, algorithm, theirs)
    expected = Life.load(theirs, device=device).to_numpy()
    require_equal(life.step(generations).to_numpy(), expected, rule, device)
    peer = bgolly_seconds(path, generations, algorithm) - bgolly_seconds(path, 0, algorithm)
    ours = min(stepping_seconds(partial(soup, device, rule), generations) for _ in range(5))
    rates = (SIDE**2 * generations / seconds for seconds in (ours, peer))
    print("{:20.20} {:.2e}; bgolly {:.2e};".format(rule, *rates), f"{peer / ours:.1f}x", flush=True)


def plane(device):
    for generations in (256, 1000):
        best = {"torus": math.inf, "unbounded": math.inf}
        for boundary in list(best) * 8:
            seconds = stepping_seconds(partial(soup, device, "Life", boundary), generations)
            best[boundary] = min(best[boundary], seconds)
        area = math.prod(soup(device).step(generations).shape) / SIDE**2
        print(
            f"{generations} generations: plane {best['unbounded']:.4f} s, torus "
            f"{best['torus']:.4f} s, {best['unbounded'] / best['torus']:.2f}x as long; the "
            f"bounding box grows {area:.2f}x",
            flush=True,
        )


def small(device, folder):
    for name, generations in (("acorn", 5206), ("rabbits", 17331), ("gun", 100_000)):
        make, path = partial(Life.load, name, device=device), folder / "small.rle"
        make().save(path)
        peers = [bgolly_seconds(path, generations, each) for each in ("QuickLife", "HashLife")]
        ours = min(stepping_seconds(make, generations) for _ in range(2))
        print(
            f"{name} to {generations}: {ours:.2f} s;",
            "QuickLife {:.2f} s, HashLife {:.2f} s".format(*peers),
            flush=True,
        )


@click.command()
@click.option("--device", default="opencl")
def main(device):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for arguments in ("acorn -g 5206", "rabbits -g 17331"):
            for each in dict.fromkeys([device, "numpy"]):
                print(end=f"On {each}, ")
                time_command(f"life {arguments} -o end.rle", each, folder, runs=3)
        print("On one core; rates are cell updates a second", flush=True)
        on_cores(1, files, device, folder)
        on_cores(1, plane, device)
        on_cores(1, small, device, folder)
        for rule, generations in RULES.items():
            on_cores(1, family, device, folder, rule, generations)


if __name__ == "__main__":
    main()
