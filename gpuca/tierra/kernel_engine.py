"""Running soups with kernels/tierra/run.cl."""

import numpy as np
from numpy.typing import NDArray

from gpuca.devices import KernelDevice
from gpuca.quantities import ceil_div
from gpuca.tierra.state import PAGE, RECORD, Bytes, Records

_PARTS = "state soup search holes queue genebank cells watch reaper birth cpu slicer census"
FILES = (
    "reals.h",
    "split_mix.h",
    *(f"tierra/{part}.h" for part in _PARTS.split()),
    "tierra/run.cl",
)

WARP = 32


def observed(records: Records) -> tuple[bool, bool]:
    """Whether any soup has a genebank, and whether any has watch bits."""
    return bool(records["bank"]["room"].any()), bool(records["rules"]["watched"].any())


def constants(genebank: bool, watch: bool) -> dict[str, int]:
    return {"REAL_BITS": 32, "VECTOR": 1, "GENEBANK": int(genebank), "WATCH": int(watch)}


class DeviceArena:
    def __init__(self, device: KernelDevice, size: int) -> None:
        self._device = device
        self.buffer = device.allocate(size // PAGE, PAGE)

    def read(self, offset: int, size: int) -> Bytes:
        pages = np.empty((size // PAGE, PAGE), np.uint8)
        self._device.read(self.buffer, pages, offset // PAGE)
        return pages.ravel()

    def write(self, offset: int, content: Bytes) -> None:
        self._device.write(self.buffer, content.reshape(-1, PAGE), offset // PAGE)

    def enlarged(self, size: int, used: int) -> "DeviceArena":
        larger = DeviceArena(self._device, size)
        self._device.duplicate(self.buffer, larger.buffer, used)
        return larger


class KernelEngine:
    def __init__(self, device: KernelDevice, records: Records, tables: NDArray[np.uint64]) -> None:
        self._device = device
        # Small groups, since the items of a group share nothing and all wait for its slowest.
        group_size = min(device.group_size, WARP)
        wanted = constants(*observed(records))
        self._kernel = device.build(FILES, ["tierra_run"], wanted, group_size)["tierra_run"]
        device.check_room("the table of SlicePow's powers", tables.nbytes)
        self._tables = device.buffer_from(tables)
        self._records = device.allocate(len(records), RECORD.itemsize)
        self.side_by_side = self._kernel.resident_groups * self._kernel.group_size

    def allocate(self, size: int) -> DeviceArena:
        return DeviceArena(self._device, size)

    def crowd(self) -> None:
        """Put soups side by side in a warp, however few they are."""
        self.side_by_side = min(self.side_by_side, self._kernel.group_size)

    def spacing(self, soups: int) -> int:
        """Soups in one warp wait for each other's branches, so they spread out if there is room."""
        return min(
            self._kernel.group_size, 1 << max(self.side_by_side // soups, 1).bit_length() - 1
        )

    def run(self, records: Records, arena: DeviceArena, effort: int) -> None:
        soups, rows = len(records), records.view(np.uint8).reshape(len(records), -1)
        spacing = self.spacing(soups)
        self._device.write(self._records, rows)
        groups = ceil_div(soups * spacing, self._kernel.group_size)
        self._kernel.launch(
            0, groups, spacing, soups, effort, self._records, arena.buffer, self._tables
        )
        self._device.read(self._records, rows)
