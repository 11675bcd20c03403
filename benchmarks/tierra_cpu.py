"""Tierra on the CPU, beside Tierra 6.02. Run it on an idle Linux machine:

python -m benchmarks.tierra_cpu [--tierra PATH]

PATH is the `tierra` program, built with its stdio front end, beside its stock `si0` and a `gb0`
that holds 0080.gen. As shipped it divides by zero if it runs a million instructions within one
second of the clock, so it needs a guard against that, or a `time` that always advances.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

import click

from benchmarks.processes import on_cores, time_command
from gpuca import Tierra
from gpuca.core.timing import require_equal
from gpuca.devices import open_device
from gpuca.tierra import bench
from gpuca.tierra.settings.parameters import BIRTH_OPERATORS

MILLIONS, SOUPS = 50, 32
NO_CHANCE = dict.fromkeys(
    [*BIRTH_OPERATORS, "GenPerBkgMut", "GenPerFlaw", "SliceStyle", "ReapRndProp", "MalMode"], 0
)
# Soups, the millions that they run untimed and then timed, and their parameters.
OTHER_CASES = {
    "one soup": (1, 0, 50, {}),
    "10,000 soups": (10_000, 0, 2, {}),
    "500 soups, some of which grow": (500, 0, 50, {}),
    "random preference, copy errors": (SOUPS, 0, 20, {"MalMode": 2, "GenPerMovMut": 8}),
    "photons": (SOUPS, 0, 10, {"SliceStyle": 1}),
    "SoupSize 600,000, full": (4, 20, 30, {"SoupSize": 600_000}),
    "SoupSize 6,000,000, full": (4, 200, 30, {"SoupSize": 6_000_000}),
}


def run_peer(program, **changes):
    """Its seconds, and the populations that it printed."""
    text = (program.parent / "si0").read_text()
    for name, value in changes.items():
        text = re.sub(rf"(?m)^{name} = \S+", f"{name} = {value}", text)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(program.parent / "gb0", Path(folder, "gb0"))
        Path(folder, "soup_in").write_text(text)
        start = perf_counter()
        printed = subprocess.check_output(
            [program, "soup_in"], cwd=folder, stdin=subprocess.DEVNULL
        )
        seconds = perf_counter() - start
    return seconds, [int(cells) for cells in re.findall(rb"(?m)^NumCells +(\d+)", printed)]


def timed(soups, instructions):
    """Instructions a second, and the share of the time in which no launch was under way."""
    engine, in_launches = soups._soups.runner.engine, []
    launch = engine.run

    def run(*arguments):
        start = perf_counter()
        launch(*arguments)
        in_launches.append(perf_counter() - start)

    engine.run, before, start = run, soups.stats()["InstExe"].sum(), perf_counter()
    soups.run(instructions)
    seconds, engine.run = perf_counter() - start, launch
    return (soups.stats()["InstExe"].sum() - before) / seconds, 1 - sum(in_launches) / seconds


def case(device, soups, untimed, millions, params):
    bench.check(open_device(device))
    return timed(Tierra(soups, 1, params, device=device).run(untimed * 10**6), millions * 10**6)


@click.command()
@click.option("--tierra", "program", type=click.Path(True, resolve_path=True, path_type=Path))
@click.option("--seeds", default=4, help="How many soups Tierra 6.02 runs.")
@click.option("--device", default="opencl")
def main(program, seeds, device):
    with tempfile.TemporaryDirectory() as folder:
        for arguments in "--instructions 1M", "--soups 32 --instructions 50M":
            time_command(f"tierra {arguments} --seed 1 --replace -o results", device, Path(folder))
    print(f"{open_device(device).description}; instructions a second")
    runs = [
        [on_cores(n, case, device, SOUPS, 0, MILLIONS, {})[0] for n in (1, 2)] for _ in range(3)
    ]
    one, two = map(max, zip(*runs, strict=True))
    print(f"{SOUPS} stock soups: one core {one:.2e}; two {two:.2e}, {two / one:.2f}x", flush=True)
    fallback, _ = on_cores(1, case, "numpy", 1, 0, MILLIONS, {})
    print(f"NumPy backend, one soup: {fallback:.2e}", flush=True)

    if program:
        expected = Tierra(1, 1, NO_CHANCE, device=device).run(2e6).history()["NumCells"][0]
        require_equal(run_peer(program, alive=2, **NO_CHANCE)[1][-2:], expected, "peer", device)
        times = [run_peer(program, alive=MILLIONS, seed=n + 1)[0] for n in range(seeds)]
        mean, best = MILLIONS * 1e6 * seeds / sum(times), MILLIONS * 1e6 / min(times)
        print(
            f"Tierra 6.02: {mean:.2e}, {one / mean:.0f}x; best seed {best:.2e}, {one / best:.0f}x"
        )
    for name, settings in OTHER_CASES.items():
        rate, host = on_cores(2, case, device, *settings)
        print(f"two cores, {name}: {rate:.2e}, {host:.1%} on the host", flush=True)


if __name__ == "__main__":
    main()
