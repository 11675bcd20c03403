"""What is measured of a run, its pictures and files, and the command."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from gpuca import ECA, Cycle
from gpuca.cli import main
from gpuca.eca.engines import BOUNDARIES
from tests import naive
from tests.eca.test_step import soup


@pytest.fixture
def small_strips(monkeypatch):
    monkeypatch.setattr("gpuca.eca.history._STRIP_PIXELS", 3000)
    monkeypatch.setattr("gpuca.eca.analysis.STRIP_CELLS", 100)


def test_densities_count_only_the_cells_that_a_row_has_reached(device):
    cells, rules = soup(30), [30, 1, 129]
    densities = ECA(cells, rules, "unbounded", device=device).densities(200)
    for rule, found in zip(rules, densities.T, strict=True):
        history = naive.eca(cells, rule, 200, "unbounded")
        assert_allclose(found, [row[200 - t : 230 + t].mean() for t, row in enumerate(history)])


@pytest.mark.parametrize("boundary", ["torus", "unbounded"])
def test_block_entropy(device, boundary, small_strips):
    rows = ECA(soup(333), [30, 108, 0], boundary, device=device).step(9)
    for length in (1, 3, 8, 20):
        for row, found in zip(rows.to_numpy(), rows.block_entropy(length), strict=True):
            text = row.tobytes() + row.tobytes()[: length - 1] * (boundary == "torus")
            counts = Counter(text[i : i + length] for i in range(len(text) - length + 1))
            shares = [count / counts.total() for count in counts.values()]
            assert found == pytest.approx(-sum(p * math.log2(p) for p in shares))


def test_well_known_cycles(device):
    assert ECA.random(256, seed=1, rule=[0, 1, 2, 3, 4, 30], device=device).find_cycle(300) == [
        Cycle(transient=1, period=1, steps=1, shift=0),
        Cycle(transient=1, period=2, steps=2, shift=0),
        Cycle(transient=1, period=256, steps=1, shift=-1),
        Cycle(transient=1, period=512, steps=2, shift=1),
        Cycle(transient=1, period=1, steps=1, shift=0),
        None,
    ]
    free = ECA("1", [2, 3, 1, 0, 90], "unbounded", device=device).find_cycle(100)
    assert free == [(0, None, 1, -1), (0, None, 2, 1), (0, 2, 2, 0), (1, 1, 1, 0), None]


@pytest.mark.parametrize("boundary", BOUNDARIES[:3])
def test_cycles_against_a_table_of_every_row_seen(device, boundary):
    rng = np.random.default_rng(1)
    for rule in (30, 45, 90, 110, 184, *rng.integers(256, size=10)):
        cells = soup(int(rng.integers(1, 11)), rule)
        history, seen = naive.eca(cells, rule, 1030, boundary), {}
        again = next(t for t, row in enumerate(history) if seen.setdefault(row.tobytes(), t) < t)
        rows = ECA(cells, rule, boundary, device=device)
        cycle, transient = rows.find_cycle(1024), seen[history[again].tobytes()]
        assert (cycle.transient, cycle.period, rows.generation) == (transient, again - transient, 0)
        settled = history[transient]
        assert_array_equal(history[transient + cycle.steps], np.roll(settled, cycle.shift))
        turns = {np.roll(settled, n).tobytes() for n in range(len(cells) * (boundary == "torus"))}
        assert not turns & {row.tobytes() for row in history[transient + 1 :][: cycle.steps - 1]}


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_pictures_are_black_on_white(device, tmp_path, suffix, small_strips):
    cells, path = soup(70), tmp_path / f"rule{suffix}"
    ECA(cells, 110, "unbounded", device=device).save_history(path, 50, scale=3)
    expected = 255 * (1 - naive.eca(cells, 110, 50, "unbounded"))
    with Image.open(path) as picture:
        assert_array_equal(picture, expected.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize(("block", "generations"), [(2, 99), (7, 100), (40, 119), (300, 700)])
def test_reduced_pictures(device, tmp_path, block, generations, small_strips):
    cells, path = soup(1000), tmp_path / "reduced.png"
    ECA(cells, 54, device=device).save_history(path, generations, range(3, 990), 1 / block)
    history = naive.eca(cells, 54, generations)[:, 3:990]
    shares = np.array(
        [
            [history[y : y + block, x : x + block].mean() for x in range(0, 987, block)]
            for y in range(0, generations + 1, block)
        ]
    )
    with Image.open(path) as picture:
        assert_allclose(picture, np.where(shares, 207 - 207 * shares, 255), atol=0.51)


def test_a_long_thin_history_keeps_its_short_side(device, tmp_path):
    cells = soup(20)
    ECA(cells, device=device).save_history(tmp_path / "thin.png", 4095)
    shares = naive.eca(cells, 30, 4095).reshape(2048, 2, 20).mean(axis=1)
    with Image.open(tmp_path / "thin.png") as picture:
        assert_allclose(picture, np.where(shares, 207 - 207 * shares, 255), atol=0.51)


def holds(sheet, part):
    windows = np.lib.stride_tricks.sliding_window_view(sheet, part.shape)
    return any((row == part).all(axis=(1, 2)).any() for row in windows)


@pytest.mark.parametrize("scale", [1, 1 / 3])
def test_an_atlas_holds_each_rules_own_picture(device, tmp_path, scale, small_strips):
    def drawn(rule):
        ECA(soup(45), rule, device=device).save_history(tmp_path / "a.png", 30, scale=scale)
        with Image.open(tmp_path / "a.png") as picture:
            return np.asarray(picture.convert("L"))

    sheet = drawn([30, 90, 110])
    assert [holds(sheet, drawn(rule)) for rule in (30, 90, 110, 54)] == [True, True, True, False]


def command(line):
    return CliRunner().invoke(main, f"eca {line}")


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_writes_every_output_from_the_same_start(device, in_tmp):
    options = "--region 40x20+5+10 -o h.npy -o h.csv -o h.png --scale 1 --json"
    summary = json.loads(
        command(f"110 --width 60 --density 0.4 -g 50 {options} --device {device}").stdout
    )
    history = ECA.random(60, 0.4, summary["seed"], rule=110, device="numpy").history(50)
    part = history[10:30, 5:45]
    assert_array_equal(np.load("h.npy"), part)
    table = np.genfromtxt("h.csv", delimiter=",", names=True)
    assert table["generation"].tolist() == list(range(10, 30))
    assert_allclose(table["density"], part.mean(axis=1))
    with Image.open("h.png") as picture:
        assert_array_equal(picture, 255 - 255 * part)
    assert (summary["generation"], summary["population"]) == (50, history[-1].sum())
    assert (summary["class"], summary["mirror"], summary["table"]["110"]) == (4, 124, 1)


def test_the_command_prints_a_small_history_and_its_measures():
    printed = command("2 --start 0010 -g 3 --cycle --entropy 1 --device numpy").stdout
    assert printed.startswith(" ▄▀\n▀  ▄\nRule 2: class 2 (periodic), mirror 16")
    assert "cells 0001\nblock entropy 0.8113 bits\ntransient 0, period 4, moves 1 left" in printed


def test_the_command_runs_batches_and_follows_a_column(in_tmp):
    np.save("starts.npy", [[0, 1, 0], [1, 1, 0]])
    for starts in "--start starts.npy", "--start 010 --start ■■□":
        options = "--boundary unbounded -g 5 --column centre --json --device numpy"
        summary = json.loads(command(f"30,1-2 {starts} {options}").stdout)
        assert (summary["rule"], summary["class"]) == ([30, 1, 2], [3, 2, 2])
        assert summary["column"][::2] == ["110111", "101010", "100000"]


def test_the_atlas_of_all_rules(device, in_tmp):
    assert len(command(f"all -o atlas.png --device {device}").stdout.splitlines()) == 257
    with Image.open("atlas.png") as picture:
        assert picture.width > 16 * 155


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("256", "0 to 255, not 256"),
        ("thirty", "is not a rule"),
        ("30 --start 012", "type a row with 0 and 1"),
        ("30 --start 0110 --width 3", "does not fit a width of 3"),
        ("30 --start 0110 --seed 1", "--seed is for a random start"),
        ("30 --start missing.npy", "cannot read missing.npy"),
        ("30 --start ''", "--start takes single, random"),
        ("30 -g 1e10", "give a --width"),
        ("30 --width 4G -g 1 --scale 1/2", "a row of that picture needs"),
        ("30 -o b.gif", "must end in"),
        ("30 --width 1G -g 1G --scale 1", "too large"),
        ("30 --width 9999 --print", "choose a part with --region"),
        ("30 --region 9x99+0+0", "reaches outside"),
        ("30 --column 65", "there is no column 65"),
        ("30 --entropy 21", "at most 20"),
        ("30 --boundary unbounded -g 1e14", "needs"),
    ],
)
def test_bad_commands_write_nothing(in_tmp, line, message, monkeypatch):
    monkeypatch.setattr("gpuca.devices.host.host_memory", lambda: 2**33)
    result = command(f"{line} -o a.png --device numpy")
    assert result.exit_code
    assert message in result.stderr
    assert not list(in_tmp.iterdir())
