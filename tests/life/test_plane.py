"""The unbounded plane, strips, and editing any board."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuca
from gpuca import Life, Region
from gpuca.life.engines import tiles
from tests import naive

# Both spread at the speed of light, and the first shows any wrong cell for ever.
FAST_RULES = ["B1357/S1357", "12/1/4"]


def scattered(rng, shape, blobs):
    cells = np.zeros(shape, np.uint8)
    for _ in range(blobs):
        y, x = (rng.integers(side) for side in shape)
        part = cells[y : y + rng.integers(1, 9), x : x + rng.integers(1, 9)]
        part[:] = naive.soup(part.shape, rng, 0.6)
    return cells


def check_against_a_large_board(device, rule, seed):
    rng = np.random.default_rng(seed)
    cells, margin = scattered(rng, (700, 1500), rng.integers(1, 12)), 200
    large = Life(np.pad(cells, margin), rule, "dead", device="numpy")
    top, left = rng.integers(-3000, 3000, 2).tolist()
    plane = Life(np.zeros((0, 0)), rule, "unbounded", device=device).write(cells, top, left)
    region = Region(top, left, *cells.shape).grown(margin)
    for generations in (1, 7, 33, 150):
        plane.step(generations), large.step(generations)
        assert plane.population == large.population
        assert plane.bounding_box == large.bounding_box.moved(*region[:2])
        assert_array_equal(plane.to_numpy(region), large.to_numpy())
    assert_array_equal(plane.to_numpy(), naive.cropped(large.to_numpy()))
    assert_array_equal(plane.block_counts(37, region), large.block_counts(37))
    assert_array_equal(plane.neighbour_counts(region), large.neighbour_counts())


@pytest.mark.parametrize("rule", FAST_RULES)
@pytest.mark.parametrize("seed", range(3))
def test_nothing_meets_an_edge(device, rule, seed):
    check_against_a_large_board(device, rule, seed)


def test_the_plane_in_the_gpu_shape(gpu_shaped):
    check_against_a_large_board(gpu_shaped, FAST_RULES[1], 1)


@pytest.mark.parametrize(("span", "height"), [(8, 32), (16, 96), (64, 32), (300, 96), (128, 352)])
def test_any_layout_gives_the_same_board(device, span, height, monkeypatch):
    monkeypatch.setattr(tiles.Planner, "_choices", lambda *_: {(span, height)})
    check_against_a_large_board(device, FAST_RULES[0], span)


@pytest.mark.parametrize(
    ("name", "populations"),
    [
        ("r-pentomino", {1102: 118, 1103: 116}),
        ("acorn", {5205: 635, 5206: 633}),
        ("diehard", {129: 2, 130: 0, 10**15: 0}),
        ("b-heptomino", {148: 28}),
        ("century", {103: 15}),
        ("rabbits", {17331: 1744}),
        ("gosper-glider-gun", {30 * k: 36 + 5 * k for k in (0, 1, 2, 199)}),
    ],
)
@pytest.mark.large
def test_published_populations(device, name, populations):
    life = Life.load(name, device=device)
    assert {g: life.step(g - life.generation).population for g in populations} == populations


@pytest.mark.parametrize(
    ("name", "generation", "population"),
    [("bunnies", 17332, 1744), ("iwona", 28786, 3091), ("lidka", 29055, 1625)],
)
@pytest.mark.large
def test_long_lives(kernel_device, name, generation, population):
    assert Life.load(name, device=kernel_device.name).step(generation).population == population


def test_a_published_soup(device):
    cells = np.random.default_rng(1).integers(0, 2, (4096, 4096), dtype=np.uint8)
    assert Life(cells, boundary="unbounded", device=device).step(256).population == 1_150_600


def test_a_random_plane_starts_as_a_random_board(device):
    plane, board = (
        Life.random((70, 301), 0.3, 1, margin=2, boundary=edges, device=device)
        for edges in ("unbounded", "torus")
    )
    assert_array_equal(plane.to_numpy((0, 0, 70, 301)), board.to_numpy())


def test_empty_space_costs_nothing(device, tmp_path):
    life, far = Life.load("glider", device=device), 4 * 10**9
    life.place("glider", -far, far).place("blinker", far, -far).step(400)
    assert (life.population, life.bounding_box) == (
        13,
        (100 - far, -far, 2 * far - 99, 2 * far + 103),
    )
    assert life.block_counts(far).tolist() == [[0, 0, 5], [3, 5, 0]]
    assert_array_equal(life.to_numpy((100 - far, far + 100, 3, 3)), naive.GLIDER)
    for name in ("far.rle", "far.mc"):
        life.save(tmp_path / name)
        again = Life.load(tmp_path / name, device=device)
        assert (again.population, again.bounding_box) == (13, life.bounding_box)
    with pytest.raises(gpuca.CapacityError, match="an array of 8000000103x"):
        life.to_numpy()


def test_the_end_of_the_plane_is_an_error_and_not_an_edge(device):
    life = Life([[]], boundary="unbounded", device=device).place("glider", 0, 2**32 - 2000)
    with pytest.raises(gpuca.CapacityError, match="about to leave the plane"):
        life.step(10_000)
    assert (life.population, life.generation < 8000) == (5, True)


@pytest.mark.large
def test_a_pattern_that_outgrows_memory_is_left_whole(kernel_device):
    kernel_device.memory = lambda: 3 << 20
    life = Life([[1, 1]], "B1357/S1357", "unbounded", device=kernel_device)
    with pytest.raises(gpuca.CapacityError, match=r"a \d+x\d+ pattern needs .* only 3 MiB"):
        life.step(10**6)
    reference = Life([[1, 1]], "B1357/S1357", "unbounded", device="numpy").step(life.generation)
    assert (life.population, life.region) == (reference.population, reference.region)


@pytest.mark.parametrize("rule", ["B03/S23", "B0124/S1358"])
@pytest.mark.parametrize("grid", ["", ":T0,20"])
def test_b0_holds_differences_from_the_background(device, rule, grid):
    cells, margin = naive.soup((20, 20)), (0 if grid else 50, 50)
    life = Life(cells, rule + grid, "unbounded", device=device)
    literal = np.pad(cells, np.array([margin, margin]).T) ^ ("8" in rule)
    region, counts = Region(-margin[0], -50, *literal.shape), [cells.sum()]
    for generation in range(1, 41):
        literal = naive.life(literal, 1, rule)
        differences = literal ^ ("8" in rule or generation % 2)
        counts.append(differences.sum())
        if generation in (1, 2, 19, 40):
            assert_array_equal(
                life.step(generation - life.generation).to_numpy(region), differences
            )
    again = Life(cells, rule + grid, "unbounded", device=device if "8" not in rule else "numpy")
    assert again.step(3).populations(37).tolist() == counts[3:]


@pytest.mark.parametrize("grid", ["T0,9", "T9,0", "P0,9", "P9,0"])
def test_a_strip_grows_along_its_open_axis(device, grid):
    cells, generations = naive.soup((9, 9)), 700
    life = Life(cells, f"B1357/S1357:{grid}", device=device).step(generations)
    margin = (generations + 1, 0) if grid.endswith("0") else (0, generations + 1)
    edges = "torus" if grid[0] == "T" else "dead"
    expected = naive.life(
        np.pad(cells, np.array([margin, margin]).T), generations, life.rule, edges
    )
    assert (life.boundary, life.population) == (edges, expected.sum())
    assert_array_equal(life.to_numpy((-margin[0], -margin[1], *expected.shape)), expected)
    assert life.shape[margin.index(0)] == 9


@pytest.mark.parametrize("grid", ["", ":T700,300", ":P0,300"])
def test_random_edits(device, grid):
    rng = np.random.default_rng(1)
    expected, rule = np.zeros((300, 700), np.uint8), FAST_RULES[1]
    life = Life(expected, rule + grid, "unbounded", device=device if not grid else "numpy")
    for _ in range(30):
        cells = rng.integers(4, size=rng.integers(1, [70, 270])).astype(np.uint8)
        cells *= naive.soup(cells.shape, rng, rng.random())
        rotate, flip = int(rng.choice([0, 180, -180])), rng.choice([None, "horizontal", "vertical"])
        top, left = rng.integers(20, [200, 400]).tolist()
        part = expected[top : top + len(cells), left : left + cells.shape[1]]
        match rng.integers(4):
            case 0:
                life.write(cells, top, left)
                part[:] = cells
            case 1:
                life.clear((top, left, *cells.shape))
                part[:] = 0
            case 2:
                life.place(cells, top, left, rotate=rotate, flip=flip)
                cells = np.flip(cells, ["vertical", "horizontal"].index(flip)) if flip else cells
                part[:] = np.where(cells := np.rot90(cells, rotate // 90), cells, part)
            case _:
                expected = Life(expected, rule, device="numpy").step().to_numpy()
                life.step()
        assert life.population == np.count_nonzero(expected)
        assert_array_equal(life.to_numpy((0, 0, 300, 700)), expected)
    assert life.clear().population == 0


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_pattern_is_flipped_and_then_turned_clockwise(device, rotate, tmp_path):
    acorn = Life.load("acorn", device="numpy")
    acorn.save(tmp_path / "acorn.cells")
    expected = np.rot90(acorn.to_numpy()[:, ::-1], -rotate // 90)
    for pattern in ("Acorn", tmp_path / "acorn.cells", acorn, acorn.to_numpy()):
        life = Life(np.zeros((20, 90)), device=device).step()
        life.place(pattern, 5, 61, rotate=rotate, flip="horizontal")
        assert life.bounding_box == (5, 61, *expected.shape)
        assert_array_equal(life.to_numpy(life.bounding_box), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda life: life.place("gun", 1, 0), "36x9 pattern does not fit on a 40x9 board"),
        (lambda life: life.write([[1]], 0, -1), "1x1 pattern does not fit"),
        (lambda life: life.write([[1, 1, 2]]), "column 2 is 2"),
        (lambda life: life.place("glider", rotate=45), "0, 90, 180 or 270"),
        (lambda life: life.place("glider", flip="x"), "horizontal or vertical"),
        (lambda life: life.place(Life([[2]], "/2/3", device="numpy")), "only 2 states"),
        (lambda life: life.place("glidr"), "no file or built-in pattern"),
    ],
)
def test_a_refused_edit_changes_nothing(call, message):
    life = Life(np.zeros((9, 40)), device="numpy")
    with pytest.raises(gpuca.Error, match=message):
        call(life)
    assert life.population == 0


def test_bounding_boxes(device):
    life = Life(np.zeros((3000, 5000), bool), device=device)
    assert life.bounding_box == (0, 0, 0, 0)
    life.write([[1]], 2999, 77).write([[1]], 1025, 4999)
    assert life.bounding_box == (1025, 77, 1975, 4923)


def test_an_empty_plane(device, tmp_path):
    life = Life.load("diehard", device=device).step(130)
    assert (life.shape, life.to_numpy().shape, life.block_counts(4).shape) == ((0, 0),) * 3
    assert life.to_numpy(life.bounding_box).size == 0
    for suffix in ("rle", "cells", "mc"):
        life.save(tmp_path / f"empty.{suffix}")
        again = Life.load(tmp_path / f"empty.{suffix}", device=device)
        assert (again.population, repr(again)) == (0, repr(life))
    life.save(tmp_path / "empty.png")
    life.save(tmp_path / "empty.npy")
    assert np.load(tmp_path / "empty.npy").shape == (0, 0)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda life: pickle.loads(pickle.dumps(life))])
@pytest.mark.parametrize("rule", ["12/1/4", "B3/S23:T0,40"])
def test_a_copy_runs_on_by_itself(device, rule, duplicate):
    life = Life.random(40, seed=1, rule=rule, boundary="unbounded", device=device).step(30)
    other = duplicate(life).step(10)
    assert (life.generation, life.step(10).region) == (30, other.region)
    assert_array_equal(life.to_numpy(), other.to_numpy())
