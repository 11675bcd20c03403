"""Damage, second jobs, killed jobs and closed pipes cost no result, and mix none."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gpuca
from gpuca import ECA, Life, Tierra
from gpuca.cli import main
from gpuca.core.files import replacing
from gpuca.core.team import ALONE
from gpuca.jobs import checkpoint
from gpuca.jobs.run import Run
from tests import commands, processes

STORED = processes.ROOT / "tests/stored"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")


def run(arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def started(arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "gpuca", *arguments.split()],
        env=processes.environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stderr": subprocess.PIPE, "text": True} | options,
    )


def stopped(arguments, monkeypatch, ending=signal.SIGTERM, **options):
    """At its first report of progress."""
    poll = Run._poll
    with monkeypatch.context() as patch:
        patch.setattr(Run, "_poll", lambda *a: (signal.raise_signal(ending), poll(*a)))
        assert (result := run(arguments, **options)).exit_code == 128 + ending, result.output


def everything(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def content_of(path, names=None):
    """A loader reads only what it finds under the `names` that it knows."""
    with checkpoint.reading(path) as reader:
        found = reader._archive.namelist()
        return reader.facts, {
            name: reader._archive.read(name) for name in found if not names or name in names
        }


@pytest.mark.parametrize("name", ["life", "life-plane", "eca", "poster", "tierra"])
def test_no_flipped_bit_loads_as_other_data(name, tmp_path):
    whole = (STORED / f"{name}-1.ckpt").read_bytes()
    expected, refused = content_of(STORED / f"{name}-1.ckpt"), 0
    # Tierra has over a hundred arrays, laid out alike.
    places = range(len(whole)) if name != "tierra" else range(0, len(whole), 29)
    for place in places:
        (damaged := bytearray(whole))[place] ^= 1 << place % 8
        (tmp_path / "a.ckpt").write_bytes(damaged)
        try:
            assert content_of(tmp_path / "a.ckpt", expected[1]) == expected
        except gpuca.Error:
            refused += 1
    assert refused > len(places) / 2


@pytest.mark.parametrize(
    ("name", "load", "member"),
    [("life-plane", Life.load, b"places/0"), ("tierra", Tierra.load, b"parameters/GenPerFlaw")],
)
def test_a_damaged_name_is_not_taken_for_an_absent_array(name, load, member):
    damaged = bytearray((STORED / f"{name}-1.ckpt").read_bytes())
    damaged[damaged.rindex(member)] ^= 1
    Path("a.ckpt").write_bytes(damaged)
    with pytest.raises(gpuca.InputError, match="damaged"):
        load("a.ckpt")


@pytest.mark.parametrize(
    ("first", "second", "sign"),
    [
        ("life --size 99 -g 1e12 --checkpoint job", "eca 30 --checkpoint job", "job"),
        ("life --size 99 -g 1e12 --checkpoint job", "resume job", "job"),
        ("tierra -o out", "tierra -i 1 -o out --replace", "out/.gpuca.lock"),
    ],
)
def test_a_second_job_is_refused_until_the_first_is_gone(
    first, second, sign, tmp_path, monkeypatch
):
    with started(first) as process:
        try:
            commands.wait_for(tmp_path / sign)
            assert "in use by a job that is still running" in run(second).stderr
        finally:
            process.kill()
    if second.startswith("resume"):
        stopped(second, monkeypatch)
    else:
        Path("job").unlink(missing_ok=True)
        assert run(second).exit_code == 0
    assert not list(tmp_path.rglob(".*"))


def test_saving_replaces_no_unfinished_job(monkeypatch):
    stopped("life glider -g 99 --checkpoint job.ckpt", monkeypatch)
    before = everything()
    for each in Life([[1]]), ECA([1]), Tierra():
        with pytest.raises(gpuca.InputError, match="unfinished job"):
            each.save("job.ckpt")
    assert everything() == before
    Path("job.ckpt").rename("job.npy")
    with pytest.raises(gpuca.InputError, match="unfinished job"):
        Life([[1]]).save("job.npy")


def test_a_finished_job_is_replaced_only_by_the_same_command():
    assert [run("life glider -g 4 --checkpoint job").exit_code for _ in range(2)] == [0, 0]
    assert "the end of another job" in run("life acorn --checkpoint job").stderr
    assert Life.load("job").population == 5
    assert [run("life --size 9 --checkpoint drawn").exit_code for _ in range(2)] == [0, 1]


def test_a_tierra_run_replaces_another_only_if_told_to(monkeypatch):
    run("tierra --seed 1 -i 9k -o R")
    finished = everything("R")
    for arguments in "tierra -o R", "tierra -i 1 -o R":
        assert "add --replace" in run(arguments).stderr
    assert everything("R") == finished
    assert "will replace the results in R" in run("tierra -i 5 -o R --replace").stderr
    assert json.loads(Path("R/run.json").read_text())["instructions"] == 5


def test_a_genebank_alone_counts_as_results():
    run("tierra -i 9 --genebank -o R")
    for path in Path("R").glob("*.*"):
        path.unlink()
    assert "add --replace" in run("tierra -i 9 --genebank -o R").stderr


@pytest.mark.parametrize("option", ["", "--replace"])
def test_a_job_replaces_nothing_that_came_while_it_was_stopped(option, monkeypatch):
    stopped(f"tierra --seed 1 -i 99k -o R --checkpoint job {option}", monkeypatch)
    run("tierra --seed 1 -i 9 -o R")
    assert "another run's results" in run("resume job").stderr


def test_replace_still_holds_when_the_job_is_resumed(monkeypatch):
    run("tierra --seed 2 -i 9 -o R")
    stopped("tierra --seed 1 -i 99k -o R --checkpoint job --replace", monkeypatch)
    assert run("resume job").exit_code == 0


@pytest.mark.parametrize("arguments", ["--help", "life --patterns"])
def test_help_that_cannot_be_printed_is_an_error(arguments):
    with Path("/dev/full").open("w") as full, started(arguments, stdout=full) as process:
        assert process.stderr.read().startswith("Error: cannot write to standard output")
    assert process.returncode == 1


def test_runs_that_stop_short_do_not_replace_each_other(monkeypatch):
    for seed in 1, 2:
        stopped(f"tierra --seed {seed} -i 99k -o R", monkeypatch, signal.SIGINT)
    names = "R/partial-run.json", "R/partial-2-run.json"
    assert [json.loads(Path(name).read_text())["seed"] for name in names] == [1, 2]


def test_a_resumed_job_replaces_only_its_own_results(monkeypatch):
    stopped("tierra --seed 1 -o R --checkpoint job", monkeypatch)
    stopped("resume job", monkeypatch)
    run("tierra --seed 2 -i 9 -o R --replace")
    theirs = everything("R")
    assert "another run's results" in run("resume job").stderr
    assert everything("R") == theirs


def test_a_closed_pipe_costs_no_result(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with started("tierra --genebank -o A --checkpoint job", **pipes) as process:
        commands.wait_for(tmp_path / "job")
        process.stdout.close()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert Path("A/genebank/soup-0/0080aaa.tie").exists()
    assert Tierra.load("job").stats()["InstExe"][0] > 0


@pytest.mark.parametrize("command", ["life glider -o a.rle", "eca 30 -o a.npy", "tierra -i 9 -o a"])
def test_a_full_standard_output_is_explained(command):
    with Path("/dev/full").open("w") as full, started(f"{command} --json", stdout=full) as process:
        said = process.stderr.read()
    assert said.endswith("Error: cannot write to standard output: No space left on device\n")
    assert (process.returncode, Path(command.split()[-1]).exists()) == (1, True)


def test_ctrl_c_while_modules_load_prints_no_traceback(tmp_path):
    (tmp_path / "click.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    code = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); "
    code += "from gpuca.__main__ import run; run()"
    result = processes.python("-c", code, first_on_path=tmp_path)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, "")


@pytest.mark.parametrize(
    "command",
    [
        "eca 30 --start s.npy -g 40 -o a.png -o a.csv --cycle",
        "life s.npy -g 40 -o a.csv -o a.gif",
        "life s.ckpt -g 40 -o a.csv -o a.gif",
        "life - --place s.rle@9,9 -g 40 -o a.csv -o a.gif",
    ],
)
def test_a_checkpoint_holds_all_that_its_job_reads(command, monkeypatch):
    def make_inputs():
        life = Life.random(8, seed=1)
        return [life.save(name) or Path(name) for name in ("s.npy", "s.ckpt", "s.rle")]

    inputs = make_inputs()
    assert run(command, input="3o!").exit_code == 0
    expected = {name: each for name, each in everything().items() if name.startswith("a.")}
    for name in expected:
        Path(name).unlink()
    stopped(f"{command} --checkpoint job", monkeypatch, input="3o!")
    np.save("s.npy", np.ones((8, 8)))
    for path in inputs[1:]:
        path.unlink()
    assert run("resume job").exit_code == 0
    assert {
        name: each for name, each in everything().items() if name not in ("job", "s.npy")
    } == expected


def test_a_job_that_holds_only_a_digest_of_its_input_checks_it(monkeypatch):
    Path("a.rle").write_text("3o!")
    stopped("life a.rle -g 4 -o a.csv -o a.gif --checkpoint new", monkeypatch)
    facts, members = content_of(Path("new"))
    del facts["inputs"]
    members = {n: each for n, each in members.items() if n.startswith(("cells/", "gpuca."))}
    job = {
        "arguments": ["a.rle", "-g", "4", "-o", "a.csv", "-o", "a.gif"],
        "stage": 0,
        "finished": False,
    }
    job |= {"folder": ".", "sources": {"a.rle": hashlib.sha256(b"3o!").hexdigest()}}
    facts |= {"format": 1, "arrays": len(members) - 1, "job": job | facts["job"]["settled"]}
    with zipfile.ZipFile("old", "w") as archive:
        for name, content in (members | {"gpuca.json": json.dumps(facts)}).items():
            archive.writestr(name, content)
    Path("a.rle").write_text("2o$2o!")
    assert "a.rle has changed" in run("resume old").stderr
    Path("a.rle").write_text("3o!")
    assert "population 3" in run("resume old").stdout


def test_a_resumed_picture_gives_way_to_a_file_that_has_taken_its_name(monkeypatch):
    stopped("lyapunov AB --size 9 --checkpoint job", monkeypatch)
    Path("AB.png").write_text("mine")
    assert "AB-2.png" in run("resume job").stdout
    assert Path("AB.png").read_text() == "mine"
    assert "AB-2.png" in run("resume job").stdout


def test_resuming_clears_what_a_killed_job_left(tmp_path):
    with started(
        "life --size 300 -g 30k -o a.csv -o b.csv --place glider --checkpoint job"
    ) as process:
        commands.wait_for(tmp_path / ".a.csv.part")
        process.kill()
    assert run("resume job").exit_code == 0
    assert sorted(os.listdir()) == ["a.csv", "b.csv", "job"]  # noqa: PTH208


@pytest.mark.parametrize("name", ["a.rle", "n" * 251 + ".rle"])
def test_a_second_writer_of_one_file_is_refused_at_once(name):
    with replacing(Path(name), ALONE) as first:
        first.write(b"first")
        with pytest.raises(gpuca.FileError, match="another job is writing"):
            Life([[1]]).save(name)
    assert everything() == {name: b"first"}


def test_an_automatic_name_is_not_one_that_is_being_written():
    with replacing(Path("AB.png"), ALONE):
        assert "AB-2.png" in run("lyapunov AB --size 9").stdout


def test_a_file_that_appears_meanwhile_is_kept_too():
    with pytest.raises(gpuca.FileError, match=r"so this is a-2\.png"):
        gpuca.Lyapunov().save(
            "a.png", 9, progress=lambda done: done and Path("a.png").write_text("mine")
        )
    assert Path("a.png").read_text() == "mine"
    assert gpuca.Lyapunov.load("a-2.png").view.word == "AB"


def test_a_pipe_is_read_once_for_several_runs():
    with started(
        "life /dev/stdin -g 4 -o a.csv -o b.csv --checkpoint job", stdin=subprocess.PIPE
    ) as process:
        process.communicate("3o!")
    assert Path("a.csv").read_text() == Path("b.csv").read_text() != ""
