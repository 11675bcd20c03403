"""The unbounded plane, of which only the tiles near live cells exist.

Its grids are one tile wide, with the tiles one below another. The first is always blank.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gpuca.bits import Grid
from gpuca.bits.grid import Places, Window
from gpuca.bits.packing import Words, bits_between
from gpuca.bits.sparse import (
    KEYS_A_ROW,
    Numbers,
    Sparse,
    firsts_of,
    lowest_and_highest_bits,
    row_and_column,
)
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div, format_size
from gpuca.core.region import NOWHERE, STRIP_CELLS, Region
from gpuca.errors import CapacityError
from gpuca.life.boards.base import Board, Draw
from gpuca.life.engines import State, TileEngine
from gpuca.life.engines.tiles import (
    TILE_ROWS,
    Boxes,
    Planner,
    TilePlan,
    joined_along_rows,
    places_of,
)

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


class PlaneBoard(Board):
    def __init__(self, engine: TileEngine[Any], generation: int) -> None:
        self.engine, self.device = engine, engine.device
        self.topology, self.rule = engine.topology, engine.rule
        self._tile = TILE_ROWS, engine.tile_columns
        self._planner = Planner(engine.costs, engine.tile_columns)
        self._plan: tuple[TilePlan, int] | None = None
        """With the generation up to which it holds."""
        self._counted: tuple[int, Numbers, _Census] | None = None
        """With the generation and the tiles for which it holds."""
        self.engine.state = State(*self._stores("the plane", _FEWEST_TILES), generation)

    @property
    def generation(self) -> int:
        return self.engine.state.generation

    def population(self) -> int:
        return self._census().population

    def live_box(self) -> Region:
        return _around(self._census().boxes)

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        if self._plan is None or self.generation >= self._plan[1]:
            if not self.population():
                self.engine.state = self.engine.state._replace(generation=self.generation + most)
                return
            self._plan_ahead()
        assert self._plan is not None
        plan, until = self._plan
        follows = self.engine.state.tiles is plan.tiles
        table = plan.own_table if follows else plan.table(*self._census()[:2])
        left = min(most, until - self.generation)
        generations = ceil_div(left, ceil_div(left, self.engine.depth))
        self.engine.step_tiles(plan, table, generations, pacer, counts)
        self.engine.state = self.engine.state.swapped(generations)._replace(tiles=plan.tiles)

    def _plan_ahead(self) -> None:
        census = self._census()
        boxes = joined_along_rows(census.keys, census.boxes)
        plan, box = self._planner.plan(boxes), _around(boxes)
        if not self.topology.limits.holds(box.grown(plan.span)):
            raise CapacityError(f"the pattern is about to leave {self.topology}")
        self._make_room(max(len(plan.tiles), len(census.keys)), box)
        self._plan = plan, self.generation + plan.span // self.rule.reach

    def _census(self) -> _Census:
        tiles, counted = self.engine.state.tiles, self._counted
        if counted and counted[0] == self.generation and counted[1] is tiles:
            return counted[2]
        facts = self.engine.survey(1 + len(tiles))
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
        room = self.engine.state.current.shape[0] // TILE_ROWS - 1
        if not tiles <= room <= 4 * tiles + _FEWEST_TILES:
            census = self._census()
            current, spare = self._stores(f"a {format_size(box.shape)} pattern", tiles * 3 // 2)
            to = _stacked(1 + np.arange(len(census.keys)))
            current.copy_tiles(self.engine.state.current, _stacked(census.places), to, self._tile)
            self.engine.state = self.engine.state._replace(
                current=current, spare=spare, tiles=census.keys.copy()
            )

    def _stores(self, what: str, tiles: int) -> tuple[Grid, Grid]:
        rows = (1 + max(tiles, _FEWEST_TILES)) * TILE_ROWS
        return self.engine.two_grids(what, (rows, self._tile[1]), self._tile[1] // 64)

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
                grid, to = self.engine.new_grid(box.shape, len(box.words)), corners[:, members]
                origins = _stacked(census.places[found[members]])
                grid.copy_tiles(self.engine.grid(), origins, to - [[top], [left]], self._tile)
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
        grid = self.engine.new_grid((down * TILE_ROWS, shape[1]), across * self._tile[1] // 64)
        draw(grid, range(shape[0]))
        places = _stacked(1 + np.arange(len(keys)))
        self.engine.grid().copy_tiles(grid, self._corners(keys), places, self._tile)
        self._adopt(keys)

    def _claim(self, keys: Numbers, box: Region) -> tuple[Numbers, Numbers]:
        """Where each of some tiles is, and where it is to go. `_adopt` must follow."""
        self._plan = None
        is_new = places_of(keys, *self._census()[:2]) == 0
        self._make_room(
            len(self.engine.state.tiles) + int(is_new.sum()), box.joined(self.live_box())
        )
        origins = places_of(keys, *self._census()[:2])
        self._counted = None
        return origins, np.where(is_new, len(self.engine.state.tiles) + is_new.cumsum(), origins)

    def _adopt(self, keys: Numbers) -> None:
        self.engine.state = self.engine.state._replace(
            tiles=np.append(self.engine.state.tiles, keys)
        )

    def _read_tiles(self, places: Numbers) -> Words:
        """By layer, tile, row and word."""
        grid, whole, own = self._stack_of(len(places))
        grid.copy_tiles(self.engine.grid(), _stacked(places), own, self._tile)
        words = np.array([grid.read(whole, layer) for layer in range(grid.layers)])
        return words.reshape(grid.layers, len(places), TILE_ROWS, -1)

    def _write_tiles(self, places: Numbers, layers: Words) -> None:
        grid, whole, own = self._stack_of(len(places))
        for layer, words in enumerate(layers):
            grid.write(whole, words.reshape(whole.rows, -1), layer)
        self.engine.grid().copy_tiles(grid, own, _stacked(places), self._tile)

    def _stack_of(self, tiles: int) -> tuple[Grid, Region, Places]:
        whole = Region(0, 0, tiles * TILE_ROWS, self._tile[1])
        return (
            self.engine.new_grid(whole.shape, len(whole.words)),
            whole,
            _stacked(np.arange(tiles)),
        )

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
