"""A rectangle of packed cells, wherever it is kept."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, column_mask, unpack
from gpuca.quantities import ceil_div
from gpuca.region import Region

Edges = NDArray[np.int64]

# Larger blocks are counted in pieces, so that no one task takes long.
_LARGEST_PIECE = 256


class Grid(ABC):
    """`shape` cells, all dead at first. Bits past the end of a row stay zero."""

    shape: tuple[int, int]

    @abstractmethod
    def read(self, region: Region) -> Words:
        """A copy of the words that hold a region."""

    @abstractmethod
    def write(self, region: Region, words: Words) -> None:
        """Replace the whole of the words that hold a region."""

    @abstractmethod
    def count(self) -> int:
        """The number of set bits."""

    @abstractmethod
    def _fill_random(self, region: Region, seed: int, threshold: int) -> None:
        """As fill_random in kernels/bits.cl."""

    @abstractmethod
    def _count_mesh(self, row_edges: Edges, column_edges: Edges) -> NDArray[np.uint32]:
        """As count_mesh in kernels/bits.cl."""

    def fill_random(self, region: Region, density: float, seed: int) -> None:
        """Bring cells of an empty grid to life. Each depends on the seed and its position alone."""
        self._fill_random(region, seed, round(density * 2**32))

    def packed(self, region: Region) -> Words:
        """A region as packed rows of its own."""
        words = self.read(region)
        words &= column_mask(region)
        if shift := region.left % 64:
            carried = words[:, 1:] << (64 - shift)
            words >>= shift
            words[:, :-1] |= carried
        return np.ascontiguousarray(words[:, : ceil_div(region.columns, 64)])

    def cells(self, region: Region) -> Cells:
        cells = np.empty(region.shape, np.uint8)
        for strip in region.strips():
            rows = slice(strip.top - region.top, strip.bottom - region.top)
            cells[rows] = unpack(self.packed(strip), region.columns)
        return cells

    def block_counts(self, region: Region, block: int) -> NDArray[np.int64]:
        """Live cells in each square of `block` cells a side. The region's far edges cut some."""
        if block == 1:
            return self.cells(region).astype(np.int64)
        row_edges, first_rows = _pieces(region.top, region.bottom, block)
        column_edges, first_columns = _pieces(region.left, region.right, block)
        counts = self._count_mesh(row_edges, column_edges).astype(np.int64)
        if block <= _LARGEST_PIECE:
            return counts
        return np.add.reduceat(np.add.reduceat(counts, first_rows), first_columns, axis=1)


def _pieces(start: int, stop: int, block: int) -> tuple[Edges, Edges]:
    """The edges of the pieces along one axis, and the index of each block's first piece."""
    blocks = np.arange(start, stop, block)
    starts = (blocks[:, None] + np.arange(0, min(block, stop - start), _LARGEST_PIECE)).ravel()
    edges = np.append(starts[starts < stop], stop)
    return edges, np.searchsorted(edges, blocks)
