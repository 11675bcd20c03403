"""Lyapunov tiles on CUDA or OpenCL: the driver of kernels/lyapunov/tiles.cl."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.devices import Buffer, Kernel, KernelDevice, Launch, Tuner
from gpuca.devices.tuning import seconds_each
from gpuca.lyapunov.engines import STRETCH, Engine, Orbits, TellShare
from gpuca.lyapunov.engines.fallback import NumpyEngine
from gpuca.lyapunov.maps import Reals
from gpuca.lyapunov.palette import COLOUR_STEPS, Colouring, Palette
from gpuca.lyapunov.sampling import Sampling
from gpuca.media import Pixels

FILES = ("reals.h", "lyapunov/orbits.h", "lyapunov/tiles.cl")
KERNELS = ("lyapunov_exponents", "lyapunov_pixels")

# Two constants for each of 26 letters, which is more than a quadratic word can need.
_MOST_CONSTANTS = 52
_LONGEST_UNROLLED_LAP = 256
# The pacer counts words read or updated; a device does this many steps in the time of one.
_STEPS_A_WORD = 16
# A work-item's most steps in a launch on a GPU. The slowest cards take under half a second.
_MOST_STEPS = {"float32": 1 << 20, "float64": 1 << 18}
_TIMES_AS_MANY_ON_A_CPU = 16
_STEPS_IN_A_CHECK = 100
_WAVES_IN_A_TRIAL = 8
_CHECKED_SHAPE, _MOST_CHECKED_STEPS = (9, 70), 5000


class LaunchShape(NamedTuple):
    """Any choice gives the same bits."""

    group_size: int
    band_rows: int


def shapes_to_try(device: KernelDevice, chains: int) -> list[LaunchShape]:
    """The usual one first."""
    if chains > 1:
        return [LaunchShape(device.group_size, chains)]
    usual = LaunchShape(device.group_size, 4)
    return [
        usual,
        *(usual._replace(band_rows=rows) for rows in (8, 2)),
        *(usual._replace(group_size=size) for size in (64, 128, 256)),
    ]


def schedule(orbits: Orbits) -> list[int]:
    """In the order of the first enum in kernels/lyapunov/orbits.h."""
    warmup = [orbits.view.warmup, orbits.warmup_place]
    laps = [orbits.view.iterations, orbits.lap, orbits.lap_place]
    return [orbits.form.constant_count, *warmup, *laps, *orbits.spelling]


def paused_bytes(lanes: int) -> int:
    """Room for a Paused of kernels/lyapunov/tiles.cl, which checks that it fits."""
    return 144 if lanes == 1 else 448 * lanes


def constants(orbits: Orbits, lanes: int, pauses: bool = False) -> dict[str, int | str]:
    """For a device with `lanes` 32-bit lanes in a register."""
    bits = 8 * np.dtype(orbits.precision).itemsize
    common: dict[str, int | str] = {
        "REAL_BITS": bits,
        **orbits.form.kernel_constants,
        "STRETCH": STRETCH[orbits.precision],
        "COLOUR_STEPS": COLOUR_STEPS,
        "PAUSES": int(pauses),
        "PAUSED_BYTES": paused_bytes(lanes),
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
    return common | {"VECTOR": 1, "CHAINS": 1, "CONSTANTS": orbits.form.constant_count}


class KernelEngine:
    def __init__(
        self,
        device: KernelDevice,
        orbits: Orbits,
        exits_early: bool = True,
        fuel: int = 0,
        shape: LaunchShape | None = None,
    ) -> None:
        """`fuel` takes the place of the usual limit on a work-item's steps in a launch."""
        self.fetch: Callable[[Buffer, NDArray[Any]], None] = device.read
        """Gets each finished tile, and an array of its rows to fill."""
        self._device, self._orbits, self._exits_early = device, orbits, exits_early
        usual = _MOST_STEPS[orbits.precision] * (1 if device.is_gpu else _TIMES_AS_MANY_ON_A_CPU)
        self._fuel = fuel or usual
        built_with = constants(orbits, device.vector)
        self._vector, self._chains = int(built_with["VECTOR"]), int(built_with["CHAINS"])
        self._schedule = device.buffer_from(np.array(schedule(orbits), np.uint32))
        self._pacer = Pacer(device.wait)
        shapes = [shape] if shape else shapes_to_try(device, self._chains)
        self._tuner = Tuner(device, f"Lyapunov, {orbits.precision}", shapes)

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
        device, tile = self._device, np.empty((down.shape[2], across.shape[2]), pixel)
        rows, runs_across = len(tile), ceil_div(across.shape[2], self._vector)
        columns, steps = runs_across * self._vector, len(across) ** 2 * self._orbits.view.steps
        pauses = steps > self._fuel

        padded = np.pad(across, ((0, 0), (0, 0), (0, columns - across.shape[2])), "edge")
        numbers = np.array([self._orbits.form.seepage, *scales], across.dtype)
        inputs = [self._schedule, *(device.buffer_from(each) for each in (numbers, padded, down))]
        result = device.allocate(rows, columns * tile[0, 0].nbytes)

        def whole_tile(shape: LaunchShape, *pausing: Buffer) -> Launch:
            kernel, band = self._kernel(name, shape, pauses), min(rows, shape.band_rows)
            runs = ceil_div(rows, band) * band * runs_across
            groups = ceil_div(runs, kernel.group_size * self._chains)
            sizes = rows, columns, band, int(self._exits_early), self._fuel
            return Launch(
                kernel, groups, (*inputs, *sizes, *(pausing or [result] * 2), result, *more)
            )

        if pauses:
            self._launch_with_pauses(partial(whole_tile, self._tuner.best), steps, report)
        else:
            self._tuner.improve(lambda shape: self._seconds_for(whole_tile(shape), steps))
            self._launch(whole_tile(self._tuner.best), steps, report)
        self.fetch(result, tile.reshape(rows, -1))
        return tile

    def _kernel(self, name: str, shape: LaunchShape, pauses: bool) -> Kernel:
        device, orbits = self._device, self._orbits
        built_with = constants(orbits, device.vector, pauses)
        checked = partial(KernelEngine, device, fuel=_STEPS_IN_A_CHECK * pauses, shape=shape)
        variant = built_with, shape
        device.check_once(
            "Lyapunov exponents", partial(_agrees_with_numpy, checked, orbits), variant
        )
        return device.build(FILES, KERNELS, built_with, shape.group_size)[name]

    def _launch(self, launch: Launch, steps: int, report: TellShare) -> None:
        kernel, groups, arguments = launch
        cost = ceil_div(kernel.group_size * self._chains * self._vector * steps, _STEPS_A_WORD)
        # The pace that settled orbits set says nothing of the chaotic ones that may come next.
        most = self._fuel // steps * kernel.resident_groups
        for first, count in self._pacer.slices(groups, cost, kernel.resident_groups, most):
            kernel.launch(first, count, *arguments)
            self._pacer.now_and_then(partial(report, (first + count) / groups))

    def _launch_with_pauses(
        self, whole_tile: Callable[..., Launch], steps: int, report: TellShare
    ) -> None:
        """Each wave of groups is launched again and again, until all its items have finished."""
        (kernel, groups, _), device = whole_tile(), self._device
        items = min(groups, kernel.resident_groups) * kernel.group_size
        paused = device.allocate(items, paused_bytes(device.vector))
        arguments = whole_tile(paused, unfinished := device.allocate(1, 4)).arguments
        for first in range(0, groups, kernel.resident_groups):
            count, left = min(kernel.resident_groups, groups - first), np.ones((1, 1), np.uint32)
            device.clear(paused)
            for done in itertools.count(self._fuel, self._fuel):
                device.clear(unfinished)
                kernel.launch(first, count, *arguments)
                device.read(unfinished, left)
                report((first + count * min(done / steps, 1)) / groups)
                if not left.any():
                    break

    def _seconds_for(self, launch: Launch, steps: int) -> float:
        """From a few waves of its groups."""
        waves = min(_WAVES_IN_A_TRIAL, self._fuel // steps)
        part = launch._replace(groups=min(launch.groups, waves * launch.kernel.resident_groups))
        seconds = seconds_each(self._device, self._device.sequence([part]))
        return seconds * launch.groups / part.groups


def _agrees_with_numpy(engine_for: Callable[[Orbits], Engine], like: Orbits) -> bool:
    """With the very program that `like` needs, unless its orbits are too long for NumPy."""
    calm, x0 = like.view.map.calm_rates, like.view.map.calm_x0
    view = like.view.changed(a=calm, b=calm, x0=x0, fixed=dict.fromkeys(like.view.fixed, calm[0]))
    if view.steps > _MOST_CHECKED_STEPS:
        view = view.changed(warmup=101, iterations=203)
    orbits, colouring = (
        replace(like, view=view, like=like.form),
        Colouring(Palette.named("gold"), 1, 8),
    )

    def results(engine: Engine) -> list[np.ndarray]:
        plain, fine = (_tables(orbits, Sampling.of(view, _CHECKED_SHAPE, side)) for side in (1, 2))
        exponents = engine.exponents(*plain, report=lambda _: None)
        return [exponents, engine.pixels(*fine, colouring=colouring, report=lambda _: None) / 1]

    ours, reference = results(engine_for(orbits)), results(NumpyEngine(orbits))
    return all(
        abs(a - b).max() <= most for a, b, most in zip(ours, reference, (1e-3, 1), strict=True)
    )


def _tables(orbits: Orbits, sampling: Sampling) -> tuple[Reals, Reals]:
    across, down = (
        orbits.table(axis, range(axis.pixels)) for axis in (sampling.across, sampling.down)
    )
    return across, down
