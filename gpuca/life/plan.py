"""How kernels/life_step.cl is specialised, and how a board is dealt to its lanes."""

from dataclasses import dataclass, replace

from gpuca.bits.circuit import as_statements
from gpuca.devices import KernelDevice
from gpuca.life.rule import circuit
from gpuca.life.world import World
from gpuca.quantities import ceil_div

FILES = ("words.h", "lanes.h", "life_layout.cl", "life_step.cl")
KERNELS = ("life_pass", "life_interleave", "life_pack", "life_wrap", "life_trim")

_WARP = 32
_TALLEST_BAND = 8192  # keeps one team's work to milliseconds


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
            "DEPTH": self.depth,
            "BATCH": self.batch,
            "DEAD_BORDER": int(not world.wraps),
            "RULE": as_statements(circuit(world.rule)),
        }


CUDA_SHAPE = LaunchShape(vector=1, words=4, depth=8, batch=2, group_size=128)
# Other makers' GPUs give a work-item as few as 128 registers.
OPENCL_GPU_SHAPE = LaunchShape(vector=1, words=4, depth=4, batch=2, group_size=64)
CPU_SHAPE = LaunchShape(vector=16, words=8, depth=64, batch=48, group_size=1)
# For a GPU whose groups are too small to be teams: a vector is a team on its own.
LONE_ITEM_SHAPE = LaunchShape(vector=4, words=4, depth=2, batch=2, group_size=1)


def best_shape(device: KernelDevice, world: World) -> LaunchShape:
    if device.runtime == "cuda":
        return CUDA_SHAPE
    if device.is_gpu:
        return replace(OPENCL_GPU_SHAPE, group_size=device.group_size)
    shapes = [replace(CPU_SHAPE, vector=device.vector, words=words) for words in (8, 4)]
    return min(shapes, key=lambda shape: Layout.of(world, shape, device.runtime).row_cost())


@dataclass(frozen=True)
class Layout:
    """A board in one launch shape. The terms are those of kernels/life_step.cl."""

    shape: LaunchShape
    lanes: int
    depth: int
    columns: int
    ghosts: bool
    """Whether life_wrap must run before each pass."""
    halo: int

    @classmethod
    def of(cls, world: World, shape: LaunchShape, runtime: str) -> "Layout":
        width, column_cells = world.shape[1], 32 * shape.words
        lanes = (
            shape.vector if shape.vector > 1 else _WARP if runtime == "cuda" else shape.group_size
        )
        ghosts = world.wraps and width % column_cells != 0
        depth = min(shape.depth, ceil_div(width, 2)) if ghosts else shape.depth
        columns = ceil_div(width + (2 * depth if ghosts else 0), column_cells)
        # A ring has no edge, so a dead border needs a spare cell to stand in.
        ring = columns == shape.vector > 1 and (world.wraps or width < columns * column_cells)
        return cls(shape, lanes, depth, columns, ghosts, halo=int(not ring))

    @property
    def row_bytes(self) -> int:
        return self.columns * self.shape.words * 4

    @property
    def kept_lanes(self) -> int:
        return self.lanes - 2 * self.halo

    @property
    def band_lanes(self) -> int:
        return self.columns + 2 * self.halo

    def row_cost(self) -> float:
        # The shifts at a column's ends cost about as much as one more word.
        return self.band_lanes / self.kept_lanes * (self.shape.words + 1)

    def groups(self, bands: int) -> int:
        teams = ceil_div(bands * self.band_lanes - 2 * self.halo, self.kept_lanes)
        return ceil_div(teams * self.lanes, self.shape.group_size * self.shape.vector)

    def band_rows(self, height: int, resident_groups: int) -> int:
        """The height of band that finishes soonest: tall, yet filling each wave of groups."""
        teams = resident_groups * self.shape.group_size * self.shape.vector // self.lanes
        fewest = ceil_div(self.groups(ceil_div(height, _TALLEST_BAND)), resident_groups)

        def rows(waves: int) -> int:
            bands = (waves * teams * self.kept_lanes + 2 * self.halo) // self.band_lanes
            return ceil_div(height, bands)

        waves = range(fewest, fewest + 16 + self.band_lanes // (teams * self.kept_lanes))
        return rows(min(waves, key=lambda count: count * (rows(count) + 2 * self.depth)))
