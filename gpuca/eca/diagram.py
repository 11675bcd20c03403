"""Space-time diagrams: time runs down, and live cells are black on white."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.grid import edges_every
from gpuca.bits.packing import Cells
from gpuca.bits.picture import Picture, block_sides, brightness
from gpuca.eca.rows import PACKED_STRIP_CELLS, Rows, Strip
from gpuca.pacing import Progress
from gpuca.scope import scope

_STRIP_PIXELS = 1 << 22
_HALF_BLOCKS = np.array(list(" \N{UPPER HALF BLOCK}\N{LOWER HALF BLOCK}\N{FULL BLOCK}"))

Grey = NDArray[np.uint8]


def history_strips(
    rows: Rows, generations: int, columns: range, report: Progress, cells: int = _STRIP_PIXELS
) -> Iterator[Cells]:
    """Each is (generations, rows, columns)."""

    def unpacked(strip: Strip) -> Cells:
        return strip.grid.cells(strip.region).reshape(strip.generations, -1, len(columns))

    return rows.kept(generations, columns, unpacked, cells, report)


def pixel_strips(rows: Rows, picture: Picture, columns: range, report: Progress) -> Iterator[Grey]:
    """Each is (rows of pixels, rows of the batch, columns of pixels)."""
    generations, (tall, wide), zoom = picture.region.rows - 1, picture.block, picture.zoom
    if tall == wide == 1:
        for cells in history_strips(rows, generations, columns, report, _STRIP_PIXELS // zoom**2):
            pixels = (cells ^ 1) * np.uint8(255)
            yield pixels if zoom == 1 else pixels.repeat(zoom, 2).repeat(zoom, 0)
        return

    widths = block_sides(len(columns), wide)
    journal = scope().journal
    yield from journal.again()
    unfinished = journal.carried.get("unfinished", np.array(0))
    given = int(journal.carried.get("given", 0))
    cells_at_once = min(PACKED_STRIP_CELLS, _STRIP_PIXELS // 4 * wide)
    for strip in rows.recorded(generations, columns, cells_at_once, report, given):
        end = strip.first + strip.generations
        edges = np.maximum(edges_every(tall, strip.first // tall * tall, end), strip.first)
        counts = rows.team.joined(_band_counts(strip, edges - strip.first, wide), axis=1)
        counts[0] += unfinished
        finished = len(counts) - bool(end % tall and end <= generations)
        unfinished = counts[finished:].sum(axis=0)
        heights = (edges[1 : finished + 1] - 1) % tall + 1
        journal.carried |= {"unfinished": unfinished, "given": np.array(end)}
        if finished:
            yield journal.add(
                255 - brightness(counts[:finished] / (heights[:, None, None] * widths))
            )


def _band_counts(strip: Strip, edges: NDArray[np.int64], wide: int) -> NDArray[np.int64]:
    """Live cells by band of generations, row of the batch, and block of columns."""
    region = strip.region
    across = edges_every(wide, region.left, region.right)
    if region.rows == strip.generations:
        return strip.grid.counts_between(edges, across)[:, None]
    counts = strip.grid.counts_between(np.arange(region.rows + 1), across)
    return np.add.reduceat(counts.reshape(strip.generations, -1, len(across) - 1), edges[:-1])


def as_text(history: Cells) -> str:
    """Two generations a line, so that cells come out square in a terminal."""
    even = np.pad(history, ((0, len(history) % 2), (0, 0)))
    return "\n".join("".join(line).rstrip() for line in _HALF_BLOCKS[even[::2] + 2 * even[1::2]])
