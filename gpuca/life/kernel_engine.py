"""Life on CUDA or OpenCL: the driver of kernels/life_*.cl."""

from dataclasses import replace

from gpuca.bits import DeviceGrid
from gpuca.devices import KernelDevice, Program
from gpuca.life.engine import Engine, State
from gpuca.life.plan import FILES, KERNELS, LONE_ITEM_SHAPE, LaunchShape, best_plan, best_shape
from gpuca.life.world import World
from gpuca.pacing import Pacer

_SMALLEST_TEAM = 4


class KernelEngine(Engine[DeviceGrid]):
    """Leaves the board interleaved between steps, and packs it only when it is looked at."""

    device: KernelDevice

    def __init__(
        self, device: KernelDevice, world: World, generation: int, shape: LaunchShape | None = None
    ) -> None:
        self.device = device
        self._height, self._width = world.shape
        self._program, shape = _build(device, world, shape or best_shape(device, world))
        resident_groups = self._program["life_pass"].resident_groups
        self._plan = plan = best_plan(world, shape, device.runtime, resident_groups)
        self.depth = plan.depth
        self._has_spare_cells = self._width < 8 * plan.row_bytes

        device.check_room(str(world), self._height * plan.row_bytes, count=2)
        current, spare = (DeviceGrid(device, world.shape, plan.row_bytes // 8) for _ in range(2))
        self.state = State(current, spare, generation)

    def grid(self) -> DeviceGrid:
        if self.state.interleaved:
            self._convert("life_pack")
            if self._has_spare_cells:
                self._each_row("life_trim", self.state.spare)
            self.state = self.state.swapped(0)
        return self.state.current

    def population(self) -> int:
        # Interleaving only moves cells about, so a row with no spare ones need not be packed.
        return (self.grid() if self._has_spare_cells else self.state.current).count()

    def _pass(self, generations: int, pacer: Pacer) -> None:
        if not self.state.interleaved:
            self._convert("life_interleave")
            self.state = self.state.swapped(0, interleaved=True)
        if self._plan.ghosts:
            self._each_row("life_wrap", self.state.current, generations)

        plan, shape, kernel = self._plan, self._plan.shape, self._program["life_pass"]
        buffers = (self.state.current.buffer, self.state.spare.buffer)
        sizes = (self._width, self._height, plan.columns, plan.band_rows, plan.halo)
        words = shape.group_size * shape.vector * shape.words * (plan.band_rows + 2 * generations)
        for first, groups in pacer.slices(plan.groups, words * generations, kernel.resident_groups):
            kernel.launch(first, groups, *buffers, *sizes, generations)
        self.state = self.state.swapped(generations, interleaved=True)

    def _convert(self, kernel: str) -> None:
        buffers = (self.state.current.buffer, self.state.spare.buffer)
        columns = self._height * self._plan.columns
        self._program[kernel].spread(columns, *buffers, cost=self._plan.shape.words)

    def _each_row(self, kernel: str, grid: DeviceGrid, *more: int) -> None:
        row = (self._plan.columns, self._width)
        self._program[kernel].spread(self._height, grid.buffer, *row, *more, cost=64)


def _build(device: KernelDevice, world: World, shape: LaunchShape) -> tuple[Program, LaunchShape]:
    """The kernels, and their shape, in which the device may have shrunk the groups."""
    program = device.build(FILES, KERNELS, shape.constants(world), shape.group_size)
    shape = replace(shape, group_size=program["life_pass"].group_size)
    if shape.vector * shape.group_size < _SMALLEST_TEAM:
        return _build(device, world, LONE_ITEM_SHAPE)
    return program, shape
