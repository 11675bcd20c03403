"""A bounded board in slabs of rows: across processes, or past a device's limit on one buffer.

A slab runs by itself for as many generations as spoil `halo` rows at each of its
edges. Meanwhile it trades its edge rows with its neighbours. Two narrow boards, the seams, then
run those rows in their true surroundings, and the results replace the spoilt ones.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from gpuca.bits.grid import Window
from gpuca.bits.packing import Words
from gpuca.bits.sparse import Numbers, Sparse
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.core.region import NOWHERE, STRIP_CELLS, Region
from gpuca.core.signals import deferred_signals
from gpuca.core.team import Team
from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.life.boards.base import Board, Draw
from gpuca.life.boards.bounded import Bounded, BoundedBoard
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology

_DEEPEST_HALO = 128
_ROWS_A_HALO_ROW = 96  # at least, so that the seams add at most a sixteenth
_ROW_PADDING = 64  # bytes, at most
_UP, _DOWN = -1, 1

_Halos = dict[tuple[int, int], Words]
"""By slab, and the way that they go from it."""


def slabs_needed(device: Device, topology: Topology, rule: Rule, rows: int) -> int:
    """For that many of the board's rows, if each buffer is to fit."""
    row_bytes = rule.layers * (ceil_div(topology.shape[1], 8) + _ROW_PADDING)
    return min(ceil_div(rows, max(device.largest_buffer() // row_bytes, 1)), max(rows // 2, 1))


class _Seam:
    """Three halos of rows: the neighbour's, the slab's edge, and the slab's next."""

    def __init__(self, slab: BoundedBoard, board: BoundedBoard, way: int) -> None:
        self._slab, self._board, self._is_above = slab, board, way == _UP
        self._halo, self._slab_rows = board.topology.shape[0] // 3, range(slab.topology.shape[0])

    def take_edge(self) -> Words:
        """Only what the neighbour needs leaves the device."""
        halo, rows = self._halo, self._slab_rows
        taken = rows[: 2 * halo] if self._is_above else rows[-2 * halo :]
        self._slab.engine.copy_rows_out(taken, self._board.grid(), halo if self._is_above else 0)
        return self._board.rows(halo, halo)

    def mend(self, theirs: Words, generations: int, pacer: Pacer, counts: Numbers | None) -> None:
        halo, board = self._halo, self._board
        board.set_rows(0 if self._is_above else 2 * halo, theirs)
        board.run_for(generations, pacer, counts)
        top = 0 if self._is_above else self._slab_rows[-halo]
        self._slab.engine.copy_rows_in(board.grid(), range(halo, 2 * halo), top)


class SlabBoard(Board):
    def __init__(
        self,
        device: Device,
        team: Team,
        topology: Topology,
        rule: Rule,
        generation: int,
        bounded: Bounded,
    ) -> None:
        self.device, self.team, self.topology, self.rule = device, team, topology, rule
        self._generation = generation
        height, width = topology.shape
        if height < 2 * team.size:
            raise InputError(
                f"{topology} cannot be split among {team.size:,} processes; start fewer"
            )
        own = team.share(height, "rows")
        device.check_room(str(topology), 1, 2 * rule.layers * len(own) * ceil_div(width, 8))
        count = slabs_needed(device, topology, rule, len(own))
        edges = [own.start + len(own) * i // count for i in range(count + 1)]
        self._places = [Region.between(edges[i], 0, edges[i + 1], width) for i in range(count)]
        thinnest = min(team.each(len(own) // count))
        self._halo = halo = min(max(thinnest // _ROWS_A_HALO_ROW, 16), _DEEPEST_HALO, thinnest // 2)

        def board(rows: int, counted: range) -> BoundedBoard:
            made = bounded((rows, width), 0)
            made.engine.counted_rows = counted
            return made

        self._slabs: list[BoundedBoard] = []
        self._seams: dict[tuple[int, int], _Seam] = {}
        for index, place in enumerate(self._places):
            ends = (Region(y, 0, 1, width) for y in (place.top - 1, place.bottom))
            above, below = (any(topology.parts_of(row)) for row in ends)
            self._slabs.append(board(place.rows, range(halo * above, place.rows - halo * below)))
            for way in [_UP] * above + [_DOWN] * below:
                seam = board(3 * halo, range(halo, 2 * halo))
                self._seams[index, way] = _Seam(self._slabs[-1], seam, way)

    @property
    def generation(self) -> int:
        return self._generation

    def population(self) -> int:
        return sum(self.team.each(sum(slab.population() for slab in self._slabs)))

    def live_box(self) -> Region:
        boxes = [slab.live_box().moved(place.top, 0) for place, slab in self._own()]
        found = (box for theirs in self.team.each(boxes) for box in theirs if not box.is_empty)
        return reduce(Region.joined, found, NOWHERE)

    def windows(self, region: Region) -> Iterator[Window]:
        for place, slab in self._own():
            if not (part := region.overlap(place)).is_empty:
                yield Window(part, slab.grid(), part.moved(-place.top, 0))

    def pieces(self, region: Region) -> Iterator[Sparse]:
        for tile in region.tiles(4 * STRIP_CELLS):
            own = [
                piece.moved(place.top, 0)
                for place, slab in self._own()
                if not (part := tile.overlap(place)).is_empty
                for piece in slab.pieces(part.moved(-place.top, 0))
            ]
            yield Sparse.joined(piece for theirs in self.team.each(own) for piece in theirs)

    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        for place, slab in self._own():
            part = cleared.overlap(place)
            own = cells.in_rows(place.top, place.bottom).moved(-place.top, 0)
            slab.put(own, NOWHERE if part.is_empty else part.moved(-place.top, 0))

    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        for place, slab in self._own():
            draw(slab.grid(), range(place.top, place.bottom))

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        generations = min(most, self._halo // self.rule.reach)
        own = None if counts is None else np.zeros(generations, np.int64)
        # The slabs are out of step with each other until the end.
        with deferred_signals():
            halos = {key: seam.take_edge() for key, seam in self._seams.items()}
            for slab in self._slabs:
                slab.run_for(generations, pacer, own)
            # The device is still at work on what was last queued.
            halos |= self._traded(halos)
            for (index, way), seam in self._seams.items():
                seam.mend(halos[index + way, -way], generations, pacer, own)
            if counts is not None and own is not None:
                counts[:generations] += self.team.total(own)
            self._generation += generations

    def _traded(self, halos: _Halos) -> _Halos:
        """Those of the slabs before the first and after the last. A dead border has none."""
        last, size = len(self._slabs) - 1, self.team.size
        before, after = (self.team.rank + _UP) % size, (self.team.rank + _DOWN) % size
        blank = np.zeros_like(next(iter(halos.values())))
        return {
            (-1, _DOWN): self.team.pass_on(halos.get((last, _DOWN), blank), after, before),
            (last + 1, _UP): self.team.pass_on(halos.get((0, _UP), blank), before, after),
        }

    def _own(self) -> Iterator[tuple[Region, BoundedBoard]]:
        return zip(self._places, self._slabs, strict=True)
