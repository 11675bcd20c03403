"""A board that is described and checked, but not yet allocated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from gpuca.bits import Grid
from gpuca.bits.patterns import ArrayPattern
from gpuca.life.world import World
from gpuca.quantities import given_or_drawn_seed, real_number, whole_number
from gpuca.region import Region, ShapeLike


@dataclass(frozen=True)
class Start:
    world: World
    fill: Callable[[Grid], None]
    """Puts the cells on an empty grid."""
    generation: int = 0
    seed: int | None = None

    @classmethod
    def from_array(cls, cells: ArrayLike, rule: str, boundary: str) -> Self:
        pattern = ArrayPattern(cells)
        return cls(World.checked(pattern.extent.shape, rule, boundary), pattern.draw)

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        density: float = 0.5,
        seed: int | None = None,
        margin: int = 0,
        rule: str = "B3/S23",
        boundary: str = "torus",
    ) -> Self:
        world = World.checked(shape, rule, boundary)
        density, chosen = real_number(density, "density", 0, 1), given_or_drawn_seed(seed)
        margin = whole_number(margin, f"the margin of {world}", 0, (min(world.shape) - 1) // 2)
        rows, columns = (side - 2 * margin for side in world.shape)
        region = Region(margin, margin, rows, columns)
        return cls(world, lambda grid: grid.fill_random(region, density, chosen), seed=chosen)
