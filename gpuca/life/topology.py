"""Where a board's cells can be, and what lies beyond its edges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from gpuca.bits.sparse import Numbers
from gpuca.core.quantities import format_size, one_of
from gpuca.core.region import Region, RegionLike, ShapeLike, rows_and_columns
from gpuca.errors import InputError
from gpuca.life.rules import Rule
from gpuca.life.rules.notation import RuleLike, parse_rule

LONGEST_SIDE = 2**30
REACH = 2**32
"""How far from the origin an open axis goes."""

_REFUSED_GRIDS = {
    "K.*": "a Klein bottle",
    "C.*": "a cross-surface",
    "S.*": "a sphere",
    "T.*[0-9][-+][0-9].*": "a shifted torus",
    ".*": "not a known grid",
}


class Boundary(NamedTuple):
    """What happens at the ends of an axis that has a length."""

    name: str
    golly_letter: str
    wraps: bool


TORUS, DEAD = Boundary("torus", "T", True), Boundary("dead", "P", False)
UNBOUNDED = Boundary("unbounded", "", False)
BOUNDARIES = {each.name: each for each in (TORUS, DEAD, UNBOUNDED)}


@dataclass(frozen=True)
class Topology:
    """An axis with no length is open. The plane has two open axes, and a strip has one."""

    boundary: Boundary
    rows: int | None = None
    columns: int | None = None

    @classmethod
    def from_sides(cls, boundary: Boundary, rows: int, columns: int) -> "Topology":
        """As files give them, with 0 for an open axis."""
        checked_shape((rows or 1, columns or 1))
        return cls(boundary, rows or None, columns or None) if rows or columns else PLANE

    @property
    def sides(self) -> tuple[int, int]:
        """The inverse of `from_sides`."""
        return self.rows or 0, self.columns or 0

    def resized(self, shape: tuple[int, int]) -> "Topology":
        return Topology(self.boundary, *shape)

    @cached_property
    def limits(self) -> Region:
        """Everywhere that a cell can be."""
        return self.around(Region(-REACH, -REACH, 2 * REACH, 2 * REACH))

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.limits.shape

    @property
    def cells(self) -> int | None:
        """How many there are, if it is bounded."""
        return self.rows * self.columns if self.rows and self.columns else None

    @property
    def is_bounded(self) -> bool:
        return self.cells is not None

    @property
    def is_plane(self) -> bool:
        return self.boundary == UNBOUNDED

    @property
    def middle(self) -> tuple[int, int]:
        """Where Golly has its origin. Along a closed axis, gpuca's is at the start."""
        return self.sides[0] // 2, self.sides[1] // 2

    @property
    def golly_suffix(self) -> str:
        rows, columns = self.sides
        return "" if self.is_plane else f":{self.boundary.golly_letter}{columns},{rows}"

    def wrapped[Place: (int, Numbers)](self, y: Place, x: Place) -> tuple[Place, Place]:
        """The cells that some places stand for. A place beyond a dead border stays outside."""
        if not self.boundary.wraps:
            return y, x
        return y % self.rows if self.rows else y, x % self.columns if self.columns else x

    def parts_of(self, region: Region) -> Iterator[tuple[Region, Region]]:
        """For one that may overhang the edges: each part that has cells, and where they are."""
        limits = self.limits
        down = {region.top, region.bottom, limits.top, limits.bottom}
        across = {region.left, region.right, limits.left, limits.right}
        for (top, bottom), (left, right) in product(*(pairwise(sorted(n)) for n in (down, across))):
            part = Region.between(top, left, bottom, right)
            cells = Region(*self.wrapped(top, left), *part.shape)
            if region.holds(part) and limits.holds(cells):
                yield part, cells

    def around(self, box: Region) -> Region:
        """`box` along the open axes, and the whole of the others."""
        top, left = 0 if self.rows else box.top, 0 if self.columns else box.left
        return Region(top, left, self.rows or box.rows, self.columns or box.columns)

    def centring(self, box: Region) -> tuple[int, int]:
        """The move, down and right, that puts `box` in the middle."""
        y, x = self.middle
        return y - box.rows // 2 - box.top, x - box.columns // 2 - box.left

    def region(self, given: RegionLike) -> Region:
        region = Region.checked(given, 0 if self.is_bounded else -REACH)
        if not self.limits.holds(region):
            raise InputError(f"{region.in_words} reaches outside the {self._noun}")
        return region

    @property
    def _noun(self) -> str:
        if self.is_plane:
            return f"plane, which ends {REACH:,} cells from the origin"
        return f"{format_size(self.sides)} board"

    def __str__(self) -> str:
        return f"{'the' if self.is_plane else 'a'} {self._noun}"


PLANE = Topology(UNBOUNDED)


def for_cells(shape: ShapeLike, given: RuleLike, boundary: str) -> tuple[Topology, Rule]:
    """For cells of `shape`. A grid that the rule names takes the place of `boundary`."""
    edges, sides = checked_boundary(boundary), checked_shape(shape)
    rule, grid = rule_and_grid(given)
    if grid is None:
        return PLANE if edges == UNBOUNDED else Topology(edges, *sides), rule
    if any(side not in (0, ours) for side, ours in zip(grid.sides, sides, strict=True)):
        raise InputError(f"the rule names {grid}, but the cells are {format_size(sides)}")
    return grid, rule


def overridden(
    grid: Topology | None, shape: ShapeLike | None, boundary: str | None
) -> Topology | None:
    """`shape` and `boundary` override the grid's. None if it has edges, but nothing says where."""
    edges = None if boundary is None else checked_boundary(boundary)
    grid = None if grid == PLANE else grid
    if edges == UNBOUNDED or (edges is None and grid is None and shape is None):
        if shape is not None:
            raise InputError("the unbounded plane has no size; leave out the size or the boundary")
        return PLANE
    if shape is not None:
        return Topology(edges or (grid.boundary if grid else TORUS), *checked_shape(shape))
    return grid and replace(grid, boundary=edges or grid.boundary)


def rule_and_grid(given: RuleLike) -> tuple[Rule, Topology | None]:
    """Golly names a grid after a colon, as in B3/S23:T640,480."""
    if not isinstance(given, str):
        return parse_rule(given), None
    text, _, suffix = given.partition(":")
    rule = parse_rule(text)
    return rule, parse_grid(suffix, rule)


def parse_grid(suffix: str, rule: Rule) -> Topology | None:
    if not (compact := "".join(suffix.upper().split())):
        return None
    if not (match := re.fullmatch("([TP])([0-9]{1,18})(?:,([0-9]{1,18}))?", compact)):
        kind = next(name for form, name in _REFUSED_GRIDS.items() if re.fullmatch(form, compact))
        raise InputError(
            f"the grid {':' + suffix[:80]!r} is {kind}, and cannot be run; only a plain torus "
            "(:T640,480) or a bounded plane (:P640,480) can"
        )
    boundary = next(each for each in BOUNDARIES.values() if each.golly_letter == match[1])
    grid = Topology.from_sides(boundary, int(match[3] or match[2]), int(match[2]))
    check_outside_is_dead(grid, rule)
    return grid


def check_outside_is_dead(grid: Topology, rule: Rule) -> None:
    if grid.boundary == DEAD and rule.has_b0:
        raise InputError(f"{rule} cannot be run on a :P grid, whose outside is not dead under B0")


def checked_boundary(boundary: str) -> Boundary:
    return BOUNDARIES[one_of(boundary, "the boundary", BOUNDARIES)]


def checked_shape(shape: ShapeLike) -> tuple[int, int]:
    return rows_and_columns(shape, "a board", LONGEST_SIDE)
