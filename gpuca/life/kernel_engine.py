"""Life on CUDA or OpenCL: the driver of kernels/life_*.cl."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import DeviceGrid
from gpuca.bits.sparse import Numbers
from gpuca.devices import Buffer, Kernel, KernelDevice, Launch, Program, Tuner
from gpuca.devices.tuning import seconds_each
from gpuca.interrupts import deferred_signals
from gpuca.life.bounded import Bounded
from gpuca.life.checking import agrees_with_numpy
from gpuca.life.engine import State, Stored
from gpuca.life.layout import TILE_ROWS, Layout, Table
from gpuca.life.plan import (
    FILES,
    KERNELS,
    LONE_ITEM_SHAPE,
    LaunchShape,
    best_plan,
    best_shape,
    shapes_to_try,
)
from gpuca.life.plane import Plane
from gpuca.life.tally import LONGEST_RUN, Tally
from gpuca.life.world import World
from gpuca.pacing import Pacer
from gpuca.quantities import ceil_div

_SMALLEST_TEAM = 4
_MOST_PASSES = 128  # in a run
_KEPT_RUNS = 16
_TRIAL_WORDS = 1 << 32


class _Board(NamedTuple):
    """Arguments of life_pass."""

    width: int
    height: int
    columns: int
    band_rows: int
    halo: int
    tiles: Buffer
    lead: int
    first_counted: int
    counted_rows: int


class _OnKernels(Stored[DeviceGrid]):
    """Leaves the cells interleaved between steps, and packs them only when they are looked at."""

    device: KernelDevice
    _tally: Tally | None = None

    def __init__(
        self, device: KernelDevice, world: World, generation: int, shape: LaunchShape | None = None
    ) -> None:
        self.device, self.world = device, world

    def _build(self, shape: LaunchShape) -> None:
        """The device may shrink the groups, and with them the shape."""
        program = self._checked_program(shape, counts=False)
        self._program, self._passes = program, {False: program["life_pass"]}
        self._shape = replace(shape, group_size=program["life_pass"].group_size)
        if shape.vector * self._shape.group_size < _SMALLEST_TEAM:
            self._build(LONE_ITEM_SHAPE)

    def _checked_program(self, shape: LaunchShape, counts: bool) -> Program:
        constants = shape.constants(self.world, counts)
        program = self.device.build(FILES, KERNELS, constants, shape.group_size)
        empty_board = partial(type(self), self.device, generation=0, shape=shape)
        agrees = partial(agrees_with_numpy, empty_board, self.world, counts)
        self.device.check_once("Life", agrees, (constants, shape.group_size))
        return program

    def _pass_kernel(self, counts: bool) -> Kernel:
        if counts not in self._passes:
            self._passes[counts] = self._checked_program(self._shape, counts)["life_pass"]
        return self._passes[counts]

    def _new_grid(self, shape: tuple[int, int], pitch: int) -> DeviceGrid:
        return DeviceGrid(self.device, shape, pitch, self.world.planes)

    def grid(self) -> DeviceGrid:
        if self.state.interleaved:
            self._convert("life_pack", self.state.current, self.state.spare)
            self._trim(self.state.spare)
            self.state = self.state.swapped()._replace(interleaved=False)
        return self.state.current

    def _trim(self, grid: DeviceGrid) -> None:
        """Clear the spare cells, if there are any."""

    def _interleave(self) -> None:
        if not self.state.interleaved:
            self._convert("life_interleave", self.state.current, self.state.spare)
            self.state = self.state.swapped()._replace(interleaved=True)

    def _convert(self, kernel: str, source: DeviceGrid, target: DeviceGrid) -> None:
        columns = source.buffer.rows * source.buffer.pitch // (4 * self._shape.words)
        self._program[kernel].spread(columns, source.buffer, target.buffer, cost=self._shape.words)

    def _groups(self, board: _Board, counts: bool) -> int:
        shape = replace(self._shape, group_size=self._pass_kernel(counts).group_size)
        bands = ceil_div(board.height, board.band_rows)
        lanes = bands * (board.columns + 2 * board.halo) - 2 * board.halo
        return ceil_div(lanes, shape.kept_lanes(self.device.runtime, board.halo))

    def _words_a_group(self, board: _Board, generations: int) -> int:
        """Those that it updates in a generation of a pass that deep."""
        shape = self._shape
        return shape.group_size * shape.vector * shape.words * (board.band_rows + 2 * generations)

    def _cleared_tally(self, board: _Board, generations: int) -> Tally:
        cells = 32 * self._words_a_group(board, 0)
        counters = Tally.counters_for(self._groups(board, counts=True), cells)
        if self._tally is None or self._tally.counters < counters:
            self._tally = Tally(self.device, counters)
        self._tally.clear(generations)
        return self._tally

    def _pass(
        self, board: _Board, state: State[DeviceGrid], generations: int, tally: Tally | None
    ) -> Launch:
        """From `state`, which is the present one or a later one of the same run."""
        source, target, start, *_ = state
        grids = source.buffer, target.buffer, source.shape[0] * source.pitch // 2
        counts = (tally.buffer, tally.counters) if tally else (source.buffer, 1)
        arguments = *grids, *board, start % 2, *counts, start - self.generation, generations
        return Launch(self._pass_kernel(bool(tally)), self._groups(board, bool(tally)), arguments)

    def _launch(
        self, board: _Board, generations: int, pacer: Pacer, counts: Numbers | None
    ) -> None:
        """One pass, in as many launches as keep each short."""
        tally = None if counts is None else self._cleared_tally(board, generations)
        kernel, groups, arguments = self._pass(board, self.state, generations, tally)
        words = self._words_a_group(board, generations) * generations
        for first, count in pacer.slices(groups, words, kernel.resident_groups):
            kernel.launch(first, count, *arguments)
        if tally and counts is not None:
            tally.add_to(counts, generations)


class KernelBoard(_OnKernels, Bounded[DeviceGrid]):
    def __init__(
        self, device: KernelDevice, world: World, generation: int, shape: LaunchShape | None = None
    ) -> None:
        super().__init__(device, world, generation)
        # Boards within a factor of 16 in area count as alike.
        topic = f"Life, {world.rule}, {world.boundary}, {math.prod(world.shape).bit_length() // 4}"
        self._tuner = Tuner(device, topic, [shape] if shape else shapes_to_try(device, world))
        self._take_shape(self._tuner.best)
        self._scratches: dict[int, tuple[DeviceGrid, DeviceGrid]] = {}
        self._has_spare_cells = world.shape[1] < 8 * self._plan.row_bytes
        grids = self._two_grids(str(world), world.shape, self._plan.row_bytes // 8)
        self.state = State(*grids, generation)

    def _take_shape(self, shape: LaunchShape) -> None:
        self._build(shape)
        resident_groups = self._program["life_pass"].resident_groups
        self._plan = best_plan(self.world, self._shape, self.device.runtime, resident_groups)
        self.depth = self._plan.depth
        self._runs: dict[tuple[object, ...], Callable[[], None]] = {}

    def tune(self) -> None:
        if self._tuner.improve(lambda shape: self._in_shape(shape)._seconds_a_generation()):
            with deferred_signals():
                self._take_shape(self._tuner.best)

    def _in_shape(self, shape: LaunchShape) -> "KernelBoard":
        """A twin that shares the grids."""
        self._interleave()
        twin = copy.copy(self)
        twin._take_shape(shape)
        return twin

    def _seconds_a_generation(self) -> float:
        """It writes only to the spare grid. Of a huge board, a few waves of groups will do."""
        board = self._board()
        kernel, groups, arguments = self._pass(board, self.state, self.depth, None)
        words = self._words_a_group(board, self.depth) * self.depth
        most = ceil_div(_TRIAL_WORDS, words * kernel.resident_groups) * kernel.resident_groups
        part = Launch(kernel, min(groups, most), arguments)
        passes = min(ceil_div(_TRIAL_WORDS, words * part.groups), _MOST_PASSES // 4)
        seconds = seconds_each(self.device, self.device.sequence([part] * passes))
        return seconds * groups / (part.groups * passes * self.depth)

    def population(self) -> int:
        # Interleaving only moves cells about, so a row with no spare ones need not be packed.
        return (self.grid() if self._has_spare_cells else self.state.current).count()

    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        self._interleave()
        board, depth = self._board(), min(most, self.depth)
        words = self._plan.groups * self._words_a_group(board, depth)
        passes = min(pacer.room() // (words * depth), _MOST_PASSES, LONGEST_RUN // depth)
        if passes >= 2 and most > depth:
            # Few lengths of run, so that each is likely to be used again.
            generations = min(most, depth << passes.bit_length() - 1)
            pacer.count(words * generations)
            self._run(board, generations, counts)
            return
        if self._plan.ghosts:
            self._each_row("life_wrap", self.state.current, depth)
        self._launch(board, depth, pacer, counts)
        self.state = self.state.swapped(depth)

    def _run(self, board: _Board, generations: int, counts: Numbers | None) -> None:
        """Many passes in one call, since Python takes longer over one than a GPU does."""
        tally = None if counts is None else self._cleared_tally(board, generations)
        key = generations, self.state.current, tally
        if key not in self._runs:
            if len(self._runs) == _KEPT_RUNS:
                self._runs.clear()
            self._runs[key] = self.device.sequence(self._passes_for(board, generations, tally))
        end = self.state.swapped() if ceil_div(generations, self.depth) % 2 else self.state
        with deferred_signals():  # the present generation is overwritten on the way
            self._runs[key]()
            self.state = end._replace(generation=end.generation + generations)
        if tally and counts is not None:
            tally.add_to(counts, generations)

    def _passes_for(self, board: _Board, generations: int, tally: Tally | None) -> list[Launch]:
        launches, state = [], self.state
        for done in range(0, generations, self.depth):
            depth, cells = min(self.depth, generations - done), state.current.buffer
            if self._plan.ghosts:
                row = cells, board.columns, board.width, depth
                launches.append(self._program["life_wrap"].at_once(cells.rows, *row))
            launches.append(self._pass(board, state, depth, tally))
            state = state.swapped(depth)
        return launches

    def _board(self) -> _Board:
        plan, (height, width) = self._plan, self.world.shape
        no_table = self.state.current.buffer, 0
        counted = self.counted_rows.start, len(self.counted_rows)
        return _Board(width, height, plan.columns, plan.band_rows, plan.halo, *no_table, *counted)

    def copy_rows_out(self, rows: range, target: DeviceGrid, top: int) -> None:
        """Only these rows are packed."""
        if not self.state.interleaved:
            return super().copy_rows_out(rows, target, top)
        interleaved, packed = self._scratch(len(rows))
        interleaved.copy_rows(self.state.current, rows, 0, 64 * packed.pitch)
        self._convert("life_pack", interleaved, packed)
        self._trim(packed)
        return target.copy_rows(packed, range(len(rows)), top, self.world.shape[1])

    def copy_rows_in(self, source: DeviceGrid, rows: range, top: int) -> None:
        if not self.state.interleaved:
            return super().copy_rows_in(source, rows, top)
        interleaved, packed = self._scratch(len(rows))
        packed.copy_rows(source, rows, 0, self.world.shape[1])
        self._convert("life_interleave", packed, interleaved)
        return self.state.current.copy_rows(interleaved, range(len(rows)), top, 64 * packed.pitch)

    def _scratch(self, rows: int) -> tuple[DeviceGrid, DeviceGrid]:
        """Kept, since allocating waits for a GPU."""
        if rows not in self._scratches:
            shape, pitch = (rows, self.world.shape[1]), self.state.current.pitch
            self._scratches[rows] = self._two_grids("a halo", shape, pitch)
        return self._scratches[rows]

    def _trim(self, grid: DeviceGrid) -> None:
        if self._has_spare_cells:
            self._each_row("life_trim", grid)

    def _each_row(self, kernel: str, grid: DeviceGrid, *more: int) -> None:
        row = (self._plan.columns, self.world.shape[1])
        self._program[kernel].spread(grid.buffer.rows, grid.buffer, *row, *more, cost=64)


class KernelPlane(_OnKernels, Plane[DeviceGrid]):
    def __init__(
        self, device: KernelDevice, world: World, generation: int, shape: LaunchShape | None = None
    ) -> None:
        super().__init__(device, world, generation)
        self._build(shape or best_shape(device, world))
        self.depth = self._shape.depth
        self._uploaded: tuple[Table, Buffer] | None = None
        resident_groups = self._program["life_pass"].resident_groups
        costs = self._shape.plane_costs(world.rule, device.runtime, resident_groups)
        self._open(generation, 32 * self._shape.words, costs)

    def _survey(self, tiles: int) -> NDArray[np.uint32]:
        facts = np.empty((tiles, 4), np.uint32)
        result = self.device.allocate(1, facts.nbytes)
        arguments = self.state.current.buffer, int(self.state.interleaved), result
        self._program["life_survey"].spread(tiles, *arguments, cost=TILE_ROWS)
        self.device.read(result, facts.reshape(1, -1))
        return facts

    def _step_tiles(
        self, layout: Layout, table: Table, generations: int, pacer: Pacer, counts: Numbers | None
    ) -> None:
        self._interleave()
        if self._uploaded is None or self._uploaded[0] is not table:
            self._uploaded = table, self.device.buffer_from(table)
        rows, columns = layout.band_rows, len(layout.corners)
        board = _Board(0, rows, columns, rows, 1, self._uploaded[1], layout.lead, 0, rows)
        self._launch(board, generations, pacer, counts)
