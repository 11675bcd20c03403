"""Life on CUDA or OpenCL: the driver of the kernels in kernels/life/."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import DeviceGrid
from gpuca.bits.sparse import Numbers
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.core.signals import deferred_signals
from gpuca.devices import Buffer, Kernel, KernelDevice, Launch, Program, Tuner
from gpuca.devices.tuning import seconds_each
from gpuca.life.engines import BoundedEngine, Engine, State, TileEngine
from gpuca.life.engines.bands import (
    FILES,
    KERNELS,
    LONE_ITEM_SHAPE,
    LaunchShape,
    best_plan,
    best_shape,
    shapes_to_try,
)
from gpuca.life.engines.tiles import TILE_ROWS, TilePlan, TileTable
from gpuca.life.rules import Rule
from gpuca.life.topology import PLANE, Topology

SelfCheck = Callable[[LaunchShape, bool], bool]
"""Whether the kernel agrees with NumPy in that shape, with or without counting populations."""

_SMALLEST_GANG = 4
_MOST_PASSES = 128  # in a run
LONGEST_RUN = 1024  # generations, which a tally has room for
_KEPT_RUNS = 16
_TRIAL_WORDS = 1 << 32
_FEWEST_COUNTERS = 16  # so that groups seldom wait for each other


@dataclass(frozen=True, kw_only=True)
class Bands:
    """What one pass computes. The terms are those of kernels/life/step.cl."""

    height: int
    columns: int
    band_rows: int
    halo: int
    counted: range


class Tally:
    """A row of 32-bit counters for each generation, which a pass's groups share out."""

    def __init__(self, device: KernelDevice, counters: int) -> None:
        self._device, self.counters = device, counters
        self.buffer = device.allocate(LONGEST_RUN, 4 * counters)

    @staticmethod
    def counters_for(groups: int, cells_a_group: int) -> int:
        return max(ceil_div(groups, (2**32 - 1) // cells_a_group), _FEWEST_COUNTERS)

    def clear(self, generations: int) -> None:
        self._device.clear(replace(self.buffer, rows=generations))

    def add_to(self, counts: Numbers, generations: int) -> None:
        self._device.read(self.buffer, each := np.empty((generations, self.counters), np.uint32))
        counts[:generations] += each.sum(axis=1, dtype=np.int64)


class _Kernels:
    """Built for one topology, rule and launch shape.

    They leave the cells interleaved between steps, and pack them only when they are looked at.
    """

    def __init__(self, engine: Engine[DeviceGrid], shape: LaunchShape, check: SelfCheck) -> None:
        """The device may shrink the groups, and with them the shape."""
        self.device, self._check = cast(KernelDevice, engine.device), check
        self._topology, self._rule = engine.topology, engine.rule
        for each in shape, LONE_ITEM_SHAPE:
            self.program = self._checked_program(each, counts=False)
            self.shape = replace(each, group_size=self.program["life_pass"].group_size)
            if each.vector * self.shape.group_size >= _SMALLEST_GANG:
                break
        self._passes = {False: self.program["life_pass"]}
        self.resident_groups = self._passes[False].resident_groups
        self.tiles: tuple[Buffer, int] | None = None
        """On the plane, the table of tiles and its lead."""
        self._tally: Tally | None = None

    def _checked_program(self, shape: LaunchShape, counts: bool) -> Program:
        constants = shape.constants(self._topology, self._rule, counts)
        program = self.device.build(FILES, KERNELS, constants, shape.group_size)
        agrees = partial(self._check, shape, counts)
        self.device.check_once("Life", agrees, (constants, shape.group_size))
        return program

    def _pass_kernel(self, counts: bool) -> Kernel:
        if counts not in self._passes:
            self._passes[counts] = self._checked_program(self.shape, counts)["life_pass"]
        return self._passes[counts]

    def laid_out(self, state: State[DeviceGrid], interleaved: bool) -> State[DeviceGrid]:
        if state.interleaved == interleaved:
            return state
        self.convert(state.current, state.spare, interleaved)
        return state.swapped()._replace(interleaved=interleaved)

    def convert(self, source: DeviceGrid, target: DeviceGrid, to_interleaved: bool) -> None:
        columns = source.buffer.rows * source.buffer.pitch // (4 * self.shape.words)
        kernel = self.program["life_interleave" if to_interleaved else "life_pack"]
        kernel.spread(columns, source.buffer, target.buffer, cost=self.shape.words)

    def _groups(self, bands: Bands, counts: bool) -> int:
        shape = replace(self.shape, group_size=self._pass_kernel(counts).group_size)
        count = ceil_div(bands.height, bands.band_rows)
        lanes = count * (bands.columns + 2 * bands.halo) - 2 * bands.halo
        return ceil_div(lanes, shape.kept_lanes(self.device.runtime, bands.halo))

    def words_a_group(self, bands: Bands, generations: int) -> int:
        """Those that it updates in a generation of a pass that deep."""
        shape = self.shape
        return shape.group_size * shape.vector * shape.words * (bands.band_rows + 2 * generations)

    def cleared_tally(self, bands: Bands, generations: int) -> Tally:
        cells = 32 * self.words_a_group(bands, 0)
        counters = Tally.counters_for(self._groups(bands, counts=True), cells)
        if self._tally is None or self._tally.counters < counters:
            self._tally = Tally(self.device, counters)
        self._tally.clear(generations)
        return self._tally

    def one_pass(
        self,
        bands: Bands,
        state: State[DeviceGrid],
        generations: int,
        tally: Tally | None = None,
        done: int = 0,
    ) -> Launch:
        """`done` generations of the same run come before it."""
        source, target, start, *_ = state
        unused = source.buffer
        arguments = (
            *(source.buffer, target.buffer, source.shape[0] * source.pitch // 2),
            *(
                self._topology.columns or 0,
                bands.height,
                bands.columns,
                bands.band_rows,
                bands.halo,
            ),
            *(self.tiles or (unused, 0)),
            *(bands.counted.start, len(bands.counted), start % 2),
            *((tally.buffer, tally.counters) if tally else (unused, 1)),
            *(done, generations),
        )
        return Launch(self._pass_kernel(bool(tally)), self._groups(bands, bool(tally)), arguments)

    def launch(
        self,
        bands: Bands,
        state: State[DeviceGrid],
        generations: int,
        pacer: Pacer,
        counts: Numbers | None,
    ) -> None:
        """One pass, in as many launches as keep each short."""
        tally = None if counts is None else self.cleared_tally(bands, generations)
        kernel, groups, arguments = self.one_pass(bands, state, generations, tally)
        words = self.words_a_group(bands, generations) * generations
        for first, count in pacer.slices(groups, words, kernel.resident_groups):
            kernel.launch(first, count, *arguments)
        if tally and counts is not None:
            tally.add_to(counts, generations)


class KernelEngine(BoundedEngine[DeviceGrid]):
    device: KernelDevice

    def __init__(
        self,
        device: KernelDevice,
        topology: Topology,
        rule: Rule,
        generation: int,
        check: SelfCheck,
        shape: LaunchShape | None,
    ) -> None:
        super().__init__(device, topology, rule)
        # Boards within a factor of 16 in area count as alike.
        area = math.prod(topology.shape).bit_length() // 4
        shapes = [shape] if shape else shapes_to_try(device, topology, rule)
        self._tuner = Tuner(device, f"Life, {rule}, {topology.boundary.name}, {area}", shapes)
        self._check, self._width = check, topology.shape[1]
        self._take_shape(self._tuner.best)
        self._scratches: dict[int, tuple[DeviceGrid, DeviceGrid]] = {}
        self._has_spare_cells = self._width < 8 * self.plan.row_bytes
        grids = self.two_grids(str(topology), topology.shape, self.plan.row_bytes // 8)
        self.state = State(*grids, generation)

    def _take_shape(self, shape: LaunchShape) -> None:
        self.kernels = kernels = _Kernels(self, shape, self._check)
        runtime = self.device.runtime
        self.plan = best_plan(self.topology, kernels.shape, runtime, kernels.resident_groups)
        self.depth = self.plan.depth
        self._runs: dict[tuple[object, ...], Callable[[], None]] = {}

    def tune(self) -> None:
        if self._tuner.improve(self._seconds_a_generation):
            with deferred_signals():
                self._take_shape(self._tuner.best)

    def _seconds_a_generation(self, shape: LaunchShape) -> float:
        """It writes only to the spare grid. Of a huge board, a few waves of groups will do."""
        self.state = self.kernels.laid_out(self.state, interleaved=True)
        (twin := copy.copy(self))._take_shape(shape)
        bands, depth = twin._bands(), twin.depth
        kernel, groups, arguments = twin.kernels.one_pass(bands, self.state, depth)
        words = twin.kernels.words_a_group(bands, depth) * depth
        most = ceil_div(_TRIAL_WORDS, words * kernel.resident_groups) * kernel.resident_groups
        part = Launch(kernel, min(groups, most), arguments)
        passes = min(ceil_div(_TRIAL_WORDS, words * part.groups), _MOST_PASSES // 4)
        seconds = seconds_each(self.device, self.device.sequence([part] * passes))
        return seconds * groups / (part.groups * passes * depth)

    def grid(self) -> DeviceGrid:
        if self.state.interleaved:
            packed = self.kernels.laid_out(self.state, interleaved=False)
            self._trim(packed.current)
            self.state = packed
        return self.state.current

    def population(self) -> int:
        # Interleaving only moves cells about, so a row with no spare ones need not be packed.
        return (self.grid() if self._has_spare_cells else self.state.current).count()

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        self.state = self.kernels.laid_out(self.state, interleaved=True)
        bands, depth = self._bands(), min(most, self.depth)
        words = self.plan.groups * self.kernels.words_a_group(bands, depth)
        passes = min(pacer.room() // (words * depth), _MOST_PASSES, LONGEST_RUN // depth)
        if passes >= 2 and most > depth:
            # Few lengths of run, so that each is likely to be used again.
            generations = min(most, depth << passes.bit_length() - 1)
            pacer.count(words * generations)
            self._run(bands, generations, counts)
            return
        if self.plan.ghosts:
            self._each_row("life_wrap", self.state.current, depth)
        self.kernels.launch(bands, self.state, depth, pacer, counts)
        self.state = self.state.swapped(depth)

    def _run(self, bands: Bands, generations: int, counts: Numbers | None) -> None:
        """Many passes in one call, since Python takes longer over one than a GPU does."""
        tally = None if counts is None else self.kernels.cleared_tally(bands, generations)
        key = generations, self.state.current, tally
        if key not in self._runs:
            if len(self._runs) == _KEPT_RUNS:
                self._runs.clear()
            self._runs[key] = self.device.sequence(self._passes_for(bands, generations, tally))
        end = self.state.swapped() if ceil_div(generations, self.depth) % 2 else self.state
        with deferred_signals():  # the present generation is overwritten on the way
            self._runs[key]()
            self.state = end._replace(generation=end.generation + generations)
        if tally and counts is not None:
            tally.add_to(counts, generations)

    def _passes_for(self, bands: Bands, generations: int, tally: Tally | None) -> list[Launch]:
        launches, state = [], self.state
        for done in range(0, generations, self.depth):
            depth, cells = min(self.depth, generations - done), state.current.buffer
            if self.plan.ghosts:
                row = cells, bands.columns, self._width, depth
                launches.append(self.kernels.program["life_wrap"].at_once(cells.rows, *row))
            launches.append(self.kernels.one_pass(bands, state, depth, tally, done))
            state = state.swapped(depth)
        return launches

    def _bands(self) -> Bands:
        return Bands(
            height=self.topology.shape[0],
            columns=self.plan.columns,
            band_rows=self.plan.band_rows,
            halo=self.plan.halo,
            counted=self.counted_rows,
        )

    def copy_rows_out(self, rows: range, target: DeviceGrid, top: int) -> None:
        """Only these rows are packed."""
        if not self.state.interleaved:
            return super().copy_rows_out(rows, target, top)
        interleaved, packed = self._scratch(len(rows))
        interleaved.copy_rows(self.state.current, rows, 0, 64 * packed.pitch)
        self.kernels.convert(interleaved, packed, to_interleaved=False)
        self._trim(packed)
        return target.copy_rows(packed, range(len(rows)), top, self._width)

    def copy_rows_in(self, source: DeviceGrid, rows: range, top: int) -> None:
        if not self.state.interleaved:
            return super().copy_rows_in(source, rows, top)
        interleaved, packed = self._scratch(len(rows))
        packed.copy_rows(source, rows, 0, self._width)
        self.kernels.convert(packed, interleaved, to_interleaved=True)
        return self.state.current.copy_rows(interleaved, range(len(rows)), top, 64 * packed.pitch)

    def _scratch(self, rows: int) -> tuple[DeviceGrid, DeviceGrid]:
        """Kept, since allocating waits for a GPU."""
        if rows not in self._scratches:
            pitch = self.state.current.pitch
            self._scratches[rows] = self.two_grids("a halo", (rows, self._width), pitch)
        return self._scratches[rows]

    def _trim(self, grid: DeviceGrid) -> None:
        if self._has_spare_cells:
            self._each_row("life_trim", grid)

    def _each_row(self, kernel: str, grid: DeviceGrid, *more: int) -> None:
        row = grid.buffer, self.plan.columns, self._width
        self.kernels.program[kernel].spread(grid.buffer.rows, *row, *more, cost=64)


class KernelTileEngine(TileEngine[DeviceGrid]):
    device: KernelDevice

    def __init__(
        self, device: KernelDevice, rule: Rule, check: SelfCheck, shape: LaunchShape | None
    ) -> None:
        super().__init__(device, PLANE, rule)
        self.kernels = _Kernels(self, shape or best_shape(device, PLANE, rule), check)
        shape = self.kernels.shape
        self.depth, self.tile_columns = shape.depth, 32 * shape.words
        self.costs = shape.plane_costs(rule, device.runtime, self.kernels.resident_groups)
        self._uploaded: TileTable | None = None

    def grid(self) -> DeviceGrid:
        self.state = self.kernels.laid_out(self.state, interleaved=False)
        return self.state.current

    def survey(self, tiles: int) -> NDArray[np.uint32]:
        facts = np.empty((tiles, 4), np.uint32)
        result = self.device.allocate(1, facts.nbytes)
        arguments = self.state.current.buffer, int(self.state.interleaved), result
        self.kernels.program["life_survey"].spread(tiles, *arguments, cost=TILE_ROWS)
        self.device.read(result, facts.reshape(1, -1))
        return facts

    def step_tiles(
        self,
        plan: TilePlan,
        table: TileTable,
        generations: int,
        pacer: Pacer,
        counts: Numbers | None,
    ) -> None:
        self.state = self.kernels.laid_out(self.state, interleaved=True)
        if self._uploaded is not table:
            self.kernels.tiles, self._uploaded = (self.device.buffer_from(table), plan.lead), table
        rows, columns = plan.band_rows, len(plan.corners)
        bands = Bands(height=rows, columns=columns, band_rows=rows, halo=1, counted=range(rows))
        self.kernels.launch(bands, self.state, generations, pacer, counts)
