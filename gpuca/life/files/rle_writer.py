"""Writing the RLE format, a piece at a time."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from gpuca.bits.packing import Cells
from gpuca.bits.sparse import Numbers, Sparse, row_and_column
from gpuca.life.files import Header
from gpuca.life.files.rle_reader import PREFIXES
from gpuca.life.files.run_lengths import LETTERS

_LINE = 70


def write(file: BinaryIO, header: Header, pieces: Iterable[Sparse], states: int) -> None:
    """The pieces come in reading order, and their origin is at the header's position."""
    rows, columns = header.shape or (0, 0)
    file.write(f"#CXRLE {header.place_and_time}\n".encode())
    file.write(header.comment_lines("#C "))
    file.write(f"x = {columns}, y = {rows}, rule = {header.rule}\n".encode())
    symbols = _symbols(states)
    cursor, separator = (0, 0), b""
    for piece in (part for whole in pieces for part in whole.pieces()):
        values, counts, cursor = _tokens(piece, cursor, new_row=len(symbols) - 1)
        file.write(separator + _text(symbols.take(values, axis=0), counts))
        separator = b"\n"
    file.write(b"!\n")


def _symbols(states: int) -> Cells:
    """The text of each state, and then of a row's end, padded in front with zeros."""
    many = [".", *(prefix + letter for prefix in ("", *PREFIXES) for letter in list(LETTERS)[1:])]
    texts = [*("bo" if states == 2 else many[:states]), "$"]
    width = max(map(len, texts))
    return np.array([list(text.encode().rjust(width, b"\0")) for text in texts], np.uint8)


def _tokens(
    piece: Sparse, cursor: tuple[int, int], new_row: int
) -> tuple[Numbers, Numbers, tuple[int, int]]:
    """Each token's state and count, from `cursor` on, and the row and column after the last."""
    # A blank word goes wherever the words do not touch, so that no run spans the gap.
    gaps = np.flatnonzero(np.diff(piece.keys) > 1) + 1
    blanks = np.concatenate([[0], gaps, [len(piece.keys)]])
    keys = np.insert(piece.keys, blanks, piece.keys.take(blanks - 1, mode="clip") + 1)
    cells = Sparse(keys, np.insert(piece.words, blanks, 0, axis=1)).states()
    edges = np.flatnonzero(cells[1:] != cells[:-1])
    edges += 1

    def places(at: Numbers) -> tuple[Numbers, Numbers]:
        rows, columns = row_and_column(keys[at >> 6])
        return rows, 64 * columns + (at & 63)

    # Token i ends at edge i. Those that span a gap are dead, and are measured on the plane.
    values, counts = cells.take(edges - 1).astype(np.int64), np.diff(edges, prepend=0)
    jumps = edges.searchsorted(64 * (blanks[:-1] + np.arange(1, len(blanks))))
    to_y, to_x = places(edges[jumps])
    ends = places(edges[np.append(jumps[1:] - 1, -1)])
    from_y, from_x = (np.append(at, each[:-1]) for at, each in zip(cursor, ends, strict=True))
    moves_down = to_y > from_y
    counts[jumps] = to_x - from_x * ~moves_down
    values = np.insert(values, jumps[moves_down], new_row)
    counts = np.insert(counts, jumps[moves_down], (to_y - from_y)[moves_down])
    return values, counts, (int(ends[0][-1]), int(ends[1][-1]))


def _text(symbols: Cells, counts: Numbers) -> bytes:
    """Lines of tokens, leaving out those whose count is 0."""
    places, units = len(str(counts.max())), np.minimum(counts, 10).astype(np.uint8)
    table = np.zeros((len(counts), places + symbols.shape[1]), np.uint8)
    table[:, places:] = symbols * (units > 0)[:, None]
    table[:, places - 1] = (units + ord("0")) * (units > 1)
    longer = np.flatnonzero(units == 10)
    rest = counts[longer]
    for place in reversed(range(places)):
        rest, digits = np.divmod(rest, 10)
        table[longer, place] = digits + ord("0")
        longer, rest = longer[rest > 0], rest[rest > 0]
    text = table.take(np.flatnonzero(table != 0))

    # A line ends with the first token to pass its share. One column is kept for the closing '!'.
    share = _LINE - table.shape[1]
    breaks = np.arange(share, len(text), share)
    is_last = np.isin(np.arange(256), list(b"$bo" + "".join(LETTERS).encode()))
    for _ in range(table.shape[1] - 1):
        breaks += ~is_last[text[breaks - 1]]
    return np.insert(text, breaks[breaks < len(text)], ord("\n")).tobytes()
