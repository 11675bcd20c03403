"""Runs of equal cells: the code that RLE and MCell files share, and turning runs into words."""

from collections.abc import Mapping
from string import ascii_uppercase

import numpy as np

from gpuca.bits.packing import ALL_BITS, Cells, Words, layer_bits, layers_for
from gpuca.bits.sparse import KEYS_A_ROW, Numbers, Sparse, firsts_of, ranges, row_and_column
from gpuca.errors import InputError
from gpuca.life.files import line_of, too_large
from gpuca.life.pattern import Pattern
from gpuca.life.topology import REACH

LINE = 64 * KEYS_A_ROW
"""A cell's position is LINE times the number of its line, plus its column."""


class Runs:
    """A long run stays a few numbers until the pattern is known to fit."""

    def __init__(self) -> None:
        self._parts: list[tuple[Numbers, Words]] = []
        self._stretches: list[tuple[int, Numbers, Numbers]] = []
        """A layer, and the first key and the length of each series of its full words."""
        self._highest_state = 0

    def add(self, positions: Numbers, states: Cells, rows: Numbers) -> None:
        """Each state holds from its position to the next. `rows` has the row of each line.

        The very first state is 0, and so is the last of each line.
        """
        highest = int(states.max(initial=0))
        self._highest_state = max(self._highest_state, highest)
        for layer in range(layers_for(highest + 1) if highest else 0):
            bits = layer_bits(states, layer)
            edges = positions.take(np.flatnonzero(bits[1:] != bits[:-1]) + 1)
            if len(edges):
                self._add_edges(layer, edges, rows)

    def _add_edges(self, layer: int, edges: Numbers, rows: Numbers) -> None:
        firsts = firsts_of(edges >> 6)
        words = np.add.reduceat(np.left_shift(1, edges & 63), firsts).view(np.uint64)
        for shift in (1, 2, 4, 8, 16, 32):  # a cell is set if an odd number of edges precede it
            words ^= words << shift
        starts_set = (firsts & 1).astype(bool)
        words[starts_set] ^= ALL_BITS
        lines, columns = row_and_column(edges[firsts] >> 6)
        keys = rows[lines] * KEYS_A_ROW + columns
        gaps = np.diff(keys, prepend=keys[0]) - 1
        if len(full := np.flatnonzero(starts_set & (gaps > 0))):
            # The last full word is kept with the others, which then show the pattern's extent.
            self._stretches.append((layer, keys[full] - gaps[full], gaps[full] - 1))
            self._parts.append(_full_words(layer, keys[full] - 1))
        self._parts.append((keys, _in_layer(layer, words)))

    def pattern(self) -> Pattern:
        short, stretches = Sparse.merged(self._parts), self._stretches

        def pieces() -> list[Sparse]:
            long = [_full_words(layer, ranges(keys, counts)) for layer, keys, counts in stretches]
            return [Sparse.merged([(short.keys, short.words), *long]) if long else short]

        words = len(short.keys) + sum(int(counts.sum()) for *_, counts in stretches)
        longest = 64 * max((int(counts.max()) for *_, counts in stretches), default=0)
        return Pattern(short.extent(), pieces, self._highest_state, words, longest)


def _full_words(layer: int, keys: Numbers) -> tuple[Numbers, Words]:
    return keys, _in_layer(layer, np.full(len(keys), ALL_BITS, np.uint64))


def _in_layer(layer: int, words: Words) -> Words:
    return np.pad(words[None], ((layer, 0), (0, 0))) if layer else words[None]


LETTERS = {letter: state for state, letter in enumerate("." + ascii_uppercase[:24])}

_CHUNK = 1 << 16
_MOST_DIGITS = 10
# Codes for bytes, after those of the ten digits.
_NEW_ROW, _DEAD, _PREFIX, _STRANGER = 10, 11, 64, 255


