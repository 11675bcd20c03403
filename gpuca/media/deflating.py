"""Compressing a picture in blocks of rows, on threads, while the next rows are computed."""

__lazy_modules__ = ["concurrent.futures"]

import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from gpuca.media import Header, Pixels

_BLOCK_BYTES = 1 << 20
_MOST_THREADS = 16
# More than a strip, so that the next strip starts while this one is compressed.
_MOST_WAITING_BYTES = 32 << 20


def block_rows(header: Header) -> int:
    return max(1, _BLOCK_BYTES // header.row_bytes)


def encoded_blocks[Result](
    header: Header, strips: Iterable[Pixels], encode: Callable[[Pixels], Result]
) -> Iterator[Result]:
    """What `encode` makes of each block, in order. A block is (rows, samples in a row)."""
    waiting: deque[Future[Result]] = deque()
    most_waiting = _MOST_WAITING_BYTES // max(_BLOCK_BYTES, header.row_bytes)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        for block in _blocks(strips, block_rows(header)):
            waiting.append(threads.submit(encode, block.reshape(len(block), -1)))
            while waiting and (waiting[0].done() or len(waiting) > most_waiting):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def subtract_left(rows: Pixels, distance: int, out: Pixels) -> Pixels:
    """Each value less the one `distance` before it in its row."""
    out[:, :distance] = rows[:, :distance]
    np.subtract(rows[:, distance:], rows[:, :-distance], out=out[:, distance:])
    return out


def compressor(header: Header, window_bits: int) -> "zlib._Compress":
    # The default level takes five times as long to save a fifth. Grey cells are runs and noise.
    strategy = zlib.Z_DEFAULT_STRATEGY if header.in_colour else zlib.Z_RLE
    return zlib.compressobj(zlib.Z_BEST_SPEED, wbits=window_bits, strategy=strategy)


def _blocks(strips: Iterable[Pixels], rows: int) -> Iterator[Pixels]:
    """The same rows, cut afresh. Only the last block may be short."""
    parts: list[Pixels] = []
    room = rows
    for strip in strips:
        while len(strip) >= room:
            yield np.concatenate([*parts, strip[:room]]) if parts else strip[:room]
            strip, parts, room = strip[room:], [], rows
        if len(strip):
            parts.append(strip)
            room -= len(strip)
    if parts:
        yield np.concatenate(parts)
