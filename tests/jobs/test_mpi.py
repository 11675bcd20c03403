"""Real jobs of several processes, and slabs within one."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from gpuca import Life
from gpuca.core.team import Team
from gpuca.devices import choice
from gpuca.jobs import checkpoint
from gpuca.life.boards.slabs import SlabBoard
from tests import commands, naive, processes

pytestmark = pytest.mark.slow

# Unlike plain mpiexec, it opens no port.
LAUNCHER = shutil.which(
    "mpiexec.gforker", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
)
needs_mpi = pytest.mark.skipif(not LAUNCHER, reason="MPICH is not installed")


def launched(count, arguments, folder, program=("-m", "gpuca"), first_on_path=None):
    folder.mkdir(exist_ok=True)
    return subprocess.Popen(
        [LAUNCHER, "-n", str(count), sys.executable, *program, *arguments.split()],
        cwd=folder,
        env=processes.environment(first_on_path, UCX_TLS="self,sm", MPIEXEC_TIMEOUT="100"),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finished(*arguments, **options):
    with launched(*arguments, **options) as process:
        printed, said = process.communicate()
    return process.returncode, printed, said


@needs_mpi
@pytest.mark.parametrize("name", [name for name in commands.SMALL if name != "plane"])
@pytest.mark.exhaustive
def test_the_same_command_gives_the_same_files(name, tmp_path):
    command = f"{commands.SMALL[name]} --device numpy"
    count = 2 + list(commands.SMALL).index(name) % 2
    status, printed, said = finished(count, f"{command} --json", tmp_path / "shared")
    assert (status, said.count("Device")) == (0, 1), said
    assert commands.results(tmp_path / "shared", printed) == commands.outcome(
        tmp_path / "alone", command
    )


@needs_mpi
@pytest.mark.parametrize(("count", "boundary"), [(2, "torus"), (3, "dead")])
def test_slabs_on_a_device(kernel_device, count, boundary, tmp_path):
    command = (
        f"life --size 333x301 --boundary {boundary} -g 70 -o a.rle --device {kernel_device.name}"
    )
    status, printed, said = finished(count, f"{command} --json", tmp_path / "shared")
    assert status == 0, said
    expected = commands.outcome(
        tmp_path / "alone", f"{command} --seed {json.loads(printed)['seed']}"
    )
    assert commands.results(tmp_path / "shared", printed) == expected


def _children(process):
    return [
        int(pid)
        for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    ]


@needs_mpi
@pytest.mark.parametrize(
    "command",
    [
        "life --size 1500x1001 --seed 1 -g 2500 -o a.csv -o a.rle",
        "tierra --soups 5 --seed 1 --set SoupSize=2000 -i 250k --genebank -o out",
        "lyapunov --size 1400x2000 --supersample 1 --iterations 900 -o a.png",
        "eca 30 --starts 5 --seed 1 --width 100k -g 50k --column 7",
    ],
    ids=lambda command: command.split()[0],
)
@pytest.mark.exhaustive
def test_two_processes_are_resumed_by_one_and_by_three(command, tmp_path):
    command += " --device numpy"
    with launched(2, f"{command} --json --checkpoint job.ckpt", tmp_path / "1") as process:
        commands.wait_for(tmp_path / "1/job.ckpt")
        time.sleep(0.1)
        os.kill(_children(process)[-1], signal.SIGTERM)
        assert process.communicate()[1].count("gpuca resume") == 1
    with checkpoint.reading(tmp_path / "1/job.ckpt") as reader:
        assert not reader.facts["job"]["finished"]
    shutil.copytree(tmp_path / "1", tmp_path / "3")
    expected = commands.outcome(tmp_path / "alone", command)
    for count in (1, 3):
        status, printed, said = finished(count, "resume job.ckpt", tmp_path / str(count))
        assert status == 0, said
        assert commands.results(tmp_path / str(count), printed) == expected


@needs_mpi
def test_the_classes_take_a_communicator(tmp_path):
    (tmp_path / "job.py").write_text(
        """
import numpy as np
from mpi4py import MPI
from gpuca import ECA, Life, Lyapunov, Tierra

def results(**where):
    life = Life.load("gun", (31, 50), **where).place("glider", 20, 3).clear((9, 0, 9, 9)).step(40)
    life.save("life.ckpt") if "comm" in where else None
    life = Life.load("life.ckpt", **where)
    rows = ECA.random(40, seed=1, starts=2, rule=[30, 90], **where)
    soups = Tierra(4, 1, {"SoupSize": 500, "GeneBnker": 1}, **where).run(5000)
    return [
        *(life.to_numpy(), life.neighbour_counts(), life.block_counts(7), life.bounding_box),
        *(rows.history(9), rows.population, Lyapunov(iterations=9, **where).render((40, 9))),
        *(soups.stats()["NumCells"], soups.memory(3), soups.genebank.max_gen_pop(2).id),
    ]

