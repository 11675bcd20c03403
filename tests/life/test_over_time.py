"""Populations, repeats, animations, and the built-in patterns."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

import gpuca
from gpuca import Life, Repeat
from gpuca.life.files import recordings
from tests import naive

SIX_CELLS = naive.drawn("........", "........", "..o.....", ".o..o...", "..o..o..", "....o...")


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_populations(device, boundary):
    for shape in [(1, 1), (70, 333), (9, 2048)]:
        cells = naive.soup(shape)
        life, expected = Life(cells, boundary=boundary, device=device), [cells.sum()]
        for _ in range(140):
            expected.append((cells := naive.life(cells, 1, boundary=boundary)).sum())
        assert life.populations(140).tolist() == expected
        assert_array_equal(life.to_numpy(), cells)


def test_populations_with_dying_cells_in_the_gpu_shape(gpu_shaped):
    ours, reference = (
        Life.random((70, 333), seed=1, rule="345/2/4", device=d) for d in (gpu_shaped, "numpy")
    )
    assert_array_equal(ours.populations(30), reference.populations(30))


def test_ten_cells_that_grow_for_ever(device):
    counts = Life.load("switch-engine", device=device).populations(1500)
    assert counts[:12].tolist() == [10, 14, 13, 19, 16, 21, 20, 26, 24, 28, 30, 26]
    assert set(counts[708:] - counts[708 - 144 : -144]) == {16}


@pytest.mark.parametrize(("generations", "every"), [(0, 1), (10, 1), (20, 5), (23, 10), (21, 7)])
def test_a_table_of_populations(generations, every, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_COUNTS_AT_ONCE", 12)
    monkeypatch.setattr(recordings, "_COUNTED_GAP", 7)
    life, reference = (Life.load("acorn", device="numpy").step(3) for _ in range(2))
    life.save_populations(tmp_path / "out.csv", generations, every)
    counts, rows = reference.populations(generations), {*range(0, generations, every), generations}
    expected = ["generation,population", *(f"{3 + g},{counts[g]}" for g in sorted(rows))]
    assert (tmp_path / "out.csv").read_text().splitlines() == expected
    assert life.generation == 3 + generations


REPEATS = dict.fromkeys(Life.patterns()["still lifes"], (1, (0, 0))) | {
    "blinker": (2, (0, 0)),
    "toad": (2, (0, 0)),
    "beacon": (2, (0, 0)),
    "clock": (2, (0, 0)),
    "pulsar": (3, (0, 0)),
    "figure-eight": (8, (0, 0)),
    "pentadecathlon": (15, (0, 0)),
    "queen-bee-shuttle": (30, (0, 0)),
    "glider": (4, (1, 1)),
    "lwss": (4, (0, -2)),
    "mwss": (4, (0, -2)),
    "hwss": (4, (0, -2)),
    "loafer": (7, (0, -1)),
    "copperhead": (10, (-1, 0)),
}


@pytest.mark.parametrize("name", REPEATS)
def test_built_in_periods(name):
    life = Life.load(name, device="numpy")
    assert life.step_until_repeat() == Repeat(0, *REPEATS[name])
    assert life.generation == REPEATS[name][0]


def test_built_in_guns_and_puffers():
    counts = Life.load("simkin-glider-gun", device="numpy").populations(600)
    assert set(counts[240:] - counts[120:-120]) == {5}
    puffer = Life.load("puffer-train", device="numpy")
    assert puffer.step(400).bounding_box.right - 200 == Life.load("puffer-train").bounding_box.right
    assert puffer.population > 200


def test_known_repeats(device):
    torus = Life(np.pad(SIX_CELLS, ((0, 2), (0, 0))), device=device)
    assert torus.step_until_repeat() == (0, 48, (0, 0))
    assert Life.load("glider", (10, 15), device=device).step_until_repeat() == (0, 120, (0, 0))
    assert Life.load("diehard", device=device).step(5).step_until_repeat() == (130, 1, (0, 0))
    strip = Life.load("glider", rule="Life:T0,6", device=device)
    assert strip.step_until_repeat() == (0, 24, (0, 6))


def test_no_repeat_within_the_limit(device):
    for limit, found in [(0, None), (130, None), (131, (130, 1, (0, 0)))]:
        life = Life.load("diehard", device=device)
        assert (life.step_until_repeat(limit), life.generation) == (found, limit)
    assert Life.load("gun", device=device).step_until_repeat(200) is None


@pytest.mark.parametrize("seed", range(30))
def test_repeats_against_a_list_of_all_boards(seed):
    rng = np.random.default_rng(seed)
    cells, rule, seen = naive.soup(rng.integers(3, 9, 2), rng), naive.random_rule(rng), {}
    life, limit = Life(cells, rule, device="numpy"), int(rng.integers(300))
    while len(seen) <= limit and cells.tobytes() not in seen:
        seen[cells.tobytes()] = len(seen)
        cells = naive.life(cells, 1, rule)
    first = seen.get(cells.tobytes()) if len(seen) <= limit else None
    expected = None if first is None else (first, len(seen) - first, (0, 0))
    assert (life.step_until_repeat(limit), life.generation) == (expected, min(len(seen), limit))


def test_a_flashing_background_is_part_of_the_board():
    life = Life([[1]], "B0/S", "unbounded", device="numpy")
    assert life.step_until_repeat() == (0, 2, (0, 0))


def test_a_gif_shows_every_kth_generation(device, tmp_path):
    life = Life.load("glider", device=device)
    life.save_animation(tmp_path / "out.gif", 10, every=4, scale=20, fps=10)
    assert life.generation == 10
    with Image.open(tmp_path / "out.gif") as image:
        frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(image)]
        assert image.info["duration"] == 100
    reference = Life.load("glider", device="numpy")
    for frame, generation in zip(frames, (0, 4, 8, 10), strict=True):
        cells = reference.step(generation - reference.generation).to_numpy((-2, -2, 10, 9))
        assert_array_equal(frame[:200], np.kron(cells, np.full((20, 20), 255)))
    assert len({frame[200:].tobytes() for frame in frames}) == 4  # the captions


def test_an_mp4_of_a_reduced_region_takes_flat_memory(tmp_path):
    av = pytest.importorskip("av")
    life, peaks = Life.random(700, seed=1, rule="Brian's Brain", device="numpy"), []
    for generations in (10, 10, 100):
        tracemalloc.start()
        life.save_animation(tmp_path / "out.mp4", generations, region=(1, 1, 603, 501), scale=1 / 3)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    life.save(tmp_path / "last.png", (1, 1, 603, 501), 1 / 3)
    with av.open(tmp_path / "out.mp4") as file, Image.open(tmp_path / "last.png") as last:
        frames = [frame.to_ndarray(format="rgb24")[:201, :167, 1] for frame in file.decode(video=0)]
        assert len(frames) == 101
        assert np.abs(frames[-1] / 1 - np.asarray(last)).mean() < 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda life: life.save_animation("out.avi", 1), r"\.gif or \.mp4"),
        (lambda life: life.save_animation("out.gif", 1, every=0), "every must be at least 1"),
        (lambda life: life.save_animation("out.gif", 10**7), "number of frames"),
        (lambda life: life.save_animation("out.gif", 1, scale=64), "at most 8192 pixels"),
        (lambda life: life.save_populations("out.txt", 1), r"\.csv"),
        (lambda life: life.populations(10**15), "populations needs"),
    ],
)
def test_a_refused_recording_does_not_advance(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    life = Life.random(200, device="numpy")
    with pytest.raises(gpuca.Error, match=message):
        call(life)
    assert (life.generation, list(tmp_path.iterdir())) == (0, [])
