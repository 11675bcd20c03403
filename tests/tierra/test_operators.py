"""The eight birth operators, one at a time."""

import numpy as np
import pytest

from gpuca import Genome, Tierra
from gpuca.tierra.machine import birth
from gpuca.tierra.machine.soup import opened
from gpuca.tierra.settings.parameters import BIRTH_OPERATORS
from tests.soups import ANCESTOR, ONE_SLICE, assert_consistent, assert_same_state

# Digits are nops. Own has the segments 0ab, 11c, 0de and 1f; the mate has 1pq, 0r and 00stu.
OWN, MATE, AT_ADDRESS_1 = "0ab11c0de1f", "1pq0r00stu", "ghijklmn"


def code(text):
    return bytearray(int(letter, 32) for letter in text)


# Each draw is (its bound, the number drawn). A bound of 3 with a draw of 1 picks the mate.
PICK_MATE = (3, 1)


@pytest.mark.parametrize(
    ("operator", "draws", "result"),
    [
        (birth.even_crossover, [PICK_MATE, (9, 2)], "1pq11c0de1f"),
        (birth.even_crossover, [PICK_MATE, (9, 6)], "0ab11c0stuf"),
        (birth.crossover, [(10, 1), PICK_MATE, (9, 4)], "1pq0rb11c0de1f"),
        (birth.crossover, [(10, 5), PICK_MATE, (9, 7)], "0ab11ctu"),
        (birth.insertion, [(12, 3), PICK_MATE, (10, 2), (8, 1)], "0abhij11c0de1f"),
        (birth.deletion, [(5, 2), (9, 4)], "0ab1de1f"),
        (birth.segment_crossover, [(3, 0), PICK_MATE, (2, 0)], "1pq0r11c0de1f"),
        (birth.segment_crossover, [(3, 1), PICK_MATE, (2, 1)], "0ab11c0de00stu"),
        (birth.segment_insertion, [(5, 0), PICK_MATE, (3, 0), (3, 0)], "1pq0r0ab11c0de1f"),
        (birth.segment_insertion, [(5, 1), PICK_MATE, (3, 0), (3, 2)], "0ab11c00stu0de1f"),
        (birth.segment_deletion, [(2, 0), (4, 1)], "0ab0de1f"),
        (birth.segment_deletion, [(2, 1), (3, 2)], "0ab11c"),
    ],
)
def test_worked_examples(operator, draws, result):
    inoculum = ["space 1", Genome(code(AT_ADDRESS_1)), Genome(code(MATE)), ANCESTOR]
    runner = Tierra(1, 1, ONE_SLICE, inoculum, "numpy")._soups.runner
    pending = list(draws)

    def scripted(bound):
        expected_bound, number = pending.pop(0)
        assert bound == expected_bound
        return number

    with opened(runner.records, runner.read(0), np.zeros(1, np.uint64)) as soup:
        soup.random_below = scripted
        assert operator(soup, code(OWN)) == code(result)
    assert not pending


def is_subsequence(short, long):
    letters = iter(long)
    return all(letter in letters for letter in short)


SIGNS = {
    "GenPerDivMut": lambda child: len(child) == 80,
    "GenPerCroInsSamSiz": lambda child: len(child) == 80 and set(child) <= {*ANCESTOR.code, 11},
    "GenPerCroIns": lambda child: set(child) <= {*ANCESTOR.code, 11},
    "GenPerInsIns": lambda child: is_subsequence(ANCESTOR.code, child) and 11 not in child,
    "GenPerDelIns": lambda child: is_subsequence(child, ANCESTOR.code),
    "GenPerCroSeg": lambda child: set(child) <= {*ANCESTOR.code, 11},
    "GenPerInsSeg": lambda child: is_subsequence(ANCESTOR.code, child),
    "GenPerDelSeg": lambda child: is_subsequence(child, ANCESTOR.code),
}


@pytest.mark.parametrize("name", BIRTH_OPERATORS)
def test_each_alone_leaves_its_mark_on_every_device(device, name):
    inoculum = ["center", ANCESTOR, "space 500", Genome([1, 1, 11, 11] * 20)]
    params = ONE_SLICE | {name: 2, "SoupSize": 4000, "MalMode": 3}
    soups, reference = (Tierra(24, 1, params, inoculum, d).run(827) for d in (device, "numpy"))
    assert_same_state(soups, reference)
    children = []
    for soup in range(24):
        assert_consistent(soups, soup)
        start, size = soups.cells(soup)[-1][["start", "size"]].tolist()
        children.append(soups.memory(soup)[start : start + size].tobytes())
    assert all(map(SIGNS[name], children))
    assert 3 <= sum(child != ANCESTOR.code for child in children) <= 18


def test_a_result_that_is_too_large_or_too_small_is_discarded(device):
    params = ONE_SLICE | {"MaxMalMult": 1, "MinCellSize": 80, "GenPerInsIns": 2, "GenPerDelIns": 2}
    assert (Tierra(12, 1, params, device=device).run(827).stats()["NumGenotypes"] == 1).all()
