"""Life in NumPy: a board or the plane, a Stencil's worth at a time."""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import HostGrid
from gpuca.bits.packing import Words, column_mask, pack
from gpuca.bits.sparse import Numbers, lowest_and_highest_bits
from gpuca.devices import HOST
from gpuca.life.bounded import Bounded
from gpuca.life.circuits import circuit
from gpuca.life.engine import State, Stored
from gpuca.life.layout import TILE_ROWS, Costs, Layout, Table
from gpuca.life.plane import Plane
from gpuca.life.stencil import Border, Stencil
from gpuca.life.world import World
from gpuca.pacing import Pacer
from gpuca.quantities import ceil_div
from gpuca.region import Region

_STENCIL_WORDS = 12288
_WIDEST_PIECE = 32
_DEPTH = 16


class _OnHost(Stored[HostGrid]):
    """A stencil has a halo of one word at each side, and of `depth` rows above and below."""

    device, depth = HOST, _DEPTH

    def _new_grid(self, shape: tuple[int, int], pitch: int) -> HostGrid:
        return HostGrid(shape, self.world.planes)


class NumpyBoard(_OnHost, Bounded[HostGrid]):
    def __init__(self, world: World, generation: int) -> None:
        self.world = world
        height, row_words = world.shape[0], ceil_div(world.shape[1], 64)
        self.state = State(*self._two_grids(str(world), world.shape, row_words), generation)

        widest = max(_WIDEST_PIECE, _STENCIL_WORDS // (height + 2 * _DEPTH))
        self._across = ceil_div(row_words, widest)
        self._words = ceil_div(row_words, self._across)
        self._down = ceil_div(height, _STENCIL_WORDS // (self._words + 2))
        self._rows = ceil_div(height, self._down)
        self._stencil = Stencil(world.rule, self._rows + 2 * _DEPTH, self._words + 2)

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        generations, board = min(most, _DEPTH), self.world.limits
        cost = self._stencil.planes[0].size * generations
        for first, count in pacer.slices(self._down * self._across, cost):
            for down, across in (divmod(i, self._across) for i in range(first, first + count)):
                corner = down * self._rows, 64 * across * self._words
                piece = Region(*corner, self._rows, 64 * self._words).overlap(board)
                self._advance(piece, generations, counts)
        self.state = self.state.swapped(generations)

    def _advance(self, piece: Region, generations: int, counts: Numbers | None) -> None:
        top, left = piece.top - _DEPTH, piece.words.start - 1
        for source, target in zip(self.state.current.stack, self._stencil.planes, strict=True):
            self._load(source, target, top, left)
        border = [] if self.world.wraps else self._border(top, left)
        kept = slice(_DEPTH, _DEPTH + piece.rows), slice(1, 1 + len(piece.words))
        backgrounds, mask = [False] * (generations + 1), column_mask(piece)
        rows = self.counted_rows
        counted = slice(max(rows.start - piece.top, 0), max(rows.stop - piece.top, 0))
        planes = self._stencil.run(backgrounds, kept, counts, border, mask, counted)
        for plane, words in enumerate(planes):
            self.state.spare.write(piece, words, plane)

    def _load(self, source: Words, target: Words, top: int, left: int) -> None:
        """Fill `target` from a torus, starting at row `top` and word `left`."""
        height, width = self.world.shape
        rows = np.arange(top, top + len(target)) % height
        part = source[rows, max(left, 0) : left + target.shape[1]]
        start = max(-left, 0)
        target[:, start : start + part.shape[1]] = part
        target[:, start + part.shape[1] :] = 0
        if not self.world.wraps:
            return
        for first_ghost in (-_DEPTH, width):
            word, bit = divmod(first_ghost - 64 * left, 64)
            if 0 <= word < target.shape[1]:
                x = np.arange(first_ghost, first_ghost + _DEPTH) % width
                cells = source[rows[:, None], x // 64] >> (x % 64).astype(np.uint64) & 1
                ghosts = pack(cells.astype(np.uint8), bit)[:, : target.shape[1] - word]
                target[:, word] &= (1 << bit) - 1
                target[:, word : word + ghosts.shape[1]] |= ghosts

    def _border(self, top: int, left: int) -> Border:
        """What lies just outside the board."""
        height, width = self.world.shape
        cells, nothing = self._stencil.planes[0], np.uint64(0)
        parts = [(cells[y - top], nothing) for y in (-1, height) if 0 <= y - top < len(cells)]
        for word, bit in ((-1, 0), divmod(width, 64)):
            if 0 <= word - left < cells.shape[1]:
                parts.append((cells[:, word - left], np.uint64((1 << bit) - 1)))
        return parts


class NumpyPlane(_OnHost, Plane[HostGrid]):
    """Its tiles are one word wide."""

    def __init__(self, world: World, generation: int) -> None:
        self.world = world
        self._stencil = lru_cache(8)(partial(Stencil, world.rule))
        effort = circuit(world.rule).effort
        costs = Costs(
            wave=1,
            depth=_DEPTH,
            extra_rows=0,
            halo_rows=2,
            tallest=_STENCIL_WORDS // _WIDEST_PIECE,
            row_seconds=6e-9 * effort,
            transfer=1 / effort,
            pass_seconds=4e-4 * effort,
        )
        self._open(generation, 64, costs)

    def _survey(self, tiles: int) -> NDArray[np.uint32]:
        words = self.state.current.words.reshape(-1, TILE_ROWS)[:tiles]
        rows = np.packbits(words != 0, bitorder="little").view(np.uint32)
        ends = lowest_and_highest_bits(np.bitwise_or.reduce(words, axis=1))
        return np.array([np.bitwise_count(words).sum(axis=1), rows, *ends], np.uint32).T

    def _step_tiles(
        self, layout: Layout, table: Table, generations: int, pacer: Pacer, counts: Numbers | None
    ) -> None:
        rows, columns = layout.band_rows + 2 * _DEPTH, len(layout.corners)
        pieces = ceil_div(columns * rows, _STENCIL_WORDS)
        width = ceil_div(columns, 4 * pieces) * 4  # rounded, so that stencils are used again
        stencil, table = self._stencil(rows, width + 2), np.pad(table, ((0, 0), (1, width)))
        sources = self.state.current.stack.reshape(self.world.planes, -1, TILE_ROWS)
        tiles = self.state.spare.stack.reshape(sources.shape)[:, 1 : 1 + len(layout.tiles)]
        targets = tiles.reshape(len(tiles), -1, columns, TILE_ROWS)
        backgrounds = [
            self.world.rule.background(self.generation + g) for g in range(generations + 1)
        ]
        for first, count in pacer.slices(ceil_div(columns, width), rows * width * generations):
            for left in range(first * width, (first + count) * width, width):
                for source, target in zip(sources, stencil.planes, strict=True):
                    tiles = source[table[:, left : left + width + 2]].swapaxes(1, 2)
                    target[:] = tiles.reshape(-1, width + 2)[layout.lead - _DEPTH :][:rows]
                kept = slice(_DEPTH, -_DEPTH), slice(1, 1 + min(width, columns - left))
                for plane, words in enumerate(stencil.run(backgrounds, kept, counts, [])):
                    tiles = words.reshape(-1, TILE_ROWS, words.shape[1]).swapaxes(1, 2)
                    targets[plane, :, left : left + width] = tiles
