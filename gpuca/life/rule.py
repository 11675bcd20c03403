"""B/S rules: their spellings, and the circuit that applies one."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product

from gpuca.bits.circuit import MAJORITY, PARITY, Gate, Signal, synthesize
from gpuca.errors import InputError

_SPELLINGS = (
    r"b(?P<birth>[0-8]*)(?:/?s(?P<survival>[0-8]*))?",
    r"s(?P<survival>[0-8]*)(?:/?b(?P<birth>[0-8]*))?",
    r"(?P<survival>[0-8]*)/(?P<birth>[0-8]*)",
)


@dataclass(frozen=True)
class Rule:
    """The numbers of live neighbours with which a cell is born, and with which it survives."""

    birth: frozenset[int]
    survival: frozenset[int]

    @classmethod
    def parse(cls, text: str) -> "Rule":
        compact = "".join(text.lower().split()) if isinstance(text, str) else ""
        if compact == "life":
            return CONWAY
        for spelling in _SPELLINGS:
            if match := re.fullmatch(spelling, compact):
                birth, survival = match["birth"] or "", match["survival"] or ""
                return cls(frozenset(map(int, birth)), frozenset(map(int, survival)))
        raise InputError(
            f"the rule {text!r} is not a B/S rule: give the neighbour counts, 0 to 8, for birth "
            "and for survival, as in B3/S23"
        )

    def __str__(self) -> str:
        birth, survival = ("".join(map(str, sorted(c))) for c in (self.birth, self.survival))
        return f"B{birth}/S{survival}"


CONWAY = Rule(frozenset({3}), frozenset({2, 3}))


@cache
def circuit(rule: Rule) -> Signal:
    """A cell's next state, from the inputs of next_state in kernels/life_step.cl.

    A row's parity and majority are the low and high bits of the sum of its three cells.
    """
    if rule == CONWAY:
        # Five gates, where the general search needs seven.
        carry = Gate(MAJORITY, "own.left", "own.right", "partner.parity")
        sparse = Gate(0x10, "own.centre", carry, "other.majority")
        twos = Gate(0xE9, carry, "partner.majority", "other.majority")
        ones = Gate(0x61, "other.parity", "pair_parity", "own.centre")
        return Gate(0x83, ones, twos, sparse)

    parities = ("own.parity", "other.parity", "partner.parity")
    majorities = ("own.majority", "other.majority", "partner.majority")
    weights: dict[Signal, int] = {
        "own.centre": -1,  # the rows' sums include the cell itself
        Gate(PARITY, *parities): 1,
        Gate(MAJORITY, *parities): 2,
        Gate(PARITY, *majorities): 2,
        Gate(MAJORITY, *majorities): 4,
    }
    inputs = dict.fromkeys(weights, 0)
    outcomes = {True: 0, False: 0}
    for case, bits in enumerate(product((0, 1), repeat=len(weights))):
        for signal, bit in zip(weights, bits, strict=True):
            inputs[signal] |= bit << case
        neighbours = sum(w * bit for w, bit in zip(weights.values(), bits, strict=True))
        if 0 <= neighbours <= 8:
            outcomes[neighbours in (rule.survival if bits[0] else rule.birth)] |= 1 << case
    return synthesize(inputs, outcomes[True], outcomes[False])
