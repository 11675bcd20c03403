"""Circuits of three-input gates: finding a small one, and writing it out for a kernel."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

PARITY = 0x96
MAJORITY = 0xE8
FIRST_PICKS = 0xCA


class Gate(NamedTuple):
    """Its output is bit 4a + 2b + c of `table`, as for LOGIC3 in kernels/words.h."""

    table: int
    a: "Signal"
    b: "Signal"
    c: "Signal"


Signal = str | Gate
"""An input, by name, or a gate's output."""


def gates(signal: Signal) -> list[Gate]:
    """The distinct gates of a circuit, each after those that feed it."""
    if isinstance(signal, str):
        return []
    return list(dict.fromkeys([*gates(signal.a), *gates(signal.b), *gates(signal.c), signal]))


def as_statements(output: Signal) -> str:
    """The body of a kernel function that returns `output`, on one line."""
    names: dict[Signal, str] = {gate: f"gate{i}" for i, gate in enumerate(gates(output))}
    statements = [
        f"word {names[gate]} = LOGIC3({', '.join(names.get(s, str(s)) for s in gate[1:])}, "
        f"{gate.table:#04x});"
        for gate in gates(output)
    ]
    return " ".join([*statements, f"return {names.get(output, output)};"])


def synthesize(inputs: Mapping[Signal, int], ones: int, zeros: int) -> Gate:
    """A small circuit that gives 1 in the cases `ones` and 0 in the cases `zeros`.

    A set of cases is an int with one bit a case, and `inputs` gives the cases in which each
    input is 1. Cases in neither set never happen. There must be at least three inputs.
    """
    for length in range(1, 4 if len(inputs) > 4 else 3):
        if chain := _chain(inputs, ones, zeros, length):
            return chain
    return min(_splits(inputs, ones, zeros), key=lambda gate: len(gates(gate)))


def _splits(inputs: Mapping[Signal, int], ones: int, zeros: int) -> Iterator[Gate]:
    """Circuits in which one input picks between two circuits of the others."""
    for picker, high in inputs.items():
        others = {signal: cases for signal, cases in inputs.items() if signal != picker}
        if_high = synthesize(others, ones & high, zeros & high)
        if_low = synthesize(others, ones & ~high, zeros & ~high)
        yield Gate(FIRST_PICKS, picker, if_high, if_low)


def _chain(inputs: Mapping[Signal, int], ones: int, zeros: int, length: int) -> Gate | None:
    """A circuit of `length` gates, each fed by two inputs and the gate before, if there is one."""
    if length == 1:
        return _single_gate(inputs, ones, zeros)
    for (a, x), (b, y) in combinations(inputs.items(), 2):
        # In each quarter the gate gives a constant, its third input, or that input's complement.
        quarters = (~x & ~y, ~x & y, x & ~y, x & y)
        mixed = [i for i, cases in enumerate(quarters) if ones & cases and zeros & cases]
        if len(mixed) == 4 and length > 2:
            continue  # the rest would be no simpler than the whole
        constants = sum(3 << 2 * i for i, cases in enumerate(quarters) if not zeros & cases)
        needed = sum(quarters[i] & (ones | zeros) for i in mixed)
        # The gate before can give either sense, so the first mixed quarter is never flipped.
        for flips in product((0,), *[(0, 1)] * (len(mixed) - 1)):
            flipped = sum(quarters[i] * flip for i, flip in zip(mixed, flips, strict=True))
            high = (ones ^ flipped) & needed
            if before := _chain(inputs, high, needed ^ high, length - 1):
                passed = sum((2 - flip) << 2 * i for i, flip in zip(mixed, flips, strict=True))
                return Gate(constants | passed, a, b, before)
    return None


def _single_gate(inputs: Mapping[Signal, int], ones: int, zeros: int) -> Gate | None:
    for (a, x), (b, y), (c, z) in combinations(inputs.items(), 3):
        table = 0
        for row in range(8):
            cases = (x if row & 4 else ~x) & (y if row & 2 else ~y) & (z if row & 1 else ~z)
            if ones & cases and zeros & cases:
                break
            table |= bool(ones & cases) << row
        else:
            return Gate(table, a, b, c)
    return None
