"""A board that is described and checked, but not yet allocated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike

from gpuca.bits import Grid
from gpuca.bits.patterns import ArrayPattern
from gpuca.devices import UNDECIDED, Device, KernelDevice
from gpuca.errors import InputError
from gpuca.life.bounded import Bounded
from gpuca.life.engine import Engine
from gpuca.life.kernel_engine import KernelBoard, KernelPlane
from gpuca.life.movable import Movable
from gpuca.life.numpy_engine import NumpyBoard, NumpyPlane
from gpuca.life.slabs import Slabs, slabs_needed
from gpuca.life.spellings import RuleLike
from gpuca.life.strip import Strip
from gpuca.life.world import World, checked_shape, rule_and_grid
from gpuca.quantities import format_size, given_or_drawn_seed, real_number, whole_number
from gpuca.region import Region, ShapeLike
from gpuca.team import Team


@dataclass(frozen=True)
class Start:
    world: World
    fill: Callable[[Engine], None]
    """Puts the cells on an empty board."""
    generation: int = 0
    seed: int | None = None
    comments: str = ""

    @classmethod
    def from_array(cls, cells: ArrayLike, rule: RuleLike, boundary: str) -> Self:
        array = ArrayPattern(cells, rule_and_grid(rule)[0].states)
        shape = array.extent.shape
        if array.extent.is_empty and str(boundary).strip().lower() == "unbounded":
            return cls(World.checked(1, rule, boundary), lambda _: None)

        def draw(grid: Grid, rows: range) -> None:
            array.draw(grid, -rows.start, 0, Region(rows.start, 0, len(rows), shape[1]))

        return cls(World.checked(shape, rule, boundary), lambda board: board.fill(shape, draw))

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        density: float = 0.5,
        seed: int | None = None,
        margin: int = 0,
        rule: RuleLike = "B3/S23",
        boundary: str = "torus",
    ) -> Self:
        world, sides = World.checked(shape, rule, boundary), checked_shape(shape)
        density, chosen = real_number(density, "density", 0, 1), given_or_drawn_seed(seed)
        name = f"the margin of a {format_size(sides)} board"
        region = Region(0, 0, *sides).grown(-whole_number(margin, name, 0, (min(sides) - 1) // 2))

        def draw(grid: Grid, rows: range) -> None:
            part = region.moved(-rows.start, 0).overlap(Region(0, 0, len(rows), sides[1]))
            grid.fill_random(part, density, chosen, below=rows.start)

        return cls(world, lambda board: board.fill(sides, draw), seed=chosen)

    def on(self, device: Device, team: Team) -> Engine:
        engine = empty_board(device, team, self.world, self.generation)
        self.fill(engine)
        return engine


def empty_board(device: Device, team: Team, world: World, generation: int) -> Engine:
    if device is UNDECIDED:
        return Movable(world, generation, lambda on, at: empty_board(on, team, world, at))
    bounded: Callable[[World, int], Bounded[Any]] = NumpyBoard
    plane: Callable[[World, int], Engine] = NumpyPlane
    if isinstance(device, KernelDevice):
        bounded, plane = partial(KernelBoard, device), partial(KernelPlane, device)
    if not world.is_bounded:
        if team.size > 1:
            raise InputError("only a bounded board can be split among processes; give it a size")
        return plane(world, generation) if world.is_plane else Strip(world, generation, bounded)
    if team.size > 1 or slabs_needed(device, world, world.shape[0]) > 1:
        return Slabs(device, team, world, generation, bounded)
    return bounded(world, generation)


def copy_of(engine: Engine) -> Engine:
    twin = empty_board(engine.device, engine.team, engine.world, engine.generation)
    twin.copy_from(engine)
    return twin
