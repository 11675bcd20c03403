"""Rules: how they are spelled, and what they do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuca
from gpuca import Life
from gpuca.life.rules.notation import NAMES
from tests import naive

LIFE_MAP = (
    "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
)
LIFE_TABLE = [[0, 0, 0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 0, 0, 0]]


def name(rule):
    return Life([[0]], rule, device="numpy").rule


@pytest.mark.parametrize(
    ("spelling", "rule"),
    [
        ("b3/s23", "B3/S23"),
        ("23/3", "B3/S23"),
        ("3/23", "B23/S3"),
        ("S32/B63", "B36/S23"),
        (" B3 S23 ", "B3/S23"),
        ("B3_S23", "B3/S23"),
        ("B3/23", "B3/S23"),
        ("Life", "B3/S23"),
        ("B234", "B234/S"),
        ("/2", "B2/S"),
        ("highlife", "B36/S23"),
        ("Day and Night", "B3678/S34678"),
        ("brians-brain", "/2/3"),
        ("b2s23v", "B2/S23V"),
        ("34/2H", "B2/S34H"),
        ("B2nic/S", "B2cin/S"),
        ("B2ceikn/S12", "B2-a/S12"),
        ("B4-qjrtwz/S", "B4aceikny/S"),
        ("B2aceikn3/S", "B23/S"),
        ("B2-3/S", "B23/S"),
        ("B2-aceikn3/S", "B3/S"),
        ("B3/S2-I34Q", "B3/S2-i34q"),
        ("345/2/4", "345/2/4"),
        ("B2/S345/4", "345/2/4"),
        ("B2/S345/C4", "345/2/4"),
        ("B2/S345/G4", "345/2/4"),
        ("g4b2s345", "345/2/4"),
        ("B2/S/3", "/2/3"),
        ("B2/S34H/5", "34/2/5H"),
        ("34/2/5h", "34/2/5H"),
        ("2c/2-a/256", "2c/2-a/256"),
        ("23/3/2", "B3/S23"),
        (LIFE_MAP, "B3/S23"),
        (f"{LIFE_MAP}==/7", "23/3/7"),
        ("MAPA5eyWQ", "MAPA5eyWQ"),
        (LIFE_TABLE, "B3/S23"),
        (np.array(LIFE_TABLE, bool), "B3/S23"),
        ([[0, 0, 1, 0, 0], [2, 1, 2, 2, 2], [0, 0, 0, 0, 0]], "1/2/3V"),
    ],
)
def test_spellings(spelling, rule):
    assert name(spelling) == rule


def test_every_name_has_its_rule():
    assert {text: name(text) for text in NAMES} == NAMES


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("B9/S23", "a cell has 8 neighbours"),
        ("B5/S23V", "a cell has 4 neighbours"),
        ("B1a/S", "1a, which does not exist"),
        ("B2a/S2H", "2a, which does not exist"),
        ("B2o/S2m34H", "non-totalistic hexagonal"),
        ("", "not a B/S rule"),
        ("B2/S345C4", "ambiguous"),
        ("B3/S23/", "not a B/S rule"),
        (30, "not a B/S rule"),
        ("R5,C0,M1,S34..58,B34..45,NM", "Larger than Life"),
        ("R2,C2,S5-9,B7-8", "Larger than Life"),
        ("W22", "Wolfram"),
        ("WireWorld", "rule table"),
        ("Banks-I", "rule table"),
        ("LifeSuper", "Super"),
        (LIFE_MAP[:-1], "86, 22 or 6"),
        ("23/3/1", "states must be at least 2"),
        ("23/3/257", "states must be at most 256"),
        ("23/03/4", "may not have B0"),
        ("B3/S23:K1,1", "Klein bottle"),
        ("B3/S23:C1,1", "cross-surface"),
        ("B3/S23:S1", "sphere"),
        ("B3/S23:T1+1,1", "shifted torus"),
        ("B3/S23:T8,8", "names a 8x8 board, but the cells are 1x1"),
        ([[0, 1], [1, 0]], "9 neighbour counts"),
        ([[0] * 9, [2] * 9, [3] * 9, [3, 1, 1, 3, 3, 3, 3, 3, 3]], "row 3, column 0 must be 0"),
    ],
)
def test_other_rules_are_refused_by_name(rule, message):
    with pytest.raises(gpuca.InputError, match=message):
        name(rule)


def check_table(table, states, shape, boundary, device, rng):
    cells = rng.integers(states, size=shape) * naive.soup(shape, rng, 0.2)
    cells = np.where(naive.soup(shape, rng), 1, cells).astype(np.uint8)
    life = Life(cells, naive.map_rule(table, states), boundary, device=device)
    assert name(life.rule) == life.rule
    for generations in (1, 2, 21):
        expected = []
        for _ in range(generations):
            cells = naive.by_table(cells, table, states, boundary)
            expected.append(np.count_nonzero(cells))
        if generations == 2 and life.device == "numpy":
            assert life.populations(2)[1:].tolist() == expected
        else:
            assert life.step(generations).population == expected[-1]
        assert_array_equal(life.to_numpy(), cells, life.rule)


def random_table(rng, cells=0b111_111_111, states=2):
    """It depends only on `cells`."""
    table = rng.random(512) < rng.choice([0.1, 0.5, 0.9])
    table[0] &= states == 2
    return table[np.arange(512) & cells]


@pytest.mark.parametrize("seed", range(24))
def test_random_tables_in_numpy(seed):
    rng = np.random.default_rng(seed)
    states = [2, 2, 3, 4, 5, 6, 9, 10, 17, 129, 255, 256][seed % 12]
    cells = [511, 0b110_111_011, 0b010_111_010, int(rng.integers(512))][seed // 6]
    boundary = ["torus", "dead"][seed % 2]
    check_table(random_table(rng, cells, states), states, (37, 131), boundary, "numpy", rng)


@pytest.mark.parametrize(("states", "boundary"), [(2, "dead"), (11, "torus")])
def test_random_tables(device, states, boundary):
    rng = np.random.default_rng(states)
    table = random_table(rng, states=states)
    for shape in [(1, 1), (3, 300), (131, 77)]:
        check_table(table, states, shape, boundary, device, rng)


def test_a_random_table_in_the_gpu_shape(gpu_shaped):
    rng = np.random.default_rng(5)
    check_table(random_table(rng, states=4), 4, (70, 333), "dead", gpu_shaped, rng)


def test_the_last_of_256_states_dies(device):
    life = Life([[1, 254, 255]], "/8/256", "dead", device=device)
    assert life.step().to_numpy().tolist() == [[2, 255, 0]]
    assert life.step(253).to_numpy().tolist() == [[255, 0, 0]]


@pytest.mark.parametrize(
    ("rule", "counts"),
    [
        ("B3/S23", [[1, 1, 1], [1, 0, 1], [1, 1, 1]]),
        ("2/2/3H", [[1, 1, 0], [1, 0, 1], [0, 1, 1]]),
        ("2/2/3V", [[0, 1, 0], [1, 0, 1], [0, 1, 0]]),
    ],
)
def test_neighbour_counts_follow_the_rule(rule, counts):
    dying = 2 * (not rule.startswith("B"))
    life = Life([[dying, 0, 0], [0, 1, 0], [0, 0, 0]], rule, "dead", device="numpy")
    assert life.neighbour_counts().tolist() == counts


def test_a_state_that_the_rule_lacks():
    with pytest.raises(gpuca.InputError, match="0 to 2, but row 0, column 1 is 3"):
        Life([[2, 3]], "/2/3", device="numpy")
