"""How kernels/life/step.cl is specialised, and how a bounded board is dealt to its lanes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpuca.bits.circuit import as_statements
from gpuca.core.quantities import ceil_div
from gpuca.devices import KernelDevice
from gpuca.life.engines.tiles import TILE_ROWS, Costs
from gpuca.life.rules import Rule
from gpuca.life.rules.circuits import circuit
from gpuca.life.topology import DEAD, Topology

FILES = ("words.h", "lanes.h", "interleave.h", "life/layout.cl", "life/step.cl")
KERNELS = ("life_pass", "life_interleave", "life_pack", "life_wrap", "life_trim", "life_survey")

_WARP = 32
_DEEPEST_ON_GPU = 12
_TALLEST_BAND = 8192  # keeps one gang's work to milliseconds
# Rough costs on a CPU: reading and writing a row, in generations; a launch, in words updated.
_TRANSFER_COST = 8
_LAUNCH_COST = 25_000
# Rough times for the plane: a lane's word under B3/S23 on a CPU and on a GPU, and a launch.
_WORD_SECONDS = {False: 1.5e-9, True: 1.5e-8}
_LAUNCH_SECONDS = 3e-5


@dataclass(frozen=True)
class LaunchShape:
    """The step kernel's constants. Any choice gives the same boards."""

    vector: int
    words: int
    depth: int
    batch: int
    group_size: int

    def constants(
        self, topology: Topology, rule: Rule, counts: bool = False
    ) -> dict[str, int | str]:
        logic = circuit(rule)
        ages = {f"next.age[{i}]": gate for i, gate in enumerate(logic.ages)}
        return {
            "VECTOR": self.vector,
            "WORDS": self.words,
            "COLUMN_WORD": "u32",
            "DEPTH": self.depth,
            "BATCH": self.batch,
            "DEAD_BORDER": int(topology.boundary == DEAD),
            "TILED": int(topology.is_plane),
            "TILE_ROWS": TILE_ROWS,
            "BACKGROUND": topology.is_plane * (rule.background(0) + 2 * rule.background(1)),
            "RULE": as_statements({"next.centre": logic.alive, **ages}),
            "BY_POSITION": int(logic.by_position),
            "AGES": len(ages),
            "COUNTS": int(counts),
        }

    def suited_to(self, rule: Rule) -> "LaunchShape":
        """Shallower for a rule whose Windows are larger, so that they take no more room."""
        logic = circuit(rule)
        ages, temporaries = len(logic.ages), max(len(logic.gates) - 16, 0)
        usual = 5 * self.words + 2
        window = usual + ages * self.words + logic.by_position * (self.words + 2)
        batches = 2 * ages * self.words * self.batch
        room = self.depth * usual - (batches + temporaries) * (self.vector == 1)
        return replace(self, depth=max(room // window, 1))

    def lanes(self, runtime: str) -> int:
        """In a gang."""
        return self.vector if self.vector > 1 else _WARP if runtime == "cuda" else self.group_size

    def kept_lanes(self, runtime: str, halo: int = 1) -> int:
        """In a group."""
        lanes = self.lanes(runtime)
        return self.group_size * self.vector // lanes * (lanes - 2 * halo)

    def plane_costs(self, rule: Rule, runtime: str, resident_groups: int) -> Costs:
        is_scalar, effort = self.vector == 1, circuit(rule).effort
        return Costs(
            wave=resident_groups * self.kept_lanes(runtime),
            depth=self.depth,
            extra_rows=self.batch // 2,
            halo_rows=1 + is_scalar,
            tallest=_TALLEST_BAND,
            row_seconds=(self.words + 1) * effort * _WORD_SECONDS[is_scalar],
            transfer=_TRANSFER_COST / effort,
            pass_seconds=_LAUNCH_SECONDS,
        )


CUDA_SHAPE = LaunchShape(vector=1, words=4, depth=8, batch=2, group_size=128)
# Other makers' GPUs give a work-item as few as 128 registers.
OPENCL_GPU_SHAPE = LaunchShape(vector=1, words=4, depth=3, batch=2, group_size=64)
CPU_SHAPE = LaunchShape(vector=16, words=8, depth=128, batch=48, group_size=1)
# For a GPU whose groups are too small to be gangs: a vector is a gang on its own.
LONE_ITEM_SHAPE = LaunchShape(vector=4, words=4, depth=2, batch=2, group_size=1)


@dataclass(frozen=True)
class BandPlan:
    """One pass over a board. The terms are those of kernels/life/step.cl."""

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


def best_shape(device: KernelDevice, topology: Topology, rule: Rule) -> LaunchShape:
    if device.runtime == "cuda":
        return CUDA_SHAPE.suited_to(rule)
    if device.is_gpu:
        return replace(OPENCL_GPU_SHAPE, group_size=device.group_size).suited_to(rule)
    shapes = [replace(CPU_SHAPE, vector=device.vector, words=words) for words in (8, 4)]
    shapes = [shape.suited_to(rule) for shape in shapes]
    if topology.is_plane:
        return shapes[0]
    return min(shapes, key=lambda shape: best_plan(topology, shape, device.runtime, 1).cost())


def shapes_to_try(device: KernelDevice, topology: Topology, rule: Rule) -> list[LaunchShape]:
    """The usual one first. They all lay a row out alike, so a board can change between them."""
    usual = best_shape(device, topology, rule)
    if not device.is_gpu:
        return [usual]
    depths = [usual.depth + more for more in (-2, 2, -4, 4, -1, 1)]
    return [
        usual,
        *(replace(usual, depth=depth) for depth in depths if 0 < depth <= _DEEPEST_ON_GPU),
        *(replace(usual, group_size=size) for size in (32, 64, 128, 256)),
    ]


def best_plan(
    topology: Topology, shape: LaunchShape, runtime: str, resident_groups: int
) -> BandPlan:
    """Deep passes and tall bands save work, but every wave of groups should be full."""
    # A GPU's pass costs nearly the same however few generations it has.
    depths = [max(1, shape.depth >> halvings) for halvings in range(1 if shape.vector == 1 else 4)]
    plans = (plan for d in depths for plan in _plans(topology, shape, runtime, d, resident_groups))
    return min(plans, key=BandPlan.cost)


def _plans(
    topology: Topology, shape: LaunchShape, runtime: str, depth: int, resident_groups: int
) -> Iterator[BandPlan]:
    """For each of a few numbers of waves, the plan with the most bands that fit in them."""
    (height, width), column_cells = topology.shape, 32 * shape.words
    if ghosts := topology.boundary.wraps and width % column_cells != 0:
        depth = min(depth, ceil_div(width, 2))
    # Tuning may change a GPU's depth, which must not change the length of a row.
    room = max(depth, _DEEPEST_ON_GPU * (shape.vector == 1))
    columns = ceil_div(width + 2 * room * ghosts, column_cells)
    halo = 0 if columns == shape.vector > 1 else 1

    band_lanes = columns + 2 * halo
    kept_per_group = shape.kept_lanes(runtime, halo)

    def groups(bands: int) -> int:
        return ceil_div(bands * band_lanes - 2 * halo, kept_per_group)

    fewest = ceil_div(groups(ceil_div(height, _TALLEST_BAND)), resident_groups)
    for waves in range(fewest, fewest + 16):
        bands = (waves * resident_groups * kept_per_group + 2 * halo) // band_lanes
        rows = ceil_div(height, bands)
        yield BandPlan(
            shape, depth, columns, ghosts, halo, rows, groups(ceil_div(height, rows)), waves
        )
