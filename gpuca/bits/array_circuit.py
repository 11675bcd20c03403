"""Running a circuit with NumPy, which has only one- and two-input operations."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gpuca.bits.circuit import Gate, Signal
from gpuca.bits.packing import ALL_BITS, Words

Call = tuple[np.ufunc, tuple[Words | np.uint64, ...]]
"""A ufunc and its arguments, the output last."""


class _Operation(NamedTuple):
    ufunc: np.ufunc
    operands: tuple["_Term", ...]


_Term = str | bool | _Operation


def schedule(
    circuit: Signal, inputs: Mapping[str, Words], output: Words, scratch: Callable[[], Words]
) -> list[Call]:
    """Calls that compute `circuit` into `output`, which may be one of the inputs.

    Arrays come from `scratch` and are reused as soon as they are free, to stay in cache.
    """
    root = _lower(circuit)
    if not isinstance(root, _Operation):
        root = _Operation(np.bitwise_or, (root, False))
    operations = _operations(root)
    uses = Counter(operand for operation in operations for operand in operation.operands)
    values: dict[_Term, Words | np.uint64] = {False: np.uint64(0), True: np.uint64(ALL_BITS)}
    values.update(inputs.items())
    free: list[Words | np.uint64] = []
    calls: list[Call] = []
    for operation in operations:
        for operand in operation.operands:
            uses[operand] -= 1
            if isinstance(operand, _Operation) and not uses[operand]:
                free.append(values[operand])
        values[operation] = output if operation is root else free.pop() if free else scratch()
        calls.append((operation.ufunc, tuple(values[t] for t in (*operation.operands, operation))))
    return calls


def _operations(term: _Term) -> list[_Operation]:
    """The distinct operations of a term, each after its operands."""
    if not isinstance(term, _Operation):
        return []
    earlier = [operation for operand in term.operands for operation in _operations(operand)]
    return list(dict.fromkeys([*earlier, term]))


def _lower(signal: Signal) -> _Term:
    if not isinstance(signal, Gate):
        return signal
    operands = dict(zip("abc", map(_lower, signal[1:]), strict=True))

    def substitute(term: _Term) -> _Term:
        if isinstance(term, _Operation):
            return _Operation(term.ufunc, tuple(map(substitute, term.operands)))
        return operands[term] if isinstance(term, str) else term

    return substitute(_formula(signal.table))


_INPUT_TABLES = {"a": 0xF0, "b": 0xCC, "c": 0xAA}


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
