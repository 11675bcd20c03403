"""A rectangle of packed cells, wherever it is kept."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, column_mask, unpack
from gpuca.quantities import ceil_div
from gpuca.region import Region

Edges = NDArray[np.int64]

# Larger blocks are counted in pieces, so that no one task takes long.
_TALLEST_PIECE, _LARGEST_PIECE = 256, 1 << 16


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
        rows = edges_every(block, region.top, region.bottom)
        return self.counts_between(rows, edges_every(block, region.left, region.right))

    def counts_between(self, row_edges: Edges, column_edges: Edges) -> NDArray[np.int64]:
        """Live cells in each rectangle of the mesh that the edges draw."""
        rows = _cut_finer(row_edges, _TALLEST_PIECE)
        columns = _cut_finer(column_edges, _LARGEST_PIECE // int(np.diff(rows).max()))
        counts = self._count_mesh(rows, columns).astype(np.int64)
        for axis, (coarse, fine) in enumerate([(row_edges, rows), (column_edges, columns)]):
            if fine is not coarse:
                counts = np.add.reduceat(counts, np.searchsorted(fine, coarse[:-1]), axis)
        return counts

    def row_counts(self, region: Region) -> NDArray[np.int64]:
        rows = edges_every(1, region.top, region.bottom)
        return self.counts_between(rows, np.array([region.left, region.right]))[:, 0]


def edges_every(step: int, start: int, stop: int) -> Edges:
    return np.append(np.arange(start, stop, step), stop)


def _cut_finer(edges: Edges, longest: int) -> Edges:
    if (gap := np.diff(edges).max()) <= longest:
        return edges
    starts = edges[:-1, None] + np.arange(0, gap, longest)
    return np.append(starts[starts < edges[1:, None]], edges[-1])
