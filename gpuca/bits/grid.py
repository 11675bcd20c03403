"""A rectangle of packed cells, wherever it is kept."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, column_mask, layer_bits, pack, states_from, unpack
from gpuca.core.quantities import ceil_div
from gpuca.core.region import NOWHERE, Region
from gpuca.core.split_mix import GOLDEN_GAMMA
from gpuca.devices.arrays import Array, on_host

Edges = NDArray[np.int64]
Places = NDArray[np.int64]
"""The rows of some tiles' first cells, above their columns, which are multiples of 64."""

# Larger blocks are counted in pieces, so that no one task takes long.
_TALLEST_PIECE, _LARGEST_PIECE = 256, 1 << 16
_SEARCH_PARTS = 64


class Grid(ABC):
    """`shape` cells, all dead at first. Bits past the end of a row stay zero.

    Cells of more than two states have several `layers` (see `layers_for`). Seeding and counting
    use only the first.
    """

    shape: tuple[int, int]
    layers: int

    @abstractmethod
    def read(self, region: Region, layer: int = 0) -> Words:
        """A copy of the words that hold a region."""

    @abstractmethod
    def write(self, region: Region, words: Words, layer: int = 0) -> None:
        """Replace the whole of the words that hold a region."""

    @abstractmethod
    def count(self) -> int:
        """The number of set bits."""

    @abstractmethod
    def copy_tiles(self, source: Self, origins: Places, to: Places, shape: tuple[int, int]) -> None:
        """Copy tiles of one shape, whole words wide, from another grid."""

    @abstractmethod
    def _fill_random(self, region: Region, seed: int, threshold: int) -> None:
        """As fill_random in kernels/bits.cl."""

    @abstractmethod
    def _count_mesh(self, row_edges: Edges, column_edges: Edges) -> NDArray[np.uint32]:
        """As count_mesh in kernels/bits.cl."""

    def fill_random(self, region: Region, density: float, seed: int, below: int = 0) -> None:
        """Bring cells of an empty grid to life. Each depends on the seed and its position alone.

        They are those that a grid would have `below` rows further down.
        """
        if not region.is_empty:
            self._fill_random(region, (seed + below * GOLDEN_GAMMA) % 2**64, round(density * 2**32))

    def copy_rows(self, source: Self, rows: range, top: int, columns: int) -> None:
        """Of those rows, the words that hold the first `columns` cells."""
        shape = len(rows), 64 * ceil_div(columns, 64)
        self.copy_tiles(source, np.array([[rows.start], [0]]), np.array([[top], [0]]), shape)

    def write_cells(self, region: Region, cells: Array) -> None:
        """Replace a region with an array of states, as uint8."""
        cells, ends = on_host(cells), [0, -1]
        beside = ~column_mask(region)[ends]
        for layer in range(self.layers):
            words = pack(layer_bits(cells, layer), region.left % 64)
            if region.left % 64 or region.right < self.shape[1]:
                words[:, ends] |= self.read(region, layer)[:, ends] & beside
            self.write(region, words, layer)

    def add_packed(self, region: Region, packed: Words, layer: int = 0) -> None:
        """The inverse of `packed`, for a region that is dead, as is all to its right."""
        if shift := np.uint64(region.left % 64):
            words = self.read(region, layer)
            words[:, : packed.shape[1]] |= packed << shift
            words[:, 1:] |= (packed >> np.uint64(64) - shift)[:, : words.shape[1] - 1]
            packed = words
        self.write(region, packed, layer)

    def packed(self, region: Region, layer: int = 0) -> Words:
        """A region as packed rows of its own."""
        words = self.read(region, layer)
        words[:, [0, -1]] &= column_mask(region)[[0, -1]]
        if shift := region.left % 64:
            carried = words[:, 1:] << (64 - shift)
            words >>= shift
            words[:, :-1] |= carried
        return np.ascontiguousarray(words[:, : ceil_div(region.columns, 64)])

    def cells(self, region: Region) -> Cells:
        cells = np.empty(region.shape, np.uint8)
        for strip in region.strips():
            rows = slice(strip.top - region.top, strip.bottom - region.top)
            layers = (self.packed(strip, layer) for layer in range(self.layers))
            cells[rows] = states_from(unpack(words, region.columns) for words in layers)
        return cells

    def invert(self) -> None:
        for tile in Region(0, 0, *self.shape).tiles():
            self.write(tile, self.read(tile) ^ column_mask(tile))

    def live_box(self) -> Region:
        """The smallest region that holds every live cell."""
        sides = [np.array([0, side]) for side in self.shape]

        def live_parts(axis: int, start: int, stop: int) -> list[list[int]]:
            edges = edges_every(ceil_div(stop - start, _SEARCH_PARTS), start, stop)
            mesh = (edges, sides[1]) if axis == 0 else (sides[0], edges)
            return [edges[i : i + 2].tolist() for i in np.flatnonzero(self.counts_between(*mesh))]

        for axis in (0, 1):
            if not (parts := live_parts(axis, *sides[axis].tolist())):
                return NOWHERE
            for end in (0, -1):
                # Each round narrows down the part that holds the first or the last live cell.
                start, stop = parts[end]
                while stop - start > 1:
                    start, stop = live_parts(axis, start, stop)[end]
                sides[axis][end] = start - end
        (top, bottom), (left, right) = (side.tolist() for side in sides)
        return Region.between(top, left, bottom, right)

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


class Window(NamedTuple):
    """This process has a board's `part` as the region `source` of `grid`."""

    part: Region
    grid: Grid
    source: Region

    def within(self, region: Region) -> "Window":
        part = self.part.overlap(region)
        down, right = self.source.top - self.part.top, self.source.left - self.part.left
        return Window(part, self.grid, part.moved(down, right))


def edges_every(step: int, start: int, stop: int) -> Edges:
    return np.append(np.arange(start, stop, step), stop)


def _cut_finer(edges: Edges, longest: int) -> Edges:
    if (gap := np.diff(edges).max()) <= longest:
        return edges
    starts = edges[:-1, None] + np.arange(0, gap, longest)
    return np.append(starts[starts < edges[1:, None]], edges[-1])
