"""Running soups with kernels/tierra/run.cl."""

from functools import partial
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import ceil_div
from gpuca.devices import KernelDevice, Tuner
from gpuca.tierra.genomes.instructions import SET_0
from gpuca.tierra.state import PAGE, RECORD, Bytes, Records

_PARTS = "state soup search holes queue genebank cells watch reaper birth cpu slicer census"
FILES = (
    "reals.h",
    "split_mix.h",
    *(f"tierra/{part}.h" for part in _PARTS.split()),
    "tierra/run.cl",
)

WARP = 32

# Trials are held only where most soups have enough instructions left for all of them.
_TRIAL_EFFORT, _ROOM_FOR_TRIALS = 10_000, 100_000
_SECONDS_A_TRIAL = 0.2


def observed(records: Records) -> tuple[bool, bool]:
    """Whether any soup has a genebank, and whether any has watch bits."""
    return bool(records["bank"]["room"].any()), bool(records["rules"]["watched"].any())


def constants(genebank: bool, watch: bool) -> dict[str, int | str]:
    features = {"GENEBANK": int(genebank), "WATCH": int(watch)}
    return {"REAL_BITS": 32, "VECTOR": 1, "INSTRUCTIONS": SET_0.enumerators, **features}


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
        self._observed, self._tuners = observed(records), dict[int, Tuner[int]]()
        wanted = constants(*self._observed)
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
        return self._tuner(soups).best

    def run(self, records: Records, arena: DeviceArena, effort: int) -> None:
        if np.median(records["stop"] - records["clock"]) >= _ROOM_FOR_TRIALS:
            self._tuner(len(records)).improve(partial(self._seconds_each, records, arena))
        self._launch(records, arena, effort, self.spacing(len(records)))

    def _tuner(self, soups: int) -> Tuner[int]:
        """Soups in one warp wait for each other's branches, so they spread out if there is room."""
        widest = self._kernel.group_size
        room = max(self.side_by_side // soups, 1).bit_length() - 1
        if (usual := min(1 << room, widest)) not in self._tuners:
            spacings = [
                each for each in (usual, usual // 2, 2 * usual, usual // 4) if 0 < each <= widest
            ]
            topic = f"Tierra, {self._observed}, usually spaced by {usual}"
            self._tuners[usual] = Tuner(self._device, topic, spacings, _SECONDS_A_TRIAL)
        return self._tuners[usual]

    def _seconds_each(self, records: Records, arena: DeviceArena, spacing: int) -> float:
        """For an instruction. The soups really run, which they may do in pieces of any length."""
        before, start = int(records["clock"].sum()), perf_counter()
        self._launch(records, arena, _TRIAL_EFFORT, spacing)
        return (perf_counter() - start) / max(int(records["clock"].sum()) - before, 1)

    def _launch(self, records: Records, arena: DeviceArena, effort: int, spacing: int) -> None:
        soups, rows = len(records), records.view(np.uint8).reshape(len(records), -1)
        self._device.write(self._records, rows)
        groups = ceil_div(soups * spacing, self._kernel.group_size)
        self._kernel.launch(
            0, groups, spacing, soups, effort, self._records, arena.buffer, self._tables
        )
        self._device.read(self._records, rows)
