"""Cells that are to be put on a board, and where on it they go."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.bits import Grid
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


@dataclass
class RunPattern(Pattern):
    """Runs of live cells, in reading order. A run covers starts[i] <= x < ends[i]."""

    rows: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    def __post_init__(self) -> None:
        self.extent = Region(0, 0, 0, 0)
        if len(self.rows):
            top, left = int(self.rows[0]), int(self.starts.min())
            self.extent = Region(
                top, left, int(self.rows[-1]) + 1 - top, int(self.ends.max()) - left
            )

    def _words(self, strip: Region, top: int, left: int) -> Words:
        # As one long number, the strip is the sum of 2**end - 2**start over its runs.
        bounds = np.array([strip.top - top, strip.bottom - top], np.int32)
        runs = slice(*np.searchsorted(self.rows, bounds))
        pitch = len(strip.words)
        row_starts = (self.rows[runs] - bounds[0]).astype(np.int64) * (64 * pitch)
        row_starts += left - 64 * strip.words.start
        words = np.zeros(strip.rows * pitch + 1, np.uint64)
        open_runs = np.zeros(len(words), np.int64)
        for edges, add in ((self.ends, np.add), (self.starts, np.subtract)):
            bits = row_starts + edges[runs]
            add.at(words, bits >> 6, np.uint64(1) << (bits & 63).view(np.uint64))
            add.at(open_runs, bits >> 6, -1)
        words[1:] -= open_runs.cumsum().view(np.uint64)[:-1]  # the borrows
        return words[:-1].reshape(strip.rows, pitch)
