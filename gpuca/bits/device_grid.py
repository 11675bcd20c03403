"""A grid in a device's memory, served by kernels/bits.cl."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.grid import Edges, Grid, Places
from gpuca.bits.packing import Words
from gpuca.core.quantities import ceil_div
from gpuca.core.region import Region
from gpuca.devices import Buffer, Kernel, KernelDevice
from gpuca.devices.arrays import Array

FILES = ("split_mix.h", "bits.cl")
KERNELS = ("fill_random", "count_bits", "count_mesh", "copy_tiles", "pack_cells", "unpack_cells")


class DeviceGrid(Grid):
    def __init__(
        self, device: KernelDevice, shape: tuple[int, int], pitch: int, layers: int = 1
    ) -> None:
        """`pitch` is the number of 64-bit words from one row to the next. Planes follow in turn."""
        self.shape, self.layers = shape, layers
        self.buffer = device.allocate(layers * shape[0], 8 * pitch)
        self._device = device
        self.pitch = pitch

    def read(self, region: Region, layer: int = 0) -> Words:
        words = np.empty((region.rows, len(region.words)), np.uint64)
        top = layer * self.shape[0] + region.top
        self._device.read(self.buffer, words, top, region.words.start)
        return words

    def write(self, region: Region, words: Words, layer: int = 0) -> None:
        top = layer * self.shape[0] + region.top
        self._device.write(self.buffer, words, top, region.words.start)

    def write_cells(self, region: Region, cells: Array) -> None:
        if (borrowed := self._device.borrow(cells)) is None:
            return super().write_cells(region, cells)
        place = (*self._place(region), borrowed, 0, region.columns)
        self._kernel("pack_cells").spread(region.rows * len(region.words), *place, cost=16)
        return self._device.wait()  # before the array is given back

    def unpack_into(self, cells: Buffer, region: Region, first: int, pitch: int) -> None:
        place = (*self._place(region), cells, first, pitch)
        self._kernel("unpack_cells").spread(region.rows * region.columns, *place)
        self._device.wait()

    def _place(self, region: Region) -> tuple[Buffer | int, ...]:
        layers = self.shape[0] * self.pitch, self.layers
        return self.buffer, self.pitch, *layers, region.top, region.left, region.right

    def copy_tiles(self, source: Self, origins: Places, to: Places, shape: tuple[int, int]) -> None:
        starts = [
            np.add.outer(grid.shape[0] * np.arange(source.layers), y) * grid.pitch + x // 64
            for grid, (y, x) in ((source, origins), (self, to))
        ]
        if tiles := starts[0].size:
            rows, words, moves = shape[0], shape[1] // 64, np.stack(starts, axis=-1)
            ends = (source.buffer, source.pitch, self.buffer, self.pitch)
            self._kernel("copy_tiles").spread(
                tiles * rows, *ends, self._device.buffer_from(moves), rows, words, cost=words
            )
            self._device.wait()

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
