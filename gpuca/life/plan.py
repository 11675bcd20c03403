"""How kernels/life_step.cl is specialised, and how a board is dealt to its lanes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpuca.bits.circuit import as_statements
from gpuca.devices import KernelDevice
from gpuca.life.rule import circuit
from gpuca.life.world import World
from gpuca.quantities import ceil_div

FILES = ("words.h", "lanes.h", "interleave.h", "life_layout.cl", "life_step.cl")
KERNELS = ("life_pass", "life_interleave", "life_pack", "life_wrap", "life_trim")

_WARP = 32
_TALLEST_BAND = 8192  # keeps one team's work to milliseconds
# Rough costs on a CPU: reading and writing a row, in generations; a launch, in words updated.
_TRANSFER_COST = 8
_LAUNCH_COST = 25_000


@dataclass(frozen=True)
class LaunchShape:
    """The step kernel's constants. Any choice gives the same boards."""

    vector: int
    words: int
    depth: int
    batch: int
    group_size: int

    def constants(self, world: World) -> dict[str, int | str]:
        return {
            "VECTOR": self.vector,
            "WORDS": self.words,
            "COLUMN_WORD": "u32",
            "DEPTH": self.depth,
            "BATCH": self.batch,
            "DEAD_BORDER": int(not world.wraps),
            "RULE": as_statements(circuit(world.rule)),
        }


CUDA_SHAPE = LaunchShape(vector=1, words=4, depth=8, batch=2, group_size=128)
# Other makers' GPUs give a work-item as few as 128 registers.
OPENCL_GPU_SHAPE = LaunchShape(vector=1, words=4, depth=4, batch=2, group_size=64)
CPU_SHAPE = LaunchShape(vector=16, words=8, depth=128, batch=48, group_size=1)
# For a GPU whose groups are too small to be teams: a vector is a team on its own.
LONE_ITEM_SHAPE = LaunchShape(vector=4, words=4, depth=2, batch=2, group_size=1)


@dataclass(frozen=True)
class Plan:
    """One pass over a board. The terms are those of kernels/life_step.cl."""

    shape: LaunchShape
    depth: int
    columns: int
    ghosts: bool
    """Whether life_wrap must run first."""
    halo: int
    band_rows: int
    groups: int
    waves: int

    @property
    def row_bytes(self) -> int:
        return self.columns * self.shape.words * 4

    def cost(self) -> float:
        """The time that a generation takes, in words updated by one lane."""
        rows = self.waves * (self.band_rows + self.depth + self.shape.batch)
        words = self.shape.words + 1  # the shifts at a column's ends cost about a word
        launches = 1 + self.ghosts
        return (rows * words * (self.depth + _TRANSFER_COST) + launches * _LAUNCH_COST) / self.depth


def best_shape(device: KernelDevice, world: World) -> LaunchShape:
    if device.runtime == "cuda":
        return CUDA_SHAPE
    if device.is_gpu:
        return replace(OPENCL_GPU_SHAPE, group_size=device.group_size)
    shapes = [replace(CPU_SHAPE, vector=device.vector, words=words) for words in (8, 4)]
    return min(shapes, key=lambda shape: best_plan(world, shape, device.runtime, 1).cost())


def best_plan(world: World, shape: LaunchShape, runtime: str, resident_groups: int) -> Plan:
    """Deep passes and tall bands save work, but every wave of groups should be full."""
    scalar_team = _WARP if runtime == "cuda" else shape.group_size
    lanes = scalar_team if shape.vector == 1 else shape.vector
    # A GPU's pass costs nearly the same however few generations it has.
    depths = [max(1, shape.depth >> halvings) for halvings in range(1 if shape.vector == 1 else 4)]
    plans = (plan for d in depths for plan in _plans(world, shape, lanes, d, resident_groups))
    return min(plans, key=Plan.cost)


def _plans(
    world: World, shape: LaunchShape, lanes: int, depth: int, resident_groups: int
) -> Iterator[Plan]:
    """For each of a few numbers of waves, the plan with the most bands that fit in them."""
    (height, width), column_cells = world.shape, 32 * shape.words
    if ghosts := world.wraps and width % column_cells != 0:
        depth = min(depth, ceil_div(width, 2))
    columns = ceil_div(width + 2 * depth * ghosts, column_cells)
    halo = 0 if columns == shape.vector > 1 else 1

    band_lanes = columns + 2 * halo
    kept_per_group = shape.group_size * shape.vector // lanes * (lanes - 2 * halo)

    def groups(bands: int) -> int:
        return ceil_div(bands * band_lanes - 2 * halo, kept_per_group)

    fewest = ceil_div(groups(ceil_div(height, _TALLEST_BAND)), resident_groups)
    for waves in range(fewest, fewest + 16):
        bands = (waves * resident_groups * kept_per_group + 2 * halo) // band_lanes
        rows = ceil_div(height, bands)
        yield Plan(shape, depth, columns, ghosts, halo, rows, groups(ceil_div(height, rows)), waves)
