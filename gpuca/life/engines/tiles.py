"""Which tiles of the plane to compute for a while. The terms are those of kernels/life/step.cl.

Nothing outruns light, so for `span` generations it is enough to compute what is within `span`
cells of a live one. A longer span means less planning, but a wider margin.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.sparse import KEYS_A_ROW, Numbers, firsts_of, ranges, row_and_column
from gpuca.core.quantities import ceil_div

TILE_ROWS = 32

TileTable = NDArray[np.uint32]

_SHORTEST_SPAN, LONGEST_SPAN = 8, 1 << 14
# Rough times on the host, to survey and plan.
_SECONDS_A_PLAN, _SECONDS_A_TILE = 4e-4, 1e-7
_KEYS_A_CHOICE = 1 << 58


class Costs(NamedTuple):
    """What a backend's passes cost, roughly. Any values give the same boards."""

    wave: int
    """Columns computed side by side."""
    depth: int
    extra_rows: int
    halo_rows: int
    """A band takes as long as `extra_rows` more rows, and `halo_rows` more for each generation."""
    tallest: int
    row_seconds: float
    transfer: float
    """Reading and writing a row, in generations."""
    pass_seconds: float


class Boxes(NamedTuple):
    """Rectangles that hold all live cells, by their first and last rows and columns."""

    top: Numbers
    bottom: Numbers
    left: Numbers
    right: Numbers


@dataclass(frozen=True)
class TilePlan:
    span: int
    band_rows: int
    lead: int
    """The rows above and below a band that a pass may read, in whole tiles."""
    corners: Numbers
    """The key of the top tile of each column of each band."""

    def keys(self, margin: int = 0) -> Numbers:
        """The bands' tiles, and `margin` rows above and below, by row and column."""
        rows = np.arange(-margin, self.band_rows + margin, TILE_ROWS) // TILE_ROWS
        return np.add.outer(rows * KEYS_A_ROW, self.corners)

    @cached_property
    def tiles(self) -> Numbers:
        """In the order in which a pass writes them."""
        return self.keys().ravel()

    def table(self, keys: Numbers, places: Numbers) -> TileTable:
        """For a pass that reads the tiles `keys`, which are in order, from `places`."""
        return places_of(self.keys(self.lead), keys, places).astype(np.uint32)

    @cached_property
    def own_table(self) -> TileTable:
        """For a pass that follows another."""
        order = np.argsort(self.tiles, kind="stable")
        return self.table(self.tiles[order], order + 1)


def places_of(wanted: Numbers, keys: Numbers, places: Numbers) -> Numbers:
    """0, the place of the blank tile, for any that is not among `keys`."""
    if not len(keys):
        return np.zeros_like(wanted)
    found = keys[:-1].searchsorted(wanted)
    return np.where(keys[found] == wanted, places[found], 0)


class Planner:
    """Tries a few spans and band heights near the last, since patterns change slowly."""

    def __init__(self, costs: Costs, tile_columns: int) -> None:
        self._costs, self._tile_columns = costs, tile_columns
        self._choice = 32, 2 * TILE_ROWS
        self._columns = 0

    def plan(self, boxes: Boxes) -> TilePlan:
        tried = set()
        while True:
            tried.add(self._choice)
            plan, before = self._improve(boxes), self._columns
            self._columns = len(plan.corners)
            if self._choice in tried or (
                len(tried) == 1 and before < 2 * self._columns < 4 * before
            ):
                return plan

    def _improve(self, boxes: Boxes) -> TilePlan:
        top, bottom = int(boxes.top.min()), int(boxes.bottom.max())
        choices = sorted(self._choices(top, bottom))
        spans, heights = np.array(choices).T
        origins = (top - spans) // TILE_ROWS * TILE_ROWS
        starts, counts = self._cover(boxes, spans[:, None], heights[:, None], origins[:, None])
        owners = (starts + KEYS_A_ROW // 2) // _KEYS_A_CHOICE
        best = int(self._seconds(spans, heights, np.bincount(owners, counts)).argmin())
        span, height = self._choice = choices[best]
        chosen = owners == best
        bands, columns = row_and_column(
            ranges(starts[chosen], counts[chosen]) - best * _KEYS_A_CHOICE
        )
        corners = (origins[best] + bands * height) // TILE_ROWS * KEYS_A_ROW + columns
        return TilePlan(span, height, _whole_tiles(min(span, self._costs.depth)), corners)

    def _choices(self, top: int, bottom: int) -> set[tuple[int, int]]:
        def rows(span: int) -> int:
            return bottom + span + 1 - (top - span) // TILE_ROWS * TILE_ROWS

        def choice(span: int, height: int) -> tuple[int, int]:
            span = min(max(span, _SHORTEST_SPAN), LONGEST_SPAN)
            return span, min(_whole_tiles(max(height, span // 4, 1)), self._costs.tallest)

        span, height = self._choice
        bands = max(round(rows(span) / height), 1)
        # Few bands should share the rows evenly; of many, only the height matters.
        evenly = [(span, bands + more) for more in (-2, -1, 0, 1, 2) if bands + more > 0]
        evenly += [(span // 2, bands), (2 * span, bands)]
        heights = (height // 2, height - TILE_ROWS, height, height + TILE_ROWS, 2 * height)
        return {choice(span, each) for each in heights} | {
            choice(each, ceil_div(rows(each), count)) for each, count in evenly
        }

    def _cover(
        self, boxes: Boxes, spans: Numbers, heights: Numbers, origins: Numbers
    ) -> tuple[Numbers, Numbers]:
        """For all choices at once, the first key and the length of each run of columns."""
        first = (boxes.top - (spans + origins)) // heights
        bands = ((boxes.bottom + (spans - origins)) // heights - first + 1).ravel()
        first += np.arange(len(spans))[:, None] * (_KEYS_A_CHOICE // KEYS_A_ROW)
        rows = ranges(first.ravel(), bands) * KEYS_A_ROW
        starts, lasts = (
            np.sort(rows + np.repeat(edge // self._tile_columns, bands))
            for edge in (boxes.left - spans, boxes.right + spans)
        )
        gaps = np.flatnonzero(starts[1:] > lasts[:-1])
        starts = np.append(starts[0], starts[gaps + 1])
        return starts, np.append(lasts[gaps], lasts[-1]) + 1 - starts

    def _seconds(
        self, spans: Numbers, heights: Numbers, columns: NDArray[Any]
    ) -> NDArray[np.float64]:
        """For a generation."""
        costs = self._costs
        depths = np.minimum(spans, costs.depth)
        rows = np.ceil(columns / costs.wave) * (
            heights + costs.extra_rows + costs.halo_rows * depths
        )
        a_pass = rows * (depths + costs.transfer) * costs.row_seconds + costs.pass_seconds
        a_plan = _SECONDS_A_PLAN + _SECONDS_A_TILE * columns * heights / TILE_ROWS
        seconds: NDArray[np.float64] = (a_pass * np.ceil(spans / depths) + a_plan) / spans
        return seconds


def joined_along_rows(keys: Numbers, boxes: Boxes) -> Boxes:
    """One box for each run of tiles that touch."""
    firsts = firsts_of(keys - np.arange(len(keys)))
    ends = (np.minimum, np.maximum) * 2
    return Boxes(*(end.reduceat(edge, firsts) for end, edge in zip(ends, boxes, strict=True)))


def _whole_tiles(rows: int) -> int:
    return ceil_div(rows, TILE_ROWS) * TILE_ROWS
