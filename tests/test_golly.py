"""bgolly, from Debian's golly package, as an outside check."""

import shutil
import subprocess

import pytest
from numpy.testing import assert_array_equal

from gpuca import Life
from tests import naive

pytestmark = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")


def golly(path, generation):
    """The live part of the board at an absolute generation."""
    result = path.with_name("golly.rle")
    command = ["bgolly", "-q", "-q", "-m", str(generation), "-o", result, path]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    return naive.parse_rle(result.read_text())


@pytest.mark.parametrize(
    ("rule", "boundary"),
    [
        ("B3/S23", "torus"),
        ("B3/S23", "dead"),
        ("B36/S23", "dead"),
        ("B2467/S018", "torus"),
        ("B03/S23", "torus"),
        ("B0124/S1358", "torus"),
    ],
)
def test_golly_carries_on_from_our_files(device, rule, boundary, tmp_path):
    life = Life.random((101, 334), seed=1, rule=rule, boundary=boundary, device=device)
    life.step(3).save(tmp_path / "start.rle")
    life.step(150).save(tmp_path / "end.rle")
    ours = naive.cropped(naive.parse_rle((tmp_path / "end.rle").read_text()))
    assert_array_equal(ours, golly(tmp_path / "start.rle", 153))


@pytest.mark.parametrize("grid", ["P60,41", "P61,40", "T60,40"])
def test_a_gun_is_placed_on_a_grid_as_golly_places_it(device, grid, tmp_path):
    path = tmp_path / "gun.rle"
    path.write_text(naive.GUN_RLE.replace("B3/S23", f"B3/S23:{grid}"))
    ours = Life.load(path, device=device).step(400).to_numpy()
    assert_array_equal(naive.cropped(ours), golly(path, 400))
