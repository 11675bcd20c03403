"""Every backend and launch shape against the eight-neighbour sum."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import Life, Region
from gpuca.bits.arrays import ArrayPattern
from gpuca.life.boards import single_board
from gpuca.life.engines import bands
from gpuca.life.engines.bands import LaunchShape
from gpuca.life.topology import for_cells
from tests import naive

BOUNDARIES = ("torus", "dead")
# Around the sizes of words, columns, gangs and tiles.
WIDTHS = [1, 2, 3, 7, 31, 32, 33, 63, 64, 65, 127, 128, 129, 191, 255, 256, 257, 500, 1000]
WIDTHS += [1921, 2047, 2048, 2049, 3968, 4000, 4095, 4096, 4097, 5000]
HEIGHTS = [1, 2, 3, 5, 17, 47, 48, 49, 130]
STEPS = [1, 2, 3, 7, 8, 9, 15, 16, 17, 63, 64, 65, 131, 257]
RULES = ["B3/S23", "B36/S23", "B0124/S1358", "B2467/S018"]


def check_random_boards(seed, count, rule, boundary, device):
    rng = np.random.default_rng(seed)
    for width in rng.choice(WIDTHS, count, replace=False):
        cells = naive.soup((rng.choice(HEIGHTS), width), rng)
        life = Life(cells, rule, boundary, device=device)
        for generations in rng.choice(STEPS, 2):
            cells = naive.life(cells, generations, rule, boundary)
            life.step(generations)
            assert life.population == cells.sum(), repr(life)
            assert_array_equal(life.to_numpy(), cells, repr(life))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("rule", RULES)
def test_awkward_sizes_and_step_counts(device, rule, boundary):
    check_random_boards(RULES.index(rule), len(WIDTHS), rule, boundary, device)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("rule", ["B3/S23", "B0124/S1358"])
@pytest.mark.exhaustive
def test_awkward_sizes_in_the_gpu_shape(gpu_shaped, rule, boundary):
    check_random_boards(5, len(WIDTHS), rule, boundary, gpu_shaped)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_random_rules(device, seed):
    rule = naive.random_rule(np.random.default_rng(seed))
    check_random_boards(seed, 2, rule, BOUNDARIES[seed % 2], device)


def test_many_rules_in_numpy():
    rng = np.random.default_rng(7)
    cells = naive.soup((40, 70), density=np.linspace(0, 1, 70))
    extremes = ["B/S", "B012345678/S012345678", "B/S012345678", "B012345678/S", "B1357/S1357"]
    for rule in extremes + [naive.random_rule(rng) for _ in range(300)]:
        result = Life(cells, rule, device="numpy").step().to_numpy()
        assert_array_equal(result, naive.life(cells, 1, rule), rule)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_a_board_of_many_bands_and_tiles(device, boundary):
    cells = naive.soup((1531, 4500))
    result = Life(cells, "B0124/S1358", boundary, device=device).step(19).to_numpy()
    assert_array_equal(result, naive.life(cells, 19, "B0124/S1358", boundary))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("width", [127, 300, 1789, 2048, 3840, 4096, 4500])
@pytest.mark.large
@pytest.mark.slow
def test_tall_boards_get_the_deepest_passes(kernel_device, width, boundary):
    """Too slow for the naive sum. This rule carries a wrong cell at the speed of light."""
    ours, reference = (
        Life.random((9000, width), seed=1, rule="B1357/S1357", boundary=boundary, device=each)
        for each in (kernel_device, "numpy")
    )
    assert_array_equal(ours.step(131).to_numpy(), reference.step(131).to_numpy())


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize(
    "shape",
    [
        replace(bands.CUDA_SHAPE, group_size=32),
        LaunchShape(vector=1, words=8, depth=3, batch=4, group_size=64),
        LaunchShape(vector=1, words=4, depth=1, batch=2, group_size=256),
        LaunchShape(vector=4, words=4, depth=5, batch=2, group_size=3),
        LaunchShape(vector=8, words=8, depth=128, batch=48, group_size=1),
    ],
    ids=str,
)
@pytest.mark.exhaustive
def test_launch_shapes(kernel_device, shape, boundary):
    if shape.vector > 1 and kernel_device.is_gpu:
        pytest.skip("a CPU's shape")
    if shape.vector == 1 and "Portable Computing Language" in kernel_device.description:
        # PoCL's compile time doubles with each generation that holds a barrier.
        shape = replace(shape, depth=min(shape.depth, 5))
    for size in [(1, 1), (5, 77), (150, 512), (21, 2048), (70, 4321)]:
        cells = naive.soup(size)
        board = single_board(kernel_device, *for_cells(size, "B3/S23", boundary), 0, shape)
        ArrayPattern(cells).draw(board.grid())
        board.advance(2 * shape.depth + 1, lambda done: None)
        expected = naive.life(cells, 2 * shape.depth + 1, boundary=boundary)
        assert_array_equal(board.grid().cells(Region(0, 0, *size)), expected, str(size))


@pytest.mark.parametrize("resident_groups", [1, 3, 264, 100_000])
def test_any_number_of_cores(gpu_shaped, resident_groups):
    gpu_shaped._resident_groups = lambda handle, group_size: resident_groups
    cells = naive.soup((301, 700))
    assert_array_equal(Life(cells, device=gpu_shaped).step(9).to_numpy(), naive.life(cells, 9))


def test_single_steps_equal_one_long_step(device):
    cells = naive.soup((50, 90))
    life = Life(cells, device=device)
    for _ in range(100):
        life.step()
    assert life.generation == 100
    assert_array_equal(life.to_numpy(), Life(cells, device=device).step(100).to_numpy())
    assert_array_equal(life.step(0).to_numpy(), naive.life(cells, 100))


def test_nothing_is_born_beyond_a_dead_border(device):
    cells = np.zeros((64, 64), np.uint8)
    cells[1:4, 0] = 1
    assert Life(cells, boundary="dead", device=device).step(2).population == 0
    assert_array_equal(Life(cells, device=device).step(2).to_numpy(), cells)


def test_b0_is_literal(device):
    cells = np.zeros((8, 8), np.uint8)
    cells[4, 4] = 1
    assert Life(cells, "B03/S23", device=device).step().population == 55
