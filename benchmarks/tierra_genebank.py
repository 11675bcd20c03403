"""What observing Tierra costs. Run it on an idle Linux machine:

python -m benchmarks.tierra_genebank
"""

import tempfile
from pathlib import Path
from time import perf_counter

import click

from benchmarks.processes import on_cores, time_command
from gpuca import Tierra, sweep
from gpuca.core.timing import require_equal
from gpuca.tierra.settings.parameters import WATCHES

CASES = {"plain": {}, "genebank": {"GeneBnker": 1}, "all watch bits": dict.fromkeys(WATCHES, 1)}


def costs(device, soups=16, millions=50):
    best, memories = dict.fromkeys(CASES, float("inf")), []
    for name in list(CASES) * 3:
        batch, start = Tierra(soups, 1, CASES[name], device=device).run(1), perf_counter()
        batch.run(until=millions * 10**6)
        best[name] = min(best[name], perf_counter() - start)
        memories.append(batch.memory(-1))
        require_equal(memories[-1], memories[0], name, device)
    for name, seconds in best.items():
        rate = soups * millions * 1e6 / seconds
        print(f"one core, {name}: {rate:.2e}, {seconds / best['plain']:.2f}x as long", flush=True)


def memory(device):
    batch = Tierra(1, 1, CASES["genebank"], device=device)
    for millions in (50, 500, 2000):
        births = batch.run(until=millions * 10**6).history()["Births"].sum()
        kept = len(batch.genebank.genotypes(count=None, which="kept"))
        size = batch._soups.runner.read(0).nbytes
        print(
            f"{millions}M: {births:,} births, {kept:,} genotypes kept, {size / 1e6:.2f} MB a soup"
        )


def report(device, folder):
    params = sweep({"GenPerFlaw": [8, 16, 32, 64, 128]}, 200) | CASES["genebank"]
    batch, start = Tierra(None, 1, params, device=device), perf_counter()
    batch.run(20_000_000)
    print(f"1,000 soups to 20M: {perf_counter() - start:.0f} s")
    for name, save in {
        "report.html": batch.save_report,
        "genotypes.csv": batch.genebank.save,
        "genebank": batch.genebank.save_genomes,
    }.items():
        start = perf_counter()
        save(path := folder / name)
        seconds, files = perf_counter() - start, [*path.glob("*/*")] or [path]
        size = sum(file.stat().st_size for file in files)
        print(f"{name}: {seconds:.1f} s, {size / 1e6:.2f} MB in {len(files):,} files", flush=True)


@click.command()
@click.option("--device", default="opencl")
def main(device):
    with tempfile.TemporaryDirectory() as name:
        example = (
            "tierra --soups 24 --instructions 100M --seed 1 --watch --report --replace -o evolved"
        )
        time_command(example, device, Path(name))
        on_cores(1, costs, device)
        memory(device)
        report(device, Path(name))


if __name__ == "__main__":
    main()
