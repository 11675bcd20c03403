"""Values as people type them give the clean result, or a message that names the cause."""

import json
import random

import click
import numpy as np
import pytest
from click.testing import CliRunner

from gpuca import Genome, InputError, Life, Palette, Tierra
from gpuca.cli import main, options
from gpuca.core.numerals import typed_integer, typed_number
from tests import processes

MINUS, SPACE = "\N{MINUS SIGN}", "\N{NO-BREAK SPACE}"


@pytest.fixture(autouse=True)
def _in_an_empty_home(tmp_path, monkeypatch):
    for name in "home", "work":
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")


def command(*arguments):
    return CliRunner().invoke(main, [*arguments, "--device", "numpy"], catch_exceptions=False)


def test_every_way_of_writing_a_number_reads_back():
    draw = random.Random(1)
    for _ in range(300):
        count = draw.randint(-(10 ** draw.randint(0, 19)), 10 ** draw.randint(0, 19))
        grouped = [f"{count:,}".replace(",", mark) for mark in (",", "_", "'")]
        for text in f" {count:+} ", str(count).replace("-", MINUS), f"{count}000e-3", *grouped:
            assert typed_integer(text) == count
        assert typed_integer(f"{count} K") == 1000 * count
        real = draw.uniform(-1, 1) * 10 ** draw.randint(-20, 20)
        assert typed_number(repr(real)) == typed_number(f"{real:.17E}") == real


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        (options.COUNT, {".5k": 500, "1.000.000": 10**6, "1.500k": 1500, "\uff18": 8, "5.0": 5}),
        (options.RATIO, {"25 %": 0.25, "1 / 4": 0.25, "1.200": 1.2, "1.2k": 1200, "1.": 1}),
        (options.SIZE, {f"8{SPACE}X{SPACE}4": (4, 8), "1,920x1,080": (1080, 1920)}),
        (options.REGION, {"4x2": (0, 0, 2, 4), f"4x2{MINUS}1+3": (3, -1, 2, 4)}),
        (options.DURATION, {"90": 90, "1e3s": 1000, "10 mins": 600, "1h30m": 5400, "1d": 86400}),
        (options.RULES, {"90\N{EN DASH}92,": [90, 91, 92]}),
        (options.COUNTS, {"1, 200,": [1, 200], "001,002": [1, 2]}),
        (options.PROPORTIONS, {"16:8": 2}),
        (options.DPI, {"300 DPI": 300}),
        (options.TIMES, {"100x": 100, "1M": 1e6}),
    ],
)
def test_options_as_typed(kind, typed):
    assert {text: kind(text) for text in typed} == typed


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        (options.COUNT, ["5.000", "1,5", "1,000.000", "10\N{SUPERSCRIPT TWO}", "-1", "", "k", "."]),
        (options.RATIO, ["3,850", "0,25", "nan", "1/0", "1e999", "1/2/3", "1/2%"]),
        (options.SIZE, ["640,480", "640 480", "1.000"]),
        (options.COUNTS, ["1,000,000", "101 102 103"]),
        (options.DURATION, ["1h30", "-1s", "5 weeks", "s"]),
        (options.placed_pattern, ["glider@1,000,90"]),
    ],
)
def test_what_is_ambiguous_is_refused(kind, typed):
    for text in typed:
        with pytest.raises(click.BadParameter, match="such as"):
            kind(text)


def test_a_home_that_the_shell_did_not_expand(tmp_path):
    np.save(tmp_path / "home/row.npy", [0, 1, 1])
    assert "cells 011" in command("eca", "204", "--start=~/row.npy").stdout
    assert command("tierra", "-i", "10", "--output=~/run").exit_code == 0
    assert {each.name for each in (tmp_path / "home/run").iterdir()} == {"figures.csv", "run.json"}
    assert "empty" in command("tierra", "-i", "10", "-o", "").stderr
    assert not any((tmp_path / "work").iterdir())


def test_a_name_that_the_terminal_cannot_show():
    arguments = ["lyapunov", "--size", "2", "--device", "numpy", "-o", "小.png"]
    result = processes.python("-m", "gpuca", *arguments, PYTHONIOENCODING="latin-1")
    assert result.stdout.startswith("\\u5c0f.png: 2x2")


