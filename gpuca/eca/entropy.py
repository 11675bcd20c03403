"""The block entropy of rows."""

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Words, pack
from gpuca.eca.rows import Rows
from gpuca.quantities import whole_number
from gpuca.region import STRIP_CELLS, Region

_LONGEST_BLOCK = 20
_BINS_AT_ONCE = 1 << 22


def checked_length(length: int, width: int) -> int:
    return whole_number(length, "the length of a block", 1, min(_LONGEST_BLOCK, width))


def block_entropies(rows: Rows, length: int) -> NDArray[np.float64]:
    """In bits. Blocks start at every cell, and on a torus they go round the ends."""
    whole, entropies = rows.region(), []
    together = max(1, min(_BINS_AT_ONCE >> length, STRIP_CELLS // whole.columns))
    for top in range(0, whole.rows, together):
        group = whole._replace(top=top, rows=min(together, whole.rows - top))
        counts = np.zeros((group.rows, 1 << length), np.int64)
        for left in range(group.left, group.right - length + 1, STRIP_CELLS):
            columns = min(STRIP_CELLS + length - 1, group.right - left)
            part = rows.grid.packed(group._replace(left=left, columns=columns))
            counts += _block_counts(part, columns, length)
        if rows.boundary == "torus" and length > 1:
            counts += _block_counts(_seam(rows, group, length - 1), 2 * length - 2, length)
        shares = counts / counts.sum(axis=1, keepdims=True)
        entropies.append((shares * np.log2(1 / np.where(counts, shares, 1))).sum(axis=1))
    return np.concatenate(entropies)


def _seam(rows: Rows, group: Region, cells: int) -> Words:
    ends = (group._replace(left=left, columns=cells) for left in (group.right - cells, group.left))
    return pack(np.hstack([rows.grid.cells(end) for end in ends]))


def _block_counts(words: Words, cells: int, length: int) -> NDArray[np.int64]:
    octets = np.pad(words.view(np.uint8), ((0, 0), (0, 3)))
    # The 32 cells from each byte on.
    shape, strides = (len(octets), octets.shape[1] - 3), (octets.strides[0], 1)
    windows = np.ndarray(shape, np.uint32, octets, strides=strides).astype(np.int64)
    bins = np.arange(len(words))[:, None] << length
    counts = np.zeros(len(words) << length, np.int64)
    for bit in range(min(8, cells - length + 1)):
        blocks = windows[:, : (cells - length - bit) // 8 + 1] >> bit & (1 << length) - 1
        counts += np.bincount((blocks + bins).ravel(), minlength=len(counts))
    return counts.reshape(len(words), -1)