shared = results(device="numpy", comm=MPI.COMM_WORLD)
print(all(map(np.array_equal, shared, results(device="numpy"))), end="")
"""
    )
    status, printed, said = finished(3, "", tmp_path, ("-m", "mpi4py", "job.py"))
    assert (status, printed) == (0, "True" * 3), said


@needs_mpi
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("life --size 5", "cannot be split among 3"),
        ("life acorn", "only a bounded board"),
        ("tierra --soups 2", "2 soups cannot be split"),
        ("life --rule W30", "Wolfram"),
        ("bench", "cannot be split"),
    ],
)
def test_what_all_refuse_is_said_once(arguments, message, tmp_path):
    status, _, said = finished(3, f"{arguments} --device numpy", tmp_path)
    assert (status > 0, said.count("Error"), message in said) == (True, 1, True), said


@needs_mpi
def test_an_error_in_some_processes_ends_them_all(tmp_path):
    (tmp_path / "job.py").write_text(
        """
import os, gpuca.cli, gpuca.life.engines.fallback as fallback
def fail(*_): raise gpuca.DeviceError("the card fell out")
if os.environ["PMI_RANK"] != "0": fallback.Stencil.run = fail
gpuca.cli.main()
"""
    )
    status, _, said = finished(3, "life -g 1e9 --device numpy", tmp_path, ("job.py",))
    assert status > 0
    assert said.splitlines()[1:] == ["Error in process 1: the card fell out"]


@needs_mpi
def test_processes_with_different_arguments_are_not_merged(tmp_path):
    (tmp_path / "job.py").write_text(
        "import os, gpuca.cli; gpuca.cli.main(['life', '--seed', os.environ['PMI_RANK']])"
    )
    status, _, said = finished(2, "", tmp_path, ("job.py",))
    assert (status > 0, said.count("differ in their arguments")) == (True, 1), said


@needs_mpi
@pytest.mark.parametrize("scale", ["", "--scale 1"], ids=["in the survey", "in a strip"])
def test_a_slow_picture_is_stopped(scale, tmp_path):
    command = f"lyapunov --size 900 --iterations 3M --supersample 1 {scale} --checkpoint job"
    with launched(2, f"{command} --device numpy", tmp_path) as process:
        commands.wait_for(tmp_path / "job")
        os.kill(_children(process)[0], signal.SIGTERM)
        assert "gpuca resume" in process.communicate()[1]
    with checkpoint.reading(tmp_path / "job") as reader:
        assert not reader.names("journal")


@needs_mpi
def test_without_mpi4py_nothing_runs_twice(tmp_path):
    (tmp_path / "mpi4py.py").write_text("raise ImportError('it is not installed')")
    status, _, said = finished(2, "life -o a.rle", tmp_path / "job", first_on_path=tmp_path)
    assert (status > 0, said.count("GPUCA_MPI=0"), list((tmp_path / "job").iterdir())) == (
        True,
        1,
        [],
    )


def test_processes_take_their_hosts_gpus_in_turn(monkeypatch):
    class Card(choice.Device):
        is_gpu = True

    cards = [Card(), Card()]
    monkeypatch.setattr(choice, "_find", lambda runtime: (cards, [], os.getpid()))
    monkeypatch.setattr(choice, "_try_out", lambda card: choice.DeviceStatus("", ""))
    for rank in range(4):
        (team := Team()).rank_on_host = rank
        assert choice.open_device(None, team) is cards[rank % 2]
        assert choice.open_device("cuda:0", team) is cards[0]


@pytest.mark.parametrize("is_gpu_shaped", [False, True])
@pytest.mark.parametrize(
    ("rule", "boundary", "width"),
    [("B3/S23", "torus", 333), ("B3/S23", "dead", 256), ("B2/S345/C4", "dead", 191)],
)
def test_slabs_carry_a_board_past_the_limit_on_one_buffer(
    kernel_device, is_gpu_shaped, rule, boundary, width, request
):
    device = request.getfixturevalue("gpu_shaped") if is_gpu_shaped else kernel_device
    device.largest_buffer = lambda: 9000
    cells = naive.soup((301, width))
    slabs, whole = (Life(cells, rule, boundary, device=each) for each in (device, "numpy"))
    assert isinstance(slabs._board, SlabBoard)
    assert_array_equal(slabs.step(37).populations(29), whole.step(37).populations(29))
    assert_array_equal(slabs.to_numpy(), whole.to_numpy())


@needs_mpi
def test_no_message_is_longer_than_mpi_allows(tmp_path):
    """The limit is lowered to 1000 bytes. MPI's calls for Python objects have no way round it."""
    code = """
import numpy as np
from mpi4py import MPI
from gpuca.core import team

class Strict(MPI.Intracomm):
    allgather = gather = bcast = None
    def Iallreduce(self, sent, received):
        assert sent.nbytes <= 1000
        return super().Iallreduce(sent, received)
    def Sendrecv(self, sent, *rest, **options):
        assert sent.nbytes <= 1000
        return super().Sendrecv(sent, *rest, **options)

team._LONGEST_MESSAGE = 1000
pair, both = team.Team(Strict(MPI.COMM_WORLD)), np.arange(2 * 7 * 99).reshape(2, 7, 99)
own, other = both[pair.rank], 1 - pair.rank
assert np.array_equal(pair.total(own), both.sum(axis=0))
assert np.array_equal(pair.pass_on(own, other, other), both[other])
assert np.array_equal(pair.each(own), both)
assert np.array_equal(pair.to_first(own), both if pair.is_first else [])
assert np.array_equal(pair.from_one(lambda: own, 1), both[1])
"""
    status, _, said = finished(2, "", tmp_path, ("-c", code))
    assert status == 0, said
