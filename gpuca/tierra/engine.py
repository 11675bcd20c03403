"""What the kernel driver and the NumPy fallback both do."""

from typing import Any, Protocol

import numpy as np

from gpuca.tierra.state import Bytes, Records


class Arena(Protocol):
    """Memory that holds bodies. Offsets and sizes are whole pages."""

    def read(self, offset: int, size: int) -> Bytes: ...

    def write(self, offset: int, content: Bytes) -> None: ...


class HostArena:
    def __init__(self, size: int) -> None:
        self._bytes = np.zeros(size, np.uint8)

    def read(self, offset: int, size: int) -> Bytes:
        """A view, not a copy."""
        return self._bytes[offset : offset + size]

    def write(self, offset: int, content: Bytes) -> None:
        self._bytes[offset : offset + len(content)] = content


class Engine(Protocol):
    side_by_side: int
    """How many soups run at once."""

    def allocate(self, size: int) -> Arena: ...

    def run(self, records: Records, arena: Any, effort: int) -> None:
        """Advance each soup to its `stop`, or until it has spent about `effort` instructions."""
