"""A frame, computed a tile at a time and handed over in strips of whole rows."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.devices import HOST, Buffer, Device, KernelDevice, check_host_room, lender, open_device
from gpuca.devices.arrays import Array
from gpuca.errors import DeviceError
from gpuca.lyapunov.engine import Engine
from gpuca.lyapunov.frame import Frame
from gpuca.lyapunov.kernel_engine import KernelEngine
from gpuca.lyapunov.numpy_engine import NumpyEngine
from gpuca.lyapunov.orbits import FIRST_CONSTANT_ROW, Orbits, Reals
from gpuca.lyapunov.palette import Colouring
from gpuca.media import Pixels
from gpuca.pacing import Progress, Report, reporting
from gpuca.quantities import format_size
from gpuca.region import Region, RegionLike
from gpuca.scope import scope
from gpuca.team import Rows, Shares

_CPU_STRIP_BYTES, _GPU_STRIP_BYTES = 4 << 20, 16 << 20
_MOST_TABLE_ENTRIES = 1 << 21
_MOST_STRIPS = 8  # that a team makes at once, since each of its processes gets them all
_WHOLE_BANDS = 24  # rows; a multiple of every device's band
_MOST_STEPS_FOR_NUMPY = 1.5e9  # which take it about half a second
_FEWEST_SAMPLES_FOR_NUMPY = 4000  # since fewer take it about as long


def device_for(named: Device | None, frame: Frame, precision: str, frames: int = 1) -> Device:
    """It depends on the job alone, since chaotic pixels differ from one device to another."""
    if named is not None:
        return named
    samples = max(math.prod(frame.shape) * frame.side**2, _FEWEST_SAMPLES_FOR_NUMPY)
    if frames * samples * frame.view.steps <= _MOST_STEPS_FOR_NUMPY:
        return HOST
    return open_device(needs_float64=frame.precision_for(precision) == "float64")


class Tiling:
    """Making one checks that the device can draw the frame, and computes nothing."""

    def __init__(
        self, frame: Frame, precision: str, device: Device, region: RegionLike = None
    ) -> None:
        self.frame, self.precision, self.device = frame, frame.precision_for(precision), device
        self.region = Region.within(frame.shape, region, "picture")
        if self.precision == "float64" and not device.has_float64:
            raise DeviceError(
                f"this needs float64, which device {device.name} lacks; use another device, such "
                "as numpy, or ask for float32 and accept its errors"
            )
        self._orbits = Orbits.of(frame, self.precision)

    def exponent_strips(self, progress: Progress = None) -> Iterator[Reals]:
        return self._strips(self._engine().exponents, self.precision, progress)

    def pixel_strips(self, colouring: Colouring, progress: Progress = None) -> Iterator[Pixels]:
        make_tile = partial(self._engine().pixels, colouring=colouring)
        return self._strips(make_tile, (colouring.dtype, 3), progress)

    def exponents(self, progress: Progress = None, on_device: bool = False) -> Array:
        engine = self._engine()
        return self._whole(engine, engine.exponents, self.precision, progress, on_device)

    def pixels(
        self, colouring: Colouring, progress: Progress = None, on_device: bool = False
    ) -> Array:
        make_tile = partial((engine := self._engine()).pixels, colouring=colouring)
        return self._whole(engine, make_tile, (colouring.dtype, 3), progress, on_device)

    def facts(self) -> dict[str, Any]:
        frame = self.frame
        return {
            "word": frame.view.word,
            "a": frame.a,
            "b": frame.b,
            "width": frame.shape[1],
            "height": frame.shape[0],
            "precision": self.precision,
        }

    def _engine(self) -> Engine:
        if isinstance(self.device, KernelDevice):
            return KernelEngine(self.device, self._orbits)
        return NumpyEngine(self._orbits)

    def _strips(
        self, make_tile: Callable[..., NDArray[Any]], pixel: DTypeLike, progress: Progress
    ) -> Iterator[NDArray[Any]]:
        frame, region, orbits = self.frame, self.region, self._orbits
        longest = _MOST_TABLE_ENTRIES // (frame.side * (FIRST_CONSTANT_ROW + orbits.constant_count))
        strip_bytes = _GPU_STRIP_BYTES if self.device.is_gpu else _CPU_STRIP_BYTES
        height = min(strip_bytes // (region.columns * np.dtype(pixel).itemsize), longest)
        height = height - height % _WHOLE_BANDS or max(height, 1)
        team, journal = scope()
        across = lru_cache(1)(
            lambda left, columns: orbits.table(frame.across, left + np.arange(columns))
        )
        tell_all = reporting(progress)
        top, shares = region.top, Shares(team, _WHOLE_BANDS // 3)

        def report(pixels: int) -> None:
            tell_all((top - region.top) * region.columns + pixels)

        def computed(rows: Rows, report: Report) -> NDArray[Any]:
            down, tiles = orbits.table(frame.down, rows), []
            for left in range(region.left, region.right, longest):
                columns = min(longest, region.right - left)

                def tell(share: float, left: int = left, columns: int = columns) -> None:
                    report(int(len(rows) * (left - region.left + share * columns)))

                tiles.append(make_tile(across(left, columns), down, report=tell))
            return np.hstack(tiles) if len(tiles) > 1 else tiles[0]

        for strip in journal.again(lambda: top == region.bottom):  # noqa: B023
            top += len(strip)
            yield strip
        while top < region.bottom:
            rows = np.arange(top, min(top + height * min(team.size, _MOST_STRIPS), region.bottom))
            nothing = np.empty((0, region.columns), pixel)
            strip = journal.add(shares.joined(rows, computed, nothing, report))
            top += len(rows)
            report(0)
            yield strip

    def _whole(
        self,
        engine: Engine,
        make_tile: Callable[..., NDArray[Any]],
        pixel: DTypeLike,
        progress: Progress,
        on_device: bool,
    ) -> Array:
        shape, strips = self.region.shape, self._strips(make_tile, pixel, progress)
        size, name = (
            math.prod(shape) * np.dtype(pixel).itemsize,
            f"an array of {format_size(shape)} pixels",
        )
        if on_device and (device := lender(self.device, scope().team)):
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
