"""Circuits of three-input gates: making one, and turning it into C or into calls of NumPy."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gpuca.bits.packing import ALL_BITS, Words

PARITY = 0x96
MAJORITY = 0xE8
FIRST_PICKS = 0xCA

INPUT_TABLES = (0xF0, 0xCC, 0xAA)
"""The tables of gates that pass on a, b and c."""


@dataclass(frozen=True, eq=False)
class Gate:
    """Its output is bit 4a + 2b + c of `table`, as for LOGIC3 in kernels/words.h."""

    table: int
    a: "Signal"
    b: "Signal"
    c: "Signal"

    @classmethod
    def of(cls, formula: Callable[..., int], *inputs: "Signal") -> "Gate":
        """From a formula in &, |, ^ and ~ of up to three inputs."""
        return cls(formula(*INPUT_TABLES[: len(inputs)]) & 0xFF, *(inputs * 3)[:3])

    @property
    def inputs(self) -> tuple["Signal", "Signal", "Signal"]:
        return self.a, self.b, self.c


Signal = str | Gate
"""An input, by name, or a gate's output."""


def gates(outputs: Iterable[Signal]) -> list[Gate]:
    """The gates of a circuit, each after those that feed it."""
    found: dict[Gate, None] = {}

    def visit(signal: Signal) -> None:
        if isinstance(signal, Gate) and signal not in found:
            for each in signal.inputs:
                visit(each)
            found[signal] = None

    for output in outputs:
        visit(output)
    return list(found)


def cases_of(output: Signal, inputs: Mapping[Signal, int], every_case: int) -> int:
    """The cases in which `output` is 1. A set of cases is an int with one bit a case."""
    values = dict(inputs)
    for gate in gates([output]):
        if gate not in values:
            rows = row_cases(*(values[each] for each in gate.inputs))
            values[gate] = sum(rows[i] & every_case for i in range(8) if gate.table >> i & 1)
    return values[output]


def row_cases(a: int, b: int, c: int) -> list[int]:
    """The cases that reach each row of a gate's table."""
    return [x & y & z for x in (~a, a) for y in (~b, b) for z in (~c, c)]


def as_statements(outputs: Mapping[str, Gate]) -> str:
    """Kernel code, on one line, that assigns each output to its name."""
    order = gates(outputs.values())
    names: dict[Signal, str] = {gate: f"gate{i}" for i, gate in enumerate(order)}
    statements = [
        f"word {names[gate]} = LOGIC3({', '.join(names.get(s, str(s)) for s in gate.inputs)}, "
        f"{gate.table:#04x});"
        for gate in order
    ]
    return " ".join([*statements, *(f"{name} = {names[g]};" for name, g in outputs.items())])


Call = tuple[np.ufunc, tuple[Words | np.uint64, ...]]
"""A ufunc and its arguments, the output last."""


class _Operation(NamedTuple):
    ufunc: np.ufunc
    operands: tuple["_Term", ...]


_Term = str | bool | _Operation


def schedule(
    outputs: Sequence[tuple[Gate, Words]], inputs: Mapping[str, Words], scratch: Callable[[], Words]
) -> list[Call]:
    """Calls that compute each gate into its array, which may be one of the inputs.

    Arrays come from `scratch` and are reused as soon as they are free, to stay in cache.
    """
    steps, results = _lower([gate for gate, _ in outputs])
    uses = Counter([*results, *(operand for step in steps for operand in step.operands)])
    values: dict[_Term, Words | np.uint64] = {False: np.uint64(0), True: np.uint64(ALL_BITS)}
    values.update(inputs.items())
    # Only the last step may spoil an input, so any other result is copied afterwards.
    places = list(zip(results, (array for _, array in outputs), strict=True))
    last = {name: array for name, array in places if name == f"step {len(steps) - 1}"}
    free: list[Words | np.uint64] = []
    calls: list[Call] = []
    for step, name in steps.items():
        for operand in step.operands:
            uses[operand] -= 1
            if not uses[operand] and operand not in (False, True, *inputs):
                free.append(values[operand])
        values[name] = last[name] if name in last else free.pop() if free else scratch()
        calls.append((step.ufunc, tuple(values[each] for each in (*step.operands, name))))
    copies = [(values[name], array) for name, array in places if values[name] is not array]
    return calls + [(np.positive, copy) for copy in copies]


def _lower(outputs: list[Gate]) -> tuple[dict[_Operation, str], list[str]]:
    """Distinct steps in order, each with the name of its result; and the outputs' names."""
    steps: dict[_Operation, str] = {}
    names: dict[Signal, _Term] = {}

    def named(step: _Operation) -> str:
        return steps.setdefault(step, f"step {len(steps)}")

    def lowered(term: _Term, gate: Gate) -> _Term:
        if isinstance(term, _Operation):
            return named(_Operation(term.ufunc, tuple(lowered(t, gate) for t in term.operands)))
        if isinstance(term, bool):
            return term
        signal = gate.inputs["abc".index(term)]
        return signal if isinstance(signal, str) else names[signal]

    for gate in gates(outputs):
        names[gate] = lowered(_formula(gate.table), gate)
    results = [names[gate] for gate in outputs]
    return steps, [
        str(each) if each in steps.values() else named(_Operation(np.positive, (each,)))
        for each in results
    ]


def _operations(term: _Term) -> set[_Operation]:
    if not isinstance(term, _Operation):
        return set()
    return {term}.union(*map(_operations, term.operands))


_INPUT_TABLES = dict(zip("abc", INPUT_TABLES, strict=True))


@cache
def _formula(table: int) -> _Term:
    """A short formula in a, b and c for a gate's table."""
    orders = ("".join(order) for order in permutations(_INPUT_TABLES))
    return min((_expand(table, order) for order in orders), key=_cost)


def _cost(term: _Term) -> int:
    return len(_operations(term))


@cache
def _expand(table: int, names: str) -> _Term:
    """The shortest of the usual expansions about the first of `names`."""
    if table in (0, 0xFF):
        return bool(table)
    name, rest = names[0], names[1:]
    where = _INPUT_TABLES[name]
    distance = 4 >> "abc".index(name)
    high = table & where | (table & where) >> distance
    low = table & ~where | (table & ~where) << distance
    if high == low:
        return _expand(low, rest)
    inverse = _Operation(np.invert, (name,))
    change = _expand(high ^ low, rest)
    options = [
        _join(np.bitwise_xor, _expand(low, rest), _join(np.bitwise_and, name, change)),
        _join(np.bitwise_xor, _expand(high, rest), _join(np.bitwise_and, inverse, change)),
        _join(
            np.bitwise_xor,
            _expand(high ^ 0xFF, rest),
            _join(np.bitwise_or, name, _expand(high ^ low ^ 0xFF, rest)),
        ),
    ]
    if high == 0xFF:
        options.append(_join(np.bitwise_or, name, _expand(low, rest)))
    return min(options, key=_cost)


def _join(ufunc: np.ufunc, first: _Term, second: _Term) -> _Term:
    neutral = ufunc is np.bitwise_and
    if first is neutral or second is neutral:
        return second if first is neutral else first
    return _Operation(ufunc, (first, second))
