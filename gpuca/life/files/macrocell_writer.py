"""Writing Golly's macrocell format, which macrocell_reader.py describes."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from gpuca.bits.sparse import KEYS_A_ROW, Numbers, Sparse, row_and_column
from gpuca.life.files import Header
from gpuca.life.files.macrocell_reader import LEAF_LEVEL

BYTES_A_LEAF = 160
"""Of host memory, for each square of 8 cells a side or, with more than two states, each cell."""

_ROWS = [f"{n:08b}"[::-1].rstrip("0").translate({48: ".", 49: "*"}) + "$" for n in range(256)]
_LINES_A_PIECE = 1 << 14


def write(file: BinaryIO, header: Header, pieces: Iterable[Sparse], states: int) -> None:
    """The pieces' origin is at the header's position."""
    top, left = header.position or (0, 0)
    cells = Sparse.joined(piece.moved(top - 1, left) for piece in pieces)
    box = cells.extent()
    root = max(max(-box.top, -box.left, box.bottom, box.right) - 1, 8).bit_length() + 1
    # The level tells a whole file from one that ends with a lesser node.
    level = root if len(cells.keys) else 0
    file.write(f"[M2] (gpuca, level {level})\n#R {header.rule}\n#G {header.generation}\n".encode())
    file.write(header.comment_lines("#C "))
    if not level:
        return
    if states > 2:
        (y, x, values), lowest, written = cells.cells(), 0, 0
        nodes = values.astype(np.int64)
    else:
        (y, x, nodes), lowest = _write_leaves(file, cells), LEAF_LEVEL
        written = int(nodes.max())
    y, x = (each + (1 << root - lowest - 1) for each in (y, x))
    for level in range(lowest + 1, root + 1):
        order = np.lexsort((x >> 1, y >> 1))
        y, x, nodes = y[order], x[order], nodes[order]
        firsts = np.flatnonzero(np.diff(y >> 1, prepend=-1) | np.diff(x >> 1, prepend=-1))
        parents = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(y)))
        children = np.zeros((len(firsts), 4), np.int64)
        children[parents, 2 * (y & 1) + (x & 1)] = nodes
        distinct, which = _distinct(children)
        for piece in _in_pieces(distinct):
            file.write(
                (f"{level} %d %d %d %d\n" * len(piece) % tuple(piece.ravel().tolist())).encode()
            )
        y, x, nodes = y[firsts] >> 1, x[firsts] >> 1, written + 1 + which
        written += len(distinct)


def _write_leaves(file: BinaryIO, cells: Sparse) -> tuple[Numbers, Numbers, Numbers]:
    """Gives the row and column of each square, and its node."""
    rows, columns = row_and_column(cells.keys)
    keys, which = np.unique((rows >> 3) * KEYS_A_ROW + columns, return_inverse=True)
    words = np.zeros((len(keys), 8), np.uint64)
    words[which, rows & 7] = cells.words[0]
    leaves = words.view(np.uint8).reshape(-1, 8, 8).swapaxes(1, 2).ravel().view(np.uint64)
    live = np.flatnonzero(leaves)
    distinct, nodes = np.unique(leaves[live], return_inverse=True)
    texts = np.array([_ROWS, [row + "\n" for row in _ROWS]], object)
    for piece in _in_pieces(distinct[:, None].view(np.uint8)):
        file.write("".join(texts[np.arange(8) // 7, piece].ravel().tolist()).encode())
    rows, columns = row_and_column(keys[live >> 3])
    return rows, 8 * columns + (live & 7), nodes + 1


def _distinct(children: Numbers) -> tuple[Numbers, Numbers]:
    """As np.unique along the first axis, which is many times slower."""
    halves = np.unique(children[:, ::2] << 32 | children[:, 1::2], return_inverse=True)[1]
    _, firsts, which = np.unique(halves[:, 0] << 32 | halves[:, 1], True, True)
    return children[firsts], which


def _in_pieces(lines: Numbers) -> list[Numbers]:
    return np.array_split(lines, len(lines) // _LINES_A_PIECE + 1)
