"""`gpuca lyapunov`, as a user types it."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

from gpuca import Lyapunov, Palette
from gpuca.cli import main
from tests import processes


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")
    return lambda line: CliRunner().invoke(main, f"lyapunov {line}", catch_exceptions=False)


def pixels(name):
    with Image.open(name) as image:
        return np.asarray(image)


def test_the_command_draws_what_the_class_does(run, device):
    line = "abc -a 0 4 -b 4 0 --fixed c=3.5 --size 24x16 --supersample 2 --stable navy,white"
    report = json.loads(run(f"{line} -o a.png -o a.npy --json --device {device}").stdout)
    fractal = Lyapunov("ABC", (0, 4), (4, 0), fixed={"C": 3.5}, device=device)
    palette = Palette("navy white", Palette.named("gold").chaotic)
    assert_array_equal(pixels("a.png"), fractal.render((16, 24), supersample=2, palette=palette))
    assert_array_equal(np.load("a.npy"), fractal.exponents((16, 24)))
    assert report["device"] == device
    assert [file["precision"] for file in report["files"]] == ["float32", "float64"]


def test_a_picture_is_redrawn_on_paper_and_nothing_is_overwritten(run, tmp_path):
    run("--view zircon --size 30x20 -o picture.png")
    for name in ("picture-A0.tif", "picture-A0-2.tif"):
        assert run("--from picture.png --paper A0 --dpi 1").stdout.startswith(
            f"{name}: 47x33 (A0 at 1 dpi, no bleed) B"
        )
    assert run("--from picture.png").stdout.startswith("picture-2.png: 30x20")
    assert_array_equal(pixels("picture-2.png"), pixels("picture.png"))
    assert run("--from picture-A0.tif --dpi 2 -o b.png").stdout.startswith("b.png: 94x66")


def test_what_a_redrawing_inherits(run):
    def facts(line):
        return json.loads(run(f"{line} --json").stdout)["files"]

    quick = "--warmup 5 --iterations 20 --supersample 1"
    run(f"{quick} --paper A6 --dpi 3 --bleed 20 --scale 0.77 --precision float32 -o proof.png")
    (poster,) = facts("--from proof.png --paper 1x1in")
    assert (poster["width"], poster["dpi"], poster["scale"]) == (300, 300, 0.77)
    assert facts("--from proof.png -o a.npy")[0]["precision"] == "float64"
    (moved,) = facts("--from proof.png -a 3 4 -b 3 4 --size 60x20")
    assert (moved["a"], moved["b"]) == ([3, 4], [3, 4])
    for words in ("AB AAB", "AAB AB"):
        files = facts(f"--from proof.png --sheet {words}")[:2]
        assert [file["word"] for file in files if file["scale"] == 0.77] == ["AB"]
    assert facts(f"{quick} -a 3.8 3.801")[0]["width"] == 256


def test_the_founding_sheet(run, tmp_path):
    for _ in range(2):
        run("--view founding --sheet --size 8 --iterations 20 --warmup 5")
    assert len(list(tmp_path.iterdir())) == 2 * 15
    assert pixels("founding-sheet-ABABB.png").shape == (8, 8, 3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ABX", "letter X"),
        ("zircon", "--view zircon"),
        ("--view zirkon", "zircon or founding"),
        ("A B", "--sheet"),
        ("AB --escaped rgb(300,0,0)", "not a colour"),
        ("AB -a 3 3", "is empty"),
        ("AB -a 3,5 4", "not a number"),
        ("AB -o a.png -o missing/a.png", "no folder"),
        ("AB -o a.gif", "--zoom"),
        ("AB --zoom 5 -o a.png", "for an animation"),
        ("--from missing.png", "cannot read missing.png"),
    ],
)
def test_refusals(run, line, message, tmp_path):
    result = run(line)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_half_written_file(device, stop, tmp_path):
    (tmp_path / "a.tif").write_text("earlier")
    line = f"-m gpuca lyapunov --paper A0 --dpi 1200 -o a.tif --device {device}"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        cwd=tmp_path,
        env=processes.environment(),
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(100)),
    ) as process:
        while len(list(tmp_path.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == 128 + stop
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
