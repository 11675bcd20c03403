"""A bounded board, which is one grid."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from gpuca.bits import Grid
from gpuca.bits.grid import Window
from gpuca.bits.packing import Words, column_mask
from gpuca.bits.sparse import Numbers, Sparse, row_and_column
from gpuca.core.pacing import Pacer
from gpuca.core.region import NOWHERE, Region
from gpuca.life.boards.base import Board, Draw
from gpuca.life.engines import BoundedEngine


class BoundedBoard(Board):
    def __init__(self, engine: BoundedEngine[Any]) -> None:
        self.engine, self.device = engine, engine.device
        self.topology, self.rule = engine.topology, engine.rule

    @property
    def generation(self) -> int:
        return self.engine.state.generation

    def grid(self) -> Grid:
        return cast(Grid, self.engine.grid())

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        self.engine.run_pass(most, pacer, counts)

    def tune(self) -> None:
        self.engine.tune()

    def population(self) -> int:
        return self.engine.population()

    def live_box(self) -> Region:
        return self.grid().live_box()

    def windows(self, region: Region) -> Iterator[Window]:
        if not region.is_empty:
            yield Window(region, self.grid(), region)

    def pieces(self, region: Region) -> Iterator[Sparse]:
        for tile in region.tiles():
            yield Sparse.from_region(self._read(tile) & column_mask(tile), tile)

    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        for tile in cleared.tiles():
            self._write(tile, self._read(tile) & ~column_mask(tile))
        for tile in cells.extent().tiles():
            if len((part := cells.within(tile)).keys):
                words, (rows, columns) = self._read(tile), row_and_column(part.keys)
                part.draw(words, (rows - tile.top, columns - tile.words.start))
                self._write(tile, words)

    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        draw(self.grid(), range(shape[0]))

    def run_for(self, generations: int, pacer: Pacer, counts: Numbers | None) -> None:
        """As `advance`, but without waiting for the device."""
        start = self.generation
        while (done := self.generation - start) < generations:
            self.run_pass(generations - done, pacer, None if counts is None else counts[done:])

    def rows(self, top: int, count: int) -> Words:
        """Whole packed rows, by layer."""
        return self._read(Region(top, 0, count, self.topology.shape[1]))

    def set_rows(self, top: int, layers: Words) -> None:
        self._write(Region(top, 0, layers.shape[1], self.topology.shape[1]), layers)

    def _read(self, region: Region) -> Words:
        return np.array([self.grid().read(region, layer) for layer in range(self.rule.layers)])

    def _write(self, region: Region, layers: Words) -> None:
        for layer, words in enumerate(layers):
            self.grid().write(region, words, layer)


Bounded = Callable[[tuple[int, int], int], BoundedBoard]
"""Makes an empty board of some shape, at some generation."""
