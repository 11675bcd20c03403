"""What is measured of a row: the cycle that it falls into, and the entropy of its blocks."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, pack, unpack
from gpuca.bits.transient import first_repeating
from gpuca.core.pacing import Report
from gpuca.core.quantities import whole_number
from gpuca.core.region import STRIP_CELLS, Region
from gpuca.devices import check_host_room
from gpuca.eca.engines import backgrounds
from gpuca.eca.rows import Rows

USUAL_LIMIT = 10_000

_FIRST_SPAN, _GROWTH = 64, 4
_SEARCHED_CELLS = 1 << 22
_LONGEST_BLOCK = 20
_BINS_AT_ONCE = 1 << 22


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


def checked_limit(limit: int) -> int:
    return whole_number(limit, "the limit", 1, 2**58)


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
    for excerpt in rows.recorded(span, columns, _SEARCHED_CELLS):
        # Only rows with the right population, which the device counts, are looked at closely.
        counts, steps = (
            excerpt.grid.row_counts(excerpt.region),
            excerpt.first + np.arange(excerpt.generations),
        )
        if rows.boundary == "unbounded":
            counts = np.where(backgrounds(rows.rules, now + steps), len(columns) - counts, counts)
        if len(candidates := np.flatnonzero((counts == population) & (steps > 0))):
            words = excerpt.grid.packed(excerpt.region)[candidates]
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
