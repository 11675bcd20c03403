"""Checkpoints and MPI. Run it on an idle Linux machine with two cores or more:

python -m benchmarks.large_runs [--folder FOLDER]

It needs the `test` extra, whose MPICH it starts.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from gpuca import Life
from gpuca.core.timing import best_seconds, require_equal

JOBS = {
    "life --size 65536 --seed 1 -g 512": "population",
    "lyapunov AB --size 4096 -o picture.tif": "files",
    "tierra --soups 32 -i 30M --seed 1": "stats",
}


def checkpoints(device, folder):
    life, path = Life.random(65536, seed=1, device=device).step(1), folder / "board.ckpt"
    life.save(path)
    require_equal(
        Life.load(path, device=device).block_counts(64), life.block_counts(64), "", device
    )
    content = path.read_bytes()

    def plain():
        with (folder / "plain").open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def saving():
        life.step(1)  # so that the board has to be packed, as it does in a run
        return best_seconds(lambda: life.save(path), 0, 1)

    ours, theirs = map(
        min, zip(*((saving(), best_seconds(plain, 0, 1)) for _ in range(5)), strict=True)
    )
    loading = best_seconds(lambda: Life.load(path, device=device), 0)
    print(
        f"{len(content) / 2**20:.0f} MiB: checkpoint {ours:.2f} s; plain file {theirs:.2f} s; "
        f"{theirs / ours:.2f} of its speed; loading {loading:.2f} s",
        flush=True,
    )


def on_ranks(count, folder, *arguments):
    """Each has one core."""
    pinned = 'exec taskset -c "$PMI_RANK" "$@"'
    launcher = [Path(sys.executable).with_name("mpiexec.gforker"), "-n", str(count)]
    variables = {"UCX_TLS": "self,sm", "POCL_MAX_PTHREAD_COUNT": "1", "PYTHONPATH": str(Path.cwd())}
    command = [*launcher, "sh", "-c", pinned, "sh", sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, check=True, capture_output=True, text=True
    ).stdout


def scaling(device, folder):
    for job, result in JOBS.items():
        arguments = "-m", "gpuca", *job.split(), "--json", "--device", device
        runs = [[json.loads(on_ranks(n, folder, *arguments)) for n in (1, 2)] for _ in range(3)]
        if any(run[result] != runs[0][0][result] for pair in runs for run in pair):
            raise click.ClickException(f"the results of {job} differ")
        one, two = (min(run["seconds"] for run in each) for each in zip(*runs, strict=True))
        print(f"gpuca {job}: {one:.2f} s; two ranks {two:.2f} s; {one / two:.2f}x", flush=True)


_HALO = """
import sys, time, gpuca
from mpi4py import MPI
from gpuca.life.boards.slabs import _Seam
from gpuca.core.team import Team
spent = {"pass_on": [], "mend": []}
def timed(owner, name):
    function = getattr(owner, name)
    def call(self, *arguments):
        life._board.device.wait(), MPI.COMM_WORLD.Barrier()
        start, result = time.perf_counter(), function(self, *arguments)
        spent[name].append((time.perf_counter() - start, arguments[0].nbytes))
        return result
    setattr(owner, name, call)
timed(Team, "pass_on"), timed(_Seam, "mend")
life = gpuca.Life.random((32768, 65536), seed=1, device=sys.argv[1], comm=MPI.COMM_WORLD)
life.step(512)
if MPI.COMM_WORLD.rank == 0:
    (sending, size), (mending, _) = min(spent["pass_on"]), min(spent["mend"])
    print(f"A halo of {size:,} bytes: sent in {sending * 1e3:.2f} ms; seam {mending * 1e3:.1f} ms")
"""


@click.command()
@click.option("--device", default="opencl")
@click.option("--folder", type=click.Path(exists=True), help="On the disk to be timed.")
def main(device, folder):
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scaling(device, Path(name))
        print(end=on_ranks(2, name, "-c", _HALO, device))
        checkpoints(device, Path(name))


if __name__ == "__main__":
    main()
