"""Allocation, division, the reaper and the slicers, on soups small enough to work out by hand."""

import numpy as np
import pytest

from gpuca import Genome, Tierra
from tests.soups import ANCESTOR, NO_CHANCE, NO_VARIATION, ONE_SLICE, first_cell, program

IDLE = Genome("nop1 jmpb nop0" + " incA" * 17)  # 20 long, and loops with no error
MAL = Genome("mal" + " incA" * 19)


def allocated(device, layout, size, ax=0, top=0, **params):
    """The soup after one `mal`. Numbers in `layout` are gaps; its first cell is MAL."""
    inoculum = [f"space {item}" if isinstance(item, int) else item for item in layout]
    length = sum(item if isinstance(item, int) else len(item) for item in layout)
    soups = Tierra(1, 1, ONE_SLICE | {"SoupSize": length} | params, inoculum, device)
    with first_cell(soups) as cell:
        cell["registers"][[0, 2]] = ax % 2**32, size
        cell["stack"][9] = top
    return soups.run(1)


# Holes [0, 30), [50, 150), [170, 195), [215, 275) and [295, 325).
HOLES = [30, MAL, 100, IDLE, 25, IDLE, 60, IDLE, 30]


@pytest.mark.parametrize(
    ("size", "options", "start"),
    [
        (20, {"MalMode": 0}, 0),
        (40, {"MalMode": 0}, 50),
        (20, {"MalMode": 1}, 0),  # not 170, which would be the best fit
        (40, {"MalMode": 1}, 215),
        (20, {"MalMode": 3}, 10),
        (40, {"MalMode": 3}, 50),
        (20, {"MalMode": 4, "ax": 120}, 130),
        (20, {"MalMode": 4, "ax": 120 - 305}, 130),
        (20, {"MalMode": 4, "ax": 90, "MalTol": 1}, 90),
        (21, {"MalMode": 4, "ax": 90}, 50),  # as near to either end
        (21, {"MalMode": 4, "ax": 91}, 129),
        (40, {"MalMode": 4, "ax": 182}, 110),  # as near to either hole
        (40, {"MalMode": 4, "ax": 183}, 215),
        (20, {"MalMode": 5, "top": 172}, 170),
        (20, {"MalMode": 6, "ax": 220}, 215),
        (40, {"MalMode": 6, "ax": -1}, 215),
    ],
)
def test_where_a_daughter_goes(device, size, options, start):
    cell = allocated(device, HOLES, size, **options).cells()[0]
    assert cell[["ax", "daughter_start", "daughter_size"]].tolist() == (start, start, size)


def test_better_fit_starts_from_the_lowest_of_equal_holes(device):
    assert allocated(device, [MAL, 30, IDLE, 30, IDLE, 30], 20).cells()[0]["ax"] == 20 + 30 * 2 + 40
    assert allocated(device, [MAL, 30, IDLE, 50, IDLE, 30], 20).cells()[0]["ax"] == 20


def test_random_preference_spreads_daughters(device):
    params = ONE_SLICE | {"MalMode": 2, "MalTol": 0, "SoupSize": 10_000}
    soups = Tierra(40, 1, params, ["0080aaa"], device).run(30)
    starts = [soups.cells(soup)[0]["daughter_start"] for soup in range(40)]
    assert np.histogram(starts, 4, (0, 10_000))[0].min() >= 4


def test_requests_that_fail(device):
    for size, granted in [(11, 0), (12, 12), (60, 60), (61, 0), (-20, 0)]:
        cell = allocated(device, HOLES, size % 2**32).cells()[0]
        assert (cell["daughter_size"], cell["E"]) == (granted, not granted)
    assert allocated(device, HOLES, 40, MalSamSiz=1).cells()[0]["daughter_size"] == 20
    twice = program(device, "incC shl shl shl shl mal mal").run(7).cells()[0]
    assert (twice["daughter_size"], twice["errors"]) == (16, 1)


