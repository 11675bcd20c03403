"""Running soups with no device, one after another."""

import numpy as np
from numpy.typing import NDArray

from gpuca.tierra.engines import HostArena
from gpuca.tierra.machine.run import run_soup
from gpuca.tierra.machine.soup import opened
from gpuca.tierra.state import BodyLayout, Records


class NumpyEngine:
    side_by_side = 1

    def __init__(self, tables: NDArray[np.uint64]) -> None:
        self._tables = tables

    def allocate(self, size: int) -> HostArena:
        return HostArena(size)

    def run(self, records: Records, arena: HostArena, effort: int) -> None:
        records["effort_spent"] = 0
        for index in np.flatnonzero(records["stop"] != records["census_clock"]):
            body = arena.read(int(records["body"][index]), BodyLayout.of(records[index]).size)
            with opened(records[index : index + 1], body, self._tables) as soup:
                run_soup(soup, effort)
