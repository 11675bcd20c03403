"""PNG, written a strip at a time, which imaging libraries do not offer."""

import struct
import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

LONGEST_SIDE = 2**31 - 1


def write_grey(file: BinaryIO, shape: tuple[int, int], strips: Iterable[NDArray[np.uint8]]) -> None:
    """An 8-bit grey picture of `shape`, from strips of whole rows."""
    file.write(b"\x89PNG\r\n\x1a\n")
    _chunk(file, b"IHDR", struct.pack(">IIBBBBB", shape[1], shape[0], 8, 0, 0, 0, 0))
    # Cells make runs and noise. Seeking longer matches is many times slower and gains little.
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    for strip in strips:
        unfiltered = np.pad(strip, ((0, 0), (1, 0)))
        if data := compressor.compress(unfiltered.tobytes()):
            _chunk(file, b"IDAT", data)
    _chunk(file, b"IDAT", compressor.flush())
    _chunk(file, b"IEND", b"")


def _chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