FULL = [MAL, *[IDLE] * 9]


@pytest.mark.parametrize(
    ("size", "options", "dead"),
    [
        (20, {}, [20]),  # the cell below, since the top one is running
        (50, {}, [20, 40, 60]),
        (50, {"NumCellsMin": 8}, [20, 40]),
        (20, {"MalMode": 4, "ax": 150, "MalTol": 1}, [120]),
        (20, {"MalMode": 4, "ax": 90, "MalTol": 1, "MalReapTol": 0}, [20, 40, 60]),
    ],
)
def test_who_is_reaped(device, size, options, dead):
    cells = allocated(device, FULL, size, **options).cells()
    assert sorted(set(range(0, 200, 20)) - set(cells["start"])) == dead
    assert cells[0]["E"] == ("NumCellsMin" in options)


def test_freed_memory(device):
    kept, zeroed, random = (allocated(device, FULL, 20, DeadMemInit=n).memory() for n in range(3))
    assert kept[20:40].tobytes() == IDLE.code
    assert not zeroed[20:40].any()
    assert len(set(random[20:40])) > 8


def test_errors_move_a_cell_up_and_successes_down(device):
    params = NO_CHANCE | {"SliceSize": 2}
    soups = Tierra(1, 1, params, [IDLE, IDLE, IDLE, Genome("divide divide")], device)
    for steps, rank in [(6, 3), (1, 2), (1, 1)]:
        cells = soups.run(steps).cells()
        assert cells[cells["start"] == 60]["reaper_rank"] == rank
    assert allocated(device, HOLES, 20).cells()[0]["reaper_rank"] == 1


def test_a_disturbance_follows_the_first_forced_death(device):
    soups = allocated(device, FULL, 20, DistFreq=0, DistProp=0.5, SliceSize=5)
    assert soups.run(4).stats()["NumCells"] == 9
    assert soups.run(1).stats()["NumCells"] == 5
    capped = allocated(device, FULL, 20, DistFreq=0, DistProp=1, SliceSize=5, NumCellsMin=2)
    assert capped.run(5).stats()["NumCells"] == 3


@pytest.mark.parametrize(
    ("moved", "span", "params", "divides"),
    [
        (56, 56, {}, True),  # 80 x 0.7 is 56 only in single precision
        (55, 56, {}, False),
        (56, 55, {}, False),
        (11, 11, {"MovPropThrDiv": 0}, False),
        (80, 80, {"DivSameSiz": 1}, False),
    ],
)
def test_what_division_needs(device, moved, span, params, divides):
    soups = program(device, "mal divide" + " incA" * 38, **params)
    with first_cell(soups) as cell:
        cell["registers"][2] = 80
    with first_cell(soups.run(1)) as cell:
        cell["moved"], cell["highest_written"] = moved, span - 1
    cells = soups.run(1).cells()
    assert (len(cells), cells[0]["E"]) == (1 + divides, not divides)


def test_same_genome_and_ejection_keep_out_newborns(device):
    copy_errors = ONE_SLICE | {"GenPerMovMut": 0.1}
    params = [copy_errors, copy_errors | {"DivSameGen": 1}, ONE_SLICE | {"EjectRate": 1}]
    stats = Tierra(params=params, seed=1, device=device).run(830).stats()
    assert stats["NumGenotypes"].tolist() == [2, 1, 1]
    assert (stats["Births"].tolist(), stats["Deaths"].tolist()) == ([2, 1, 2], [0, 0, 1])


def ages(soups):
    cells = soups.cells()
    return cells["age"][np.argsort(cells["start"])].tolist()


