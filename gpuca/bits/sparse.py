"""Cells anywhere on the plane, as a list of just those words that hold any."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells, Words, bits_between, layer_bits, states_from
from gpuca.core.region import NOWHERE, Region

Numbers = NDArray[np.int64]

# A key is row * KEYS_A_ROW + column, of a word or a tile. Either may be negative.
KEYS_A_ROW = 1 << 29
_WORDS_A_PIECE = 1 << 12


def row_and_column(keys: Numbers) -> tuple[Numbers, Numbers]:
    rows = (keys + KEYS_A_ROW // 2) >> 29
    return rows, keys - (rows << 29)


def firsts_of(values: Numbers) -> Numbers:
    """Where each run of equal values starts."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def ranges(starts: Numbers, counts: Numbers) -> Numbers:
    """Each of `starts` and the numbers after it, `counts` in all."""
    ends = counts.cumsum()
    numbers: Numbers = np.repeat(starts + counts - ends, counts)
    numbers += np.arange(len(numbers))
    return numbers


def lowest_and_highest_bits(words: NDArray[np.unsignedinteger]) -> tuple[Numbers, Numbers]:
    """For words that are not 0."""
    below = words.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        below |= below >> shift
    lowest, highest = (
        np.bitwise_count(each).astype(np.int64) for each in (words ^ words - 1, below)
    )
    return lowest - 1, highest - 1


@dataclass(frozen=True)
class Sparse:
    keys: Numbers
    """In rising order, which is reading order."""
    words: Words
    """By layer and key."""

    @classmethod
    def merged(cls, parts: Sequence[tuple[Numbers, Words]]) -> "Sparse":
        """From keys and words that may be blank, out of order, repeated, or short of layers."""
        layers = max((len(words) for _, words in parts), default=1)
        keys = np.concatenate([np.empty(0, np.int64), *(keys for keys, _ in parts)])
        words, done = np.zeros((layers, len(keys)), np.uint64), 0
        for _, part in parts:
            words[: len(part), done : done + part.shape[1]] = part
            done += part.shape[1]
        order = np.argsort(keys, kind="stable")
        order = order[np.logical_or.reduce(words)[order]]
        keys, words = keys[order], words[:, order]
        if len(firsts := firsts_of(keys)) == len(keys):
            return cls(keys, words)
        return cls(keys[firsts], np.bitwise_or.reduceat(words, firsts, axis=1))

    @classmethod
    def from_region(cls, words: Words, region: Region) -> "Sparse":
        """From a region's words, by layer, row and column."""
        live = np.flatnonzero(words[0])
        rows, columns = np.divmod(live, len(region.words))
        keys = (rows + region.top) * KEYS_A_ROW + columns + region.words.start
        return cls(keys, words.reshape(len(words), -1)[:, live])

    @classmethod
    def from_cells(cls, y: Numbers, x: Numbers, states: Cells, layers: int) -> "Sparse":
        bits = np.array([layer_bits(states, layer) for layer in range(layers)], np.uint64)
        return cls.merged([(y * KEYS_A_ROW + (x >> 6), bits << (x & 63).astype(np.uint64))])

    @classmethod
    def joined(cls, pieces: Iterable["Sparse"]) -> "Sparse":
        return cls.merged([(piece.keys, piece.words) for piece in pieces])

    def __getitem__(self, which: slice | Numbers) -> "Sparse":
        return Sparse(self.keys[which], self.words[:, which])

    def pieces(self) -> Iterator["Sparse"]:
        """Small enough for their cells to stay in cache."""
        return (self[at : at + _WORDS_A_PIECE] for at in range(0, len(self.keys), _WORDS_A_PIECE))

    def states(self) -> Cells:
        """All 64 of each word."""
        octets = np.ascontiguousarray(self.words).view(np.uint8)
        return states_from(np.unpackbits(octets, axis=1, bitorder="little"))

    def cells(self) -> tuple[Numbers, Numbers, Cells]:
        """The row, column and state of each cell that is not 0."""
        states = self.states()
        live = np.flatnonzero(states)
        rows, columns = row_and_column(self.keys[live >> 6])
        return rows, 64 * columns + (live & 63), states[live]

    def extent(self) -> Region:
        if not len(self.keys):
            return NOWHERE
        rows, columns = row_and_column(self.keys)
        ends = [int(columns.min()), int(columns.max())]
        bits = np.array([np.bitwise_or.reduce(self.words[0, columns == end]) for end in ends])
        lowest, highest = lowest_and_highest_bits(bits)
        left, right = 64 * ends[0] + int(lowest[0]), 64 * ends[1] + int(highest[1]) + 1
        return Region.between(int(rows[0]), left, int(rows[-1]) + 1, right)

    def moved(self, down: int, right: int) -> "Sparse":
        keys, shift = self.keys + (down * KEYS_A_ROW + right // 64), np.uint64(right % 64)
        if not shift:
            return Sparse(keys, self.words)
        return Sparse.merged(
            [(keys, self.words << shift), (keys + 1, self.words >> np.uint64(64) - shift)]
        )

    def in_rows(self, top: int, bottom: int) -> "Sparse":
        return self[
            slice(*self.keys.searchsorted(np.array([top, bottom]) * KEYS_A_ROW - KEYS_A_ROW // 2))
        ]

    def within(self, region: Region) -> "Sparse":
        part = self.in_rows(region.top, region.bottom)
        words = part.words & bits_between(
            64 * row_and_column(part.keys)[1], region.left, region.right
        )
        return Sparse(part.keys, words)[np.flatnonzero(words[0])]

    def draw(self, words: Words, index: tuple[Numbers, ...]) -> None:
        """Put its live cells over those of an array of layers, in which `index` finds its words."""
        for layer, target in enumerate(words):
            ours = self.words[layer] if layer < len(self.words) else 0
            target[index] = target[index] & ~self.words[0] | ours
