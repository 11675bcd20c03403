"""Live cells over time, counted on the device."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpuca.eca.engine import backgrounds
from gpuca.eca.rows import PACKED_STRIP_CELLS, Rows, Strip
from gpuca.pacing import Progress
from gpuca.scope import scope


def population_strips(
    rows: Rows, generations: int, columns: range, report: Progress
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Each is the live cells by generation and row, and how many cells each generation has.

    Of `columns`, an unbounded row has only those that it has reached by then.
    """

    def counted(strip: Strip) -> NDArray[np.int64]:
        return strip.grid.row_counts(strip.region).reshape(strip.generations, -1)

    now = scope().journal.first_generation(rows.generation)
    for counts in rows.kept(generations, columns, counted, PACKED_STRIP_CELLS, report):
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
