"""Writing the RLE format, a strip at a time."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Words
from gpuca.life.rle_reader import Header

_LINE = 70
_WIDEST_PIECE = 8192  # words

_Numbers = NDArray[np.int64]


def write(file: BinaryIO, header: Header, strips: Iterable[Words]) -> None:
    """`strips` are packed rows, from the top. Every field of the header must be set."""
    assert header.shape is not None
    assert header.position is not None
    (rows, columns), (y, x) = header.shape, header.position
    file.write(f"#CXRLE Pos={x},{y} Gen={header.generation}\n".encode())
    file.write(f"x = {columns}, y = {rows}, rule = {header.rule}\n".encode())

    last_row = last_end = 0
    separator = b""
    for top, left, words in _pieces(strips):
        run_rows, starts, ends = _runs(words)
        if len(run_rows):
            rows_down = np.diff(top + run_rows, prepend=last_row)
            gaps = left + starts - np.where(rows_down > 0, 0, np.append(last_end, left + ends[:-1]))
            file.write(separator + _text(np.stack([rows_down, gaps, ends - starts], axis=1)))
            last_row, last_end, separator = top + int(run_rows[-1]), left + int(ends[-1]), b"\n"
    file.write(b"!\n")


def _pieces(strips: Iterable[Words]) -> Iterator[tuple[int, int, Words]]:
    """Each strip with its row and column. A lone row may be huge, and is cut up."""
    top = 0
    for words in strips:
        width = words.shape[1] if len(words) > 1 else _WIDEST_PIECE
        for first in range(0, words.shape[1], width):
            yield top, 64 * first, words[:, first : first + width]
        top += len(words)


def _runs(words: Words) -> tuple[_Numbers, _Numbers, _Numbers]:
    """The row, start and end of each run of live cells."""
    flat = np.pad(words, ((0, 0), (0, 1))).ravel()
    changes = flat ^ flat << 1
    changes[1:] ^= flat[:-1] >> 63
    busy = np.flatnonzero(changes)
    bits = np.flatnonzero(np.unpackbits(changes[busy].view(np.uint8), bitorder="little").view(bool))
    rows, first_columns = np.divmod(64 * busy, 64 * (words.shape[1] + 1))
    columns = first_columns[bits >> 6] + (bits & 63)
    return rows[bits[::2] >> 6], columns[::2], columns[1::2]


def _text(counts: _Numbers) -> bytes:
    """Lines of text for rows of (count of $, count of b, count of o)."""
    present = np.flatnonzero(counts)
    symbols = np.tile(np.frombuffer(b"$bo", np.uint8), len(counts))[present]
    counts = counts.ravel()[present]
    places = len(str(counts.max()))
    lengths = 1 + (counts > 1)
    for place in range(1, places):
        lengths += counts >= 10**place

    # A line takes the tokens that end within its share of the text, so no token is split.
    # One column is kept for the closing '!'.
    ends = lengths.cumsum()
    last = ends - 1 + (ends - 1) // (_LINE - places - 1)
    text = np.full(last[-1] + 1, ord("\n"), np.uint8)
    text[last] = symbols
    counted = np.flatnonzero(counts > 1)
    last, counts = last[counted], counts[counted]
    while len(counts):
        counts, digits = np.divmod(counts, 10)
        last -= 1
        text[last] = digits + ord("0")
        more = np.flatnonzero(counts)
        last, counts = last[more], counts[more]
    return text.tobytes()
