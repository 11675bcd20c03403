"""The unbounded plane, of which only the tiles near live cells exist.

Its grids are one tile wide, with the tiles one below another. The first is always blank.
"""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import Grid
from gpuca.bits.grid import Places
from gpuca.bits.packing import Words, bits_between
from gpuca.bits.sparse import (
    KEYS_A_ROW,
    Numbers,
    Sparse,
    firsts_of,
    lowest_and_highest_bits,
    row_and_column,
)
from gpuca.bits.stored import Window
from gpuca.errors import CapacityError
from gpuca.life.engine import Draw, State, Stored
from gpuca.life.layout import (
    TILE_ROWS,
    Boxes,
    Costs,
    Layout,
    Planner,
    Table,
    joined_along_rows,
    places_of,
)
from gpuca.pacing import Pacer
from gpuca.quantities import ceil_div, format_size
from gpuca.region import NOWHERE, STRIP_CELLS, Region

_FEWEST_TILES = 256
_WINDOW_SIDE = 4096


class _Census(NamedTuple):
    """The tiles that have live cells, in reading order."""

    keys: Numbers
    places: Numbers
    boxes: Boxes
    population: int

    def touching(self, region: Region) -> Numbers:
        rows = np.array([region.top, region.bottom + TILE_ROWS - 1]) // TILE_ROWS
        first, stop = self.keys.searchsorted(rows * KEYS_A_ROW - KEYS_A_ROW // 2)
        left, right = self.boxes.left[first:stop], self.boxes.right[first:stop]
        found: Numbers = first + np.flatnonzero((left < region.right) & (right >= region.left))
        return found


class Plane[G: Grid](Stored[G]):
    def _open(self, generation: int, tile_columns: int, costs: Costs) -> None:
        self._tile = TILE_ROWS, tile_columns
        self._planner = Planner(costs, tile_columns)
        self._layout: tuple[Layout, int] | None = None
        """With the generation up to which it holds."""
        self._counted: tuple[int, Numbers, _Census] | None = None
        """With the generation and the tiles for which it holds."""
        self.state = State(*self._stores("the plane", _FEWEST_TILES), generation)

    @abstractmethod
    def _survey(self, tiles: int) -> NDArray[np.uint32]:
        """As life_survey in kernels/life_layout.cl."""

    @abstractmethod
    def _step_tiles(
        self, layout: Layout, table: Table, generations: int, pacer: Pacer, counts: Numbers | None
    ) -> None:
        """From the current grid to the spare one."""

    def population(self) -> int:
        return self._census().population

    def live_box(self) -> Region:
        return _around(self._census().boxes)

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        if self._layout is None or self.generation >= self._layout[1]:
            if not self.population():
                self.state = self.state._replace(generation=self.generation + most)
                return
            self._lay_out()
        assert self._layout is not None
        layout, until = self._layout
        follows = self.state.tiles is layout.tiles
        table = layout.own_table if follows else layout.table(*self._census()[:2])
        left = min(most, until - self.generation)
        generations = ceil_div(left, ceil_div(left, self.depth))
        self._step_tiles(layout, table, generations, pacer, counts)
        self.state = self.state.swapped(generations)._replace(tiles=layout.tiles)

    def _lay_out(self) -> None:
        census = self._census()
        boxes = joined_along_rows(census.keys, census.boxes)
        layout, box = self._planner.plan(boxes), _around(boxes)
        if not self.world.limits.holds(box.grown(layout.span)):
            raise CapacityError(f"the pattern is about to leave {self.world}")
        self._make_room(max(len(layout.tiles), len(census.keys)), box)
        self._layout = layout, self.generation + layout.span

    def _census(self) -> _Census:
        tiles, counted = self.state.tiles, self._counted
        if counted and counted[0] == self.generation and counted[1] is tiles:
            return counted[2]
        facts = self._survey(1 + len(tiles))
        places = np.flatnonzero(facts[:, 0])
        places = places[np.argsort(tiles[places - 1], kind="stable")]
        keys, (populations, rows, first, last) = tiles[places - 1], facts[places].T
        (top, left), (highest, lowest) = self._corners(keys), lowest_and_highest_bits(rows)
        boxes = Boxes(top + highest, top + lowest, left + first, left + last)
        census = _Census(keys, places, boxes, int(populations.sum(dtype=np.int64)))
        self._counted = self.generation, tiles, census
        return census

    def _make_room(self, tiles: int, box: Region) -> None:
        """Move the live tiles to new grids, unless the present ones suit that many."""
        room = self.state.current.shape[0] // TILE_ROWS - 1
        if not tiles <= room <= 4 * tiles + _FEWEST_TILES:
            census = self._census()
            current, spare = self._stores(f"a {format_size(box.shape)} pattern", tiles * 3 // 2)
            to = _stacked(1 + np.arange(len(census.keys)))
            current.copy_tiles(self.state.current, _stacked(census.places), to, self._tile)
            self.state = self.state._replace(current=current, spare=spare, tiles=census.keys.copy())

    def _stores(self, what: str, tiles: int) -> tuple[G, G]:
        rows = (1 + max(tiles, _FEWEST_TILES)) * TILE_ROWS
        return self._two_grids(what, (rows, self._tile[1]), self._tile[1] // 64)

    def windows(self, region: Region) -> Iterator[Window]:
        census = self._census()
        if not len(found := census.touching(region)):
            return
        corners = self._corners(census.keys[found])
        squares = (corners - corners.min(axis=1, keepdims=True)) // _WINDOW_SIDE
        windows = squares[0] * KEYS_A_ROW + squares[1]
        order = np.argsort(windows, kind="stable")
        for members in np.split(order, firsts_of(windows[order])[1:]):
            (top, left), ends = corners[:, members].min(axis=1), corners[:, members].max(axis=1)
            box = Region.between(int(top), int(left), *(ends + self._tile).tolist())
            if not (part := box.overlap(region)).is_empty:
                grid, to = self._new_grid(box.shape, len(box.words)), corners[:, members]
                origins = _stacked(census.places[found[members]])
                grid.copy_tiles(self.grid(), origins, to - [[top], [left]], self._tile)
                yield Window(part, grid, part.moved(-box.top, -box.left))

    def pieces(self, region: Region) -> Iterator[Sparse]:
        census = self._census()
        found = census.touching(region)
        rows = row_and_column(census.keys[found])[0]
        # A piece has whole rows of tiles, or its words would not be in reading order.
        cuts = np.unique(rows.searchsorted(rows[:: self._tiles_a_piece])).tolist()
        for first, stop in pairwise([*cuts, len(found)]):
            keys, places = census.keys[found[first:stop]], census.places[found[first:stop]]
            y, x = self._rows_and_columns(keys)
            words = self._read_tiles(places)
            word_keys = (y * KEYS_A_ROW + x // 64).ravel()
            yield Sparse.merged([(word_keys, words.reshape(len(words), -1))]).within(region)

    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        rows, columns = row_and_column(cells.keys)
        tile_words = self._tile[1] // 64
        homes = rows // TILE_ROWS * KEYS_A_ROW + columns // tile_words
        order = np.argsort(homes, kind="stable")
        homes, census = homes[order], self._census()
        keys = np.union1d(homes[firsts_of(homes)], census.keys[census.touching(cleared)])
        origins, places = self._claim(keys, cells.extent())
        for first in range(0, len(keys), self._tiles_a_piece):
            piece = slice(first, first + self._tiles_a_piece)
            words, (y, x) = self._read_tiles(origins[piece]), self._rows_and_columns(keys[piece])
            inside = (cleared.top <= y) & (y < cleared.bottom)
            words &= ~(bits_between(x, cleared.left, cleared.right) * inside)
            theirs = slice(homes.searchsorted(keys[first]), homes.searchsorted(keys[piece][-1] + 1))
            members, tiles = order[theirs], keys[piece].searchsorted(homes[theirs])
            index = tiles, rows[members] % TILE_ROWS, columns[members] % tile_words
            cells[members].draw(words, index)
            self._write_tiles(places[piece], words)
        self._adopt(keys[origins == 0])

    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        down, across = map(ceil_div, shape, self._tile)
        self._make_room(down * across, Region(0, 0, *shape))
        keys = np.add.outer(np.arange(down) * KEYS_A_ROW, np.arange(across)).ravel()
        grid = self._new_grid((down * TILE_ROWS, shape[1]), across * self._tile[1] // 64)
        draw(grid, range(shape[0]))
        places = _stacked(1 + np.arange(len(keys)))
        self.grid().copy_tiles(grid, self._corners(keys), places, self._tile)
        self._adopt(keys)

    def _claim(self, keys: Numbers, box: Region) -> tuple[Numbers, Numbers]:
        """Where each of some tiles is, and where it is to go. `_adopt` must follow."""
        self._layout = None
        is_new = places_of(keys, *self._census()[:2]) == 0
        self._make_room(len(self.state.tiles) + int(is_new.sum()), box.joined(self.live_box()))
        origins = places_of(keys, *self._census()[:2])
        self._counted = None
        return origins, np.where(is_new, len(self.state.tiles) + is_new.cumsum(), origins)

    def _adopt(self, keys: Numbers) -> None:
        self.state = self.state._replace(tiles=np.append(self.state.tiles, keys))

    def _read_tiles(self, places: Numbers) -> Words:
        """By plane, tile, row and word."""
        grid, whole, own = self._stack_of(len(places))
        grid.copy_tiles(self.grid(), _stacked(places), own, self._tile)
        words = np.array([grid.read(whole, plane) for plane in range(grid.planes)])
        return words.reshape(grid.planes, len(places), TILE_ROWS, -1)

    def _write_tiles(self, places: Numbers, planes: Words) -> None:
        grid, whole, own = self._stack_of(len(places))
        for plane, words in enumerate(planes):
            grid.write(whole, words.reshape(whole.rows, -1), plane)
        self.grid().copy_tiles(grid, own, _stacked(places), self._tile)

    def _stack_of(self, tiles: int) -> tuple[G, Region, Places]:
        whole = Region(0, 0, tiles * TILE_ROWS, self._tile[1])
        return self._new_grid(whole.shape, len(whole.words)), whole, _stacked(np.arange(tiles))

    @property
    def _tiles_a_piece(self) -> int:
        return 4 * STRIP_CELLS // (TILE_ROWS * self._tile[1])

    def _corners(self, keys: Numbers) -> Places:
        rows, columns = row_and_column(keys)
        return np.array([rows * TILE_ROWS, columns * self._tile[1]])

    def _rows_and_columns(self, keys: Numbers) -> tuple[Numbers, Numbers]:
        """Of the first cell of each word of some tiles."""
        top, left = self._corners(keys)[:, :, None, None]
        return top + np.arange(TILE_ROWS)[:, None], left + np.arange(0, self._tile[1], 64)


def _stacked(places: Numbers) -> Places:
    return np.array([places * TILE_ROWS, np.zeros_like(places)])


def _around(boxes: Boxes) -> Region:
    if not len(boxes.top):
        return NOWHERE
    top, left = int(boxes.top.min()), int(boxes.left.min())
    return Region.between(top, left, int(boxes.bottom.max()) + 1, int(boxes.right.max()) + 1)
