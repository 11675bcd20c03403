"""A board that is open along one axis: a bounded one, moved to a larger one as its cells spread."""

from collections.abc import Iterator

from gpuca.bits.grid import Window
from gpuca.bits.sparse import Numbers, Sparse
from gpuca.core.pacing import Pacer
from gpuca.core.region import NOWHERE, Region
from gpuca.core.signals import deferred_signals
from gpuca.errors import CapacityError
from gpuca.life.boards.base import Board, Draw
from gpuca.life.boards.bounded import Bounded, BoundedBoard
from gpuca.life.rules import Rule
from gpuca.life.topology import LONGEST_SIDE, Topology

_LEAST_MARGIN = 256


class StripBoard(Board):
    def __init__(self, topology: Topology, rule: Rule, generation: int, bounded: Bounded) -> None:
        self.topology, self.rule, self._bounded = topology, rule, bounded
        self._place = self._with_margins(NOWHERE, _LEAST_MARGIN)
        self._board = bounded(self._place.shape, generation)
        self.device = self._board.device
        self._until = generation
        """The generation up to which nothing can reach the board's open ends."""
        self._is_literal = False
        """Under B0 the board runs literally, but is seen as differences from the background."""

    @property
    def generation(self) -> int:
        return self._board.generation

    def population(self) -> int:
        return self._as(literal=False).population()

    def live_box(self) -> Region:
        box = self._as(literal=False).live_box()
        return NOWHERE if box.is_empty else box.moved(*self._place[:2])

    def windows(self, region: Region) -> Iterator[Window]:
        for window in self._as(literal=False).windows(self._local(region)):
            yield window._replace(part=window.part.moved(*self._place[:2]))

    def pieces(self, region: Region) -> Iterator[Sparse]:
        for piece in self._as(literal=False).pieces(self._local(region)):
            yield piece.moved(*self._place[:2])

    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        self._until = self.generation
        if not self._place.holds(cells.extent()):
            self._move_to(self.live_box().joined(cells.extent()))
        local = cells.moved(-self._place.top, -self._place.left)
        self._as(literal=False).put(local, self._local(cleared))

    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        board = self._bounded(shape, self.generation)
        board.fill(shape, draw)
        self.put_all(board.pieces(board.whole()))

    def tune(self) -> None:
        self._board.tune()

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        start = self.generation
        if start >= self._until:
            if not self._place.holds(self._with_margins(self.live_box(), _LEAST_MARGIN // 2)):
                self._move_to(self.live_box())
            self._until = start + _LEAST_MARGIN // 2 // self.rule.reach
        self._as(literal=True).run_pass(min(most, self._until - start), pacer, counts)
        if counts is not None:
            for done in range(self.generation - start):
                if self.rule.background(start + done + 1):
                    counts[done] = self._place.rows * self._place.columns - counts[done]

    def _move_to(self, box: Region) -> None:
        length = box.columns if self.topology.rows else box.rows
        place = self._with_margins(box, max(_LEAST_MARGIN, length // 4))
        if max(place.shape) > LONGEST_SIDE or not self.topology.limits.holds(place):
            raise CapacityError(f"the pattern has outgrown {LONGEST_SIDE:,} cells, a board's limit")
        board = self._bounded(place.shape, self.generation)
        board.put_all(piece.moved(-place.top, -place.left) for piece in self.pieces(self._place))
        self._board, self._place, self._is_literal = board, place, False

    def _with_margins(self, box: Region, margin: int) -> Region:
        return self.topology.around(box.grown(margin))

    def _local(self, region: Region) -> Region:
        part = region.overlap(self._place)
        return NOWHERE if part.is_empty else part.moved(-self._place.top, -self._place.left)

    def _as(self, literal: bool) -> BoundedBoard:
        if literal != self._is_literal:
            with deferred_signals():
                if self.rule.background(self.generation):
                    self._board.grid().invert()
                self._is_literal = literal
        return self._board
