"""Packed rows on the host: cell x is bit x % 64 of word x // 64."""

import numpy as np
from numpy.typing import NDArray

from gpuca.region import Region

Words = NDArray[np.uint64]
Cells = NDArray[np.uint8]

ALL_BITS = 2**64 - 1


def pack(cells: Cells, offset: int = 0) -> Words:
    """Rows of cells as words, with the first cell at bit `offset`."""
    if offset:
        cells = np.pad(cells, ((0, 0), (offset, 0)))
    packed = np.packbits(cells, axis=1, bitorder="little")
    octets = np.zeros((len(packed), packed.shape[1] + -packed.shape[1] % 8), np.uint8)
    octets[:, : packed.shape[1]] = packed
    return octets.view(np.uint64)


def unpack(words: Words, columns: int) -> Cells:
    return np.unpackbits(words.view(np.uint8), axis=1, count=columns, bitorder="little")


def column_mask(region: Region) -> Words:
    """For each of `region.words`, the bits that are inside the region."""
    mask = np.full(len(region.words), ALL_BITS, np.uint64)
    mask[0] <<= region.left % 64
    mask[-1] &= ALL_BITS >> -region.right % 64
    return mask
