"""What steps a board: two grids on one device, and a way to fill one from the other."""

from abc import ABC, abstractmethod
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import DeviceGrid, Grid, HostGrid
from gpuca.bits.sparse import Numbers
from gpuca.core.pacing import Pacer
from gpuca.devices import Device, KernelDevice
from gpuca.life.engines.tiles import Costs, TilePlan, TileTable
from gpuca.life.rules import Rule
from gpuca.life.topology import LONGEST_SIDE, Topology


class State[G: Grid](NamedTuple):
    """Work reads `current` and writes `spare`, and then one assignment replaces the State.

    So wherever Ctrl-C lands, the board and its generation agree.
    """

    current: G
    spare: G
    generation: int
    interleaved: bool = False
    tiles: Numbers = np.empty(0, np.int64)
    """On the plane, the key of each tile of `current` after the first."""

    def swapped(self, generations: int = 0) -> "State[G]":
        later = self.generation + generations
        return self._replace(current=self.spare, spare=self.current, generation=later)


class Engine[G: Grid]:
    state: State[G]
    depth: int
    """The most generations in one pass."""

    def __init__(self, device: Device, topology: Topology, rule: Rule) -> None:
        self.device, self.topology, self.rule = device, topology, rule

    def grid(self) -> G:
        """The current generation as packed rows, to read or write until the next pass."""
        return self.state.current

    def new_grid(self, shape: tuple[int, int], pitch: int) -> G:
        if isinstance(self.device, KernelDevice):
            return cast(G, DeviceGrid(self.device, shape, pitch, self.rule.layers))
        return cast(G, HostGrid(shape, self.rule.layers))

    def two_grids(self, what: str, shape: tuple[int, int], pitch: int) -> tuple[G, G]:
        self.device.check_room(what, self.rule.layers * shape[0] * 8 * pitch, count=2)
        return self.new_grid(shape, pitch), self.new_grid(shape, pitch)


class BoundedEngine[G: Grid](Engine[G], ABC):
    """Its grids are the whole board."""

    counted_rows = range(LONGEST_SIDE)
    """Those whose cells a pass counts."""

    @abstractmethod
    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        """Advance by 1 to `most` generations, adding each one's population to `counts`."""

    def tune(self) -> None:
        """Look for a faster launch shape, if the job so far has paid for that."""

    def population(self) -> int:
        return self.grid().count()

    def copy_rows_out(self, rows: range, target: G, top: int) -> None:
        """To a grid on the same device."""
        target.copy_rows(self.grid(), rows, top, self.topology.shape[1])

    def copy_rows_in(self, source: G, rows: range, top: int) -> None:
        self.grid().copy_rows(source, rows, top, self.topology.shape[1])


class TileEngine[G: Grid](Engine[G], ABC):
    """Its grids are one tile wide, with the plane's tiles one below another."""

    tile_columns: int
    costs: Costs

    @abstractmethod
    def survey(self, tiles: int) -> NDArray[np.uint32]:
        """As life_survey in kernels/life/layout.cl."""

    @abstractmethod
    def step_tiles(
        self,
        plan: TilePlan,
        table: TileTable,
        generations: int,
        pacer: Pacer,
        counts: Numbers | None,
    ) -> None:
        """From the current grid to the spare one."""
