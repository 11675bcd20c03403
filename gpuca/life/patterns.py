"""A pattern as runs of live cells, which is how files give it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Words
from gpuca.bits.patterns import Pattern
from gpuca.region import Region


@dataclass
class RunPattern(Pattern):
    """Runs of live cells, in reading order. A run covers starts[i] <= x < ends[i]."""

    rows: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    def __post_init__(self) -> None:
        self.extent = Region(0, 0, 0, 0)
        if len(self.rows):
            top, left = int(self.rows[0]), int(self.starts.min())
            self.extent = Region(
                top, left, int(self.rows[-1]) + 1 - top, int(self.ends.max()) - left
            )

    def _words(self, strip: Region, top: int, left: int) -> Words:
        # As one long number, the strip is the sum of 2**end - 2**start over its runs.
        bounds = np.array([strip.top - top, strip.bottom - top], np.int32)
        runs = slice(*np.searchsorted(self.rows, bounds))
        pitch = len(strip.words)
        row_starts = (self.rows[runs] - bounds[0]).astype(np.int64) * (64 * pitch)
        row_starts += left - 64 * strip.words.start
        words = np.zeros(strip.rows * pitch + 1, np.uint64)
        open_runs = np.zeros(len(words), np.int64)
        for edges, add in ((self.ends, np.add), (self.starts, np.subtract)):
            bits = row_starts + edges[runs]
            add.at(words, bits >> 6, np.uint64(1) << (bits & 63).view(np.uint64))
            add.at(open_runs, bits >> 6, -1)
        words[1:] -= open_runs.cumsum().view(np.uint64)[:-1]  # the borrows
        return words[:-1].reshape(strip.rows, pitch)
