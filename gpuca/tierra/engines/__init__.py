"""What the kernel driver and the NumPy fallback both do."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from gpuca.tierra.state import Bytes, Records


class Arena(Protocol):
    """Memory that holds bodies. Offsets and sizes are whole pages."""

    def read(self, offset: int, size: int) -> Bytes: ...

    def write(self, offset: int, content: Bytes) -> None: ...

    def enlarged(self, size: int, used: int) -> "Arena":
        """A new one in the same place, that starts with the same `used` bytes."""


class HostArena:
    def __init__(self, size: int) -> None:
        self._size = size

    @cached_property
    def _bytes(self) -> Bytes:
        """Made on first use, since most waves go straight to a device."""
        return np.zeros(self._size, np.uint8)

    def read(self, offset: int, size: int) -> Bytes:
        """A view, not a copy."""
        return self._bytes[offset : offset + size]

    def write(self, offset: int, content: Bytes) -> None:
        self._bytes[offset : offset + len(content)] = content

    def enlarged(self, size: int, used: int) -> "HostArena":
        larger = HostArena(size)
        larger.write(0, self.read(0, used))
        return larger


class Engine(Protocol):
    side_by_side: int
    """How many soups run at once."""

    def allocate(self, size: int) -> Arena: ...

    def run(self, records: Records, arena: Any, effort: int) -> None:
        """Advance each soup to its `stop`, or until it has spent about `effort` instructions."""
