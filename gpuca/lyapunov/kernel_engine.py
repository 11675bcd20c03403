"""Lyapunov tiles on CUDA or OpenCL: the driver of kernels/lyapunov.cl."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.devices import Buffer, KernelDevice
from gpuca.lyapunov.engine import TellShare
from gpuca.lyapunov.orbits import STRETCH, Orbits, Reals
from gpuca.lyapunov.palette import COLOUR_STEPS, Colouring
from gpuca.media import Pixels
from gpuca.pacing import Pacer
from gpuca.quantities import ceil_div

FILES = ("reals.h", "lyapunov_orbits.h", "lyapunov.cl")
KERNELS = ("lyapunov_exponents", "lyapunov_pixels")

# Two constants for each of 26 letters, which is more than a quadratic word can need.
_MOST_CONSTANTS = 52
_LONGEST_UNROLLED_LAP = 256
_GPU_BAND_ROWS = 4
# The pacer counts words read or updated; a device does this many steps in the time of one.
_STEPS_A_WORD = 16


def schedule(orbits: Orbits) -> list[int]:
    """In the order of the first enum in kernels/lyapunov_orbits.h."""
    warmup = [orbits.view.warmup, orbits.warmup_place]
    laps = [orbits.view.iterations, orbits.lap, orbits.lap_place]
    return [orbits.constant_count, *warmup, *laps, *orbits.spelling]


def constants(orbits: Orbits, lanes: int) -> dict[str, int | str]:
    """For a device with `lanes` 32-bit lanes in a register."""
    bits = 8 * np.dtype(orbits.precision).itemsize
    common: dict[str, int | str] = {
        "REAL_BITS": bits,
        "QUADRATIC": int(orbits.quadratic),
        "MAY_ESCAPE": int(orbits.may_escape),
        "STRETCH": STRETCH[orbits.precision],
        "COLOUR_STEPS": COLOUR_STEPS,
    }
    if lanes > 1:
        # A chain takes two registers. CPUs with 16 lanes have 32 of them, and others 16.
        chains = 8 if lanes == 16 else 6
        return common | {
            "VECTOR": lanes * 32 // bits,
            "CHAINS": chains,
            "CONSTANTS": _MOST_CONSTANTS,
        }
    if orbits.lap <= _LONGEST_UNROLLED_LAP:
        common["SCHEDULE"] = ", ".join(map(str, schedule(orbits)))
    return common | {"VECTOR": 1, "CHAINS": 1, "CONSTANTS": orbits.constant_count}


class KernelEngine:
    def __init__(self, device: KernelDevice, orbits: Orbits, exits_early: bool = True) -> None:
        self.fetch: Callable[[Buffer, NDArray[Any]], None] = device.read
        """Gets each finished tile, and an array of its rows to fill."""
        self._device, self._orbits, self._exits_early = device, orbits, exits_early
        built_with = constants(orbits, device.vector)
        self._program = device.build(FILES, KERNELS, built_with)
        self._vector, self._chains = int(built_with["VECTOR"]), int(built_with["CHAINS"])
        self._schedule = device.buffer_from(np.array(schedule(orbits), np.uint32))
        self._pacer = Pacer(device.wait)

    def exponents(self, across: Reals, down: Reals, report: TellShare) -> Reals:
        return self._run("lyapunov_exponents", across, down, (0, 0), (), across.dtype, report)

    def pixels(self, across: Reals, down: Reals, colouring: Colouring, report: TellShare) -> Pixels:
        colours = self._device.buffer_from(colouring.table.astype(across.dtype))
        more = (colours, len(across), colouring.depth)
        pixel = np.dtype((colouring.dtype, 3))
        return self._run("lyapunov_pixels", across, down, colouring.scales, more, pixel, report)

    def _run(
        self,
        name: str,
        across: Reals,
        down: Reals,
        scales: tuple[float, float],
        more: tuple[Buffer | int, ...],
        pixel: DTypeLike,
        report: TellShare,
    ) -> NDArray[Any]:
        device, kernel = self._device, self._program[name]
        tile = np.empty((down.shape[2], across.shape[2]), pixel)
        rows, runs_across = len(tile), ceil_div(across.shape[2], self._vector)
        columns = runs_across * self._vector
        band = min(rows, _GPU_BAND_ROWS if self._chains == 1 else self._chains)
        runs = ceil_div(rows, band) * band * runs_across

        padded = np.pad(across, ((0, 0), (0, 0), (0, columns - across.shape[2])), "edge")
        numbers = np.array([self._orbits.seepage, *scales], across.dtype)
        inputs = [device.buffer_from(array) for array in (numbers, padded, down)]
        result = device.allocate(rows, columns * tile[0, 0].nbytes)
        sizes = (rows, columns, band, int(self._exits_early))

        runs_a_group = kernel.group_size * self._chains
        groups = ceil_div(runs, runs_a_group)
        steps = runs_a_group * self._vector * len(across) ** 2 * self._orbits.view.steps
        cost = ceil_div(steps, _STEPS_A_WORD)
        for first, count in self._pacer.slices(groups, cost, kernel.resident_groups):
            kernel.launch(first, count, self._schedule, *inputs, *sizes, result, *more)
            self._pacer.now_and_then(partial(report, (first + count) / groups))
        self.fetch(result, tile.reshape(rows, -1))
        return tile
