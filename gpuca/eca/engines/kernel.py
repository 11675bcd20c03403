"""Running passes with kernels/eca/step.cl."""

import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import DeviceGrid
from gpuca.bits.packing import Cells
from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div
from gpuca.core.region import Region
from gpuca.devices import HOST, Buffer, Kernel, KernelDevice, Tuner
from gpuca.devices.tuning import seconds_each
from gpuca.eca.engines import BOUNDARIES, QUAD, Engine, Pass, Span, whole_quads
from gpuca.eca.engines.fallback import NumpyEngine

FILES = ("words.h", "lanes.h", "interleave.h", "eca/step.cl")

# A kernel made for one rule is several times faster, and takes a second to compile.
# It is made once long rows have had the first number of updates, or short ones the second.
_LONG_ROW, _UPDATES_OF_LONG_ROWS, _UPDATES_OF_SHORT_ROWS = 1 << 16, 1 << 29, 1 << 35

# Rough costs, in generations of one gang: loading and storing a tile, and a launch.
_TRANSFER_COST, _LAUNCH_COST = 64, 4096
_CHECKED_DEPTH, _CHECKED_RECORDS = 131, 3


@dataclass(frozen=True)
class LaunchShape:
    """The kernel's constants. Any choice gives the same cells."""

    vector: int
    words: int
    group_size: int

    @property
    def lanes(self) -> int:
        return self.vector * self.group_size

    @property
    def gang_cells(self) -> int:
        return 32 * self.words * self.lanes

    def constants(self, rule: int | None, records: bool) -> dict[str, int | str]:
        fixed: dict[str, int | str] = {"VECTOR": self.vector, "WORDS": self.words}
        fixed |= {"COLUMN_WORD": "word", "RECORDS": int(records)}
        fixed["TWO_INPUT_LOGIC_IS_CHEAPER"] = 0  # that pays only among other logic, as in Life
        return fixed if rule is None else fixed | {"RULE": rule}

    def tiling(self, cells: int, depth: int, rows: int) -> tuple[int, int, int, int]:
        """A tile's lanes, the tiles across a row, the halo, and the gangs in all."""
        halo = whole_quads(depth)
        columns = ceil_div(cells + 2 * halo, 32 * self.words)
        lanes = min(1 << (columns - 1).bit_length(), self.lanes)
        across = ceil_div(cells, 32 * self.words * lanes - 2 * halo)
        return lanes, across, halo, ceil_div(rows * across * lanes, self.lanes)


CUDA_SHAPE = LaunchShape(vector=1, words=32, group_size=32)
# Other makers' GPUs give a work-item as few as 128 registers.
OPENCL_GPU_SHAPE = LaunchShape(vector=1, words=16, group_size=64)
# For a GPU whose groups are too small to be gangs: a vector is a gang on its own.
LONE_ITEM_SHAPE = LaunchShape(vector=4, words=8, group_size=1)


def best_shape(device: KernelDevice) -> LaunchShape:
    if device.runtime == "cuda":
        return CUDA_SHAPE
    if device.is_gpu:
        return OPENCL_GPU_SHAPE
    # Only AVX-512 has 32 registers.
    return LaunchShape(device.vector, 16 if device.vector == 16 else 8, 1)


def shapes_to_try(device: KernelDevice) -> list[LaunchShape]:
    """The usual one first. Narrower columns waste more on shifts, but fill a GPU sooner."""
    usual = best_shape(device)
    return [usual, *(replace(usual, words=words) for words in (32, 16, 8, 4) if device.is_gpu)]


