"""Life in NumPy, a piece at a time, on arrays that stay in cache.

It restates kernels/life/step.cl. A piece has a halo of one word at each side, and of _DEPTH rows
above and below.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import HostGrid
from gpuca.bits.circuit import Call, schedule
from gpuca.bits.packing import ALL_BITS, Words, column_mask, pack
from gpuca.bits.sparse import Numbers, lowest_and_highest_bits
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.core.region import Region
from gpuca.devices import HOST
from gpuca.life.engines import BoundedEngine, State, TileEngine
from gpuca.life.engines.tiles import TILE_ROWS, Costs, TilePlan, TileTable
from gpuca.life.rules import Rule
from gpuca.life.rules.circuits import circuit
from gpuca.life.topology import PLANE, Topology

_STENCIL_WORDS = 12288
_WIDEST_PIECE = 32
_DEPTH = 16
_EVERY_BIT = np.uint64(ALL_BITS)

_FIELDS = ("left", "centre", "right", "parity", "majority")

Border = list[tuple[Words, np.uint64]]
"""Parts of the first layer, and what to keep of each before every generation."""


class NumpyEngine(BoundedEngine[HostGrid]):
    depth = _DEPTH

    def __init__(self, topology: Topology, rule: Rule, generation: int) -> None:
        super().__init__(HOST, topology, rule)
        height, row_words = topology.shape[0], ceil_div(topology.shape[1], 64)
        self.state = State(*self.two_grids(str(topology), topology.shape, row_words), generation)

        widest = max(_WIDEST_PIECE, _STENCIL_WORDS // (height + 2 * _DEPTH))
        self._across = ceil_div(row_words, widest)
        self._words = ceil_div(row_words, self._across)
        self._down = ceil_div(height, _STENCIL_WORDS // (self._words + 2))
        self._rows = ceil_div(height, self._down)
        self._stencil = Stencil(rule, self._rows + 2 * _DEPTH, self._words + 2)

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        generations, board = min(most, _DEPTH), self.topology.limits
        cost = self._stencil.layers[0].size * generations
        for first, count in pacer.slices(self._down * self._across, cost):
            for down, across in (divmod(i, self._across) for i in range(first, first + count)):
                corner = down * self._rows, 64 * across * self._words
                piece = Region(*corner, self._rows, 64 * self._words).overlap(board)
                self._advance(piece, generations, counts)
        self.state = self.state.swapped(generations)

    def _advance(self, piece: Region, generations: int, counts: Numbers | None) -> None:
        top, left = piece.top - _DEPTH, piece.words.start - 1
        for source, target in zip(self.state.current.stack, self._stencil.layers, strict=True):
            self._load(source, target, top, left)
        border = [] if self.topology.boundary.wraps else self._border(top, left)
        kept = slice(_DEPTH, _DEPTH + piece.rows), slice(1, 1 + len(piece.words))
        backgrounds, mask = [False] * (generations + 1), column_mask(piece)
        rows = self.counted_rows
        counted = slice(max(rows.start - piece.top, 0), max(rows.stop - piece.top, 0))
        layers = self._stencil.run(backgrounds, kept, counts, border, mask, counted)
        for layer, words in enumerate(layers):
            self.state.spare.write(piece, words, layer)

    def _load(self, source: Words, target: Words, top: int, left: int) -> None:
        """Fill `target`, starting at row `top` and word `left`. `_border` hides what is outside."""
        height, width = self.topology.shape
        beside = np.arange(_DEPTH) + np.array([[-_DEPTH], [width]])
        rows, columns = self.topology.wrapped(np.arange(top, top + len(target)), beside)
        rows %= height  # beyond a dead border, any row will do
        part = source[rows, max(left, 0) : left + target.shape[1]]
        start = max(-left, 0)
        target[:, start : start + part.shape[1]] = part
        target[:, start + part.shape[1] :] = 0
        if not self.topology.boundary.wraps:
            return
        for first_ghost, x in zip((-_DEPTH, width), columns, strict=True):
            word, bit = divmod(first_ghost - 64 * left, 64)
            if 0 <= word < target.shape[1]:
                cells = source[rows[:, None], x // 64] >> (x % 64).astype(np.uint64) & 1
                ghosts = pack(cells.astype(np.uint8), bit)[:, : target.shape[1] - word]
                target[:, word] &= (1 << bit) - 1
                target[:, word : word + ghosts.shape[1]] |= ghosts

    def _border(self, top: int, left: int) -> Border:
        """What lies just outside the board."""
        height, width = self.topology.shape
        cells, nothing = self._stencil.layers[0], np.uint64(0)
        parts = [(cells[y - top], nothing) for y in (-1, height) if 0 <= y - top < len(cells)]
        for word, bit in ((-1, 0), divmod(width, 64)):
            if 0 <= word - left < cells.shape[1]:
                parts.append((cells[:, word - left], np.uint64((1 << bit) - 1)))
        return parts


class NumpyTileEngine(TileEngine[HostGrid]):
    """Its tiles are one word wide."""

    depth, tile_columns = _DEPTH, 64

    def __init__(self, rule: Rule) -> None:
        super().__init__(HOST, PLANE, rule)
        self._stencil = lru_cache(8)(partial(Stencil, rule))
        effort = circuit(rule).effort
        self.costs = Costs(
            wave=1,
            depth=_DEPTH,
            extra_rows=0,
            halo_rows=2,
            tallest=_STENCIL_WORDS // _WIDEST_PIECE,
            row_seconds=6e-9 * effort,
            transfer=1 / effort,
            pass_seconds=4e-4 * effort,
        )

    def survey(self, tiles: int) -> NDArray[np.uint32]:
        words = self.state.current.words.reshape(-1, TILE_ROWS)[:tiles]
        rows = np.packbits(words != 0, bitorder="little").view(np.uint32)
        ends = lowest_and_highest_bits(np.bitwise_or.reduce(words, axis=1))
        return np.array([np.bitwise_count(words).sum(axis=1), rows, *ends], np.uint32).T

    def step_tiles(
        self,
        plan: TilePlan,
        table: TileTable,
        generations: int,
        pacer: Pacer,
        counts: Numbers | None,
    ) -> None:
        rows, columns = plan.band_rows + 2 * _DEPTH, len(plan.corners)
        pieces = ceil_div(columns * rows, _STENCIL_WORDS)
        width = ceil_div(columns, 4 * pieces) * 4  # rounded, so that stencils are used again
        stencil, table = self._stencil(rows, width + 2), np.pad(table, ((0, 0), (1, width)))
        sources = self.state.current.stack.reshape(self.rule.layers, -1, TILE_ROWS)
        tiles = self.state.spare.stack.reshape(sources.shape)[:, 1 : 1 + len(plan.tiles)]
        targets = tiles.reshape(len(tiles), -1, columns, TILE_ROWS)
        backgrounds = [
            self.rule.background(self.state.generation + g) for g in range(generations + 1)
        ]
        for first, count in pacer.slices(ceil_div(columns, width), rows * width * generations):
            for left in range(first * width, (first + count) * width, width):
                for source, target in zip(sources, stencil.layers, strict=True):
                    tiles = source[table[:, left : left + width + 2]].swapaxes(1, 2)
                    target[:] = tiles.reshape(-1, width + 2)[plan.lead - _DEPTH :][:rows]
                kept = slice(_DEPTH, -_DEPTH), slice(1, 1 + min(width, columns - left))
                for layer, words in enumerate(stencil.run(backgrounds, kept, counts, [])):
                    tiles = words.reshape(-1, TILE_ROWS, words.shape[1]).swapaxes(1, 2)
                    targets[layer, :, left : left + width] = tiles


class Stencil:
    """Errors creep in from every edge of `layers`, a cell a generation."""

    def __init__(self, rule: Rule, rows: int, pitch: int) -> None:
        # Seen as one long row, a layer needs no strided access.
        logic, size = circuit(rule), rows * pitch
        padded = _aligned(size + 16)
        before, cells, after = (padded[8 + shift : 8 + shift + size] for shift in (-1, 0, 1))
        ages = [_aligned(size) for _ in logic.ages]
        self.layers = [each.reshape(rows, pitch) for each in (cells, *ages)]

        left, right, parity, majority, temporary = (_aligned(size) for _ in range(5))
        one, sixty_three = np.uint64(1), np.uint64(63)
        self._calls: list[Call] = [
            (np.left_shift, (cells, one, left)),
            (np.right_shift, (before, sixty_three, temporary)),
            (np.bitwise_or, (left, temporary, left)),
            (np.right_shift, (cells, one, right)),
            (np.left_shift, (after, sixty_three, temporary)),
            (np.bitwise_or, (right, temporary, right)),
        ]
        used = {each for gate in logic.gates for each in gate.inputs if isinstance(each, str)}
        if any(name.endswith(("parity", "majority")) for name in used):
            self._calls += [
                (np.bitwise_xor, (left, right, parity)),
                (np.bitwise_and, (left, right, majority)),
                (np.bitwise_and, (parity, cells, temporary)),
                (np.bitwise_or, (majority, temporary, majority)),
                (np.bitwise_xor, (parity, cells, parity)),
            ]
        above, own, below = (slice(y * pitch, size - (2 - y) * pitch) for y in range(3))
        if "pair_parity" in used:
            self._calls.append((np.bitwise_xor, (parity[own], parity[above], temporary[own])))

        inputs = {f"own.age[{i}]": age[own] for i, age in enumerate(ages)}
        inputs["pair_parity"] = temporary[own]
        rows_by_name = {
            "above": above,
            "own": own,
            "below": below,
            "partner": above,
            "other": below,
        }
        for row, part in rows_by_name.items():
            for name, words in zip(_FIELDS, (left, cells, right, parity, majority), strict=True):
                inputs[f"{row}.{name}"] = words[part]
        outputs = zip((logic.alive, *logic.ages), (p[own] for p in (cells, *ages)), strict=True)
        self._calls += schedule(list(outputs), inputs, lambda: _aligned(size - 2 * pitch))

    def run(
        self,
        backgrounds: Sequence[bool],
        kept: tuple[slice, slice],
        counts: Numbers | None,
        border: Border,
        mask: Words | np.uint64 = _EVERY_BIT,
        counted: slice = slice(None),
    ) -> list[Words]:
        """The `kept` part of each layer, with only the bits of `mask`. Its `counted` rows count.

        `backgrounds` has one for the start, and one for each generation to run.
        """
        cells, *ages = self.layers
        if backgrounds[0]:
            np.invert(cells, cells)
        for age in ages:
            cells &= ~age
        for done, background in enumerate(backgrounds[1:]):
            for part, bits in border:
                part &= bits
            for ufunc, arguments in self._calls:
                ufunc(*arguments)
            if counts is not None:
                cells_now = self._occupied(kept, background)[counted] & mask
                counts[done] += int(np.bitwise_count(cells_now).sum())
        layers = (self._occupied(kept, backgrounds[-1]), *(age[kept] for age in ages))
        return [words & mask for words in layers]

    def _occupied(self, kept: tuple[slice, slice], background: bool) -> Words:
        cells, *ages = (words[kept] for words in self.layers)
        for age in ages:
            cells = cells | age
        return ~cells if background else cells


def _aligned(size: int) -> Words:
    """Zeros that start on a cache line, so that no vector straddles two."""
    words = np.zeros(size + 7, np.uint64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + size]
