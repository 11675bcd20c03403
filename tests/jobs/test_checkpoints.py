"""Saving and loading, and jobs that are stopped and resumed."""

import json
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import gpuca
from gpuca import ECA, Life, Tierra
from gpuca.cli import main
from gpuca.core.team import ALONE
from gpuca.jobs import checkpoint
from gpuca.jobs.journal import Journal
from gpuca.jobs.run import Run
from tests import commands, naive, processes, soups

STORED = processes.ROOT / "tests/stored"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("rule", ["B3/S23:P333,70", "345/2/4:T333,70", "B03/S23", "B3/S23:T0,70"])
def test_life_goes_on_as_if_never_saved(device, rule, monkeypatch):
    monkeypatch.setattr("gpuca.bits.tiles.PART_BYTES", 16)
    life = Life.random((70, 333), seed=5, rule=rule, boundary="unbounded", device=device).step(7)
    life.save("a.ckpt")
    other = Life.load("a.ckpt", device="numpy").step(20)
    other.save("b.npz")
    again = Life.load("b.npz", device=device).step(20)
    assert (repr(again), again.seed, again.region) == (repr(life.step(40)), 5, life.region)
    assert_array_equal(again.to_numpy(), life.to_numpy())


@pytest.mark.parametrize("boundary", ["torus", "fixed", "unbounded"])
def test_eca_goes_on_as_if_never_saved(device, boundary, monkeypatch):
    monkeypatch.setattr("gpuca.bits.tiles.PART_BYTES", 16)
    rows = ECA.random(301, seed=5, starts=3, rule=[1, 30], boundary=boundary, device=device)
    rows.step(7).save("a.ckpt")
    ECA.load("a.ckpt", device="numpy").step(20).save("b.ckpt")
    again = ECA.load("b.ckpt", device=device)
    assert (repr(again), again.seed) == (repr(rows.step(20)), 5)
    assert_array_equal(again.history(9), rows.history(9))


def test_tierra_goes_on_as_if_never_saved(device, monkeypatch):
    monkeypatch.setattr("gpuca.tierra.files.state.PART_BYTES", 50_000)
    rng = np.random.default_rng(1)
    params, inocula = zip(*(soups.random_settings(rng) for _ in range(12)), strict=True)
    params = [each | {"WatchExe": i % 2, "SavMinNum": 2} for i, each in enumerate(params)]
    batch = Tierra(12, 1, params, inocula, device).run(9000)
    batch.save("a.ckpt")
    Tierra.load("a.ckpt", device="numpy").run(9000).save("b.ckpt")
    again = Tierra.load("b.ckpt", device=device).run(9000)
    batch.run(18_000)
    for soup in range(12):
        soups.assert_same_history(again, soup, batch, soup)
    kinds = [each.genebank.genotypes(count=None, which="kept") for each in (again, batch)]
    assert (kinds[0], again.inoculum(3), again.seed) == (kinds[1], batch.inoculum(3), 1)


def test_version_1_files_open(device):
    life = Life.load(STORED / "life-1.ckpt", device=device)
    start = Life.random((9, 70), seed=1, rule="345/2/4", device="numpy")
    assert_array_equal(life.step(4).to_numpy(), start.step(7).to_numpy())
    plane = Life.load(STORED / "life-plane-1.ckpt", device=device).step(60)
    assert (plane.generation, plane.region) == (100, (25, 25, 3, 3))
    assert_array_equal(plane.to_numpy(), naive.GLIDER)

    rows = ECA.load(STORED / "eca-1.ckpt", device=device)
    start = ECA.random(70, seed=1, starts=2, rule=[30, 110], boundary="unbounded", device="numpy")
    assert_array_equal(rows.step(4).to_numpy(), start.step(7).to_numpy())

    batch = Tierra.load(STORED / "tierra-1.ckpt", device=device).run(5000)
    start = Tierra(2, 1, {"SoupSize": 600, "WatchExe": [0, 1]}, device="numpy").run(15_000)
    for soup in range(2):
        soups.assert_same_history(batch, soup, start, soup)
    assert batch.genebank.genotypes(count=None) == start.genebank.genotypes(count=None)


def test_a_version_1_job_is_resumed(tmp_path):
    (tmp_path / "job.ckpt").write_bytes((STORED / "poster-1.ckpt").read_bytes())
    assert CliRunner().invoke(main, "resume job.ckpt").exit_code == 0
    expected = gpuca.Lyapunov("AB", device="numpy", a=(2, 3.4), b=(2, 3.4)).exponents((30, 8))
    np.testing.assert_allclose(np.load("exponents.npy"), expected, atol=1e-9)


def test_a_board_is_streamed():
    life = Life.random((16_384, 65_536), seed=1, device="numpy")
    tracemalloc.start()
    life.save("a.ckpt")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7 * checkpoint.PART_BYTES < 16_384 * 65_536 / 16