@lru_cache(maxsize=64)
def best_depth(shape: LaunchShape, cells: int, rows: int, resident: int) -> int:
    """Deep passes spread the overheads, and waste more on halos."""

    def cost(depth: int) -> float:
        gangs = shape.tiling(cells, depth, rows)[-1]
        return (ceil_div(gangs, resident) * (depth + _TRANSFER_COST) + _LAUNCH_COST) / depth

    usual = (shape.gang_cells >> halvings for halvings in range(2, 7))
    filling = (((shape.gang_cells >> halvings) - cells) // 2 for halvings in range(7))
    return min((depth // QUAD * QUAD for depth in (*usual, *filling) if depth >= QUAD), key=cost)


class KernelEngine:
    def __init__(
        self, device: KernelDevice, rules: NDArray[np.uint8], boundary: str, pacer: Pacer
    ) -> None:
        self._device, self._pacer, self._shape = device, pacer, best_shape(device)
        self._rows, self._rules = len(rules), device.buffer_from(rules)
        self._wanted_shape, self._tuners = self._shape, dict[str, Tuner[LaunchShape]]()
        self._boundary = BOUNDARIES.index(boundary)
        self._only_rule = int(rules[0]) if (rules == rules[0]).all() else None
        self._compiled_rule: int | None = None
        self._updates = 0
        self._kernels: dict[tuple[int | None, bool], Kernel] = {}

    def grid(self, rows: int, cells: int) -> DeviceGrid:
        return DeviceGrid(self._device, (rows, cells), whole_quads(cells) // 64)

    def expect(self, cells: int, generations: int) -> None:
        self._updates += max(self._rows * cells, self._shape.gang_cells) * generations
        is_long = self._rows * cells >= _LONG_ROW
        if self._updates >= (_UPDATES_OF_LONG_ROWS if is_long else _UPDATES_OF_SHORT_ROWS):
            self._compiled_rule = self._only_rule

    def best_depth(self, cells: int, records: bool) -> int:
        """The shape changes only here, before a step is planned."""
        if not records and (best := self._tuner(cells).best) != self._wanted_shape:
            self._shape, self._wanted_shape, self._kernels = best, best, {}
        return self._depth_in_shape(cells, records)

    def _depth_in_shape(self, cells: int, records: bool) -> int:
        resident = self._kernel(records).resident_groups  # first, as it may change the shape
        # A long row's exact length hardly matters, and an unbounded one changes with every pass.
        rounded = whole_quads(cells) if cells < _LONG_ROW else cells // 8192 * 8192
        return best_depth(self._shape, rounded, self._rows, resident)

    def run(self, work: Pass) -> None:
        if work.top is None and self._tuners:
            self._tuner(work.source.right).improve(partial(self._seconds_a_generation, work))
        self._launch(work)

    def _tuner(self, cells: int) -> Tuner[LaunchShape]:
        # Jobs within a factor of 16 in size count as alike.
        size = (self._rows * cells).bit_length() // 4, cells.bit_length() // 4
        if (topic := f"ECA, {self._compiled_rule is not None}, {size}") not in self._tuners:
            self._tuners[topic] = Tuner(self._device, topic, shapes_to_try(self._device))
        return self._tuners[topic]

    def _seconds_a_generation(self, work: Pass, shape: LaunchShape) -> float:
        """It writes only what `work` is about to overwrite."""
        twin = self._twin(shape)
        trial = work._replace(depth=twin._depth_in_shape(work.source.right, records=False))
        return seconds_each(self._device, partial(twin._launch, trial)) / trial.depth

    def _twin(self, shape: LaunchShape) -> "KernelEngine":
        twin = copy.copy(self)
        twin._shape, twin._kernels, twin._tuners = shape, {}, {}
        twin._pacer = Pacer(self._device.wait)
        return twin

    def _agrees_with_numpy(self, rule: int | None, records: bool) -> bool:
        rules = np.array([30, 110, 1] if rule is None else [rule] * 3, np.uint8)
        twin = self._twin(self._shape)
        twin._rows, twin._rules = len(rules), self._device.buffer_from(rules)
        reference = NumpyEngine(rules, BOUNDARIES[self._boundary], Pacer(HOST.wait))
        return all(
            np.array_equal(
                _one_pass(twin, 3, width, records), _one_pass(reference, 3, width, records)
            )
            for width in (301, 2 * self._shape.gang_cells + 77)
        )

    def _launch(self, work: Pass) -> None:
        kernel, source, target = self._kernel(work.top is not None), work.source, work.target
        *tiling, gangs = self._shape.tiling(target.right, work.depth, self._rows)
        arguments: list[Buffer | int] = [*tiling, work.depth, self._rows, self._rules]
        arguments += [self._boundary, work.generation, work.first % 2**64, work.top or 0]
        for grid, left, right in source, target:
            arguments += [grid.buffer, grid.pitch * 64 // QUAD, left, right]
        cost = self._shape.gang_cells // 32 * (work.depth + _TRANSFER_COST)
        cost *= 32 if work.top is not None else 1 if self._compiled_rule is not None else 6
        for first, groups in self._pacer.slices(gangs, cost, kernel.resident_groups):
            kernel.launch(first, groups, *arguments)

    def _kernel(self, records: bool) -> Kernel:
        key = (None if records else self._compiled_rule, records)
        while key not in self._kernels:
            constants, size = self._shape.constants(*key), self._shape.group_size
            kernel = self._device.build(FILES, ["eca_pass"], constants, size)["eca_pass"]
            if kernel.group_size == size:
                agrees = partial(self._agrees_with_numpy, *key)
                self._device.check_once("ECA", agrees, (constants, size, self._boundary))
                self._kernels[key] = kernel
            else:
                self._shape, self._kernels = LONE_ITEM_SHAPE, {}
        return self._kernels[key]


def _one_pass(engine: Engine, rows: int, width: int, records: bool) -> Cells:
    """What the engine makes of some random rows, as a device proves itself."""
    whole = Region(0, 0, rows * (_CHECKED_RECORDS if records else 1), width)
    source, target = (Span(engine.grid(whole.rows, width), 0, width) for _ in range(2))
    source.grid.fill_random(whole, 0.5, 1)
    depth, top = (_CHECKED_RECORDS, 0) if records else (_CHECKED_DEPTH, None)
    engine.run(Pass(source, 1, depth, 0, target, top))
    return np.asarray(target.grid.cells(whole))
