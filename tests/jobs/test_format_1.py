"""Unfinished jobs that the first release left, with a command line in place of a description."""

import shutil
import signal

import pytest
from click.testing import CliRunner

import gpuca
from gpuca.cli import main
from gpuca.jobs import Run, checkpoint
from tests import commands, processes

STORED = processes.ROOT / "tests/stored/jobs-1"
# What each had written before the stage in which it was stopped.
WRITTEN = {"plane": {"a.gif"}, "eca": {"a.npy"}, "poster": {"a.tif"}}


def stored_job(path):
    with checkpoint.reading(path) as reader:
        return reader.facts["format"], reader.facts["job"]


@pytest.mark.parametrize("is_stopped_again", [False, True])
@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.iterdir()))
def test_it_gives_the_files_of_an_unbroken_run(name, is_stopped_again, tmp_path, monkeypatch):
    version, job = stored_job(STORED / f"{name}.ckpt")
    assert (version, job["finished"]) == (1, False)
    expected = commands.outcome(tmp_path / "whole", " ".join(command_of(name, job)))
    (folder := tmp_path / "resumed").mkdir()
    monkeypatch.chdir(folder)
    shutil.copy(STORED / f"{name}.ckpt", "job.ckpt")
    if is_stopped_again:
        with monkeypatch.context() as patch:
            poll = Run._poll
            patch.setattr(Run, "_poll", lambda *a: (signal.raise_signal(signal.SIGTERM), poll(*a)))
            assert CliRunner().invoke(main, "resume job.ckpt").exit_code == 143
        assert stored_job(folder / "job.ckpt")[0] == 2
    result = CliRunner().invoke(main, "resume job.ckpt", catch_exceptions=False)
    for written in WRITTEN.get(name, ()):
        del expected[written]
    assert commands.results(folder, result.stdout) == expected


def command_of(name, job):
    with checkpoint.reading(STORED / f"{name}.ckpt") as reader:
        return [reader.facts["kind"], *job["arguments"][: job["arguments"].index("--json")]]


def test_python_sends_it_to_the_command():
    with pytest.raises(gpuca.InputError, match="run `gpuca resume"):
        gpuca.resume(STORED / "life.ckpt")