def soup_in(folder, *lines):
    (folder / "soup_in").write_text("\n".join(lines), encoding="utf-8")
    return Tierra.load(folder / "soup_in", device="numpy")


@pytest.mark.parametrize(
    "line",
    [
        "SoupSize = 600 000",
        "SoupSize = 60  000 addresses",
        "SoupSize = 200 k addresses",
        "MutBitProp = 1 / 4",
        "GenebankPath = my gb/",
        "space 1 000",
        "0080aaa 0045aaa # both",
    ],
)
def test_a_soup_in_value_that_a_space_would_cut_is_refused(line, tmp_path):
    with pytest.raises(InputError, match="line 1: a value ends at its first space"):
        soup_in(tmp_path, line, "0080aaa")


@pytest.mark.parametrize("comment", ["// flaws", "100 times more", "% of them", "in/out", "#000"])
def test_other_comments_may_follow_a_value(comment, tmp_path):
    assert soup_in(tmp_path, f"SoupSize = 6000 {comment}", "0080aaa").params["SoupSize"] == [6000]


def test_tierra_values_as_typed(tmp_path):
    (tmp_path / "my gb").mkdir()
    Genome(Genome.load("0080AAA").code[:40], "0080aaa").save(tmp_path / "my gb/0080aaa.tie")
    settings = 'GenebankPath = "my gb/"', "SoupSize = 6k  0 = none", f"DistFreq = {MINUS}30%"
    batch = soup_in(tmp_path, *settings, "NumCells = 2", "space 1e3", "0080aaa")
    assert (batch.params["SoupSize"][0], batch.params["DistFreq"][0]) == (6000, -0.3)
    assert [(address, len(genome)) for address, genome in batch.inoculum()] == [(1000, 40)]

    result = command("tierra", "-i0", "--json", "--set", "PhotonWord=5k", "--inoculum", "0080aaa,")
    assert json.loads(result.stdout)["params"]["PhotonWord"] == "5k"
    assert "millions already" in command("tierra", "-i0", "--set", "alive=5M").stderr
    assert "--sweep" in command("tierra", "-i0", "--set", "SoupSize=100,200").stderr
    assert "whole number" in command("tierra", "-i0", "--set", "SoupSize=200.000").stderr


@pytest.mark.parametrize(
    "text",
    [
        "[M2]\n#r\n#r B36/S23\n#g is for glider\n#g 1,200\n*$\n",
        "[M2]\n#Rule B36/S23\n#Rule 90 is another\n#G 1200\n*$\n",
        "!gpuca pos = 0, 0 GEN=1200 rule = B36/S23\nO\n",
        "#CXRLE Pos=0,0 Gen=1200 saved by me\n#R 23/36\nx = 1, y = 1\no!",
    ],
)
def test_a_pattern_keeps_its_rule_and_generation(text, tmp_path):
    (tmp_path / "a").write_text(text)
    life = Life.load(tmp_path / "a", device="numpy")
    assert (life.rule, life.generation, life.population) == ("B36/S23", 1200, 1)


def test_a_position_is_read_or_refused(tmp_path):
    def load(facts):
        (tmp_path / "a").write_text(f"#CXRLE {facts}\nx = 1, y = 1\no!", encoding="utf-8")
        return Life.load(tmp_path / "a", device="numpy")

    assert load(f"Pos={MINUS}2,5").bounding_box == (5, -2, 1, 1)
    for facts, cause in ("Pos=-2 5", "position"), ("Gen=1,5", "generation"):
        with pytest.raises(InputError, match=cause):
            load(facts)


def test_colour_stops_as_typed():
    clean = Palette("0:FF4500, 0.5:010203, 1:FFFFFF", "black")
    assert Palette("orangered, rgb(1, 2, 3), white,", "black") == clean
    assert Palette("0:orangered 50%:rgb(1, 2, 3) 1 : white", "black") == clean
    with pytest.raises(InputError, match="a comma between every two colours"):
        Palette("navy blue, white", "black")
