"""Intel's OpenCL runtime beside PoCL. Run it on an idle machine that has both:

python -m benchmarks.runtimes
"""

import click

from gpuca import ECA, Life, Lyapunov, Tierra, list_devices
from gpuca.core.timing import best_seconds
from gpuca.devices.quirks import INTEL, POCL

ROUNDS = 15


def jobs(device):
    """Each runtime checks itself against NumPy as these are made."""
    life, row = Life.random(4096, seed=1, device=device), ECA.random(2**20, seed=1, device=device)
    fractal, soups = Lyapunov(device=device), Tierra(32, 1, device=device).run(10**6)
    return {
        "Life, 4096x4096": lambda: life.step(512),
        "ECA, rule 30": lambda: row.step(32768),
        "Lyapunov, float32": lambda: fractal.exponents(1024, "float32"),
        "Lyapunov, float64": lambda: fractal.exponents(1024, "float64"),
        "Tierra, 32 soups": lambda: soups.run(10**6),
    }


@click.command()
def main():
    listed = [each for each in list_devices() if not each.problem]
    both = [jobs(next(d.name for d in listed if name in d.description)) for name in (INTEL, POCL)]
    for name in both[0]:
        # In turn, so that a busy spell slows both.
        rounds = [[best_seconds(each[name], 0) for each in both] for _ in range(ROUNDS)]
        intel, pocl = map(min, zip(*rounds, strict=True))
        print(f"{name:18} {intel * 1e3:5.1f} ms against {pocl * 1e3:5.1f}: {pocl / intel:.2f}x")


if __name__ == "__main__":
    main()
