"""Elementary automata on the CPU, beside a bit-packed NumPy loop. Run it on an idle Linux machine:

python -m benchmarks.eca_cpu
"""

import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.processes import on_cores, time_command
from gpuca import ECA
from gpuca.bits.packing import pack, unpack
from gpuca.core.timing import best_seconds, require_equal
from gpuca.devices import open_device

# Cells, and generations a call.
ROWS = {"2^20": (2**20, 20_000), "2^28": (2**28, 1000)}
RULES = (30, 110, 150, 1, 232)
# The loop is timed on each of these, since it is fastest on a size that fits in cache.
LOOP_WIDTHS = (2**18, 2**19, 2**20, 2**21)
COMMANDS = [
    "30 --boundary unbounded -g 999999 --column centre -o centre.npy",
    "all -o atlas.png",
    "30 --width 1024 -g 512 -o small.png",
    "30 --boundary unbounded -g 100k -o reduced.png",
    "110 --width 16384 --seed 1 -g 16383 --scale 1 -o whole.tif",
]


def packed_loop(words, generations):
    """Rule 30 on a ring. It keeps a ghost word at each end, and allocates nothing as it goes."""
    row = np.concatenate([words[-1:], words, words[:1]])
    before, centre, after = row[:-2], row[1:-1], row[2:]
    left, right, carried = (np.empty_like(centre) for _ in range(3))
    one, last = np.uint64(1), np.uint64(63)
    for _ in range(generations):
        np.left_shift(centre, one, left)
        left |= np.right_shift(before, last, carried)
        np.right_shift(centre, one, right)
        right |= np.left_shift(after, last, carried)
        right |= centre
        np.bitwise_xor(left, right, centre)
        row[0], row[-1] = row[-2], row[1]
    return centre


def loop_rate(width):
    words = np.random.default_rng(1).integers(0, 2**64, width // 64, np.uint64)
    generations = max(2**28 // width, 4)
    return width * generations / best_seconds(partial(packed_loop, words, generations), 0.5, 3)


def rate(device, width, generations, **options):
    checked = [ECA.random(1_000_003, 0.5, 1, **options, device=d) for d in (device, "numpy")]
    require_equal(*(rows.step(600).to_numpy() for rows in checked), "step", device)
    rows = ECA.random(width, 0.5, 1, **options, device=device)
    cells = np.prod(rows.shape, dtype=float)
    return cells * generations / best_seconds(partial(rows.step, generations), 1, 3)


def one_core(device):
    rows = ECA.random(2**20, 0.5, 1, device=device)
    expected = unpack(packed_loop(pack(rows.to_numpy()[None])[0], 600)[None], 2**20)[0]
    require_equal(rows.step(600).to_numpy(), expected, "step", device)
    best = max(map(loop_rate, LOOP_WIDTHS))
    print(f"the loop at its best width: {best:.2e}; NumPy backend {rate('numpy', 2**20, 1000):.2e}")
    for name, (width, generations) in ROWS.items():
        rates = {rule: rate(device, width, generations, rule=rule) for rule in RULES}
        slowest, loop = min(rates.values()), loop_rate(width)
        best = max(best, loop)
        print(
            f"{name}: the loop {loop:.2e}; {slowest:.2e} to {max(rates.values()):.2e} "
            f"over rules {RULES}, at least {slowest / best:.0f}x the loop's best"
        )
    for name, options in {
        "dead": {"boundary": "dead"},
        "4 rules": {"rule": [1, 30, 90, 110]},
    }.items():
        print(f"2^20, {name}: {rate(device, *ROWS['2^20'], **options):.2e}")
    print(f"2^28, one step a call: {rate(device, 2**28, 1):.2e}", flush=True)


@click.command()
@click.option("--device", default="opencl")
def main(device):
    with tempfile.TemporaryDirectory() as folder:
        for arguments in COMMANDS:
            time_command(f"eca {arguments}", device, Path(folder), 3)
    print(f"{open_device(device).description}; cell updates a second on one core", flush=True)
    on_cores(1, one_core, device)
    for name, row in ROWS.items():
        print(f"two cores, {name}: {on_cores(2, rate, device, *row):.2e}")


if __name__ == "__main__":
    main()
