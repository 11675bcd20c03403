"""A grid in a device's memory, served by kernels/bits.cl."""

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.grid import Edges, Grid
from gpuca.bits.packing import Words
from gpuca.devices import Kernel, KernelDevice
from gpuca.quantities import ceil_div
from gpuca.region import Region

FILES = ("split_mix.h", "bits.cl")
KERNELS = ("fill_random", "count_bits", "count_mesh")


class DeviceGrid(Grid):
    def __init__(self, device: KernelDevice, shape: tuple[int, int], pitch: int) -> None:
        """`pitch` is the number of 64-bit words from one row to the next."""
        self.shape = shape
        self.buffer = device.allocate(shape[0], 8 * pitch)
        self._device = device
        self.pitch = pitch

    def read(self, region: Region) -> Words:
        words = np.empty((region.rows, len(region.words)), np.uint64)
        self._device.read(self.buffer, words, region.top, region.words.start)
        return words

    def write(self, region: Region, words: Words) -> None:
        self._device.write(self.buffer, words, region.top, region.words.start)

    def count(self) -> int:
        kernel = self._kernel("count_bits")
        words = self.shape[0] * self.pitch
        totals = np.empty((1, ceil_div(words, kernel.span(1))), np.uint32)
        result = self._device.allocate(1, totals.nbytes)
        kernel.spread(words, self.buffer, result)
        self._device.read(result, totals)
        return int(totals.sum(dtype=np.uint64))

    def _fill_random(self, region: Region, seed: int, threshold: int) -> None:
        place = (self.buffer, self.pitch, region.top, region.left, region.right)
        words = region.rows * len(region.words)
        self._kernel("fill_random").spread(words, *place, seed, threshold, cost=8)
        self._device.wait()

    def _count_mesh(self, row_edges: Edges, column_edges: Edges) -> NDArray[np.uint32]:
        counts = np.empty((len(row_edges) - 1, len(column_edges) - 1), np.uint32)
        result = self._device.allocate(len(counts), counts[0].nbytes)
        edges = [self._device.buffer_from(each) for each in (row_edges, column_edges)]
        cost = int(np.diff(row_edges).max()) * ceil_div(int(np.diff(column_edges).max()), 64)
        self._kernel("count_mesh").spread(
            counts.size, self.buffer, self.pitch, *edges, counts.shape[1], result, cost=cost
        )
        self._device.read(result, counts)
        return counts

    def _kernel(self, name: str) -> Kernel:
        return self._device.build(FILES, KERNELS)[name]
