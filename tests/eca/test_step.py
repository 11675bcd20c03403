"""Elementary automata against a plain loop, and against published values."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuca
from gpuca import ECA, ElementaryRule
from gpuca.eca.engines import BOUNDARIES, kernel
from tests import naive


def digits(cells):
    return "".join(map(str, cells))


def soup(width, seed=1):
    return np.random.default_rng(seed).integers(0, 2, width, dtype=np.uint8)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_every_rule_at_awkward_widths(device, boundary):
    for width in (1, 2, 3, 31, 64, 65, 127, 129, 257, 1023):
        cells = soup(width, width)
        expected = np.stack([naive.eca(cells, rule, 12, boundary) for rule in range(256)], axis=1)
        assert_array_equal(ECA(cells, range(256), boundary, device=device).history(12), expected)
        stepped = ECA(cells, range(256), boundary, device=device).step(5).step(7)
        assert_array_equal(stepped.to_numpy(), expected[-1])
        assert_array_equal(stepped.population, expected[-1].sum(axis=1))


def check_long_runs(device, boundary, rng, cases):
    for _ in range(cases):
        width = int(rng.choice([40, 300, 7000, 8192, 20_001, 70_000]) + rng.integers(3))
        rules, generations = (
            rng.choice([1, 30, 45, 110, 129, 184], 2, False),
            int(rng.integers(1300)),
        )
        cells = np.stack([soup(width, 1), soup(width, 2)])
        rows = ECA(cells, rules, boundary, device=device).step(generations)
        first = int(rng.integers(rows.columns.start, rows.columns.stop))
        columns = range(first, min(first + int(rng.integers(1, 9000)), rows.columns.stop))
        history, last = rows.history(150, columns), rows.to_numpy()
        for i, j in np.ndindex(2, 2):
            expected = naive.eca(cells[j], rules[i], generations + 150, boundary)
            assert_array_equal(last[i, j], expected[-1])
            part = expected[generations:, columns.start - rows.columns.start :][:, : len(columns)]
            assert_array_equal(history[:, i, j], part)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_runs_of_many_passes_and_tiles(device, boundary):
    check_long_runs(device, boundary, np.random.default_rng(len(boundary)), 5)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.exhaustive
def test_the_gpu_shape(gpu_shaped, boundary):
    check_long_runs(gpu_shaped, boundary, np.random.default_rng(len(boundary) + 9), 3)


@pytest.mark.parametrize(
    "shape",
    [kernel.CUDA_SHAPE, replace(kernel.LONE_ITEM_SHAPE, vector=8)],
    ids=["CUDA's", "AVX2's"],
)
@pytest.mark.exhaustive
def test_other_launch_shapes(kernel_device, monkeypatch, shape):
    if kernel_device.runtime == "cuda" and shape.vector > 1:
        pytest.skip("CUDA has no vectors")
    monkeypatch.setattr(kernel, "best_shape", lambda device: shape)
    check_long_runs(kernel_device, "fixed", np.random.default_rng(3), 3)


def test_a_device_whose_groups_are_too_small_to_be_gangs(gpu_shaped):
    if gpu_shaped.runtime == "cuda":
        pytest.skip("every CUDA device has warps")
    limits = iter(
        [64, 1, 1, 1, 1]
    )  # the kernel that steps is accepted, but not the one that records
    gpu_shaped._group_limit = lambda handle: next(limits)
    cells = soup(1000)
    assert_array_equal(ECA(cells, device=gpu_shaped).history(600), naive.eca(cells, 30, 600))


@pytest.mark.parametrize("rule", [30, 150])
def test_a_long_row_gets_a_kernel_for_its_rule(kernel_device, rule, monkeypatch):
    monkeypatch.setattr(kernel, "_UPDATES_OF_LONG_ROWS", 10**6)
    cells = soup(100_003)
    for boundary in BOUNDARIES:
        rows = ECA(cells, rule, boundary, device=kernel_device).step(71)
        assert_array_equal(rows.to_numpy(), naive.eca(cells, rule, 71, boundary)[-1])
    (key,) = (key for key in kernel_device._programs if "eca/step.cl" in key)
    assert ("RULE", rule) in key


def test_small_jobs_and_batches_share_two_kernels(kernel_device):
    for rule in (*range(20), range(256)):
        ECA.single(500, rule=rule, device=kernel_device).step(100).history(100)
    ECA.random(2**16, rule=8, device=kernel_device).step(32).find_cycle()
    assert sum("eca/step.cl" in key for key in kernel_device._programs) == 2


def test_published_values(device):
    centre = ECA.single(rule=30, boundary="unbounded", device=device).column(9999)
    assert digits(centre[:51]) == "110111001100010110010011101011100111010101100001100"
    assert [centre[: 10**n].sum() for n in range(1, 5)] == [7, 52, 481, 5032]
    counts = ECA.single(rule=[30, 110], boundary="unbounded", device=device).populations(31).T
    assert " ".join(map(str, counts[0])) == (
        "1 3 3 6 4 9 5 12 7 12 11 14 12 19 13 22 15 19 20 24 21 23 23 28 26 27 26 33 30 34 31 39"
    )
    assert " ".join(map(str, counts[1])) == (
        "1 2 3 3 5 3 5 6 8 5 6 8 8 8 11 11 13 9 11 11 13 14 16 14 14 13 13 17 22 20 16 17"
    )


@pytest.mark.large
@pytest.mark.slow
def test_the_first_million_centre_cells(kernel_device):
    centre = ECA.single(rule=30, boundary="unbounded", device=kernel_device).column(999_999)
    assert (centre[:100_000].sum(), centre.sum()) == (50_098, 500_768)


def test_worked_examples(device):
    assert digits(ECA("01011100", 30, "fixed", device=device).step().to_numpy()) == "01010010"
    assert digits(ECA("□□■■ ■■□□", 2, device=device).step().to_numpy()) == "01000000"
    cells = soup(200)
    emptied, isolated = ECA(cells, [0, 4], device=device).step().to_numpy()
    assert not emptied.any()
    assert_array_equal(isolated, cells & ~np.roll(cells, 1) & ~np.roll(cells, -1))


def test_rows_as_people_type_them():
    for cells, expected in [
        (list("0110"), [0, 1, 1, 0]),
        (" 01 10\n", [0, 1, 1, 0]),
        ("01\r\n10\r\n", [[0, 1], [1, 0]]),
        (["01", [1, 0]], [[0, 1], [1, 0]]),
    ]:
        assert ECA(cells, "30", device="numpy").to_numpy().tolist() == expected


def test_an_unbounded_background_blinks_or_turns_live(device):
    history = ECA.single(rule=[1, 129], boundary="unbounded", device=device).history(3)
    assert [digits(row) for row in history[:, 0]] == ["0001000", "1100011"] * 2
    assert [digits(row) for row in history[:, 1]] == ["0001000", "1100011", "1001001", "0000000"]


def test_random_starts_are_lifes_and_the_same_for_every_rule(device):
    rows = ECA.random(1000, 0.3, 5, starts=3, rule=[30, 90], device=device)
    board = gpuca.Life.random((3, 1000), 0.3, 5, device="numpy").to_numpy()
    assert_array_equal(rows.to_numpy(), [board, board])
    drawn = ECA.random(100, device=device)
    assert_array_equal(drawn.to_numpy(), ECA.random(100, seed=drawn.seed, device=device).to_numpy())


@pytest.mark.large
@pytest.mark.slow
def test_a_row_past_two_to_the_32(kernel_device):
    width = 2**32 + 77
    if kernel_device.largest_buffer() < width // 8 or kernel_device.memory() < width // 2:
        pytest.skip("too little memory")
    rows = ECA.single(width, rule=[151], device=kernel_device).step(3)
    small = naive.eca(np.eye(1, 101, 50)[0], 151, 3)[-1]
    assert_array_equal(rows.to_numpy(range(width // 2 - 50, width // 2 + 51))[0], small)
    assert rows.population == width - 101 + small.sum(dtype=int)


def test_an_interrupted_run_is_left_whole(device):
    cells = soup(3000)
    rows = ECA(cells, device=device)
    with pytest.raises(ZeroDivisionError):
        rows.step(10**15, lambda done: 1 / 0)
    assert rows.generation > 0
    assert_array_equal(rows.to_numpy(), ECA(cells, device=device).step(rows.generation).to_numpy())


@pytest.mark.parametrize("duplicate", [copy.copy, lambda rows: pickle.loads(pickle.dumps(rows))])
def test_copies_go_their_own_way(device, duplicate):
    rows = ECA("1011", [30, 1], "unbounded", device=device).step(201)
    twin = duplicate(rows).step(5)
    assert rows.generation == 201
    assert_array_equal(rows.step(5).to_numpy(), twin.to_numpy())


def test_rules_and_their_families():
    rule = ElementaryRule(110)
    assert digits(rule.table.values()) == "01101110"
    assert (rule.mirror, rule.complement, rule.equivalents) == (124, 137, [110, 124, 137, 193])
    rules = [ElementaryRule(number) for number in range(256)]
    assert len({rule.equivalents[0] for rule in rules}) == 88
    assert np.bincount([rule.wolfram_class for rule in rules]).tolist() == [0, 24, 192, 26, 14]
    assert [rules[n].wolfram_class for n in (4, 255, 86, 193)] == [2, 1, 3, 4]
    cells = soup(40)
    for rule in rules:
        after = naive.eca(cells, rule.number, 1)[1]
        assert_array_equal(naive.eca(cells[::-1], rule.mirror, 1)[1], after[::-1])
        assert_array_equal(naive.eca(1 - cells, rule.complement, 1)[1], 1 - after)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ECA("01", 256), "0 to 255, not 256"),
        (lambda: ECA("01", []), "list of rules is empty"),
        (lambda: ECA("01x"), "cell 2 of the row is 'x'; type a row with 0 and 1"),
        (lambda: ECA([0, 2]), "cells must be 0 or 1"),
        (lambda: ECA(""), "width must be at least 1"),
        (lambda: ECA(100), "ECA.single and ECA.random take a width"),
        (lambda: ECA(["01", "011"]), "the same width"),
        (lambda: ECA("01", boundary="ring"), "torus, dead, fixed or unbounded"),
        (lambda: ECA.single(2**34 + 1), "width must be at most"),
        (lambda: ECA("01").step(-1), "at least 0"),
        (lambda: ECA("01").column(5, 2), "not all in the row, which runs from 0 to 1"),
        (lambda: ECA("01").history(5, (0, 1)), "must be a range"),
        (lambda: ECA("01").block_entropy(3), "at most 2"),
        (lambda: ECA.single(10**6).history(10**9), "save_history streams it"),
        (lambda: ECA.single(boundary="unbounded").step(10**15), "a row of 2,000,000,000,000,001"),
    ],
)
def test_what_is_refused(call, message, monkeypatch):
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")
    with pytest.raises(gpuca.Error, match=message):
        call()
