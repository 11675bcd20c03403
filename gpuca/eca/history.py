"""What is made of a history: its cells, its populations, and its space-time diagram.

In a diagram, time runs down, and live cells are black on white.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.grid import edges_every
from gpuca.bits.packing import Cells
from gpuca.bits.scaling import Scaling, block_sides, brightness
from gpuca.core.pacing import Progress
from gpuca.eca.engines import backgrounds
from gpuca.eca.rows import PACKED_STRIP_CELLS, Excerpt, Rows
from gpuca.jobs import Journal

_STRIP_PIXELS = 1 << 22

Grey = NDArray[np.uint8]


def history_strips(
    rows: Rows,
    generations: int,
    columns: range,
    report: Progress,
    journal: Journal,
    cells: int = _STRIP_PIXELS,
) -> Iterator[Cells]:
    """Each is (generations, rows, columns)."""

    def unpacked(excerpt: Excerpt) -> Cells:
        return excerpt.grid.cells(excerpt.region).reshape(excerpt.generations, -1, len(columns))

    return rows.kept(generations, columns, unpacked, cells, report, journal)


def pixel_strips(
    rows: Rows, picture: Scaling, columns: range, report: Progress, journal: Journal
) -> Iterator[Grey]:
    """Each is (rows of pixels, rows of the batch, columns of pixels)."""
    generations, (tall, wide), zoom = picture.region.rows - 1, picture.block, picture.zoom
    if tall == wide == 1:
        for cells in history_strips(
            rows, generations, columns, report, journal, _STRIP_PIXELS // zoom**2
        ):
            pixels = (cells ^ 1) * np.uint8(255)
            yield pixels if zoom == 1 else pixels.repeat(zoom, 2).repeat(zoom, 0)
        return

    widths = block_sides(len(columns), wide)
    entry = journal.entry("diagram")
    yield from entry.again()
    unfinished = journal.carried.get("unfinished", np.array(0))
    given = int(journal.carried.get("given", 0))
    cells_at_once = min(PACKED_STRIP_CELLS, _STRIP_PIXELS // 4 * wide)
    for excerpt in rows.recorded(
        generations, columns, cells_at_once, report, given, journal.is_kept
    ):
        end = excerpt.first + excerpt.generations
        edges = np.maximum(edges_every(tall, excerpt.first // tall * tall, end), excerpt.first)
        counts = rows.team.joined(_band_counts(excerpt, edges - excerpt.first, wide), axis=1)
        counts[0] += unfinished
        finished = len(counts) - bool(end % tall and end <= generations)
        unfinished = counts[finished:].sum(axis=0)
        heights = (edges[1 : finished + 1] - 1) % tall + 1
        journal.carried |= {"unfinished": unfinished, "given": np.array(end)}
        if finished:
            yield entry.add(255 - brightness(counts[:finished] / (heights[:, None, None] * widths)))


def _band_counts(excerpt: Excerpt, edges: NDArray[np.int64], wide: int) -> NDArray[np.int64]:
    """Live cells by band of generations, row of the batch, and block of columns."""
    region = excerpt.region
    across = edges_every(wide, region.left, region.right)
    if region.rows == excerpt.generations:
        return excerpt.grid.counts_between(edges, across)[:, None]
    counts = excerpt.grid.counts_between(np.arange(region.rows + 1), across)
    return np.add.reduceat(counts.reshape(excerpt.generations, -1, len(across) - 1), edges[:-1])


def population_strips(
    rows: Rows, generations: int, columns: range, report: Progress, journal: Journal
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Each is the live cells by generation and row, and how many cells each generation has.

    Of `columns`, an unbounded row has only those that it has reached by then.
    """

    def counted(excerpt: Excerpt) -> NDArray[np.int64]:
        return excerpt.grid.row_counts(excerpt.region).reshape(excerpt.generations, -1)

    now = journal.first_generation(rows.generation)
    for counts in rows.kept(generations, columns, counted, PACKED_STRIP_CELLS, report, journal):
        times, widths = (
            now + np.arange(len(counts))[:, None],
            np.full((len(counts), 1), len(columns)),
        )
        now += len(counts)
        if rows.boundary == "unbounded":
            reached = np.minimum(columns.stop, rows.start_width + times)
            widths = np.maximum(reached - np.maximum(columns.start, -times), 0)
            counts = counts - backgrounds(rows.all_rules, times) * (len(columns) - widths)
        yield counts, widths
