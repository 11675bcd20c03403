"""The kinds of board, and which of them suits a topology, a device and a team."""

from functools import partial
from typing import cast

import numpy as np

from gpuca.bits.sparse import Sparse
from gpuca.core.region import Region
from gpuca.core.team import Team
from gpuca.devices import HOST, UNDECIDED, Device, KernelDevice
from gpuca.errors import InputError
from gpuca.life.boards.base import Board
from gpuca.life.boards.bounded import BoundedBoard
from gpuca.life.boards.movable import MovableBoard
from gpuca.life.boards.plane import PlaneBoard
from gpuca.life.boards.slabs import SlabBoard, slabs_needed
from gpuca.life.boards.strip import StripBoard
from gpuca.life.engines.bands import LaunchShape
from gpuca.life.engines.fallback import NumpyEngine, NumpyTileEngine
from gpuca.life.engines.kernel import KernelEngine, KernelTileEngine
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology

# The case with which a device proves itself is wider than any gang of lanes, and not a whole
# number of columns.
_SHAPE = (41, 4500)
_GENERATIONS = (1, 37, 37, 37)  # repeated, since a run that is used again is launched another way


def empty_board(
    device: Device, team: Team, topology: Topology, rule: Rule, generation: int
) -> Board:
    def bounded(shape: tuple[int, int], at: int) -> BoundedBoard:
        return cast(BoundedBoard, single_board(device, topology.resized(shape), rule, at))

    if device is UNDECIDED:
        return MovableBoard(
            topology, rule, generation, lambda on, at: empty_board(on, team, topology, rule, at)
        )
    if topology.is_bounded:
        if team.size > 1 or slabs_needed(device, topology, rule, topology.shape[0]) > 1:
            return SlabBoard(device, team, topology, rule, generation, bounded)
    elif team.size > 1:
        raise InputError("only a bounded board can be split among processes; give it a size")
    elif not topology.is_plane:
        return StripBoard(topology, rule, generation, bounded)
    return single_board(device, topology, rule, generation)


def single_board(
    device: Device,
    topology: Topology,
    rule: Rule,
    generation: int = 0,
    shape: LaunchShape | None = None,
) -> Board:
    """The plane or a bounded board, with one engine. A launch `shape` is kept to, and not tuned."""
    if not isinstance(device, KernelDevice):
        if topology.is_plane:
            return PlaneBoard(NumpyTileEngine(rule), generation)
        return BoundedBoard(NumpyEngine(topology, rule, generation))
    check = partial(_agrees_with_numpy, device, topology, rule)
    if topology.is_plane:
        return PlaneBoard(KernelTileEngine(device, rule, check, shape), generation)
    return BoundedBoard(KernelEngine(device, topology, rule, generation, check, shape))


def copy_of(board: Board) -> Board:
    twin = empty_board(board.device, board.team, board.topology, board.rule, board.generation)
    twin.has_brief_passes = board.has_brief_passes
    twin.copy_from(board)
    return twin


def _agrees_with_numpy(
    device: Device, like: Topology, rule: Rule, shape: LaunchShape, counts: bool
) -> bool:
    topology = like if like.is_plane else like.resized(_SHAPE)
    boards = (single_board(each, topology, rule, 0, shape) for each in (device, HOST))
    ours, reference = (_results(board, counts) for board in boards)
    return all(map(np.array_equal, ours, reference))


def _results(board: Board, counts: bool) -> list[np.ndarray]:
    board.fill(_SHAPE, lambda grid, _: grid.fill_random(Region(0, 0, *_SHAPE), 0.4, 1))
    results: list[np.ndarray] = []
    for generations in _GENERATIONS:
        populations = np.zeros(generations, np.int64)
        board.advance(generations, lambda _: None, populations if counts else None)
        cells = Sparse.joined(board.pieces(board.whole()))
        results += [populations, np.array(board.population()), cells.keys, cells.words]
    return results
