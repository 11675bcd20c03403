"""What the four systems do in the same manner."""

import copy
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from gpuca import ECA, InputError, Life, Lyapunov, Tierra
from gpuca.cli import main

# How to make one, and a piece of work of 12 units that gives an array.
SYSTEMS = {
    "life": (
        lambda device: Life.random(9, seed=1, device=device),
        lambda life, progress: life.step(12, progress).to_numpy(),
    ),
    "eca": (
        lambda device: ECA.random(9, seed=1, device=device),
        lambda eca, progress: eca.step(12, progress).to_numpy(),
    ),
    "eca's history": (
        lambda device: ECA.random(9, seed=1, device=device),
        lambda eca, progress: eca.history(12, progress=progress),
    ),
    "lyapunov": (
        lambda device: Lyapunov(device=device),
        lambda view, progress: view.exponents((3, 4), progress=progress),
    ),
    "tierra": (
        lambda device: Tierra(1, 1, device=device),
        lambda soups, progress: soups.run(12, progress).cells(),
    ),
}


def command(arguments):
    return CliRunner().invoke(main, f"{arguments} --device numpy", catch_exceptions=False)


@pytest.mark.parametrize(("make", "work"), SYSTEMS.values(), ids=SYSTEMS)
def test_copies_work_alike_and_progress_ends_on_the_total(make, work, device):
    original, told = make(device), []
    copies = copy.deepcopy(original), pickle.loads(pickle.dumps(original))
    with pytest.raises(InputError, match="progress must be a function"):
        work(original, 5)
    expected = work(original, told.append)
    assert told[-1] == 12
    for each in copies:
        assert each.device == original.device
        assert_array_equal(work(each, None), expected)


def test_numpy_takes_boards_and_rows_as_arrays():
    for cells in Life.random(9, device="numpy"), ECA.random(9, device="numpy"):
        assert np.array_equal(cells, cells.to_numpy())


def test_life_writes_tiff_too(tmp_path):
    life = Life.random(9, device="numpy")
    life.save(tmp_path / "a.tif", scale=1)
    assert_array_equal(tifffile.imread(tmp_path / "a.tif"), 255 * life.to_numpy())


@pytest.mark.parametrize(
    ("job", "file", "can_be_restored"),
    [
        ("life --size 9 -g 3 -o a.rle", "a.rle", True),
        ("life --size 9 -g 3 -o a.csv", "a.csv", False),
        ("eca 30 -g 3 -o a.png", "a.png", False),
        ("lyapunov --size 2 -o a.tif", "a.tif", False),
        ("tierra -i 9 -o a", "a/figures.csv", True),
    ],
)
def test_a_finished_job_replaces_nothing(job, file, can_be_restored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(f"{job} --checkpoint job.ckpt").exit_code == 0
    first, file = Path(file).read_bytes(), Path(file)
    file.write_text("newer")
    assert command("resume job.ckpt").exit_code == 0
    assert file.read_text() == "newer"

    file.unlink() if file.parent == Path() else shutil.rmtree(file.parent)
    result = command("resume job.ckpt")
    assert result.exit_code == 0
    if can_be_restored:
        assert file.read_bytes() == first
    else:
        assert f"{file} is gone" in result.stderr


def test_a_folder_never_mixes_two_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("tierra -i 9 --genebank -o out")
    before = Path("out/run.json").read_text()
    assert "from another run" in command("tierra -i 5 -o out").stderr
    assert Path("out/run.json").read_text() == before
    assert "is a folder, not out.csv" in command("tierra -i 5 -o out.csv").stderr


def test_a_stretched_view_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for size, is_stretched in ("6", True), ("6x4", False), ("6 --crop", False):
        assert (
            "stretches" in command(f"lyapunov --view zircon --size {size}").stderr
        ) == is_stretched
