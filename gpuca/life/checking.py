"""A small case for the step kernel, with which a device proves itself."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpuca.bits.sparse import Sparse
from gpuca.life.engine import Engine
from gpuca.life.numpy_engine import NumpyBoard, NumpyPlane
from gpuca.life.world import World
from gpuca.region import Region

# Wider than any team of lanes, and not a whole number of columns.
_SHAPE = (41, 4500)
_GENERATIONS = (1, 37, 37, 37)  # repeated, since a run that is used again is launched another way


def agrees_with_numpy(empty_board: Callable[[World], Engine], like: World, counts: bool) -> bool:
    world = like if like.is_plane else replace(like, shape=_SHAPE)
    boards = empty_board(world), (NumpyPlane if world.is_plane else NumpyBoard)(world, 0)
    ours, reference = (_results(board, counts) for board in boards)
    return all(map(np.array_equal, ours, reference))


def _results(board: Engine, counts: bool) -> list[np.ndarray]:
    board.fill(_SHAPE, lambda grid, _: grid.fill_random(Region(0, 0, *_SHAPE), 0.4, 1))
    results: list[np.ndarray] = []
    for generations in _GENERATIONS:
        populations = np.zeros(generations, np.int64)
        board.advance(generations, lambda _: None, populations if counts else None)
        cells = Sparse.joined(board.pieces(board.whole()))
        results += [populations, np.array(board.population()), cells.keys, cells.words]
    return results
