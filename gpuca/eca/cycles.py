"""When a row starts to repeat, and how it moves as it does."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, unpack
from gpuca.devices import check_host_room
from gpuca.eca.engine import backgrounds
from gpuca.eca.rows import Rows
from gpuca.pacing import Report
from gpuca.settling import first_repeating

USUAL_LIMIT = 10_000

_FIRST_SPAN, _GROWTH = 64, 4
_STRIP_CELLS = 1 << 22


class Cycle(NamedTuple):
    """After `transient` generations, the row comes back every `steps`, `shift` cells to the right.

    It is back in the same place every `period`, which is None if it travels for ever.
    """

    transient: int
    period: int | None
    steps: int
    shift: int


class _Look(NamedTuple):
    """A row's cells or, if unbounded, those from the first to the last that is not background."""

    cells: bytes
    first: int
    background: int


def find_cycle(start: Rows, limit: int, report: Report) -> Cycle | None:
    """For one row, which is left as it is. `report` is told the generation reached."""
    check_host_room(
        "comparing rows that wide", 6 * len(start.columns(start.generation + 2 * limit))
    )
    # If the transient is over by `span` and the steps are no more, the row then will come back.
    rows, span = start.copy(), min(_FIRST_SPAN, limit)

    def tell(_done: int) -> None:
        report(rows.generation - start.generation)

    while True:
        rows.advance(max(start.generation + span - rows.generation, 0), tell)
        settled, reference = rows.generation - start.generation, _look_now(rows)
        if found := _first_return(rows, reference, span, tell):
            break
        if span == limit:
            return None
        span = min(span * _GROWTH, limit)
    steps, shift = found
    period = None if shift else steps
    if shift and start.boundary == "torus":
        unit = _spatial_period(reference.cells)
        period = steps * unit // math.gcd(shift, unit)
    return Cycle(_transient(start, steps, settled), period, steps, shift)


def _first_return(
    rows: Rows, reference: _Look, span: int, report: Report
) -> tuple[int, int] | None:
    now, columns = rows.generation, rows.columns(rows.generation + span)
    population = reference.cells.count(1)
    pairs = _live_pairs(rows.grid.packed(rows.region()), len(rows.columns()))
    for strip in rows.recorded(span, columns, _STRIP_CELLS):
        # Only rows with the right population, which the device counts, are looked at closely.
        counts, steps = (
            strip.grid.row_counts(strip.region),
            strip.first + np.arange(strip.generations),
        )
        if rows.boundary == "unbounded":
            counts = np.where(backgrounds(rows.rules, now + steps), len(columns) - counts, counts)
        if len(candidates := np.flatnonzero((counts == population) & (steps > 0))):
            words = strip.grid.packed(strip.region)[candidates]
            likely = np.ones(len(words), bool)
            if rows.boundary != "unbounded":  # some rules conserve the population
                likely = _live_pairs(words, len(columns)) == pairs
            for cells, step in zip(
                unpack(words[likely], len(columns)), steps[candidates][likely].tolist(), strict=True
            ):
                look = _look(rows, cells, columns, now + step)
                if (shift := _shift(rows.boundary, reference, look)) is not None:
                    return step, shift
        report(0)
    return None


def _live_pairs(words: Words, width: int) -> NDArray[np.uint64]:
    """In each row, taken as a ring, the live cells whose right neighbour is alive."""
    neighbours = words >> 1
    neighbours[:, :-1] |= words[:, 1:] << 63
    neighbours[:, -1] |= (words[:, 0] & 1) << (width - 1) % 64
    pairs: NDArray[np.uint64] = np.bitwise_count(words & neighbours).sum(axis=1, dtype=np.uint64)
    return pairs


def _transient(start: Rows, steps: int, settled: int) -> int:
    def later(rows: Rows, generations: int) -> Rows:
        twin = rows.copy()
        twin.advance(generations)
        return twin

    def alike(first: Rows, second: Rows) -> bool:
        return _shift(start.boundary, _look_now(first), _look_now(second)) is not None

    return first_repeating(start, steps, settled, later, alike)


def _look_now(rows: Rows) -> _Look:
    return _look(rows, rows.grid.cells(rows.region())[0], rows.columns(), rows.generation)


def _look(rows: Rows, cells: Cells, columns: range, generation: int) -> _Look:
    if rows.boundary != "unbounded":
        return _Look(cells.tobytes(), 0, 0)
    background = int(backgrounds(rows.rules, generation)[0])
    differences = (cells ^ background).tobytes().rstrip(b"\0")
    pattern = differences.lstrip(b"\0")
    first = columns.start + len(differences) - len(pattern) if pattern else 0
    return _Look(pattern, first, background)


def _shift(boundary: str, before: _Look, after: _Look) -> int | None:
    """The shortest move to the right that turns one into the other, if any does."""
    if boundary != "torus":
        same = (before.cells, before.background) == (after.cells, after.background)
        return after.first - before.first if same else None
    if (shift := (2 * after.cells).find(before.cells)) < 0:
        return None
    unit = _spatial_period(before.cells)
    return shift - unit if 2 * shift > unit else shift


def _spatial_period(ring: bytes) -> int:
    return (2 * ring).find(ring, 1)
