"""A rule as a circuit, whose inputs are those of next_state in kernels/life/step.cl.

A row's parity and majority are the low and high bits of the sum of its three cells.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from gpuca.bits.circuit import MAJORITY, PARITY, Gate, Signal, cases_of, gates
from gpuca.bits.packing import layers_for
from gpuca.bits.synthesis import by_greed, by_search
from gpuca.life.rules import EVERY_CASE, Rule, cases_with
from gpuca.life.rules.notation import CONWAY

_ROWS, _COLUMNS = ("above", "own", "below"), ("left", "centre", "right")
_CELLS = _NW, _N, _NE, _W, _CENTRE, _E, _SW, _S, _SE = [f"{y}.{x}" for y in _ROWS for x in _COLUMNS]


class Circuit(NamedTuple):
    alive: Gate
    ages: list[Gate]
    """The bits of a dying cell's state less one."""

    @property
    def gates(self) -> list[Gate]:
        return gates([self.alive, *self.ages])

    @property
    def effort(self) -> float:
        """Roughly how many times as long as B3/S23 it takes."""
        return (len(self.gates) + 4) / 9

    @property
    def by_position(self) -> bool:
        """Whether it needs the cells of the rows above and below, and not just their sums."""
        return any(each in (*_CELLS[:3], *_CELLS[6:]) for g in self.gates for each in g.inputs)


@cache
def circuit(rule: Rule) -> Circuit:
    lives = _lives(rule.lives)
    ages = [f"own.age[{i}]" for i in range(layers_for(rule.states) - 1)]
    if not ages:
        return Circuit(lives, [])

    dying = _joined(0xFE, ages)
    # No age is greater than the last, so its set bits alone identify it.
    last = _joined(0x80, [age for i, age in enumerate(ages) if rule.states - 2 >> i & 1])
    ageing = Gate.of(lambda was, lives, dying: was & ~lives | dying, _CENTRE, lives, dying)
    older: list[Gate] = []
    carry: Signal = ageing
    for age in ages:
        older.append(Gate.of(lambda age, carry, last: (age ^ carry) & ~last, age, carry, last))
        carry = age if age is ages[0] else _joined(0x80, [age, carry])
    return Circuit(Gate.of(lambda lives, dying: lives & ~dying, lives, dying), older)


def _joined(table: int, signals: Sequence[Signal]) -> Signal:
    """Any number of signals through gates of AND (0x80) or OR (0xFE)."""
    result = signals[0]
    for i in range(1, len(signals), 2):
        result = Gate(table, result, signals[i], signals[min(i + 1, len(signals) - 1)])
    return result


def _lives(ones: int) -> Gate:
    if ones == CONWAY.lives:
        # Five gates, where the search needs seven.
        carry = Gate(MAJORITY, _W, _E, "partner.parity")
        sparse = Gate(0x10, _CENTRE, carry, "other.majority")
        twos = Gate(0xE9, carry, "partner.majority", "other.majority")
        ones_bit = Gate(0x61, "other.parity", "pair_parity", _CENTRE)
        return Gate(0x83, ones_bit, twos, sparse)

    sums = (_added(*(f"{row}.{bit}" for row in _ROWS)) for bit in ("parity", "majority"))
    moore: list[Signal] = [_CENTRE, *(signal for pair in sums for signal in pair)]
    von_neumann: list[Signal] = [_CENTRE, _N, _W, _E, _S]
    hexagonal: list[Signal] = [_CENTRE, *_added(_NW, _N, _W), *_added(_E, _S, _SE)]
    zeros = EVERY_CASE ^ ones
    for few in map(_with_cases, (moore, von_neumann, hexagonal)):
        if _decide(list(few.values()), ones, zeros):
            return by_search(few, ones, zeros)
    edges_and_corners = _count(_N, _W, _E, _S) + _count(_NW, _NE, _SW, _SE)
    helps: list[list[Signal]] = [[], _total(*moore[1:]), edges_and_corners]
    return by_greed([_with_cases([*_inputs(), *each]) for each in helps], ones, zeros)


def _added(a: Signal, b: Signal, c: Signal) -> list[Signal]:
    return [Gate(PARITY, a, b, c), Gate(MAJORITY, a, b, c)]


def _total(ones: Signal, twos: Signal, more_twos: Signal, fours: Signal) -> list[Signal]:
    """The bits of the number of live cells among all nine."""
    two = Gate.of(lambda a, b: a ^ b, twos, more_twos)
    four = Gate.of(lambda a, b, c: a & b ^ c, twos, more_twos, fours)
    return [ones, twos, more_twos, fours, two, four]


def _count(a: Signal, b: Signal, c: Signal, d: Signal) -> list[Signal]:
    """Whether the number of live cells among four is odd, at least two, and at least three."""
    low, high = _added(a, b, c)
    formulas = (lambda x, y, z: x ^ z, lambda x, y, z: y | x & z, lambda x, y, z: y & (x | z))
    return [Gate.of(formula, low, high, d) for formula in formulas]


@cache
def _inputs() -> dict[Signal, int]:
    cases: dict[Signal, int] = {cell: cases_with(256 >> i, 1) for i, cell in enumerate(_CELLS)}
    for row in _ROWS:
        sums = _added(*(f"{row}.{column}" for column in _COLUMNS))
        for bit, gate in zip(("parity", "majority"), sums, strict=True):
            cases[f"{row}.{bit}"] = cases_of(gate, cases, EVERY_CASE)
    return cases


def _with_cases(signals: list[Signal]) -> dict[Signal, int]:
    return {signal: cases_of(signal, _inputs(), EVERY_CASE) for signal in signals}


def _decide(signals: list[int], ones: int, zeros: int) -> bool:
    """Whether the signals tell every 1 from every 0."""
    if not signals or not ones or not zeros:
        return not ones or not zeros
    return all(
        _decide(signals[1:], ones & half, zeros & half) for half in (signals[0], ~signals[0])
    )
