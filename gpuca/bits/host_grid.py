"""A grid in a NumPy array. It restates kernels/bits.cl."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.grid import Edges, Grid, Places
from gpuca.bits.packing import ALL_BITS, Words, column_mask
from gpuca.core.quantities import ceil_div
from gpuca.core.region import STRIP_CELLS, Region
from gpuca.core.split_mix import GOLDEN_GAMMA, mix, split_mix


class HostGrid(Grid):
    def __init__(self, shape: tuple[int, int], layers: int = 1) -> None:
        self.shape, self.layers = shape, layers
        self.stack = np.zeros((layers, shape[0], ceil_div(shape[1], 64)), np.uint64)
        self.words: Words = self.stack[0]

    def read(self, region: Region, layer: int = 0) -> Words:
        return self._view(region, layer).copy()

    def write(self, region: Region, words: Words, layer: int = 0) -> None:
        self._view(region, layer)[:] = words

    def copy_tiles(self, source: Self, origins: Places, to: Places, shape: tuple[int, int]) -> None:
        rows, words = np.ogrid[: shape[0], : shape[1] // 64]
        step = ceil_div(STRIP_CELLS, shape[0] * shape[1])
        for first in range(0, origins.shape[1], step):
            (y, x), (top, left) = (at[:, first : first + step, None, None] for at in (origins, to))
            tiles = source.stack[:, y + rows, x // 64 + words]
            self.stack[: source.layers, top + rows, left // 64 + words] = tiles

    def copy_rows(self, source: Self, rows: range, top: int, columns: int) -> None:
        """Slices spare the indices that tiles need."""
        words = source.stack[:, rows.start : rows.stop, : ceil_div(columns, 64)]
        self.stack[: source.layers, top : top + len(rows), : words.shape[2]] = words

    def count(self) -> int:
        tiles = Region(0, 0, *self.shape).tiles()
        return sum(int(np.bitwise_count(self._view(tile)).sum()) for tile in tiles)

    def _fill_random(self, region: Region, seed: int, threshold: int) -> None:
        for tile in region.tiles():
            first_draws = 32 * np.arange(tile.words.start, tile.words.stop, dtype=np.uint64)
            row_seeds = split_mix(seed, np.arange(tile.top, tile.bottom, dtype=np.uint64))
            states = (row_seeds[:, None] + first_draws * GOLDEN_GAMMA).ravel()
            alive = _below_threshold(states, threshold)
            self._view(tile)[:] = alive.reshape(tile.rows, -1) & column_mask(tile)

    def _count_mesh(self, row_edges: Edges, column_edges: Edges) -> NDArray[np.uint32]:
        (top, bottom), (left, right) = row_edges[[0, -1]].tolist(), column_edges[[0, -1]].tolist()
        region = Region(top, left, bottom - top, right - left)
        # Cells before an edge are those up to the end of its word, less those from the edge on.
        word = np.minimum(column_edges // 64 - region.words.start, len(region.words) - 1)
        bit = column_edges - 64 * (word + region.words.start)
        from_edge_on = np.uint64(ALL_BITS) << bit.astype(np.uint64)
        counts = np.zeros((len(row_edges) - 1, len(column_edges) - 1), np.uint32)
        for strip in region.strips():
            words = self._view(strip)
            first = int(np.searchsorted(row_edges, strip.top, "right")) - 1
            last = int(np.searchsorted(row_edges, strip.bottom))
            starts = np.maximum(row_edges[first:last] - strip.top, 0)
            whole = np.add.reduceat(np.bitwise_count(words), starts, dtype=np.uint32)
            beyond = np.bitwise_count(words.take(word, axis=1) & from_edge_on)
            before = whole.cumsum(axis=1, dtype=np.uint32)[:, word]
            before -= np.add.reduceat(beyond, starts, dtype=np.uint32)
            counts[first:last] += np.diff(before)
        return counts

    def _view(self, region: Region, layer: int = 0) -> Words:
        words = region.words
        return self.stack[layer, region.top : region.bottom, words.start : words.stop]


def _below_threshold(states: Words, threshold: int) -> Words:
    """For each state, 64 random numbers compared with `threshold`, from their top bit down."""
    alive = np.full_like(states, ALL_BITS if threshold >> 32 else 0)
    undecided = np.full_like(states, ALL_BITS)
    where: slice | NDArray[np.intp] = slice(None)
    for draw, threshold_bit in enumerate(f"{threshold % 2**32:032b}".rstrip("0")):
        if draw == 8:  # most words are decided by now
            where = np.flatnonzero(undecided)
            states, undecided = states[where], undecided[where]
        states = states + GOLDEN_GAMMA
        if threshold_bit == "1":
            below = undecided & ~mix(states)
            alive[where] |= below
            undecided ^= below
        else:
            undecided &= ~mix(states)
        if not undecided.any():
            break
    return alive
