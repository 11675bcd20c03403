"""Where the soups' bodies are kept, and how one gets larger tables.

Consecutive soups form a wave, which shares one arena. If the device cannot hold every wave,
the others wait in the host's memory.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import ceil_div
from gpuca.devices import Device, check_host_room
from gpuca.tierra.engines import Arena, Engine, HostArena
from gpuca.tierra.state import PAGE, BodyLayout, Bytes, Records, enlarged

# The rest of a device is left to the records, the driver and other programs.
_SHARE_OF_DEVICE = 0.9
# An arena is this much larger than its bodies, so that a few can grow with no repacking.
_SPARE = 1 / 16
_ENLARGEMENT = 5 / 4


@dataclass(eq=False)
class Wave:
    soups: range
    size: int
    used: int
    arena: Arena
    on_device: bool

    def move_to(self, arena: Arena, on_device: bool) -> None:
        arena.write(0, self.arena.read(0, self.used))
        self.arena, self.on_device = arena, on_device


def body_sizes(records: Records) -> NDArray[np.int64]:
    rules = records["rules"]
    columns = (column.tolist() for column in (rules["soup_size"], rules["grain_bits"]))
    banks = map(tuple, records["bank"]["room"].tolist())
    keys = list(zip(*columns, records["capacity"].tolist(), banks, strict=True))
    size_of = {key: BodyLayout(*key).size for key in set(keys)}
    return np.array([size_of[key] for key in keys])


def check_room(device: Device, sizes: NDArray[np.int64]) -> None:
    device.check_room("one soup", int(sizes.max() / _SHARE_OF_DEVICE))
    total = int(sizes.sum() * (1 + _SPARE))
    if not device.is_gpu or total > device.memory() * _SHARE_OF_DEVICE:
        check_host_room(f"a batch of {len(sizes):,} soups", total)


class Waves:
    def __init__(self, device: Device, engine: Engine, records: Records) -> None:
        """The bodies start blank. `check_room` must have passed."""
        self._device, self._engine, self._records = device, engine, records
        self._room = int(device.memory() * _SHARE_OF_DEVICE)
        self._waves: list[Wave] = []
        for wave, offsets in self._packed(range(len(records)), body_sizes(records)):
            if self._resident_bytes() + wave.size <= self._room:
                wave.arena, wave.on_device = engine.allocate(wave.size), True
            self._waves.append(wave)
            records["body"][wave.soups.start : wave.soups.stop] = offsets

    @property
    def all_on_device(self) -> bool:
        return all(wave.on_device for wave in self._waves)

    @property
    def size(self) -> int:
        return sum(wave.size for wave in self._waves)

    def read(self, soup: int) -> Bytes:
        record = self._records[soup]
        return self._holding(soup).arena.read(int(record["body"]), BodyLayout.of(record).size)

    def read_part(self, soup: int, part: str) -> Bytes:
        record = self._records[soup]
        extent = BodyLayout.of(record).extent(part)
        first, stop = extent.start // PAGE * PAGE, ceil_div(extent.stop, PAGE) * PAGE
        pages = self._holding(soup).arena.read(int(record["body"]) + first, stop - first)
        return pages[extent.start - first : extent.stop - first]

    def write(self, soup: int, body: Bytes) -> None:
        self._holding(soup).arena.write(int(self._records["body"][soup]), body)

    def bring_in(self, soup: int) -> Wave:
        """The soup's wave, on the device."""
        wave = self._holding(soup)
        if not wave.on_device:
            for other in reversed(self._waves):
                if other.on_device and self._resident_bytes() + wave.size > self._room:
                    other.move_to(HostArena(other.size), on_device=False)
            wave.move_to(self._engine.allocate(wave.size), on_device=True)
        return wave

    def grow(self, soup: int) -> None:
        """Give a soup the tables that it wants."""
        wave, record = self._holding(soup), self._records[soup]
        old = BodyLayout.of(record)
        new = old.grown(record)
        # Outgrown bodies stay where they were, until they take half of the arena.
        soups = self._records[wave.soups.start : wave.soups.stop]
        if wave.used + new.size > wave.size and wave.used < 2 * body_sizes(soups).sum():
            self._enlarge(wave, new.size)
        if wave.used + new.size <= wave.size:
            wave.arena.write(wave.used, enlarged(self.read(soup), old, new))
            record["body"], wave.used = wave.used, wave.used + new.size
        else:
            self._repack(wave, soup, new)
        record["capacity"], record["bank"]["room"] = new.capacity, new.bank
        record["bank"]["is_full"] = 0

    def _enlarge(self, wave: Wave, needed: int) -> None:
        """Where the device has room for the old arena and the new, nothing need leave it."""
        size = int(wave.size * _ENLARGEMENT) // PAGE * PAGE + needed
        most = min(self._room - self._resident_bytes(), self._device.largest_buffer())
        if wave.on_device and size <= most:
            wave.arena, wave.size = wave.arena.enlarged(size, wave.used), size

    def _repack(self, old: Wave, growing: int, layout: BodyLayout) -> None:
        """Into fresh arenas on the host. Nothing changes unless all of it succeeds."""
        soups = slice(old.soups.start, old.soups.stop)
        sizes = body_sizes(self._records[soups])
        sizes[growing - soups.start] = layout.size
        self._device.check_room("one soup", int(layout.size / _SHARE_OF_DEVICE))
        held = sum(
            wave.size for wave in self._waves if not (wave.on_device and self._device.is_gpu)
        )
        check_host_room("giving a soup larger tables", held + int(sizes.sum()))
        packed = list(self._packed(old.soups, sizes))
        for wave, offsets in packed:
            for soup, offset in zip(wave.soups, offsets.tolist(), strict=True):
                body = self.read(soup)
                if soup == growing:
                    body = enlarged(body, BodyLayout.of(self._records[soup]), layout)
                wave.arena.write(offset, body)
        self._records["body"][soups] = np.concatenate([offsets for _, offsets in packed])
        index = self._waves.index(old)
        self._waves[index : index + 1] = [wave for wave, _ in packed]

    def _packed(
        self, soups: range, sizes: NDArray[np.int64]
    ) -> Iterator[tuple[Wave, NDArray[np.int64]]]:
        """Waves of about equal size, with blank arenas on the host, and their soups' offsets."""
        most = min(self._room, self._device.largest_buffer()) // PAGE * PAGE
        while soups:
            ends = np.cumsum(sizes)
            waves = int(ends[-1] * (1 + _SPARE) // most) + 1
            count = max(1, int(np.searchsorted(ends, ends[-1] / waves, "right")))
            used = int(ends[count - 1])
            size = max(used, min(int(used * (1 + _SPARE)) // PAGE * PAGE, most))
            yield Wave(soups[:count], size, used, HostArena(size), False), (ends - sizes)[:count]
            soups, sizes = soups[count:], sizes[count:]

    def _holding(self, soup: int) -> Wave:
        return self._waves[bisect_right(self._waves, soup, key=lambda wave: wave.soups.start) - 1]

    def _resident_bytes(self) -> int:
        return sum(wave.size for wave in self._waves if wave.on_device)
