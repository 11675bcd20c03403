"""A bounded board, which is one grid."""

from collections.abc import Iterator

import numpy as np

from gpuca.bits import Grid
from gpuca.bits.packing import Words, column_mask
from gpuca.bits.sparse import Numbers, Sparse, row_and_column
from gpuca.bits.stored import Window
from gpuca.life.engine import Draw, Stored
from gpuca.life.world import LONGEST_SIDE
from gpuca.pacing import Pacer
from gpuca.region import NOWHERE, Region


class Bounded[G: Grid](Stored[G]):
    counted_rows = range(LONGEST_SIDE)
    """Those whose cells a pass counts."""

    def population(self) -> int:
        return self.grid().count()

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
        """Whole packed rows, by plane."""
        return self._read(Region(top, 0, count, self.world.shape[1]))

    def set_rows(self, top: int, planes: Words) -> None:
        self._write(Region(top, 0, planes.shape[1], self.world.shape[1]), planes)

    def copy_rows_out(self, rows: range, target: G, top: int) -> None:
        """To a grid on the same device."""
        target.copy_rows(self.grid(), rows, top, self.world.shape[1])

    def copy_rows_in(self, source: G, rows: range, top: int) -> None:
        self.grid().copy_rows(source, rows, top, self.world.shape[1])

    def _read(self, region: Region) -> Words:
        return np.array([self.grid().read(region, plane) for plane in range(self.world.planes)])

    def _write(self, region: Region, planes: Words) -> None:
        for plane, words in enumerate(planes):
            self.grid().write(region, words, plane)
