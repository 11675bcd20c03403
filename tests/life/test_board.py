"""Making a board, and looking at it."""

import copy
import io
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import gpuca
from gpuca import Life
from tests import naive


def random_region(rng, shape):
    (top, bottom), (left, right) = (sorted(rng.choice(n + 1, 2, replace=False)) for n in shape)
    return (top, left, bottom - top, right - left), np.s_[top:bottom, left:right]


def naive_block_counts(cells, block):
    rows, columns = (range(0, side, block) for side in cells.shape)
    return [[cells[y : y + block, x : x + block].sum() for x in columns] for y in rows]


def split_mix(seed, index):
    z = (seed + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def test_the_reference_generator_is_splitmix64():
    assert split_mix(1234567, 0) == 6457827717110365317


@pytest.mark.parametrize("density", [0, 1e-12, 0.001, 0.3, 0.5, 0.75, 0.999, 1])
def test_random_fill_is_as_documented(device, density):
    seed, expected = 2**64 - 5, np.zeros((9, 200), np.uint8)
    for y, x in np.ndindex(expected.shape):
        draws = (split_mix(split_mix(seed, y), 32 * (x // 64) + i) for i in range(32))
        number = sum((draw >> x % 64 & 1) << 31 - i for i, draw in enumerate(draws))
        expected[y, x] = number < round(density * 2**32)
    life = Life.random(expected.shape, density, seed, device=device)
    assert_array_equal(life.to_numpy(), expected)
    assert life.population == expected.sum()


@pytest.mark.parametrize("density", [0.0001, 0.37, 0.5])
def test_random_fill_has_its_density_everywhere(device, density):
    life = Life.random((1500, 3001), density, seed=3, device=device)
    cells = life.to_numpy()
    assert_array_equal(cells, Life.random(life.shape, density, seed=3, device="numpy").to_numpy())
    pairs = [cells[1:] & cells[:-1], cells[:, 1:] & cells[:, :-1], cells[:, 64:] & cells[:, :-64]]
    for sample, chance in [(cells, density), *((pair, density**2) for pair in pairs)]:
        assert abs(sample.sum() - sample.size * chance) < 1 + 6 * math.sqrt(sample.size * chance)


@pytest.mark.parametrize("margin", [1, 63, 64, 70])
def test_a_margin_is_empty_and_leaves_the_rest_alone(device, margin):
    full = Life.random((141, 300), seed=1, device=device).to_numpy()
    life = Life.random((141, 300), seed=1, margin=margin, device=device)
    assert_array_equal(life.to_numpy(), np.pad(full[margin:-margin, margin:-margin], margin))


def test_a_drawn_seed_is_recorded():
    first, second = (Life.random(32, device="numpy") for _ in range(2))
    assert first.seed != second.seed
    again = Life.random(32, seed=first.seed, device="numpy")
    assert_array_equal(first.to_numpy(), again.to_numpy())


def check_regions(device, boundary):
    rng = np.random.default_rng(1)
    for shape in [(1, 1), (2, 3), (70, 128), (600, 333)]:
        start = naive.soup(shape, rng)
        life = Life(start, boundary=boundary, device=device).step()
        cells = naive.life(start, 1, boundary=boundary)
        counts = naive.neighbours(cells, boundary)
        for region, part in [(None, np.s_[:]), *(random_region(rng, shape) for _ in range(8))]:
            assert_array_equal(life.to_numpy(region), cells[part], strict=True)
            assert_array_equal(life.neighbour_counts(region), counts[part], strict=True)
            block = rng.choice([1, 7, 32, 64, 100, 256, 257, 10**12])
            assert life.block_counts(block, region).tolist() == naive_block_counts(
                cells[part], block
            )


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_regions(device, boundary):
    check_regions(device, boundary)


def test_regions_and_random_fill_in_the_gpu_shape(gpu_shaped):
    check_regions(gpu_shaped, "torus")
    ours, reference = (Life.random(999, 0.3, 1, margin=5, device=d) for d in (gpu_shaped, "numpy"))
    assert_array_equal(ours.to_numpy(), reference.to_numpy())


def test_looking_at_a_board_of_many_strips(device):
    cells = naive.soup((2500, 2100))
    life = Life(cells, device=device)
    assert_array_equal(life.neighbour_counts(), naive.neighbours(cells, "torus"))
    assert life.block_counts(300).tolist() == naive_block_counts(cells, 300)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda cells: cells.astype(bool),
        lambda cells: cells.astype(">i8"),
        lambda cells: cells.astype(float),
        lambda cells: cells[::-1].copy()[::-1],
    ],
)
def test_any_array_of_zeros_and_ones_will_do(convert):
    cells = naive.soup((9, 70))
    assert_array_equal(Life(convert(cells), device="numpy").to_numpy(), cells)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Life([[0, 2]]), "row 0, column 1 is 2"),
        (lambda: Life([[0.5]]), "is 0.5"),
        (lambda: Life([[np.nan]]), "is nan"),
        (lambda: Life([0, 1]), "2-D"),
        (lambda: Life([[0, 1], [1]]), "2-D"),
        (lambda: Life(["01", "10"]), "2-D"),
        (lambda: Life(np.zeros((0, 5))), "height must be at least 1"),
        (lambda: Life([[0]], boundary="klein"), "torus, dead or unbounded"),
        (lambda: Life([[0]], device="gpu"), "no device called 'gpu'"),
        (lambda: Life.random((4, 4, 4)), "rows, columns"),
        (lambda: Life.random((4, 4.5)), "width must be a whole number"),
        (lambda: Life.random((1, 2**30 + 1)), "width must be at most"),
        (lambda: Life.random(4, density=50), "from 0 to 1"),
        (lambda: Life.random(4, density=float("nan")), "from 0 to 1"),
        (lambda: Life.random(4, seed=-1), "seed must be at least 0"),
        (lambda: Life.random(4, margin=2), "margin of a 4x4 board must be at most 1"),
        (lambda: Life.random(4).step(-1), "generations must be at least 0"),
        (lambda: Life.random(4).step(1.5), "whole number"),
        (lambda: Life.random(4).step(1, progress=True), "must be a function"),
        (lambda: Life.random(4).save(io.BytesIO()), "by its path"),
        (lambda: Life.load(None), "by its path"),
        (lambda: Life.random(4).to_numpy((0, 2, 1, 3)), "outside the 4x4 board"),
        (lambda: Life.random(4).to_numpy(np.s_[:2, :2]), "top, left, rows, columns"),
        (lambda: Life.random(4).block_counts(0), "block must be at least 1"),
    ],
)
def test_bad_arguments_name_their_cause(call, message, monkeypatch):
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")
    with pytest.raises(gpuca.InputError, match=message):
        call()


def test_shapes_and_regions_may_be_arrays():
    life = Life.random(np.array([4, 5]), device="numpy")
    assert (life.shape, life.to_numpy(np.array([1, 1, 2, 3])).shape) == ((4, 5), (2, 3))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda life: pickle.loads(pickle.dumps(life))]
)
def test_a_copy_runs_on_by_itself(device, duplicate):
    life = Life.random((30, 77), seed=1, rule="B36/S23", boundary="dead", device=device).step(3)
    other, cells = duplicate(life), life.to_numpy()
    assert (repr(other), other.seed) == (repr(life), 1)
    assert_array_equal(other.step(10).to_numpy(), naive.life(cells, 10, "B36/S23", "dead"))
    assert_array_equal(life.to_numpy(), cells)


def test_a_notebook_shows_a_picture(device):
    life = Life(naive.GLIDER, device=device)
    picture = np.asarray(Image.open(io.BytesIO(life._repr_png_())))
    assert_array_equal(picture, np.kron(naive.GLIDER, np.full((32, 32), 255)))
    assert repr(life) == f"<Life 3x3 torus, B3/S23, generation 0, on {device}>"
