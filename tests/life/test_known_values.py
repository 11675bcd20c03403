"""Published values, and boards past the reach of 32-bit counts and indices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import Life
from gpuca.devices import HOST
from tests import naive

needs_memory = pytest.mark.skipif(HOST.memory() < 15 << 30, reason="needs 16 GB of memory")


def populations(life, count):
    return [life.step(int(generation > 0)).population for generation in range(count)]


@pytest.mark.large
def test_soup_on_a_4096_torus(device):
    life = Life(np.random.default_rng(1).integers(0, 2, (4096, 4096), np.uint8), device=device)
    assert life.step(256).population == 1_137_562
    assert life.step(744).population == 727_415


def test_six_cells_on_a_torus(device):
    """OEIS A179409 and A179415."""
    start = naive.drawn("......", "......", "..o...", ".o..o.", "..o..o", "....o.")
    small = Life(np.pad(start, (0, 2)), device=device)
    period = [6, 6, 6, 8, 10, 12, 16, 18, 20, 26, 26, 28, 30, 22, 26, 16, 20, 18, 18, 20, 16, 20]
    assert populations(small, 48) == [*period, 10, 8] * 2
    assert_array_equal(small.step().to_numpy(), np.pad(start, (0, 2)))

    large = Life(np.pad(start, (0, 20)), device=device)
    expected = [6, 6, 6, 8, 10, 12, 16, 18, 20, 26, 24, 28, 30, 22, 32, 28, 32, 36, 48, 42, 56]
    assert populations(large, 21) == expected
    assert large.step(45).population == large.step(100).population == 16


def test_replicator(device):
    """OEIS A160239."""
    life = Life(np.pad([[1]], 70), "B1357/S1357", device=device)
    assert populations(life, 16) == [1, 8, 8, 24, 8, 64, 24, 112, 8, 64, 64, 192, 24, 192, 112, 416]
    assert (life.step(16).population, life.step(32).population) == (1728, 6784)


@pytest.mark.parametrize(
    ("pattern", "generation", "before", "population"),
    [
        pytest.param(naive.drawn(".oo", "oo.", ".o."), 1103, 118, 116, id="R-pentomino"),
        pytest.param(naive.drawn("......o.", "oo......", ".o...ooo"), 130, 2, 0, id="diehard"),
    ],
)
def test_methuselahs(device, pattern, generation, before, population):
    life = Life(np.pad(pattern, 300), boundary="dead", device=device)
    assert life.step(generation - 1).population == before
    assert life.step().population == population


def test_beacon(device):
    beacon = np.pad(naive.drawn("oo..", "oo..", "..oo", "..oo"), 1)
    life = Life(beacon, device=device)
    counts = ["".join(map(str, row)) for row in life.neighbour_counts((1, 1, 4, 4))]
    assert counts == ["3320", "3442", "2443", "0233"]
    assert life.step().population == 6
    assert_array_equal(life.step().to_numpy(), beacon)


@pytest.mark.parametrize(
    "shape",
    [
        (46_341, 46_341),
        (65_537, 65_536),
        pytest.param((131_200, 131_072), marks=needs_memory),
        (65_536 * 128 + 1, 64),
        (5, 40_000_001),
    ],
    ids=str,
)
@pytest.mark.large
@pytest.mark.exhaustive
def test_a_blinker_in_the_last_rows_of_a_huge_board(device, shape, tmp_path):
    rows, columns = shape
    path = tmp_path / "blinker.rle"
    path.write_text(f"x = {columns}, y = {rows}\n{rows - 2}${columns - 3}b3o!")
    life = Life.load(path, shape, device=device)
    corner = (rows - 3, columns - 3, 3, 3)
    assert_array_equal(life.step().to_numpy(corner), naive.drawn(".o.", ".o.", ".o."))
    assert_array_equal(life.step().to_numpy(corner), naive.drawn("...", "ooo", "..."))
    assert life.population == 3


def test_counts_pass_two_to_the_32(device):
    life = Life.random((65_537, 65_536), density=1, device=device)
    assert life.population == 4_295_032_832
    assert life.block_counts(70_000).tolist() == [[4_295_032_832]]
