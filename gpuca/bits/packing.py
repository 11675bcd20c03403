"""Packed rows on the host: cell x is bit x % 64 of word x // 64."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gpuca.core.region import Region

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


def bits_between(starts: NDArray[np.int64], left: int, right: int) -> Words:
    """For words that start at those cells, the bits that stand for left <= x < right."""
    from_left, from_right = (
        np.uint64(ALL_BITS) << np.maximum(edge - starts, 0).astype(np.uint64)
        for edge in (left, right)
    )
    bits: Words = from_left & ~from_right
    return bits


def column_mask(region: Region) -> Words:
    """For each of `region.words`, the bits that are inside the region."""
    starts = 64 * np.arange(region.words.start, region.words.stop)
    return bits_between(starts, region.left, region.right)


def layers_for(states: int) -> int:
    """Layer 0 marks the cells that are not 0, and the others hold the bits of state - 1."""
    return 1 + (states - 2).bit_length()


def layer_bits(cells: Cells, layer: int) -> Cells:
    occupied: Cells = (cells != 0).view(np.uint8)
    return (cells - occupied) >> np.uint8(layer - 1) & np.uint8(1) if layer else occupied


def states_from(layers: Iterable[Cells]) -> Cells:
    """The inverse of `layer_bits`. It reuses the first array."""
    cells, *ages = layers
    for bit, age in enumerate(ages):
        cells += age << bit
    return cells
