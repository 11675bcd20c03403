"""What the kernel driver and the NumPy fallback both do."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import Grid
from gpuca.core.quantities import ceil_div

BOUNDARIES = ("torus", "dead", "fixed", "unbounded")

QUAD = 128
"""Rows are stored, and moved, in multiples of this many cells."""


def whole_quads(cells: int) -> int:
    return ceil_div(cells, QUAD) * QUAD


class Span(NamedTuple):
    """Cells left <= x < right of every row of a grid."""

    grid: Any
    left: int
    right: int


class Pass(NamedTuple):
    """`depth` generations. The source's cell `first`, in whole quads, is the target's cell 0."""

    source: Span
    generation: int
    depth: int
    first: int
    target: Span
    top: int | None = None
    """If given, each generation is recorded before it is stepped, from this row of the target."""


class Engine(Protocol):
    def grid(self, rows: int, cells: int) -> Grid: ...

    def best_depth(self, cells: int, records: bool) -> int:
        """For rows that wide."""

    def expect(self, cells: int, generations: int) -> None:
        """Says what is coming, in case it pays to prepare."""

    def run(self, work: Pass) -> None: ...


def backgrounds(rules: NDArray[np.uint8], generations: Any) -> NDArray[np.uint8]:
    """The state of the cells far from an unbounded start, which are dead at generation 0."""
    lit, stays_lit = rules & 1, rules >> 7
    state: NDArray[np.uint8] = lit & (generations > 0) & (stays_lit | (generations % 2 == 1))
    return state
