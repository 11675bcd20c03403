"""Where the step kernel adds up each generation's population."""

from dataclasses import replace

import numpy as np

from gpuca.bits.sparse import Numbers
from gpuca.devices import KernelDevice
from gpuca.quantities import ceil_div

LONGEST_RUN = 1024
"""The generations that it has room for."""

_FEWEST_COUNTERS = 16  # so that groups seldom wait for each other


class Tally:
    """A row of 32-bit counters for each generation, which a pass's groups share out."""

    def __init__(self, device: KernelDevice, counters: int) -> None:
        self._device, self.counters = device, counters
        self.buffer = device.allocate(LONGEST_RUN, 4 * counters)

    @staticmethod
    def counters_for(groups: int, cells_a_group: int) -> int:
        return max(ceil_div(groups, (2**32 - 1) // cells_a_group), _FEWEST_COUNTERS)

    def clear(self, generations: int) -> None:
        self._device.clear(replace(self.buffer, rows=generations))

    def add_to(self, counts: Numbers, generations: int) -> None:
        self._device.read(self.buffer, each := np.empty((generations, self.counters), np.uint32))
        counts[:generations] += each.sum(axis=1, dtype=np.int64)
