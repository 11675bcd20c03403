"""Live cells over time, counted on the device."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpuca.eca.engine import backgrounds
from gpuca.eca.rows import Report, Rows


def population_strips(
    rows: Rows, generations: int, columns: range, report: Report | None
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Each is the live cells by generation and row, and how many cells each generation has.

    Of `columns`, an unbounded row has only those that it has reached by then.
    """
    now = rows.generation
    for strip in rows.recorded(generations, columns, report=report):
        counts = strip.grid.row_counts(strip.region).reshape(strip.generations, -1)
        widths = np.full((strip.generations, 1), len(columns))
        if rows.boundary == "unbounded":
            times = now + strip.first + np.arange(strip.generations)[:, None]
            reached = np.minimum(columns.stop, rows.start_width + times)
            widths = np.maximum(reached - np.maximum(columns.start, -times), 0)
            counts -= backgrounds(rows.rules, times) * (len(columns) - widths)
        yield counts, widths