@pytest.mark.parametrize("name", ["life", "eca", "tierra"])
def test_damage_is_refused_or_does_no_harm(name, tmp_path):
    load = {"life": Life.load, "eca": ECA.load, "tierra": Tierra.load}[name]
    look = (lambda batch: batch.memory(1)) if name == "tierra" else (lambda each: each.to_numpy())
    whole, rng = (STORED / f"{name}-1.ckpt").read_bytes(), np.random.default_rng(1)
    expected, refused = look(load(STORED / f"{name}-1.ckpt", device="numpy")), 0
    for trial in range(200):
        data, place = bytearray(whole), rng.integers(4, len(whole))
        data[place] ^= 1 << trial % 8
        (tmp_path / "a.ckpt").write_bytes(data[:place] if trial % 4 == 0 else data)
        try:
            assert_array_equal(look(load("a.ckpt", device="numpy")), expected)
        except gpuca.Error:
            refused += 1
    assert refused > 100


def test_other_files_are_refused(tmp_path):
    with zipfile.ZipFile("new.ckpt", "w") as archive:
        archive.writestr("gpuca.json", json.dumps({"format": 3}))
    np.savez("plain.npz", np.zeros(3))
    (tmp_path / "cut.ckpt").write_bytes((STORED / "life-1.ckpt").read_bytes()[:-30])
    for call, message in [
        (lambda: Life.load("new.ckpt"), "format 3, from a newer gpuca"),
        (lambda: Life.load("plain.npz"), "2-D array"),
        (lambda: Life.load("cut.ckpt"), "cut.ckpt is damaged"),
        (lambda: Life.load(STORED / "eca-1.ckpt"), "of 'eca', not 'life'"),
        (lambda: Life.load(STORED / "life-1.ckpt", 9), "are fixed"),
        (lambda: Tierra.load(STORED / "tierra-1.ckpt", 9), "are fixed"),
        (lambda: Life([[0, 0]]).save("a.ckpt", (0, 0, 1, 1)), "the whole board, not a region"),
        (lambda: ECA.load(__file__), "is not a checkpoint"),
    ]:
        with pytest.raises(gpuca.InputError, match=message):
            call()


@pytest.mark.parametrize("name", commands.SMALL)
def test_a_job_stopped_again_and_again_gives_the_same_files(name, tmp_path, monkeypatch):
    """A signal comes at every few reports of progress, which are made as often as they can be."""
    monkeypatch.setattr("gpuca.devices.Device.brief_updates", 20_000)
    monkeypatch.setattr("gpuca.core.pacing.TARGET_SECONDS", 1e-9)
    monkeypatch.setattr("gpuca.core.pacing._FIRST_ALLOWANCE", 1)
    monkeypatch.setattr("gpuca.lyapunov.tiling._CPU_STRIP_BYTES", 2000)
    command, reports, patience = commands.SMALL[name], 0, 2
    poll = Run._poll

    def poll_with_signals(self, report, done):
        nonlocal reports
        if (reports := reports + 1) == patience:
            signal.raise_signal(signal.SIGTERM)
        poll(self, report, done)

    expected = commands.outcome(tmp_path / "whole", f"{command} --device numpy")
    monkeypatch.setattr(Run, "_poll", poll_with_signals)
    (folder := tmp_path / "stopped").mkdir()
    monkeypatch.chdir(folder)
    result, stops = (
        CliRunner().invoke(main, f"{command} --device numpy --json --checkpoint job.ckpt"),
        0,
    )
    monkeypatch.chdir(tmp_path)
    while result.exit_code == 128 + signal.SIGTERM:
        stops, reports, patience = stops + 1, 0, patience * 5 // 4 + 1
        result = CliRunner().invoke(main, "resume stopped/job.ckpt", catch_exceptions=False)
    assert (result.exit_code, stops > 1) == (0, True), result.output
    assert commands.results(folder, result.stdout) == expected
    patience = 0  # a finished job may be resumed too
    result = CliRunner().invoke(main, "resume stopped/job.ckpt", catch_exceptions=False)
    assert commands.results(folder, result.stdout) == expected


def test_a_checkpoint_replaces_only_a_finished_job(tmp_path):
    def run(arguments):
        return CliRunner().invoke(main, f"life glider --device numpy {arguments}")

    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "poster.ckpt").write_bytes((STORED / "poster-1.ckpt").read_bytes())
    assert "not a job's checkpoint" in run("--checkpoint notes.txt").stderr
    assert "unfinished job" in run("--checkpoint poster.ckpt").stderr
    assert "unfinished job" in run("-o poster.ckpt").stderr
    assert "would replace a.rle" in run("-o a.rle --checkpoint a.rle").stderr
    assert "cannot write" in run(f"--checkpoint {'n' * 300}").stderr
    assert [run("-g 4 --checkpoint job").exit_code for _ in range(2)] == [0, 0]
    assert "Generation 8:" in CliRunner().invoke(main, "life job -g 4 --device numpy").stdout
    assert "no job" in CliRunner().invoke(main, ["resume", str(STORED / "life-1.ckpt")]).stderr


