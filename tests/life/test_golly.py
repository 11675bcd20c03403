"""bgolly, from Debian's golly package, as an outside check."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import Life
from tests import naive

pytestmark = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")


LETTERS = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz"]
FAMILIES = ["Life-like", "von Neumann", "hexagonal", "Hensel", "MAP 512", "MAP 128", "MAP 32"]
FAMILIES += ["generations", "Hensel generations", "hexagonal, generations", "MAP 128 generations"]


def run_golly(path, generation, algorithm="QuickLife", suffix="rle"):
    """The file that it writes at an absolute generation."""
    result = path.with_name(f"golly.{suffix}")
    command = ["bgolly", "-q", "-q", "-a", algorithm, "-m", str(generation), "-o", result, path]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    return result


def golly(path, generation):
    """The live part of the board."""
    return naive.parse_rle(run_golly(path, generation).read_text())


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


def random_rule(family, rng):
    def some(items):
        return "".join(item for item in items if rng.random() < 0.4)

    def conditions(counts):
        if family in ("Hensel", "Hensel generations"):
            return "".join(
                f"{n}{some(LETTERS[min(n, 8 - n)])}" for n in counts if rng.random() < 0.7
            )
        return some(map(str, counts))

    if family.startswith("MAP"):
        states = 5 if "generations" in family else 2
        table = rng.random(int(family.split()[1])) < 0.4
        table[0] &= states == 2
        return naive.map_rule(table, states).removesuffix("/2")
    suffix, most = {"von Neumann": ("V", 4), "hexagonal": ("H", 6)}.get(
        family.split(",")[0], ("", 8)
    )
    survival = conditions(range(most + 1))
    if "generations" in family:
        return f"{survival}/{conditions(range(1, most + 1))}/{rng.integers(3, 40)}{suffix}"
    return f"B{conditions(range(most + 1))}/S{survival}{suffix}"


def check_rule(family, seed, device, folder):
    rng = np.random.default_rng(seed)
    rule = random_rule(family, rng) + ["", ":T41,30"][seed % 2]
    life = Life.random((30, 41), seed=seed, rule=rule, boundary="unbounded", device=device)
    life.step(3).save(folder / "start.rle")
    # Golly is given the rule as it was spelled, and gives its own spelling back.
    text = (folder / "start.rle").read_text()
    (folder / "start.rle").write_text(re.sub("rule = .*", f"rule = {rule}", text))
    algorithm = "Generations" if life.states > 2 else "QuickLife"
    theirs = run_golly(folder / "start.rle", 40, algorithm).read_text()
    life.step(37).save(folder / "end.rle")
    if "MAP" not in rule:
        assert f"rule = {life.rule}" in theirs
    assert_array_equal(*(differences(folder / name) for name in ("end.rle", "golly.rle")), rule)


def differences(path):
    """The cells as the file has them, whatever its rule and grid."""
    text = re.sub("rule = .*", "rule = /2/256", path.read_text())
    path.write_text(text)
    return Life.load(path, device="numpy").to_numpy()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_random_rules_in_numpy(family, seed, tmp_path):
    check_rule(family, seed, "numpy", tmp_path)


@pytest.mark.parametrize("family", ["hexagonal", "Hensel generations"])
@pytest.mark.slow
def test_random_rules(device, family, tmp_path):
    check_rule(family, 0, device, tmp_path)


@pytest.mark.parametrize("count", range(1, 8))
def test_each_of_hensels_letters(count, tmp_path):
    cells = naive.soup((60, 60), density=count / 8)
    for letter in LETTERS[min(count, 8 - count)]:
        life = Life(cells, f"B{count}{letter}/S{count}{letter}", device="numpy")
        life.save(tmp_path / "start.rle")
        assert life.step().population
        assert_array_equal(naive.cropped(life.to_numpy()), golly(tmp_path / "start.rle", 1))


@pytest.mark.parametrize(
    ("suffix", "rule"), [("rle", "Life"), ("mc", "Life"), ("mc.gz", "Life"), ("mc", "345/2/4")]
)
def test_golly_keeps_our_position_and_generation(suffix, rule, tmp_path):
    life = Life([[]], rule, "unbounded", device="numpy").write(naive.soup((30, 90)), -1000, 77)
    life.step(5).save(tmp_path / f"start.{suffix}")
    algorithm = "HashLife" if life.states == 2 else "Generations"
    theirs = Life.load(run_golly(tmp_path / f"start.{suffix}", 25, algorithm, "mc"), device="numpy")
    assert (theirs.generation, theirs.region) == (25, life.step(20).region)
    assert_array_equal(theirs.to_numpy(), life.to_numpy())


def test_golly_opens_our_cells_files(tmp_path):
    life = Life.random((30, 90), 0.05, seed=1, boundary="unbounded", device="numpy").step(1)
    life.save(tmp_path / "start.cells")
    assert_array_equal(golly(tmp_path / "start.cells", 0), life.to_numpy())


@pytest.mark.parametrize("grid", ["T0,8", "T9,0", "P0,9", "P8,0", "T8,9", "P9,8"])
@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3, rule = B3/S23:{}\nbo$2bo$3o!",
        "x = 6, y = 4, rule = B3/S23:{}\nbo$2bo$3o!",
        "x = 30, y = 3, rule = B3/S23:{}\nbo$2bo$3o!",
        "x = 0, y = 0, rule = B3/S23:{}\nbo$2bo$3o!",
        "#CXRLE Pos=-3,1\nx = 3, y = 3, rule = B3/S23:{}\nbo$2bo$3o!",
        "#Life 1.05\n#R B3/S23:{}\n#P -2 -3\n.*\n..*\n***\n",
    ],
)
def test_placement(text, grid, tmp_path):
    (tmp_path / "start.rle").write_text(text.format(grid))
    paths = tmp_path / "start.rle", run_golly(tmp_path / "start.rle", 0, "HashLife", "mc")
    ours, theirs = (Life.load(path, device="numpy") for path in paths)
    assert (repr(ours), ours.bounding_box) == (repr(theirs), theirs.bounding_box)


@pytest.mark.parametrize(
    "board", ["", "#BOARD 8x9\n", "#BOARD 9x8\n#WRAP 1\n", "#BOARD 8x8\n#WRAP 0\n"]
)
@pytest.mark.parametrize("cells", [".A$..A$3A", "$..A$4A", "A4.$A$$"])
def test_mcell_placement(board, cells, tmp_path):
    (tmp_path / "start.mcl").write_text(f"#MCell 4.2\n#GAME Life\n#RULE 23/3\n{board}#L {cells}\n")
    paths = tmp_path / "start.mcl", run_golly(tmp_path / "start.mcl", 0, "HashLife", "mc")
    ours, theirs = (Life.load(path, device="numpy") for path in paths)
    assert (repr(ours), ours.bounding_box) == (repr(theirs), theirs.bounding_box)