def test_queue_slices(device):
    pair = [IDLE, Genome([*IDLE.code, *[8] * 80])]
    for params, steps, expected in [
        ({}, 60, [35, 25]),
        ({"SizDepSlice": 1}, 130, [30, 100]),
        ({"SizDepSlice": 1, "SlicePow": 0.5}, 15, [5, 10]),
        ({"SliceStyle": 2, "SlicFixFrac": 0.4, "SlicRanFrac": 0}, 25, [15, 10]),
    ]:
        assert ages(Tierra(1, 1, NO_CHANCE | params, pair, device).run(steps)) == expected


def test_random_slices_are_uniform_from_0_to_50(device):
    soups = Tierra(300, 1, NO_VARIATION, [IDLE] * 20, device).run(100)
    firsts = [soups.cells(i)[soups.cells(i)["start"] == 0]["age"][0] for i in range(300)]
    assert (min(firsts), max(firsts)) == (0, 50)
    assert np.mean(firsts) == pytest.approx(25, abs=3)


def test_photons_favour_the_cell_that_matches_the_word(device):
    params = NO_CHANCE | {"SliceStyle": 1, "PhotonWord": "8999", "PhotonPow": 2}
    cells = [Genome([1, 21, 0, *[filler] * 997]) for filler in (8, 9)]
    first, second = ages(Tierra(1, 1, params, cells, device).run(50_000))
    assert second / first == pytest.approx(9, rel=0.2)


def test_photons_scale_with_a_large_power_of_size(device):
    params = NO_CHANCE | {"SliceStyle": 1, "SizDepSlice": 1, "SlicePow": 5, "SoupSize": 240}
    cells = [Genome([1, 21, 0, *[8] * (size - 3)]) for size in (80, 160)]
    photon = {"PhotonWord": "8888", "PhotonPow": 3}
    first, second = ages(Tierra(1, 1, params | photon, cells, device).run(400_000))
    assert second / first == pytest.approx(2 * 2**5, rel=0.4)


def test_a_soup_whose_photons_never_fit_is_frozen(device):
    params = NO_CHANCE | {"SliceStyle": 1, "PhotonWord": "v", "PhotonWidth": 1, "SoupSize": 20}
    soups = Tierra(1, 1, params, IDLE, device).run(100)
    assert (soups.status.tolist(), soups.stats()["InstExe"]) == (["starved"], 0)


def test_lazy_cells_die_after_the_first_million(kernel_device):
    params = NO_CHANCE | {"LazyTol": [1, 0], "SoupSize": 1000}
    soups = Tierra(2, 1, params, [IDLE] * 5, kernel_device)
    assert soups.run(1_000_000).stats()["NumCells"].tolist() == [5, 5]
    assert soups.run(1).stats()["NumCells"].tolist() == [1, 5]


def test_point_mutations(device):
    params = NO_CHANCE | {"GenPerBkgMut": 0.1, "MutBitProp": [1, 0], "SoupSize": 200_000}
    soups = Tierra(2, 1, params, ["center", IDLE], device)
    rate = soups.stats()["RateMut"][0]
    hits = soups.run(3000).stats()["CumCosmic"]
    assert hits == pytest.approx(3000 / ((rate + 1) / 2), rel=0.1)
    assert set(soups.memory(0)[:100_000]) == {0, 1, 2, 4, 8, 16}
    assert len(set(soups.memory(1)[:100_000])) > 28


def test_hostile_programs_stay_in_their_soup(device):
    """The first searches the whole soup at every step; the second writes all over it."""
    stuck, vandal = Genome("adro"), Genome("nop1 decC shl subAAC movii jmpb nop0 incA")
    params = NO_CHANCE | {"SoupSize": 256 * 40, "SearchLimit": 1e6, "MemModeProt": 0}
    soups = Tierra(3, 1, params, [[stuck], [vandal], [ANCESTOR]], device).run(3000)
    alone = Tierra(1, 1, params, ANCESTOR, device).run(3000)
    assert soups.cells(0)[["ip", "errors"]].tolist() == [(0, 3000)]
    assert np.array_equal(soups.memory(2), alone.memory())
