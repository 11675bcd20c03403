"""Running passes with NumPy. It restates kernels/eca/step.cl, but leaves the words packed."""

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import HostGrid
from gpuca.bits.circuit import FIRST_PICKS, Call, Gate, schedule
from gpuca.bits.packing import ALL_BITS, Words, bits_between, pack
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.core.region import Region
from gpuca.eca.engines import Pass, Span, backgrounds

# A tile and its working copies fit in a core's cache.
_TILE_CELLS = 1 << 20
_NEIGHBOURHOOD = ("left", "centre", "right")


class NumpyEngine:
    def __init__(self, rules: NDArray[np.uint8], boundary: str, pacer: Pacer) -> None:
        self._rules, self._boundary, self._pacer = rules, boundary, pacer

    def grid(self, rows: int, cells: int) -> HostGrid:
        return HostGrid((rows, cells))

    def expect(self, cells: int, generations: int) -> None:
        pass

    def best_depth(self, cells: int, records: bool) -> int:
        return 512 if len(self._rules) == 1 or cells > 8192 else 64

    def run(self, work: Pass) -> None:
        rows, halo, target = len(self._rules), ceil_div(work.depth, 64), work.target
        tiles = list(Region(0, 0, rows, target.right).tiles(_TILE_CELLS))
        for first, count in self._pacer.slices(len(tiles), _TILE_CELLS // 32 * work.depth):
            for tile in tiles[first : first + count]:
                starts = 64 * np.arange(tile.words.start - halo, tile.words.stop + halo)
                words = self._load(work, tile, starts + work.first)
                calls = self._step(work.source, tile, starts + work.first, words)
                kept = words[:, halo:-halo]
                for generation in range(work.depth):
                    if work.top is not None:
                        top = work.top + generation * rows + tile.top
                        target.grid.write(tile._replace(top=top), kept)
                    for ufunc, arguments in calls:
                        ufunc(*arguments)
                if work.top is None:
                    inside = bits_between(starts[halo:-halo], target.left, target.right)
                    target.grid.write(tile, kept & inside)

    def _load(self, work: Pass, tile: Region, starts: NDArray[np.int64]) -> Words:
        source, rules = work.source, self._rules[tile.top : tile.bottom, None]
        stored = source.grid.words[tile.top : tile.bottom]
        words: Words = stored.take(starts // 64, axis=1, mode="clip")
        inside = bits_between(starts, source.left, source.right)
        ends = np.flatnonzero(inside != ALL_BITS)
        if self._boundary == "torus":
            cells = (starts[ends, None] + np.arange(64)).ravel() % source.right
            octets = stored.view(np.uint8)[:, cells // 8]
            words[:, ends] = pack(octets >> (cells % 8).astype(np.uint8) & 1)
        else:
            lit = backgrounds(rules, work.generation) * (self._boundary == "unbounded")
            words[:, ends] = words[:, ends] & inside[ends] | lit * ~inside[ends]
        return words

    def _step(
        self, source: Span, tile: Region, starts: NDArray[np.int64], words: Words
    ) -> list[Call]:
        """Calls that advance `words` a generation. Its rows run on into each other's halos."""
        centre = words.reshape(-1)
        left, right, from_below, from_above = (np.zeros_like(centre) for _ in range(4))
        one, last = np.uint64(1), np.uint64(63)
        calls: list[Call] = [
            (np.left_shift, (centre, one, left)),
            (np.right_shift, (centre[:-1], last, from_below[1:])),
            (np.bitwise_or, (left, from_below, left)),
            (np.right_shift, (centre, one, right)),
            (np.left_shift, (centre[1:], last, from_above[:-1])),
            (np.bitwise_or, (right, from_above, right)),
        ]
        inputs = dict(zip(_NEIGHBOURHOOD, (left, centre, right), strict=True))
        rules = self._rules[tile.top : tile.bottom]
        circuit = Gate(int(rules[0]), *_NEIGHBOURHOOD)
        if (rules != rules[0]).any():
            for case in range(8):
                inputs[str(case)] = np.repeat(
                    (rules >> case & 1) * np.uint64(ALL_BITS), len(starts)
                )
            circuit = _looked_up(_NEIGHBOURHOOD, 0)
        if self._boundary in ("dead", "fixed"):
            held = self._boundary == "fixed"
            changing = bits_between(starts, source.left + held, source.right - held)
            inputs["changing"] = np.tile(changing, len(rules))
            circuit = Gate(FIRST_PICKS, "changing", circuit, "centre")
        return calls + schedule([(circuit, centre)], inputs, lambda: np.empty_like(centre))


def _looked_up(pickers: tuple[str, ...], case: int) -> Gate:
    picker, rest = pickers[0], pickers[1:]
    high, low = (_looked_up(rest, each) if rest else str(each) for each in (2 * case + 1, 2 * case))
    return Gate(FIRST_PICKS, picker, high, low)
