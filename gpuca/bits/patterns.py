"""Cells that are to be put on a grid, and where on it they go."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from gpuca.bits.grid import Grid
from gpuca.bits.packing import Words, column_mask, pack
from gpuca.errors import InputError
from gpuca.region import Region


class Pattern(ABC):
    extent: Region
    """Holds all its live cells, in its own coordinates."""

    @abstractmethod
    def _words(self, strip: Region, top: int, left: int) -> Words:
        """The words of a board's `strip`, when the pattern's origin is at (top, left)."""

    def draw(self, grid: Grid, top: int = 0, left: int = 0, inverted: bool = False) -> None:
        """Put the origin at (top, left) of an empty grid; `inverted` flips the whole grid."""
        extent = self.extent
        covered = Region(top + extent.top, left + extent.left, *extent.shape)
        if 0 not in covered.shape:
            for strip in covered.strips():
                grid.write(strip, self._words(strip, top, left))
        if inverted:
            for strip in Region(0, 0, *grid.shape).strips():
                grid.write(strip, grid.read(strip) ^ column_mask(strip))


class ArrayPattern(Pattern):
    def __init__(self, cells: ArrayLike) -> None:
        try:
            self._cells = np.asarray(cells)
        except (TypeError, ValueError) as error:
            raise InputError(f"cells must be a 2-D array of 0 and 1: {error}") from error
        if self._cells.ndim != 2 or self._cells.dtype.kind not in "biuf":
            raise InputError(
                f"cells must be a 2-D array of 0 and 1, not one of shape {self._cells.shape} and "
                f"type {self._cells.dtype}"
            )
        self.extent = Region(0, 0, *self._cells.shape)

    def _words(self, strip: Region, top: int, left: int) -> Words:
        cells = self._cells[strip.top - top : strip.bottom - top]
        alive = cells == 1
        if np.count_nonzero(cells) != np.count_nonzero(alive):
            row, column = np.argwhere((cells != 0) & ~alive)[0]
            raise InputError(
                f"cells must be 0 or 1, but row {strip.top - top + row}, column {column} "
                f"is {cells[row, column]}"
            )
        return pack(alive.view(np.uint8), left % 64)
