"""When a board starts to repeat, and how far it moves each time.

Looking at every generation would be slow. Instead it is looked at every `stride` generations, and
now and then for `stride` in a row: once it repeats, one of those must match an earlier one.
"""

import math
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from gpuca.bits.sparse import Sparse
from gpuca.bits.transient import first_repeating
from gpuca.core.pacing import Report
from gpuca.life.boards import copy_of
from gpuca.life.boards.base import Board

USUAL_LIMIT = 10_000

_LONGEST_STRIDE = 1024


class Repeat(NamedTuple):
    """From generation `first` on, the board comes back every `period` generations.

    Each time it has moved by `displacement`, as (down, right).
    """

    first: int
    period: int
    displacement: tuple[int, int]


def find_repeat(start: Board, limit: int, report: Report) -> Repeat | None:
    """One that is complete within `limit` generations. `start` is left as it is."""

    def later(board: Board, generations: int) -> Board:
        twin = copy_of(board)
        twin.advance(generations, lambda _: report(reached))
        return twin

    stride = min(1 << math.isqrt(limit // 4).bit_length(), _LONGEST_STRIDE)
    scout, reached, row_start = copy_of(start), 0, 0
    seen: dict[bytes, int] = {}
    while (earlier := seen.setdefault(_fingerprint(scout), reached)) == reached:
        if reached >= limit + stride:
            return None
        if reached == row_start + stride:
            row_start = min(4 * reached, limit)
        step = 1 if reached >= row_start else min(stride - reached % stride, row_start - reached)
        scout.advance(step, lambda _: report(min(reached, limit)))  # noqa: B023
        reached += step

    # The gap is a whole number of periods.
    gap, now, before = reached - earlier, scout.generation, scout.whole()
    reached, reference = min(reached, limit), _fingerprint(scout)
    for period in _divisors(gap):
        scout.advance(now + period - scout.generation, lambda _: report(reached))
        if _fingerprint(scout) == reference:
            break
    first = first_repeating(start, period, earlier, later, _alike)
    if first + period > limit:
        return None
    after = scout.whole()
    moved = after.top - before.top, after.left - before.left
    return Repeat(start.generation + first, period, moved)


def _divisors(number: int) -> list[int]:
    small = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
    return sorted({*small, *(number // each for each in small)})


def _alike(first: Board, second: Board) -> bool:
    return _fingerprint(first) == _fingerprint(second)


def _fingerprint(board: Board) -> bytes:
    """The same wherever the cells are along an open axis."""
    topology, whole = board.topology, board.whole()
    pieces = board.pieces(whole)
    if not topology.is_bounded:
        pieces = iter([Sparse.joined(pieces).moved(-whole.top, -whole.left)])
    digest = blake2b(digest_size=16)
    for piece in pieces:
        digest.update(np.vstack([piece.keys.view(np.uint64), piece.words]).tobytes())
    has_cells = not topology.is_bounded and board.population() > 0
    return digest.digest() + bytes([has_cells and board.rule.background(board.generation)])
