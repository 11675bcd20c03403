"""kernels/lyapunov/tiles.cl restated in NumPy, on blocks of samples that fit in cache."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpuca.lyapunov.engines import (
    FIRST_CONSTANT_ROW,
    OFFSET_ROW,
    START_ROW,
    STRETCH,
    Orbits,
    TellShare,
    combined,
)
from gpuca.lyapunov.maps import Reals, aligned
from gpuca.lyapunov.palette import Colouring
from gpuca.media import Pixels
from gpuca.media.colour import to_srgb

_BLOCK_BYTES = 1 << 17
_LAPS_A_POLL = 64


class NumpyEngine:
    def __init__(self, orbits: Orbits) -> None:
        self._orbits = orbits
        self._real = np.finfo(orbits.precision)
        self._stretch = STRETCH[orbits.precision]

    def exponents(self, across: Reals, down: Reals, report: TellShare) -> Reals:
        blocks = [block[0] for block in self._blocks(across, down, report)]
        return np.concatenate(blocks).astype(across.dtype).reshape(down.shape[2], -1)

    def pixels(self, across: Reals, down: Reals, colouring: Colouring, report: TellShare) -> Pixels:
        blocks = []
        for exponents in self._blocks(across, down, report):
            light = sum(colouring.light(exponents)) / len(exponents)
            levels = to_srgb(np.asarray(light)) * (2**colouring.depth - 1) + 0.5
            blocks.append(levels.astype(colouring.dtype))
        return np.concatenate(blocks).reshape(down.shape[2], -1, 3)

    def _blocks(
        self, across: Reals, down: Reals, report: TellShare
    ) -> Iterator[NDArray[np.float64]]:
        """Exponents as [sample in the pixel][pixel], for each run of the tile's pixels."""
        side, table_rows, columns = across.shape
        pixels, block = down.shape[2] * columns, _BLOCK_BYTES // across.itemsize // side**2
        across, down = across.swapaxes(0, 1), down.swapaxes(0, 1)
        for first in range(0, pixels, block):
            end = min(first + block, pixels)
            row, column = np.divmod(np.arange(first, end), columns)
            table = combined(across.take(column, 2)[:, None], down.take(row, 2)[:, :, None], axis=0)
            poll = partial(report, first / pixels)
            yield self._find_exponents(table.reshape(table_rows, -1), poll).reshape(side**2, -1)
            report(end / pixels)

    def _find_exponents(self, table: Reals, poll: Callable[[], None]) -> NDArray[np.float64]:
        with np.errstate(all="ignore"):  # escaping orbits overflow, and superstable ones underflow
            exponents = self._follow(table, poll, floored=False)
            if (underflowed := exponents == -np.inf).any():
                exponents[underflowed] = self._follow(table[:, underflowed], poll, floored=True)
        return exponents

    def _follow(self, table: Reals, poll: Callable[[], None], floored: bool) -> NDArray[np.float64]:
        orbits, view, lap = self._orbits, self._orbits.view, self._orbits.lap
        z, *constants = map(aligned, (table[START_ROW], *table[FIRST_CONSTANT_ROW:]))
        for _ in _laps(view.warmup // lap, poll):
            before = z.copy()
            self._step(z, constants, 0, lap)
            if np.array_equal(z, before):
                break
        self._step(z, constants, 0, view.warmup % lap)

        sums = self._measure(z, constants, orbits.warmup_place, view.iterations % lap, floored)
        ends, moving, laps = z.copy(), np.arange(len(z)), view.iterations // lap
        for done in _laps(laps, poll):
            before = z.copy()
            lap_sums = self._measure(z, constants, orbits.lap_place, lap, floored)
            # Dropping settled orbits copies the rest, so it is done less and less often.
            settled = z == before if done.bit_count() == 1 else np.False_
            sums[moving] += lap_sums * np.where(settled, laps - done + 1, 1)
            ends[moving] = z
            if settled.all():
                break
            if settled.any():
                kept = np.flatnonzero(~settled)
                moving = moving[kept]
                z, *constants = (aligned(row.take(kept)) for row in (z, *constants))
        return np.where(
            orbits.form.has_escaped(ends), np.inf, sums / view.iterations + table[OFFSET_ROW]
        )

    def _measure(
        self, z: Reals, constants: list[Reals], place: int, steps: int, floored: bool
    ) -> NDArray[np.float64]:
        """Steps on, and returns the sums of the derivatives' logarithms; -inf on underflow."""
        sums, product = np.zeros(len(z)), aligned(z)
        # A product starts high, since it can double at each step but shrink much faster.
        stretch, top = (1, 0) if floored else (self._stretch, self._real.maxexp - self._stretch - 4)
        for first in range(0, steps, stretch):
            product.fill(2.0**top)
            self._step(z, constants, place + first, min(stretch, steps - first), product)
            np.abs(product, out=product)
            if floored:
                np.maximum(product, self._real.epsneg, out=product)
            else:  # a product this low may have been subnormal earlier in the stretch
                product[product < self._real.smallest_normal * 2.0**stretch] = 0
            sums += np.log(product, dtype=np.float64) - top * math.log(2)
        return sums

    def _step(
        self, z: Reals, constants: list[Reals], place: int, steps: int, product: Reals | None = None
    ) -> None:
        self._orbits.form.step(z, constants, self._orbits.spelling[place : place + steps], product)


def _laps(count: int, poll: Callable[[], None]) -> Iterator[int]:
    """From 1. Polling lets a job of long orbits be stopped within a block."""
    for lap in range(1, count + 1):
        if lap % _LAPS_A_POLL == 0:
            poll()
        yield lap