class Decoder:
    def __init__(self, symbols: Mapping[str, int], prefixes: str, expected: str) -> None:
        """The first of `prefixes` adds 24 to the state after it, the second 48, and so on."""
        self.runs = Runs()
        self.row = self.column = self.width = 0
        self.unfinished = b""
        """A count or a prefix that is still waiting for its symbol."""
        self._expected, self._has_prefixes = expected, bool(prefixes)
        codes = {str(digit): digit for digit in range(10)} | {"$": _NEW_ROW}
        codes |= {symbol: _DEAD + state for symbol, state in symbols.items()}
        codes |= {prefix: _PREFIX + i for i, prefix in enumerate(prefixes, 1)}
        self._codes = bytes(codes.get(chr(byte), _STRANGER) for byte in range(256))
        self._openers = bytes([*range(10), *range(_PREFIX, _PREFIX + 16)])

    def read(self, text: str, start: int, stop: int) -> None:
        for first in range(start, stop, _CHUNK):
            chunk = "".join(text[first : min(first + _CHUNK, stop)].split())
            codes = chunk.encode("ascii", "replace").translate(self._codes)
            if (stranger := codes.find(_STRANGER)) >= 0:
                symbol = chunk[stranger]
                place = line_of(text, text.index(symbol, first))
                raise InputError(f"{place}: {symbol!r} is not {self._expected}")
            codes = self.unfinished + codes
            whole = codes.rstrip(self._openers)
            self.unfinished = codes[len(whole) :]
            if len(self.unfinished) > _MOST_DIGITS + 1:
                raise too_large()
            if whole:
                self._add(*self._tokens(whole))

    def _tokens(self, data: bytes) -> tuple[Cells, Numbers, Numbers]:
        """Each token's state and count, after a dead one to spare; and which ones end rows."""
        padding = _MOST_DIGITS + 2
        codes = np.frombuffer(bytes([_DEAD] * padding) + data, np.uint8)
        prefixed = np.flatnonzero(codes > _PREFIX) if self._has_prefixes else np.empty(0, np.int64)
        high_states = 24 * (codes[prefixed] - np.int64(_PREFIX)) + codes[prefixed + 1] - _DEAD
        if len(prefixed):
            letters = codes[prefixed + 1]
            if ((letters <= _DEAD) | (letters > _PREFIX) | (high_states > 255)).any():
                raise InputError("a state past 24 must be two letters, such as pA, and at most 255")
            codes = np.delete(codes, prefixed)

        def before(places: int, among: Numbers) -> Cells:
            return codes[padding - 1 - places :].take(among)

        ends = np.flatnonzero(codes[padding - 1 :] > 9)
        symbols, units = before(0, ends), before(1, ends)
        is_counted = units <= 9
        counts = (units * is_counted).astype(np.int64)
        longer = np.flatnonzero(is_counted & (before(2, ends) <= 9))
        for place in range(1, _MOST_DIGITS + 1):
            if not len(longer):
                break
            if place == _MOST_DIGITS:
                raise too_large()
            counts[longer] += before(1 + place, ends[longer]) * np.int64(10**place)
            longer = longer[before(2 + place, ends[longer]) <= 9]
        np.maximum(counts, 1, out=counts)
        states = np.maximum(symbols, _DEAD) - _DEAD
        states[ends.searchsorted(prefixed - np.arange(len(prefixed)) - padding + 1)] = high_states
        return states, counts, np.flatnonzero(symbols == _NEW_ROW)

    def _add(self, states: Cells, counts: Numbers, breaks: Numbers) -> None:
        rows = self.row + np.append(0, counts[breaks].cumsum())
        counts[0], counts[breaks] = self.column, 0
        widths = np.add.reduceat(counts, np.append(0, breaks))
        self.row, self.column = int(rows[-1]), int(widths[-1])
        self.width = max(self.width, int(widths.max()))
        if max(self.row, self.width) > 2 * REACH:
            raise too_large()
        counts[breaks] = LINE - widths[:-1]
        positions = np.zeros(len(counts) + 1, np.int64)
        counts.cumsum(out=positions[1:])
        self.runs.add(positions, np.append(states, np.uint8(0)), rows)
