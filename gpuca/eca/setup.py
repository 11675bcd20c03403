"""Rows that are described and checked, but not yet allocated."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.bits import Grid
from gpuca.bits.arrays import ArrayPattern
from gpuca.core.quantities import given_or_drawn_seed, one_of, real_number, whole_number
from gpuca.core.region import Region
from gpuca.core.team import Team
from gpuca.devices import check_host_room
from gpuca.devices.arrays import Array, as_array
from gpuca.eca.engines import BOUNDARIES
from gpuca.eca.rule import ElementaryRule, rule_number
from gpuca.errors import InputError, advice

WIDEST = 2**34
MOST_STARTS = 2**24

Rules = int | ElementaryRule | Sequence[int] | NDArray[np.integer]
RowsLike = str | Sequence[str] | ArrayLike

_DIGITS = str.maketrans("\N{WHITE SQUARE}\N{BLACK SQUARE}", "01")


def _nothing(grid: Grid, rows: range, top: int) -> None:
    pass


@dataclass(frozen=True)
class Setup:
    """Every rule is run on every start."""

    rules: NDArray[np.uint8]
    """One rule, with no axis, or a list."""
    boundary: str
    shape: tuple[int, ...]
    """(width,) or (starts, width)"""
    seed: int | None = None
    fill: Callable[[Grid, range, int], None] = _nothing
    """Puts some of the starts on an empty grid, from the given row on."""

    @classmethod
    def blank(cls, rule: Rules, boundary: str, shape: tuple[int, ...]) -> Self:
        *starts, width = shape
        counts = (whole_number(each, "the number of starts", 1, MOST_STARTS) for each in starts)
        shape = (*counts, whole_number(width, "the width", 1, WIDEST))
        return cls(_rules(rule), one_of(boundary, "the boundary", BOUNDARIES), shape)

    def without_cells(self) -> Self:
        return replace(self, fill=_nothing)

    def rule_of_each_row(self) -> NDArray[np.uint8]:
        check_host_room("a batch of that many rows", 32 * self.rules.size * self.starts)
        return np.repeat(self.rules, self.starts)

    @property
    def starts(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def width(self) -> int:
        return self.shape[-1]

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return (*self.rules.shape, *self.shape[:-1])

    @classmethod
    def from_cells(
        cls, cells: RowsLike, rule: Rules, boundary: str, width: int | None = None
    ) -> Self:
        """With a `width`, the cells stand in the middle of a row that wide."""
        array = _as_array(cells)
        *starts, given = array.shape
        blank = cls.blank(rule, boundary, (*starts, given if width is None else width))
        if not 0 < given <= blank.width:
            raise InputError(f"a start of {given:,} cells does not fit a width of {blank.width:,}")
        pattern, left = ArrayPattern(array.reshape(-1, given)), blank.width // 2 - given // 2

        def fill(grid: Grid, rows: range, top: int) -> None:
            pattern.draw(grid, top - rows.start, left, Region(rows.start, 0, len(rows), given))

        return replace(blank, fill=fill)

    @classmethod
    def random(
        cls,
        width: int,
        density: float,
        seed: int | None,
        starts: int | None,
        rule: Rules,
        boundary: str,
        team: Team,
    ) -> Self:
        blank = cls.blank(rule, boundary, (width,) if starts is None else (starts, width))
        density, chosen = real_number(density, "density", 0, 1), given_or_drawn_seed(seed, team)

        def fill(grid: Grid, rows: range, top: int) -> None:
            region = Region(top, 0, len(rows), blank.width)
            grid.fill_random(region, density, chosen, below=rows.start - top)

        return replace(blank, seed=chosen, fill=fill)


def _rules(rule: Rules) -> NDArray[np.uint8]:
    given = rule.tolist() if isinstance(rule, np.ndarray) else rule
    if not isinstance(given, list | tuple | range):
        return np.array(rule_number(given), np.uint8)
    if not given:
        raise InputError("the list of rules is empty")
    return np.array([rule_number(each) for each in given], np.uint8)


def _as_array(cells: RowsLike) -> Array:
    rows: Any = cells
    if isinstance(cells, str):
        lines = [typed_row(line) for line in cells.splitlines() if line.strip()]
        rows = lines[0] if len(lines) == 1 else lines
    elif isinstance(cells, list | tuple) and cells and isinstance(cells[0], str):
        rows = [typed_row(row) if isinstance(row, str) else row for row in cells]
        if all(isinstance(row, str) and len(row) == 1 for row in cells):  # as from list("0110")
            rows = np.concatenate(rows)
    try:
        array = as_array(rows)
    except ValueError:
        raise InputError("the starts of a batch must all have the same width") from None
    if not holds_rows(array):
        raise InputError(
            'cells must be a row of 0 and 1, such as [0, 1, 1] or "011", or a list of such rows, '
            f"not {cells!r:.60}" + advice(python="ECA.single and ECA.random take a width")
        )
    return array


def holds_rows(array: Array) -> bool:
    return array.ndim in (1, 2) and array.dtype.kind in "biuf"


def typed_row(text: str) -> NDArray[np.uint8]:
    digits = "".join(text.split()).translate(_DIGITS)
    if stray := re.search("[^01]", digits):
        raise InputError(
            f"cell {stray.start()} of the row is {stray[0]!r}; type a row with 0 and 1, or with "
            "\N{WHITE SQUARE} for dead and \N{BLACK SQUARE} for live"
        )
    return np.frombuffer(digits.encode(), np.uint8) - np.uint8(ord("0"))
