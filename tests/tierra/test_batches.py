"""A soup's history is its own, however the batch is made, run and stored."""

import copy
import pickle
import signal

import numpy as np
import pytest

import gpuca
from gpuca import Genome, Tierra
from gpuca.devices import choice
from gpuca.tierra.engines import HostArena
from gpuca.tierra.runtime import inoculation
from tests.soups import (
    NO_VARIATION,
    assert_consistent,
    assert_same_history,
    assert_same_state,
    random_settings,
)

SMALL = {"SoupSize": 4000}


def random_batch(seed, soups, device):
    rng = np.random.default_rng(seed)
    params, inocula = zip(*(random_settings(rng) for _ in range(soups)), strict=True)
    return Tierra(soups, seed, params, inocula, device)


@pytest.mark.parametrize("seed", [1, 2])
def test_backends_agree_on_random_soups(kernel_device, seed):
    ours, reference = (random_batch(seed, 40, d).run(30_000) for d in (kernel_device, "numpy"))
    assert_same_state(ours, reference)
    assert (ours.stats()["Deaths"] > 0).mean() > 0.5


def test_backends_agree_past_a_million(kernel_device):
    params = {"SoupSize": 8000, "LazyTol": 2, "GenPerMovMut": 8, "DistFreq": 0.3}
    ours, reference = (
        Tierra(1, 1, params, device=d).run(1_200_000) for d in (kernel_device, "numpy")
    )
    assert_same_state(ours, reference)


def test_the_gpu_shape_agrees(gpu_shaped):
    gpu_shaped._resident_groups = lambda handle, group_size: 2
    for soups in (3, 70):
        ours, reference = (random_batch(3, soups, d).run(5000) for d in (gpu_shaped, "numpy"))
        assert_same_state(ours, reference)


def test_random_soups_stay_consistent(kernel_device):
    soups = random_batch(4, 100, kernel_device)
    for steps in (5000, 100_000, 1_500_000):
        soups.run(steps)
        for soup in range(len(soups)):
            assert_consistent(soups, soup)


