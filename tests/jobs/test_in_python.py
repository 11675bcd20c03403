"""Jobs that are described, run and resumed in Python."""

import json
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import gpuca
from gpuca import ECA, ECAJob, Life, LifeJob, Lyapunov, LyapunovJob, Palette, Tierra, TierraJob
from gpuca.cli import main

PALETTE = Palette(["navy", "white"])


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")


def stop(job, **options):
    with pytest.raises(gpuca.Stopped, match="gpuca resume job") as caught:
        job.run("job", progress=lambda _: signal.raise_signal(signal.SIGTERM), **options)
    assert caught.value.signal == signal.SIGTERM


def resumed(job):
    stop(job)
    return gpuca.resume("job")


def test_life():
    job = LifeJob(
        shape=(40, 70), seed=np.int64(1), generations=50, outputs=[Path("a.csv"), "a.rle"]
    )
    expected = Life.random((40, 70), seed=1)
    expected.save_populations("b.csv", 50)
    assert_array_equal(resumed(job).board.to_numpy(), expected.to_numpy())
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert Path("a.rle").read_text() == expected.to_rle()


def test_life_from_text():
    job = LifeJob(pattern="bo$2bo$3o!", until_repeat=True, outputs=["a.csv", "b.csv"])
    assert resumed(job).repeat == gpuca.Repeat(0, 4, (1, 1))


def test_eca():
    result = resumed(ECAJob(rule=range(89, 92), width=9, history=True, cycle=True))
    rows = ECA.single(9, rule=[89, 90, 91])
    assert result.cycles == rows.find_cycle()
    assert_array_equal(result.history, history := rows.history(77))
    assert_array_equal(gpuca.resume("job").history, history)


def test_a_poster():
    options = {"paper": "A6", "dpi": 10, "palette": PALETTE}
    result = resumed(LyapunovJob(word="AAB", a=(3, 4), outputs="a.tif", **options))
    Lyapunov("AAB", a=(3, 4)).save("b.tif", **options)
    assert (result.outputs, result.files[0]["paper"]) == ([Path("a.tif")], "A6")
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()


def test_tierra():
    result = resumed(TierraJob(seed=1, sweep={"GenPerFlaw": [4, 8]}, instructions=9000, output="R"))
    expected = Tierra(None, 1, {"GenPerFlaw": [4, 8]}).run(9000)
    assert_array_equal(result.soups.memory(1), expected.memory(1))
    assert json.loads(Path("R/run.json").read_text())["instructions"] == 9000


def test_python_and_the_command_resume_each_others_jobs():
    stop(LifeJob(pattern="acorn", generations=50))
    assert "Generation 50: population 96" in CliRunner().invoke(main, "resume job").stdout
    CliRunner().invoke(main, "life acorn -g 50 --checkpoint other")
    assert gpuca.resume("other").board.population == 96


def test_a_job_runs_in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        assert (
            pool.submit(LifeJob(pattern="glider", generations=8).run, "job").result().generations
            == 8
        )


def test_a_checkpoint_holds_a_description_and_no_command_line():
    CliRunner().invoke(main, "eca 110 --width 1k --checkpoint job")
    with zipfile.ZipFile("job") as archive:
        job = json.loads(archive.read("gpuca.json"))["job"]
    assert job["description"] == ECAJob(rule=110, width=1000).description()
    assert "--width" not in json.dumps(job)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (LifeJob(pattern="glider", seed=1), "^seed= is for a random fill"),
        (LifeJob(pattern=np.zeros), "described by numbers"),
        (ECAJob(limit=5), "^limit= is for cycle="),
        (LyapunovJob(outputs="a.gif"), "say how far with zoom=$"),
        (TierraJob(report=True), "^report= needs a folder$"),
        (TierraJob(instructions=1, output=""), "is empty"),
        (LifeJob(placed=["glider"]), "placed is a list such as"),
        (LifeJob(placed=[("glider", {"x": 5})]), "placed is a list such as"),
        (ECAJob(cycle="yes"), "cycle is True or False"),
        (LyapunovJob(palette={"foo": 1}), "the palette must be"),
        (LyapunovJob(word="AAB", sheet=["AB"]), "either one word or a sheet"),
    ],
)
def test_a_bad_job_is_refused_in_pythons_words_and_leaves_nothing(job, message):
    with pytest.raises(gpuca.InputError, match=message):
        job.run("job")
    assert not list(Path().iterdir())


def test_an_endless_job_needs_somewhere_to_leave_its_results():
    with pytest.raises(gpuca.InputError, match="for ever"):
        TierraJob().run()


def test_none_stands_for_any_default():
    assert TierraJob(params=None, watch=None).description() == TierraJob().description()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_the_last_file_is_written_loses_nothing(ending, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Life, "save", lambda *_: signal.raise_signal(ending))
        with pytest.raises(gpuca.Stopped, match="gpuca resume job"):
            LifeJob(pattern="glider", generations=4, outputs="a.rle").run("job")
    gpuca.resume("job")
    assert Life.load("a.rle").generation == 4
