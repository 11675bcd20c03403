"""Cells as an array that stays on the GPU, for other libraries."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.bits.device_grid import DeviceGrid
from gpuca.bits.stored import Window
from gpuca.devices import HOST, KernelDevice
from gpuca.devices.arrays import Array, working_on
from gpuca.region import Region

_ONLY_COPIES = "the cells are packed, so they can be given only as a copy"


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