def test_splitting_a_run_changes_nothing(device):
    total = 20_000 if device == "numpy" else 2_000_100
    whole, pieces = random_batch(5, 8, device).run(total), random_batch(5, 8, device)
    cuts = sorted(
        {0, 1, total // 2 - 50, total, *np.random.default_rng(1).integers(total, size=20)}
    )
    for steps in np.diff(cuts):
        pieces.run(steps)
    assert_same_state(whole, pieces)


def test_a_soup_is_the_same_in_any_batch(device):
    few, many = (Tierra(n, 7, SMALL, device=device).run(20_000) for n in (3, 5))
    assert_same_history(few, 2, many, 2)
    assert not np.array_equal(many.memory(1), many.memory(2))

    params = [{"SoupSize": 900, "MalMode": 2}, SMALL]
    inocula = [["0045aaa", "0080aaa"], ["center", "0080aaa"]]
    mixed = Tierra(seed=[5, many.seeds[4]], params=params, inoculum=inocula, device=device)
    assert_same_history(mixed.run(20_000), 1, many, 4)
    assert (len(mixed), mixed.seed, len(mixed.memory(0))) == (2, None, 900)


@pytest.mark.parametrize("seed", [None, 0])
def test_a_seed_is_drawn_and_recorded(seed):
    first, second = (Tierra(2, seed, device="numpy") for _ in range(2))
    assert first.seed != second.seed
    assert Tierra(2, first.seed, device="numpy").seeds.tolist() == first.seeds.tolist()
    assert Tierra(seed=[seed, 9], device="numpy").seeds.min() > 0


def test_tables_grow_without_changing_history(device, monkeypatch):
    count, steps = (3, 40_000) if device == "numpy" else (40, 300_000)
    roomy = Tierra(count, 1, SMALL, device=device).run(steps)
    monkeypatch.setattr(inoculation, "ADDRESSES_PER_CELL", 10**6)
    cramped = Tierra(count, 1, SMALL, device=device)
    assert cramped._soups.records["capacity"].max() == 2
    cramped.run(steps)
    for soup in range(count):
        assert_same_history(roomy, soup, cramped, soup)
        assert_consistent(cramped, soup)


def test_a_batch_larger_than_the_device_runs_in_waves(kernel_device, monkeypatch):
    whole = Tierra(12, 1, SMALL, device=kernel_device.name).run(2_100_000)
    monkeypatch.setattr(inoculation, "ADDRESSES_PER_CELL", 150)
    monkeypatch.setattr("gpuca.tierra.runtime.runner._MILLIONS_A_TURN", 1)
    kernel_device.memory = lambda: 100_000
    waves = Tierra(12, 1, SMALL, device=kernel_device)
    held = []
    waves.run(2_100_000, lambda _: held.append(waves._soups.runner.waves._resident_bytes()))
    assert max(held) <= 100_000 < waves._soups.runner.waves.size / 2
    for soup in range(12):
        assert_same_history(whole, soup, waves, soup)
    assert (whole.history()["Births"] == waves.history()["Births"]).all()


def test_a_stock_soup_takes_under_400_kb():
    assert Tierra(4, device="numpy")._soups.runner.waves.size / 4 < 400_000


def test_what_cannot_fit_is_refused_at_once(kernel_device):
    with pytest.raises(gpuca.CapacityError, match="a batch of 20,000 soups needs"):
        Tierra(20_000, params={"SoupSize": 2**27}, device="numpy")
    kernel_device.memory = lambda: 100_000
    with pytest.raises(gpuca.CapacityError, match="one soup needs"):
        Tierra(device=kernel_device)


def test_a_barren_soup_is_frozen_and_the_rest_go_on(kernel_device, tmp_path):
    params = NO_VARIATION | {"DropDead": 2}
    soups = Tierra(2, 1, params, [["0045aaa"], ["0080aaa"]], kernel_device).run(5e6).run(10)
    assert soups.status.tolist() == ["dropped dead", "running"]
    assert soups.frozen.tolist() == [True, False]
    assert soups.stats()["InstExe"].tolist() == [3_000_000, 5_000_010]
    assert soups.history()["NumCells"][0].tolist() == [1, 1, 1, None, None]


def test_alive_ends_a_run_unless_a_count_is_given(kernel_device):
    soups = Tierra(2, 1, {"alive": [2, 7], "AliveGen": [0, 1]}, device=kernel_device).run().run()
    generations = soups.history()["Generations"][1]
    assert soups.stats()["InstExe"].tolist() == [2_000_000, len(generations) * 1_000_000]
    assert generations[-2] < 7 <= generations[-1]
    assert soups.run(1_000_005).stats()["InstExe"][0] == 3_000_005


def test_history_is_saved_as_tidy_csv(kernel_device, tmp_path):
    soups = Tierra(2, 1, SMALL | {"GenPerFlaw": [8, 0.5]}, device=kernel_device).run(3_500_000)
    soups.save(tmp_path / "figures.csv")
    rows = np.genfromtxt(tmp_path / "figures.csv", delimiter=",", names=True).reshape(2, 3)
    assert rows["M"].tolist() == [[1, 2, 3]] * 2
    assert rows["seed"][:, 0].tolist() == soups.seeds.tolist()
    assert rows["GenPerFlaw"][:, 0].tolist() == [8, 0.5]
    for name, values in soups.history().items():
        assert rows[name].tolist() == values.tolist()


def test_ctrl_c_leaves_every_soup_whole(device):
    soups = Tierra(3, 1, SMALL, device=device)
    with pytest.raises(KeyboardInterrupt):
        soups.run(10**9, lambda _: signal.raise_signal(signal.SIGINT))
    clock = soups.stats()["InstExe"][0]
    assert 0 < clock < 10**6
    assert_same_history(soups, 0, Tierra(1, 1, SMALL, device=device).run(clock), 0)


def test_a_callback_may_stop_a_run_and_until_levels_the_soups(device):
    soups = Tierra(3, 1, SMALL, device=device)
    with pytest.raises(ZeroDivisionError):
        soups.run(10**9, lambda _: 1 / 0)
    assert_consistent(soups, 0)
    assert soups.stats()["InstExe"][0] > 0
    assert_same_state(soups.run(until=20_000), Tierra(3, 1, SMALL, device=device).run(20_000))


@pytest.mark.parametrize("duplicate", [copy.copy, lambda soups: pickle.loads(pickle.dumps(soups))])
def test_copies_go_their_own_way(device, duplicate):
    soups = Tierra(2, 1, SMALL, device=device).run(5000)
    twin = duplicate(soups).run(5000)
    assert soups.stats()["InstExe"].tolist() == [5000, 5000]
    assert_same_state(soups.run(5000), twin)


def test_a_batch_that_fits_the_gpu_needs_no_room_on_the_host(gpu_shaped, monkeypatch):
    monkeypatch.setattr(inoculation, "ADDRESSES_PER_CELL", 10**6)
    monkeypatch.setattr(HostArena, "_bytes", property(lambda _: pytest.fail("used the host")))
    assert Tierra(5, 1, SMALL, device=gpu_shaped).run(30_000).stats()["NumCells"].min() > 10


def test_launches_stay_short_whatever_a_soup_runs(kernel_device):
    soups = Tierra(1, 1, NO_VARIATION | {"SoupSize": 256 * 4000}, Genome("adro"), kernel_device)
    done = []
    soups.run(300, done.append)
    assert done[0] == 1


def test_a_gpu_is_chosen_only_for_a_large_batch(kernel_device, monkeypatch):
    cpu, gpu = kernel_device, choice.HOST.__class__()
    cpu.is_gpu, gpu.is_gpu, gpu.name = False, True, "cuda:0"
    found = {"cuda": [(None, gpu)], "opencl": [(None, cpu)]}
    monkeypatch.setattr(choice, "_candidates_of", lambda runtime, *_, **__: found[runtime])
    monkeypatch.setattr("gpuca.tierra.runtime.placement.usable_cores", lambda: 2)
    tiny = {"SoupSize": 200}
    assert [Tierra(n, 1, tiny).prepare(10**6).device for n in (255, 256)] == [cpu.name, "cuda:0"]
    assert Tierra(1, 1, tiny, device="cuda").device == "cuda:0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"soups": 0}, "number of soups must be at least 1"),
        ({"soups": 10**12}, "number of soups must be at most"),
        ({"soups": 3, "seed": [1, 2]}, "seed has 2 values, one a soup, for 3 soups"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"params": {"GenPerFlaws": 1}}, "no parameter 'GenPerFlaws'; did you mean GenPerFlaw?"),
        ({"params": {"MalMode": [1, 7]}}, "MalMode must be at most 6"),
        ({"params": {"ReapRndProp": float("nan")}}, "ReapRndProp must be a number from 0 to 1"),
        ({"params": {"GenPerDivMut": 1}}, "would repeat for ever"),
        ({"params": {"SliceSize": 0}}, "every slice would be empty"),
        ({"params": {"SliceStyle": 1, "PhotonPow": 9}}, "slices of up to"),
        ({"params": {"SoupSize": 100}}, "0080aaa does not fit"),
        ({"params": {"SliceStyle": 1, "SizDepSlice": 1, "SlicePow": 3}}, "may not exceed"),
        ({"params": "stock"}, "params must be a dict"),
        ({"inoculum": ["center"]}, "has no genome"),
        ({"inoculum": [1, 0, 1]}, "an inoculum lists names"),
        ({"inoculum": "0022aaa"}, "cannot find the genome '0022aaa': GenebankPath is not set"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gpuca.InputError, match=message):
        Tierra(**arguments, device="numpy")


def test_bad_calls(tmp_path):
    soups = Tierra(2, device="numpy")
    for call, message in [
        (lambda: soups.run(-1), "at least 0"),
        (soups.run, "alive is 0"),
        (lambda: soups.memory(2), "soup must be at most 1"),
        (lambda: soups.save(tmp_path / "soups.txt"), "must end in .csv"),
        (lambda: soups.run(1, True), "progress must be a function"),
        (lambda: Genome("0080aaa"), "use Genome.load"),
        (lambda: Genome(np.array(5)), "a list of opcodes"),
        (lambda: Genome([32]), "opcode must be at most 31"),
    ]:
        with pytest.raises(gpuca.InputError, match=message):
            call()
