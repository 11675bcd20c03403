"""A sampling, computed a tile at a time and handed over in strips of whole rows."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.core.pacing import Progress, Report, reporting
from gpuca.core.quantities import format_size
from gpuca.core.region import Region, RegionLike
from gpuca.core.team import RowNumbers, Shares, Team
from gpuca.devices import HOST, Buffer, Device, KernelDevice, check_host_room, lender, open_device
from gpuca.devices.arrays import Array
from gpuca.errors import DeviceError
from gpuca.jobs.journal import Entry
from gpuca.lyapunov.engines import FIRST_CONSTANT_ROW, Engine, Orbits
from gpuca.lyapunov.engines.fallback import NumpyEngine
from gpuca.lyapunov.engines.kernel import KernelEngine
from gpuca.lyapunov.maps import Reals
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.sampling import Sampling
from gpuca.media import Pixels

_CPU_STRIP_BYTES, _GPU_STRIP_BYTES = 4 << 20, 16 << 20
_MOST_TABLE_ENTRIES = 1 << 21
_MOST_STRIPS = 8  # that a team makes at once, since each of its processes gets them all
_WHOLE_BANDS = 24  # rows; a multiple of every device's band
_MOST_STEPS_FOR_NUMPY = 1.5e9  # which take it about half a second
_FEWEST_SAMPLES_FOR_NUMPY = 4000  # since fewer take it about as long


class Workplace(NamedTuple):
    """Where pictures are drawn."""

    device: Device | None
    """None leaves the choice to `chosen`."""
    team: Team

    def chosen(self, sampling: Sampling, precision: str, count: int = 1) -> "Workplace":
        """It depends on the job alone, since chaotic pixels differ from one device to another."""
        if self.device is not None:
            return self
        samples = max(math.prod(sampling.shape) * sampling.side**2, _FEWEST_SAMPLES_FOR_NUMPY)
        if count * samples * sampling.view.steps <= _MOST_STEPS_FOR_NUMPY:
            return Workplace(HOST, self.team)
        needs_float64 = sampling.precision_for(precision) == "float64"
        return Workplace(open_device(None, self.team, needs_float64), self.team)


class Tiling:
    """Making one checks that the device can draw the sampling, and computes nothing."""

    def __init__(
        self, sampling: Sampling, precision: str, place: Workplace, region: RegionLike = None
    ) -> None:
        self.sampling, self.precision = sampling, sampling.precision_for(precision)
        self.place = place.chosen(sampling, precision)
        self.device = device = cast(Device, self.place.device)
        self.region = Region.within(sampling.shape, region, "picture")
        if self.precision == "float64" and not device.has_float64:
            raise DeviceError(
                f"this needs float64, which device {device.name} lacks; use another device, such "
                "as numpy, or ask for float32 and accept its errors"
            )
        self._orbits = Orbits.of(sampling, self.precision)

    def exponent_strips(self, progress: Progress, entry: Entry) -> Iterator[Reals]:
        return self._strips(self._engine().exponents, self.precision, progress, entry)

    def pixel_strips(
        self, colouring: Colouring, progress: Progress, entry: Entry
    ) -> Iterator[Pixels]:
        make_tile = partial(self._engine().pixels, colouring=colouring)
        return self._strips(make_tile, (colouring.dtype, 3), progress, entry)

    def exponents(self, progress: Progress, entry: Entry, on_device: bool = False) -> Array:
        engine = self._engine()
        return self._whole(engine, engine.exponents, self.precision, progress, entry, on_device)

    def pixels(
        self, colouring: Colouring, progress: Progress, entry: Entry, on_device: bool = False
    ) -> Array:
        make_tile = partial((engine := self._engine()).pixels, colouring=colouring)
        return self._whole(engine, make_tile, (colouring.dtype, 3), progress, entry, on_device)

    def facts(self) -> dict[str, Any]:
        sampling = self.sampling
        return {
            "word": sampling.view.word,
            "a": sampling.a,
            "b": sampling.b,
            "width": sampling.shape[1],
            "height": sampling.shape[0],
            "precision": self.precision,
        }

    def _engine(self) -> Engine:
        if isinstance(self.device, KernelDevice):
            return KernelEngine(self.device, self._orbits)
        return NumpyEngine(self._orbits)

    def _strips(
        self,
        make_tile: Callable[..., NDArray[Any]],
        pixel: DTypeLike,
        progress: Progress,
        entry: Entry,
    ) -> Iterator[NDArray[Any]]:
        sampling, region, orbits = self.sampling, self.region, self._orbits
        longest = _MOST_TABLE_ENTRIES // (
            sampling.side * (FIRST_CONSTANT_ROW + orbits.form.constant_count)
        )
        strip_bytes = _GPU_STRIP_BYTES if self.device.is_gpu else _CPU_STRIP_BYTES
        height = min(strip_bytes // (region.columns * np.dtype(pixel).itemsize), longest)
        height = height - height % _WHOLE_BANDS or max(height, 1)
        team = self.place.team
        across = lru_cache(1)(
            lambda left, columns: orbits.table(sampling.across, left + np.arange(columns))
        )
        tell_all = reporting(progress)
        top, shares = region.top, Shares(team, _WHOLE_BANDS // 3)

        def report(pixels: int) -> None:
            tell_all((top - region.top) * region.columns + pixels)

        def computed(rows: RowNumbers, report: Report) -> NDArray[Any]:
            down, tiles = orbits.table(sampling.down, rows), []
            for left in range(region.left, region.right, longest):
                columns = min(longest, region.right - left)

                def tell(share: float, left: int = left, columns: int = columns) -> None:
                    report(int(len(rows) * (left - region.left + share * columns)))

                tiles.append(make_tile(across(left, columns), down, report=tell))
            return np.hstack(tiles) if len(tiles) > 1 else tiles[0]

        earlier = entry.again()
        while top < region.bottom and (strip := next(earlier, None)) is not None:
            top += len(strip)
            yield strip
        while top < region.bottom:
            rows = np.arange(top, min(top + height * min(team.size, _MOST_STRIPS), region.bottom))
            nothing = np.empty((0, region.columns), pixel)
            strip = entry.add(shares.joined(rows, computed, nothing, report))
            top += len(rows)
            report(0)
            yield strip

    def _whole(
        self,
        engine: Engine,
        make_tile: Callable[..., NDArray[Any]],
        pixel: DTypeLike,
        progress: Progress,
        entry: Entry,
        on_device: bool,
    ) -> Array:
        shape, strips = self.region.shape, self._strips(make_tile, pixel, progress, entry)
        size, name = (
            math.prod(shape) * np.dtype(pixel).itemsize,
            f"an array of {format_size(shape)} pixels",
        )
        if on_device and (device := lender(self.device, self.place.team)):
            assert isinstance(engine, KernelEngine)
            device.check_room(name, size)
            engine.fetch = (kept := _Mosaic(device, shape[0], size // shape[0])).add
            deque(strips, maxlen=0)
            return device.lend(kept.buffer, shape + np.dtype(pixel).shape, np.dtype(pixel).base)
        check_host_room(f"{name}, unlike a file,", size)
        whole, top = np.empty(shape, pixel), 0
        for strip in strips:
            whole[top : top + len(strip)] = strip
            top += len(strip)
        return whole


class _Mosaic:
    """Tiles, which come in reading order, put together on the device."""

    def __init__(self, device: KernelDevice, rows: int, pitch: int) -> None:
        self._device, self.buffer = device, device.allocate(rows, pitch)
        self._top = self._left = 0

    def add(self, tile: Buffer, rows: NDArray[Any]) -> None:
        self._device.duplicate(tile, self.buffer, rows[0].nbytes, len(rows), self._top, self._left)
        is_last, self._left = divmod(self._left + rows[0].nbytes, self.buffer.pitch)
        self._top += is_last * len(rows)
