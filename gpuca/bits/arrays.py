"""Cells as other libraries' arrays, which may be on a GPU: taking them in, and giving them out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpuca.bits.device_grid import DeviceGrid
from gpuca.bits.grid import Grid, Window
from gpuca.bits.packing import layer_bits, layers_for, pack
from gpuca.bits.sparse import Sparse
from gpuca.core.region import Region
from gpuca.devices import HOST, KernelDevice
from gpuca.devices.arrays import Array, as_array, on_host, working_on
from gpuca.errors import InputError

_ONLY_COPIES = "the cells are packed, so they can be given only as a copy"


class ArrayPattern:
    """The array may be on a GPU."""

    def __init__(self, cells: ArrayLike, states: int = 2) -> None:
        wanted = f"cells must be a 2-D array of 0 {'and' if states == 2 else 'to'} {states - 1}"
        try:
            self._cells = as_array(cells)
        except (TypeError, ValueError, BufferError) as error:
            raise InputError(f"{wanted}: {error}") from error
        if self._cells.ndim != 2 or self._cells.dtype.kind not in "biuf":
            raise InputError(
                f"{wanted}, not one of shape {self._cells.shape} and type {self._cells.dtype}"
            )
        self.extent, self._states = Region(0, 0, *self._cells.shape), states

    def check(self) -> None:
        """Otherwise a bad cell is found only when it is reached."""
        for tile in self.extent.tiles():
            self._checked(tile)

    def draw(self, grid: Grid, top: int = 0, left: int = 0, part: Region | None = None) -> None:
        """Put `part`, or all, on a grid, where the array's first cell is (top, left)."""
        for tile in (part or self.extent).tiles():
            grid.write_cells(tile.moved(top, left), self._checked(tile))

    def pieces(self) -> Iterator[Sparse]:
        for strip in self.extent.strips():
            cells = on_host(self._checked(strip))
            layers = [pack(layer_bits(cells, layer)) for layer in range(layers_for(self._states))]
            yield Sparse.from_region(np.array(layers), strip)

    def _checked(self, part: Region) -> Array:
        given = self._cells[part.slices_in(self.extent)]
        with working_on(given), np.errstate(invalid="ignore"):
            cells = given.astype(np.uint8, copy=False)
            is_exact = given.dtype.kind == "b" or cells is given or (cells == given).all()
            if is_exact and not (cells.size and cells.max() >= self._states):
                return cells
            given, cells = on_host(given), on_host(cells)
        row, column = np.argwhere((cells != given) | (cells >= self._states))[0]
        raise InputError(
            f"cells must be 0 {'or' if self._states == 2 else 'to'} {self._states - 1}, but "
            f"row {part.top + row}, column {part.left + column} is {given[row, column]}"
        )


def cells_on(
    device: KernelDevice, windows: Iterable[Window], region: Region, shape: tuple[int, ...]
) -> Array:
    """The cells of `region`, reshaped. Those that no window shows are dead."""
    device.check_room("an array of those cells", size := max(math.prod(shape), 1))
    buffer = device.allocate(1, size)
    for part, grid, source in windows:
        assert isinstance(grid, DeviceGrid)
        first = (part.top - region.top) * region.columns + part.left - region.left
        grid.unpack_into(buffer, source, first, region.columns)
    return device.lend(buffer, shape, np.dtype(np.uint8))


class Exported(ABC):
    """Lets `numpy.asarray`, or `from_dlpack` of CuPy, PyTorch or JAX, take a copy of the cells."""

    @abstractmethod
    def to_numpy(self) -> NDArray[np.uint8]: ...

    @abstractmethod
    def to_array(self) -> Array: ...

    @abstractmethod
    def _lender(self) -> KernelDevice | None:
        """The device on which `to_array` leaves them, if any."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(_ONLY_COPIES)
        return np.asarray(self.to_numpy(), dtype)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        if copy is False:
            raise BufferError(_ONLY_COPIES)
        with working_on(cells := self.to_array()):
            return cells.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (self._lender() or HOST).dlpack_device
