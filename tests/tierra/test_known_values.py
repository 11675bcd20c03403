"""Agreement with what was measured on Tierra 6.02."""

import csv
import zlib
from statistics import NormalDist

import numpy as np
import pytest

from gpuca import Genome, Tierra
from tests import tierra_measured as measured
from tests.soups import NO_CHANCE, NO_OPERATORS, NO_VARIATION, ONE_SLICE, REFERENCE, needs_reference


def own_cell(soups, start, soup=0):
    cells = soups.cells(soup)
    return cells[cells["start"] == start][0]


def test_the_ancestor_divides_at_827_and_every_809_after(device):
    soups = Tierra(1, 1, ONE_SLICE, device=device)
    for born, wait in enumerate([827, 809, 809, 809], 1):
        assert soups.run(wait - 1).stats()["NumCells"] == born
        assert soups.run(1).stats()["NumCells"] == born + 1
    assert soups.stats()["NumGenotypes"] == 1
    assert own_cell(soups, 30000)["errors"] == 0


def test_the_parasite_divides_only_beside_its_host(device):
    soups = Tierra(2, 1, ONE_SLICE, [["center", "0045aaa", "0080aaa"], ["0045aaa"]], device)
    for born, wait in enumerate([477, 459]):
        assert own_cell(soups.run(wait - 1), 30000)["offspring"] == born
        assert own_cell(soups.run(1), 30000)["offspring"] == born + 1
    assert soups.run(20_000).stats()["NumCells"][1] == 1


def test_the_stock_start(device):
    soups = Tierra(device=device)
    assert [(at, genome.name) for at, genome in soups.inoculum()] == [(30000, "0080aaa")]
    rates = [soups.stats()[name] for name in ("RateMut", "RateMovMut", "RateFlaw")]
    assert rates == [12765, 0, 51200]


def traced(soups, steps):
    """For each instruction, the cell that ran it and that cell's state afterwards."""
    rows, before = [], soups.cells()
    for _ in range(steps):
        memory, ages = soups.memory(), dict(before[["start", "age"]].tolist())
        after = soups.run(1).cells()
        (cell,) = (c for c in after if c["age"] > ages.get(c["start"], 0))
        ip = before["ip"][before["start"] == cell["start"]][0]
        registers = cell[["ip", "ax", "bx", "cx", "dx", "ex", "fx", "sp"]].tolist()
        rest = cell[["E", "S", "Z", "daughter_start", "daughter_size", "moved", "errors"]].tolist()
        row = cell["start"], cell["age"], ip, memory[ip], *registers, cell["stack"][cell["sp"]]
        rows.append([int(value) for value in (*row, *rest)])
        before = after
    return rows


@pytest.mark.parametrize(
    ("name", "params", "genomes", "steps", "checksum"),
    [
        ("0080aaa_solo", ONE_SLICE, ["0080aaa"], 1636, 2087467590),
        ("host_parasite_slice25", NO_CHANCE, ["0080aaa", "0045aaa"], 10_000, 3345304742),
    ],
)
@pytest.mark.slow
def test_traces(device, name, params, genomes, steps, checksum):
    rows = traced(Tierra(1, 1, params, ["center", *genomes], device), steps)
    if REFERENCE.is_dir():
        with (REFERENCE / f"golden/trace_{name}.csv").open() as file:
            for row, line in zip(rows, csv.DictReader(file), strict=True):
                step, _ = line.pop("step"), line.pop("mnemonic")
                assert row == list(map(int, line.values())), step
    assert zlib.crc32(repr(rows).encode()) == checksum


def fnv1a(memory):
    value = 2166136261
    for byte in memory.tobytes():
        value = (value ^ byte) * 16777619 % 2**32
    return value


@pytest.mark.parametrize(("mode", "genomes"), measured.RUNS)
@pytest.mark.slow
def test_runs_without_chance(device, mode, genomes):
    soups = Tierra(1, None, NO_CHANCE | {"MalMode": mode}, ["center", *genomes.split()], device)
    for *figures, soup_hash in measured.RUNS[mode, genomes][: 2 if device == "numpy" else None]:
        stats = soups.run(1_000_000).stats()
        found = [stats[name][0] for name in (*measured.RUN_COLUMNS, "NumSizes")]
        assert found == pytest.approx(figures, abs=6e-4)
        assert fnv1a(soups.memory()) == soup_hash


def test_other_allocators_slicers_and_reapers(kernel_device):
    changes, cells, births = zip(*measured.VARIANTS, strict=True)
    params = [NO_CHANCE | each for each in changes]
    soups = Tierra(None, None, params, ["center", "0080aaa", "0045aaa"], kernel_device).run(3e6)
    assert soups.history()["NumCells"].tolist() == list(cells)
    assert soups.history()["Births"].tolist() == list(births)


def test_an_unvarying_soup_levels_off(kernel_device):
    history = Tierra(6, 1, NO_VARIATION, device=kernel_device).run(10e6).history()
    assert history["NumCells"][:, 1:].mean() == pytest.approx(381, abs=2)
    assert history["Births"][:, 1:].mean() == pytest.approx(860, abs=10)


@needs_reference
def test_every_stock_genome_has_its_first_daughter_on_time(kernel_device):
    with (REFERENCE / "golden/genomes_no_mutation.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["d1_inst"]]
    for row in rows:
        genome = Genome.load(REFERENCE / f"data/gb0/{row['genome']}.tie")
        order = {"alone": [genome], "before_ancestor": [genome, "0080aaa"]}.get(
            row["placement"], ["0080aaa", genome]
        )
        soups = Tierra(1, 1, NO_CHANCE, ["center", *order], kernel_device)
        start, due = 30000 + 80 * order.index(genome), int(row["d1_inst"])
        while not (cell := own_cell(soups, start))["offspring"]:
            soups.run(max(1, due - cell["age"] - 1))
        assert (cell["age"], cell["errors"]) == (due, int(row["d1_errors"])), row


def rank_test(first, second):
    """The two-sided p-value of Mann and Whitney's test, in its normal approximation."""
    n, m = len(first), len(second)
    wins = (np.sign(np.subtract.outer(first, second)).sum() + n * m) / 2
    ties = np.unique(np.r_[first, second], return_counts=True)[1]
    variance = n * m / 12 * (n + m + 1 - (ties**3 - ties).sum() / ((n + m) * (n + m - 1)))
    return 2 * NormalDist().cdf(-abs(wins - n * m / 2) / variance**0.5)


@pytest.mark.parametrize(("params", "alike"), [({}, True), (NO_OPERATORS, False)])
@pytest.mark.exhaustive
def test_evolving_soups_cannot_be_told_from_tierras(kernel_device, params, alike):
    if kernel_device.is_gpu:
        pytest.skip(
            "a GPU is slow over so few soups, and other tests show that it gets the same bits"
        )
    history = Tierra(32, 1, params, device=kernel_device).run(50e6).history()
    p_values = {
        (name, millions): rank_test(
            history[name][:, millions - 1].data, np.array(text.split(), float)
        )
        for (name, millions), text in measured.STOCK_SOUPS.items()
    }
    assert (min(p_values.values()) > 0.05 / len(p_values)) == alike, p_values
