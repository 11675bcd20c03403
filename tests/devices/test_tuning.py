"""Launch shapes are tried out of a long job's time, and never change its results."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import ECA, DeviceError, Life, Lyapunov, Tierra
from gpuca.devices import Tuner, tuning
from gpuca.devices.cache import Notes
from gpuca.tierra.runtime import placement
from tests import soups


@pytest.fixture
def card(tmp_path, monkeypatch):
    """A device whose clock is simulated. A trial takes two seconds."""
    monkeypatch.setenv("GPUCA_CACHE_DIR", str(tmp_path))
    card = SimpleNamespace(notes=Notes(""), busy_seconds=0, tuning_seconds=0, tunes_at_once=False)
    monkeypatch.setattr(tuning, "perf_counter", lambda: card.busy_seconds)

    def seconds_of(candidate):
        card.busy_seconds += 1
        if candidate is None:
            raise DeviceError("it does not compile")
        return candidate

    card.seconds_of = seconds_of
    return card


def test_trials_take_a_few_percent_of_a_job_and_later_jobs_go_on_with_them(card):
    candidates, found = [10, 12, None, 7, 6.9, 9], []
    for seconds in (50, 150, 1000, 1000):
        card.notes, before = Notes(""), card.tuning_seconds
        tuner = Tuner(card, "a kernel", candidates)
        for _ in range(seconds):
            card.busy_seconds += 1
            tuner.improve(card.seconds_of)
        assert card.tuning_seconds - before <= 0.03 * seconds
        found.append((tuner.best, card.tuning_seconds))
    assert found == [(10, 0), (10, 4), (7, 10), (7, 10)]


@pytest.mark.parametrize("note", [["5"], "7", [[]], 7, {}])
def test_a_note_that_names_no_candidate_is_ignored(card, note):
    card.notes.put("the fastest for a kernel", note)
    assert Tuner(card, "a kernel", [10, 7]).best == 10


@pytest.fixture
def fickle(gpu_shaped, monkeypatch):
    """A GPU that holds one trial at every chance, which the challenger always wins."""

    def improve(tuner, seconds_of):
        if name := tuner._untried():
            assert seconds_of(tuner._candidates[name]) > 0
            gpu_shaped.notes.put(tuner._topic, [name, *tuner._ranking()])
            gpu_shaped.trials += 1
        return bool(name)

    gpu_shaped.notes, gpu_shaped.trials = Notes(str(np.random.default_rng().random())), 0
    monkeypatch.setattr(Tuner, "improve", improve)
    monkeypatch.setattr(tuning, "TRIAL_SECONDS", 0)
    monkeypatch.setattr("gpuca.life.engines.kernel._TRIAL_WORDS", 1)
    return gpu_shaped


@pytest.mark.exhaustive
def test_life_may_change_shape_at_any_pass(fickle):
    # At this width, a deeper pass would need another column for its ghosts.
    ours, reference = (Life.random((9, 238), seed=1, device=d) for d in (fickle, "numpy"))
    for _ in range(9):
        assert_array_equal(ours.step(27), reference.step(27))
    assert_array_equal(ours.populations(27), reference.populations(27))
    assert fickle.trials >= 5


@pytest.mark.exhaustive
def test_rows_may_change_shape_at_any_pass(fickle):
    ours, reference = (ECA.random(9001, seed=1, device=d) for d in (fickle, "numpy"))
    for _ in range(4):
        assert_array_equal(ours.step(301), reference.step(301))
    assert_array_equal(ours.history(2), reference.history(2))
    assert fickle.trials >= 3


@pytest.mark.exhaustive
def test_a_fractal_has_the_same_bits_in_every_shape(fickle):
    fractal = Lyapunov("AAB", (3.5, 4), (3.5, 4), 20, 100, device=fickle)
    first, *others = (fractal.exponents((11, 37), "float32") for _ in range(5))
    assert_array_equal(others, [first] * 4)
    assert fickle.trials >= 4


@pytest.mark.slow
def test_soups_may_be_spaced_in_any_way(fickle):
    ours, reference = (Tierra(2, 1, {"SoupSize": 1000}, device=d) for d in (fickle, "numpy"))
    soups.assert_same_state(*(each.run(120_000).run(120_000) for each in (ours, reference)))
    assert fickle.trials >= 2


def test_tierras_switch_to_a_gpu_is_measured_and_kept(card, monkeypatch):
    gpu = SimpleNamespace(is_gpu=True, description="a card", busy_seconds=999)
    monkeypatch.setattr(placement, "best_cpu", lambda: card)
    monkeypatch.setattr(placement, "open_device", lambda *_: gpu)
    monkeypatch.setattr(placement, "usable_cores", lambda: 2)
    monkeypatch.setattr(placement, "_rate", lambda device, n: 4e8 if device is card else 5e5 * n)
    monkeypatch.setattr(placement, "_measure_once", placement._measure_once.__wrapped__)
    placement.learn_from(gpu)
    assert placement.best_device(256) is gpu
    gpu.busy_seconds = 1000
    placement.learn_from(gpu)
    card.notes = Notes("")
    assert [placement.best_device(n) is gpu for n in (799, 800)] == [False, True]

    monkeypatch.setattr(placement, "_rate", lambda device, n: 4e8 if device is card else 1e6 * n)
    for gpu.description, is_taken in [("a card", False), ("a faster card", True)]:
        placement.learn_from(gpu)
        assert (placement.best_device(400) is gpu) == is_taken