def test_a_job_is_unfinished_until_its_outputs_exist(tmp_path, monkeypatch):
    def fail(*_):
        raise gpuca.FileError("the disk is full")

    (tmp_path / "saved").mkdir()
    command = "life glider -g 4 -o a.rle --device numpy --checkpoint saved/job"
    with monkeypatch.context() as patch:
        patch.setattr(Life, "save", fail)
        assert "disk is full" in CliRunner().invoke(main, command).stderr
    assert "unfinished job" in CliRunner().invoke(main, command).stderr
    (tmp_path / "saved/job").rename("job")
    assert "has been moved" in CliRunner().invoke(main, "resume job").stderr
    assert Life.load(tmp_path / "a.rle", device="numpy").generation == 4


def test_each_run_of_a_job_has_the_same_start(tmp_path, monkeypatch):
    def spoil_the_pattern(*arguments, **options):
        (tmp_path / "a.rle").write_text("2o$2o!")
        if "--checkpoint" in command:
            signal.raise_signal(signal.SIGTERM)
        save_populations(*arguments, **options)

    save_populations = Life.save_populations
    monkeypatch.setattr(Life, "save_populations", spoil_the_pattern)
    (tmp_path / "a.rle").write_text("3o!")
    command = "life a.rle -g 4 -o a.csv -o a.gif --device numpy"
    assert "population 3" in CliRunner().invoke(main, command).stdout
    (tmp_path / "a.rle").write_text("3o!")
    command += " --checkpoint job"
    assert CliRunner().invoke(main, command).exit_code == 143
    monkeypatch.setattr(Life, "save_populations", save_populations)
    assert "population 3" in CliRunner().invoke(main, "resume job").stdout


def test_a_journal_gives_each_output_its_own_pieces_in_any_order(tmp_path):
    with closing(Journal(path := tmp_path / "job")) as journal:
        rows, frames = journal.entry("rows"), journal.entry("frames")
        for row in range(5000):
            rows.add_rows(np.array([row]))
        frames.add(np.ones(2))
        with checkpoint.writing(path, "life", ALONE) as writer:
            journal.store(writer, compress=False)
    with closing(Journal(path)) as journal:
        journal.restore(path)
        none, frames, rows = (list(journal.entry(n).again()) for n in ("other", "frames", "rows"))
    assert (none, len(frames), len(rows)) == ([], 1, 2)
    assert np.concatenate(rows).tolist() == list(range(5000))


def test_a_full_disk_is_explained_when_the_journal_meets_it():
    resource = pytest.importorskip("resource")
    with started(
        "eca 30 --width 64 -g 100k --column 0 --device numpy --checkpoint job",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    ) as process:
        assert process.stderr.read().splitlines()[1].startswith(b"Error: cannot write job")


LONG = "life --size 2000 --seed 1 -g 1e12 --device numpy --checkpoint job.ckpt"


def started(arguments, **options):
    command = [sys.executable, "-m", "gpuca", *arguments.split()]
    return subprocess.Popen(command, env=processes.environment(), stderr=subprocess.PIPE, **options)


def assert_is_a_true_state():
    life = Life.load("job.ckpt", device="numpy")
    expected = Life.random(2000, seed=1, device="numpy").step(life.generation)
    assert_array_equal(life.to_numpy(), expected.to_numpy())
    return life.generation


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_real_signal_saves_the_job(ending, tmp_path):
    with started(LONG, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        commands.wait_for(tmp_path / "job.ckpt")
        time.sleep(0.2)
        process.send_signal(ending)
        assert b"gpuca resume job.ckpt" in process.stderr.read()
    assert (process.returncode, assert_is_a_true_state() > 0) == (128 + ending, True)


def test_a_killed_job_leaves_its_last_checkpoint(tmp_path):
    for attempt in range(4):
        (tmp_path / "job.ckpt").unlink(missing_ok=True)
        with started(f"{LONG} --checkpoint-every 0") as process:
            commands.wait_for(tmp_path / "job.ckpt")
            commands.wait_for(tmp_path / ".job.ckpt.part", pause=0)
            time.sleep(attempt * 0.001)
            process.kill()
        assert_is_a_true_state()
    assert {path.name for path in tmp_path.iterdir()} <= {
        "job.ckpt",
        ".job.ckpt.part",
        ".job.ckpt.lock",
    }


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path):
    resource = pytest.importorskip("resource")
    with started(f"{LONG} --checkpoint-every 0") as process:
        commands.wait_for(tmp_path / "job.ckpt")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        assert b"cannot write job.ckpt" in process.stderr.read()
    assert (process.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["job.ckpt"])
    assert_is_a_true_state()
