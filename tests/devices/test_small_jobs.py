"""With no device named, a job starts on NumPy, and moves when a kernel would pay."""

import copy
import itertools
import json
import pickle

import pytest
from numpy.testing import assert_array_equal

from gpuca import ECA, DeviceError, Life, Lyapunov, Tierra
from gpuca.core.team import ALONE
from gpuca.devices import UNDECIDED, choice, small_jobs
from gpuca.devices.cache import Notes
from gpuca.lyapunov.sampling import Sampling
from gpuca.lyapunov.tiling import Workplace
from tests import processes, soups


@pytest.fixture
def best(kernel_device, tmp_path, monkeypatch):
    """The name of the only device, in a process that has run nothing."""
    monkeypatch.setenv("GPUCA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(UNDECIDED, "_spent", type(UNDECIDED._spent)(float))
    monkeypatch.setattr(UNDECIDED, "_notes", Notes(""))
    found = {kernel_device.runtime: [kernel_device]}
    process = kernel_device._process
    monkeypatch.setattr(choice, "_find", lambda runtime: (found.get(runtime, []), [], process))
    return kernel_device.name


def lose_patience(monkeypatch):
    monkeypatch.setattr(small_jobs, "_COMPILING", -1)


@pytest.mark.parametrize(
    "command", ["life --size 64 -g 99", "eca 30", "lyapunov --size 32 -o OUT.png", "tierra -i 1000"]
)
def test_a_tiny_command_starts_no_runtime(command, tmp_path):
    arguments = [word.replace("OUT", str(tmp_path / "out")) for word in command.split()]
    printed, loaded = processes.script(f"""
        import sys
        from gpuca.cli import main
        main({[*arguments, "--json"]}, standalone_mode=False)
        print(sorted({{"cupy", "pyopencl"}} & set(sys.modules)))
    """).splitlines()
    assert (json.loads(printed)["device"], loaded) == ("numpy", "[]")


def test_a_long_job_moves_before_it_starts(best):
    for make, short, long in [
        (lambda: Life.random(500), 100, 10**6),
        (lambda: ECA.random(500), 100, 10**7),
        (lambda: Tierra(), 1000, 10**7),
    ]:
        assert [make().prepare(length).device for length in (short, long)] == ["numpy", best]


def test_a_large_board_starts_on_the_device(best):
    assert Life.random(16000).device == best


def test_less_is_waited_for_a_kernel_that_has_been_compiled(best):
    assert ECA([1]).prepare(250_000).device == "numpy"
    ECA([1]).prepare(10**7)
    UNDECIDED._spent.clear()
    assert [ECA([1]).prepare(length).device for length in (100, 250_000)] == ["numpy", best]


def test_many_small_jobs_add_up(best, monkeypatch):
    monkeypatch.setattr(small_jobs, "_COMPILING", 0.01)
    monkeypatch.setattr("gpuca.eca.rows.perf_counter", itertools.count(step=0.001).__next__)
    devices = [ECA([1, 0, 0]).step(100).device for _ in range(20)]
    assert (devices[0], devices[-1]) == ("numpy", best)


@pytest.mark.parametrize(
    ("rule", "boundary"),
    [("B3/S23", "torus"), ("345/2/4", "dead"), ("B03/S23", "unbounded"), ("B3/S23:T0,30", "torus")],
)
def test_a_board_may_move_in_the_middle_of_a_run(best, rule, boundary, monkeypatch):
    monkeypatch.setattr("gpuca.core.pacing._FIRST_ALLOWANCE", 1)
    monkeypatch.setattr("gpuca.core.pacing.TARGET_SECONDS", 1e-12)
    ours, reference = (
        Life.random((30, 70), 0.4, 1, rule=rule, boundary=boundary, device=device).step(3)
        for device in (None, "numpy")
    )
    earlier, devices = [copy.copy(ours), pickle.loads(pickle.dumps(ours))], []

    def progress(done):
        devices.append(ours.device)
        lose_patience(monkeypatch)

    assert_array_equal(ours.populations(60, progress), reference.populations(60))
    assert (devices[0], devices[-1]) == ("numpy", best)
    for board in [ours, *(each.step(60) for each in earlier)]:
        assert (board.device, board.region) == (best, reference.region)
        assert_array_equal(board, reference)


@pytest.mark.parametrize("boundary", ["torus", "unbounded"])
def test_rows_may_move(best, boundary, monkeypatch):
    ours, reference = (
        ECA.random(77, seed=1, rule=[1, 30], boundary=boundary, device=device).step(131)
        for device in (None, "numpy")
    )
    twin = copy.copy(ours)
    assert ours.device == "numpy"
    lose_patience(monkeypatch)
    assert_array_equal([ours.history(5), twin.history(5)], [reference.history(5)] * 2)
    assert ours.device == twin.device == best


@pytest.mark.parametrize("run", [ECA.step, ECA.history])
def test_rows_may_move_in_the_middle_of_a_run(best, run, monkeypatch):
    monkeypatch.setattr("gpuca.core.pacing._FIRST_ALLOWANCE", 1)
    ours, reference = (ECA.random(77, seed=1, device=device) for device in (None, "numpy"))
    result = run(ours, 2000, progress=lambda done: lose_patience(monkeypatch))
    assert_array_equal(result, run(reference, 2000))
    assert ours.device == best


def test_many_narrow_rows_are_no_small_job(best):
    assert ECA.random(16, starts=65536).prepare(20_000).device == best


def test_a_few_long_orbits_are_no_small_job(best):
    frame = Sampling.of(Lyapunov(iterations=10**7).view, (2, 2))
    assert Workplace(None, ALONE).chosen(frame, "float64").device.name == best


def test_soups_do_not_move_from_under_a_run(best):
    batch = Tierra(1, 1)
    batch.run(30_000, lambda done: batch.prepare(10**9))
    soups.assert_same_state(batch, Tierra(1, 1, device="numpy").run(30_000))


def test_soups_may_move(best, monkeypatch):
    params = {"SoupSize": 1000, "GeneBnker": 1}
    ours, reference = (Tierra(2, 1, params, device=d).run(9000) for d in (None, "numpy"))
    genebank = ours.genebank
    assert ours.device == "numpy"
    lose_patience(monkeypatch)
    soups.assert_same_state(ours.run(9000), reference.run(9000))
    assert ours.device == best
    assert genebank.names(0) == reference.genebank.names(0)


def test_work_in_float64_passes_over_a_device_that_has_none(best, kernel_device, monkeypatch):
    monkeypatch.setattr("gpuca.lyapunov.tiling._MOST_STEPS_FOR_NUMPY", 0)
    kernel_device.has_float64 = False
    assert_array_equal(Lyapunov().exponents(9), Lyapunov(device="numpy").exponents(9))
    assert not any("lyapunov/tiles.cl" in key for key in kernel_device._programs)
    Lyapunov().exponents(9, "float32")
    assert any("lyapunov/tiles.cl" in key for key in kernel_device._programs)
    with pytest.raises(DeviceError, match="needs float64"):
        Lyapunov(device=kernel_device).exponents(9)
