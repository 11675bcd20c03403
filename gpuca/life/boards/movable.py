"""A board that starts on NumPy, and moves to the best device if its job turns out large."""

import math
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from time import perf_counter

from gpuca.bits.grid import Window
from gpuca.bits.sparse import Numbers, Sparse
from gpuca.core.pacing import Pacer
from gpuca.core.region import NOWHERE, Region
from gpuca.devices import HOST, UNDECIDED, Device
from gpuca.life.boards.base import Board, Draw
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology

# What NumPy takes, roughly.
_SECONDS_A_GENERATION, _SECONDS_AN_UPDATE = 1e-5, 1e-10
# Moving a board is slower than stepping it, so a large one is made where it is likely to end up.
_LIKELY_GENERATIONS = 100


class MovableBoard(Board):
    def __init__(
        self,
        topology: Topology,
        rule: Rule,
        generation: int,
        empty_board: Callable[[Device, int], Board],
    ) -> None:
        self.topology, self.rule, self._empty_board = topology, rule, empty_board
        self._kernel = f"Life, {rule}, {topology.boundary.name}"
        self.device = self._choice(topology.cells or 0, _LIKELY_GENERATIONS)
        self._board = empty_board(HOST if self.device is UNDECIDED else self.device, generation)

    @property
    def generation(self) -> int:
        return self._board.generation

    def population(self) -> int:
        return self._board.population()

    def live_box(self) -> Region:
        return self._board.live_box()

    def windows(self, region: Region) -> Iterator[Window]:
        return self._board.windows(region)

    def pieces(self, region: Region) -> Iterator[Sparse]:
        return self._board.pieces(region)

    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        self._board.put(cells, cleared)

    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        if self.device is UNDECIDED and not self.topology.is_bounded:
            self.move_to(self._choice(math.prod(shape), _LIKELY_GENERATIONS))
        self._board.fill(shape, draw)

    def expect(self, generations: int) -> None:
        if self.device is UNDECIDED:
            self.move_to(self._choice(self.busy_cells(), generations))

    def tune(self) -> None:
        self._board.tune()

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        if self.device is UNDECIDED:
            self.move_to(self._choice(0, 0))
        start = perf_counter()
        self._board.run_pass(most, pacer, counts)
        UNDECIDED.spend(self._kernel, perf_counter() - start)

    def move_to(self, device: Device) -> None:
        if device.name != self.device.name:
            board = self._empty_board(device, self.generation)
            board.copy_from(self._board)
            self._board = board
        self.device = device

    @cached_property
    def _pacer(self) -> Pacer:
        # It must follow the board, without a cycle that would keep the board's memory.
        board = weakref.proxy(self)
        return Pacer(lambda: board.device.wait())

    def _choice(self, cells: int, generations: int) -> Device:
        seconds = generations * (_SECONDS_A_GENERATION + cells * _SECONDS_AN_UPDATE)
        return UNDECIDED.choice(self._kernel, seconds)
