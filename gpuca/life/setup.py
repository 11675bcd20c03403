"""A board that is described and checked, but not yet allocated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gpuca.bits import Grid
from gpuca.bits.arrays import ArrayPattern
from gpuca.bits.sparse import Sparse
from gpuca.core.quantities import format_size, given_or_drawn_seed, real_number, whole_number
from gpuca.core.region import Region, ShapeLike
from gpuca.core.team import ALONE, Team
from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.life.boards import empty_board
from gpuca.life.boards.base import Board
from gpuca.life.rules import Rule
from gpuca.life.rules.notation import RuleLike
from gpuca.life.topology import (
    Topology,
    check_outside_is_dead,
    checked_boundary,
    checked_shape,
    for_cells,
    overridden,
    rule_and_grid,
)


@dataclass(frozen=True)
class Setup:
    topology: Topology
    rule: Rule
    fill: Callable[[Board], None]
    """Puts the cells on an empty board."""
    generation: int = 0
    seed: int | None = None
    comments: str = ""
    has_brief_passes: bool = False

    def __post_init__(self) -> None:
        if not self.topology.is_bounded:
            check_outside_is_dead(self.topology, self.rule)

    @classmethod
    def from_array(cls, cells: ArrayLike, rule: RuleLike, boundary: str) -> Self:
        array = ArrayPattern(cells, rule_and_grid(rule)[0].states)
        shape = array.extent.shape
        if array.extent.is_empty and str(boundary).strip().lower() == "unbounded":
            return cls(*for_cells(1, rule, boundary), lambda _: None)

        def draw(grid: Grid, rows: range) -> None:
            array.draw(grid, -rows.start, 0, Region(rows.start, 0, len(rows), shape[1]))

        return cls(*for_cells(shape, rule, boundary), lambda board: board.fill(shape, draw))

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        density: float = 0.5,
        seed: int | None = None,
        margin: int = 0,
        rule: RuleLike = "B3/S23",
        boundary: str = "torus",
        team: Team = ALONE,
    ) -> Self:
        (topology, parsed), sides = for_cells(shape, rule, boundary), checked_shape(shape)
        density, chosen = real_number(density, "density", 0, 1), given_or_drawn_seed(seed, team)
        name = f"the margin of a {format_size(sides)} board"
        region = Region(0, 0, *sides).grown(-whole_number(margin, name, 0, (min(sides) - 1) // 2))

        def draw(grid: Grid, rows: range) -> None:
            part = region.moved(-rows.start, 0).overlap(Region(0, 0, len(rows), sides[1]))
            grid.fill_random(part, density, chosen, below=rows.start)

        return cls(topology, parsed, lambda board: board.fill(sides, draw), seed=chosen)

    def on(self, device: Device, team: Team) -> Board:
        board = empty_board(device, team, self.topology, self.rule, self.generation)
        board.has_brief_passes = self.has_brief_passes
        self.fill(board)
        return board


def changed(
    old: Board, rule: RuleLike | None, boundary: str | None, shape: ShapeLike | None
) -> Setup:
    """A board's cells under another rule, or within other edges."""
    parsed, grid = (old.rule, None) if rule is None else rule_and_grid(rule)
    topology = overridden(grid or old.topology, shape, boundary)
    if topology is None:
        raise InputError(f"a {checked_boundary(boundary or '').name} board needs a shape")
    keeps_dying = parsed.states == old.rule.states
    if topology.shape == old.topology.shape and (keeps_dying or old.rule.states == 2):
        return Setup(topology, parsed, lambda new: new.copy_from(old), old.generation)
    offset = _offset(old.live_box(), topology)

    def fill(new: Board) -> None:
        pieces = old.pieces(old.whole())
        new.put_all((each if keeps_dying else _alive(each)).moved(*offset) for each in pieces)

    return Setup(topology, parsed, fill, old.generation)


def _offset(box: Region, topology: Topology) -> tuple[int, int]:
    offset = (0, 0) if topology.limits.holds(box) else topology.centring(box)
    if not topology.limits.holds(box.moved(*offset)):
        raise InputError(f"the {format_size(box.shape)} pattern does not fit on {topology}")
    return offset


def _alive(cells: Sparse) -> Sparse:
    words = cells.words[:1] & ~np.bitwise_or.reduce(cells.words[1:])
    return replace(cells, words=words)[np.flatnonzero(words[0])]
