"""The commands, as a user types them."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

from gpuca import Life
from gpuca.bits import DeviceGrid
from gpuca.cli import main
from gpuca.devices import KernelDevice
from tests import naive, processes


@pytest.fixture
def gpuca(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gun.rle").write_text(naive.GUN_RLE)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_the_gun(gpuca, device, tmp_path):
    result = gpuca(f"life gun.rle --size 256 --generations 300 -o out.rle --device {device}")
    assert result.stdout.startswith("Generation 300: population 86 (256x256 torus")
    assert device in result.stderr
    assert naive.parse_rle((tmp_path / "out.rle").read_text()).sum() == 86

    report = json.loads(gpuca(f"life out.rle -g 30 -o out.rle --json --device {device}").stdout)
    assert (report["generation"], report["population"], report["width"]) == (330, 91, 256)


def test_a_random_board_is_the_one_that_python_makes(gpuca, device):
    result = gpuca(
        "life --size 300x200 --density 30% --seed 7 --margin 9 --rule b36/s23 --boundary dead "
        f"-g 20 -o a.npy -o a.png --region 100x50+20+10 --scale 2 --json --device {device}"
    )
    life = Life.random(
        (200, 300), 0.3, 7, margin=9, rule="B36/S23", boundary="dead", device="numpy"
    )
    assert json.loads(result.stdout)["population"] == life.step(20).population
    assert_array_equal(np.load("a.npy"), life.to_numpy()[10:60, 20:120])
    with Image.open("a.png") as image:
        assert image.size == (200, 100)


def test_a_pattern_runs_on_the_plane(gpuca, device):
    result = gpuca(f"life acorn -g 5206 -o out.mc --device {device}")
    assert result.stdout == (
        "Generation 5206: population 633 (unbounded, B3/S23, bounding box 2325x2497-1123-1247)\n"
    )
    report = json.loads(
        gpuca("life out.mc --region 9x4-3+-2 -o a.npy --json --device numpy").stdout
    )
    assert report["bounding_box"] == {"x": -1123, "y": -1247, "width": 2325, "height": 2497}
    assert_array_equal(np.load("a.npy"), Life.load("out.mc").to_numpy((-2, -3, 4, 9)))


def test_placed_patterns_and_repeats(gpuca, tmp_path):
    result = gpuca("life --place lwss@-5,7,90 --place lwss@9,7,270,horizontal --until-repeat")
    assert result.stdout.endswith("from generation 0 with period 4, moving by x=0, y=-2\n")
    result = gpuca("life diehard --until-repeat -o a.csv -o a.gif --every 50 -o a.cells --json")
    report = json.loads(result.stdout)
    assert (report["generation"], report["bounding_box"]) == (131, None)
    assert report["repeat"] == {"first": 130, "period": 1, "dx": 0, "dy": 0}
    assert (tmp_path / "a.csv").read_text() == "generation,population\n0,7\n50,24\n100,23\n131,0\n"
    with Image.open("a.gif") as image:
        assert image.n_frames == 4
    assert "has not repeated" in gpuca("life gun --until-repeat -g 100").stdout


def test_a_placed_file_of_another_rule_needs_a_choice(gpuca, tmp_path):
    (tmp_path / "high.rle").write_text("x = 1, y = 1, rule = B36/S23\no!")
    assert "is for B36/S23, not B3/S23" in gpuca("life --place high.rle --device numpy").stderr
    assert "population 1 " in gpuca("life --place high.rle --rule Life --device numpy").stdout


def test_built_in_patterns_are_listed(gpuca):
    assert "Methuselahs: r-pentomino, " in gpuca("life --patterns").stdout


def test_a_drawn_seed_repeats_the_run(gpuca):
    first = json.loads(gpuca("life --size 64 --json --device numpy").stdout)
    again = gpuca(f"life --size 64 --seed {first['seed']} --device numpy").stdout
    assert f"population {first['population']} " in again
    assert f"seed {first['seed']}" in again


def test_neighbour_counts(gpuca, tmp_path):
    (tmp_path / "beacon.rle").write_text("x = 4, y = 4\n2o$2o$2b2o$2b2o!")
    line = "life beacon.rle --size 6 --neighbours --region 4+1+1 --device numpy"
    assert gpuca(line).stdout.splitlines()[1:] == ["3320", "3442", "2443", "0233"]
    assert json.loads(gpuca(f"{line} --json").stdout)["neighbours"][0] == [3, 3, 2, 0]


@pytest.mark.parametrize("typed", ["1500", "1_500", "1.5e3", "1.5k", "1.5K", " 1500 "])
def test_numbers_as_people_type_them(gpuca, typed):
    result = gpuca(["life", "--size", f"{typed}X2", "-g", typed, "--device", "numpy", "--json"])
    report = json.loads(result.stdout)
    assert (report["width"], report["height"], report["generation"]) == (1500, 2, 1500)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--size 0", "at least 1"),
        ("--size 12x", "1920x1080"),
        ("--size 1,024", "1920x1080"),
        ("--size 100M", "needs 2.2"),
        ("--size 1e30", "at most 1,073,741,824"),
        ("-g -5", "not a count"),
        ("-g 1.5", "not a count"),
        ("--rule B3/S29", "B3/S23"),
        ("--boundary klein", "torus, dead or unbounded"),
        ("--density 50", "from 0 to 1"),
        ("--density 1/0", "not a number"),
        ("--region 8x8+1", "WIDTHxHEIGHT+X+Y"),
        ("--size 8 --region 8x8+1+0", "outside the 8x8 board"),
        ("--size 2000 --neighbours", "--region"),
        ("--scale 2/3", "1/16"),
        ("--device tpu", "no device called"),
        ("-o board.jpg", ".mc, .npy, .png, .tif, .tiff, .ckpt, .npz, .csv, .gif or .mp4"),
        ("-o nowhere/board.png", "no folder"),
        ("missing.rle --size 8", "cannot read missing.rle"),
        ("gun.rle --boundary torus", "--size"),
        ("gun.rle --rule W30", "Wolfram"),
        ("glidr", "--patterns"),
        ("--place glider@1", "X,Y,ROTATE,FLIP"),
        ("--size 8 --place glider@6,0", "3x3 pattern does not fit on a 8x8 board"),
        ("--rule Life:T0,5 --boundary dead", "contradicts"),
        ("--every 2", "--every is for .csv"),
        ("-o film.gif", "number of frames"),
        ("gun.rle --size 20", "36x9 pattern in gun.rle does not fit on a 20x20 board"),
        ("gun.rle --size 64 --seed 1", "--seed is for a random fill"),
    ],
)
def test_bad_input_gets_a_message_before_the_run(gpuca, arguments, message, tmp_path):
    (tmp_path / "old.png").write_text("earlier")
    result = gpuca(f"life -g 1e15 -o old.png --device numpy --json {arguments}")
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert not result.stdout
    assert (tmp_path / "old.png").read_text() == "earlier"


@pytest.mark.parametrize(
    "arguments", ["--scale 3/7 -o a.png", "-o a.gif --fps 99", "--scale 2", "--neighbours"]
)
def test_outputs_are_checked_before_the_board_is_allocated(gpuca, arguments, monkeypatch):
    monkeypatch.setattr(Life, "_begin", lambda *arguments: pytest.fail("allocated"))
    assert gpuca(f"life --size 131072 {arguments}").exit_code in (1, 2)


def test_devices_lists_what_works(gpuca, device):
    listing = gpuca("devices").stdout
    assert f"{device}: " in listing
    assert listing.count("automatic choice") == 1


@pytest.mark.large
@pytest.mark.slow
def test_bench_reports_every_kernel(gpuca, device):
    report = json.loads(gpuca(f"bench --size 256 --seconds 0 --json --device {device}").stdout)
    assert report["device"] == device
    assert [row["kernel"].split()[0] for row in report["results"]] == [
        *["step"] * 7,
        *["random", "population", "block"],
        *["step,", "step,", "record"],
        *["exponents,", "exponents,", "pixels"],
        "run",
    ]


def test_bench_refuses_an_empty_board(gpuca):
    assert "at least 1" in gpuca("bench --size 0 --device numpy").stderr


def test_bench_refuses_to_time_a_wrong_kernel(gpuca, kernel_device, monkeypatch):
    monkeypatch.setattr(KernelDevice, "check_once", lambda *arguments: None)  # as if it had passed
    monkeypatch.setattr(DeviceGrid, "count", lambda grid: 7)
    result = gpuca(f"bench --size 256 --seconds 0 --device {kernel_device.name}")
    assert result.exit_code == 1
    assert "'population' on" in result.stderr
    assert "population" not in result.stdout


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_stops_the_run(tmp_path):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "gpuca",
        "life",
        "-g",
        "1G",
        "--device",
        "numpy",
        "-o",
        "a.png",
    ]
    with subprocess.Popen(
        command,
        stderr=theirs,
        cwd=tmp_path,
        env=processes.environment(TERM="xterm", COLUMNS="120", TTY_COMPATIBLE="1"),
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(60)),
    ) as process:
        os.close(theirs)
        screen = b""
        while b" left" not in screen:
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"Interrupted" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours)
    assert b"cell updates/s" in screen
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
