"""Arrays that describe a region of any board."""

import math

import numpy as np

from gpuca.bits.packing import Cells
from gpuca.bits.sparse import Numbers
from gpuca.core.quantities import ceil_div, format_size
from gpuca.core.region import Region
from gpuca.devices import check_host_room
from gpuca.life.boards.base import Board


def cells(board: Board, region: Region) -> Cells:
    _check_array(region.shape, 1)
    states = np.zeros(region.shape, np.uint8)
    for part, grid, source in board.windows(region):
        for strip in source.strips():
            states[part.slices_in(region)][strip.slices_in(source)] = grid.cells(strip)
    return board.team.total(states)


def block_counts(board: Board, region: Region, block: int) -> Numbers:
    """Live cells in each square of `block` cells a side. The region's far edges cut some."""
    shape = ceil_div(region.rows, block), ceil_div(region.columns, block)
    _check_array(shape, 20)
    if block == 1:
        return (cells(board, region) > 0).astype(np.int64)
    counts, block = np.zeros(shape, np.int64), min(block, max(*region.shape, 1))
    for part, grid, source in board.windows(region):
        blocks, edges = [], []
        for within, start in zip(part.slices_in(region), source[:2], strict=True):
            first, stop = within.start // block, ceil_div(within.stop, block)
            cuts = np.clip(block * np.arange(first, stop + 1), within.start, within.stop)
            blocks.append(slice(first, stop))
            edges.append(cuts + (start - within.start))
        counts[tuple(blocks)] += grid.counts_between(*edges)
    return board.team.total(counts)


def neighbour_counts(board: Board, region: Region) -> Cells:
    _check_array(region.shape, 1)
    counts = np.zeros(region.shape, np.uint8)
    for strip in region.strips():
        alive = np.zeros((around := strip.grown(board.rule.reach)).shape, np.uint8)
        for part, source in board.topology.parts_of(around):
            alive[part.slices_in(around)] = cells(board, source) == 1
        for move in board.rule.neighbours:
            counts[strip.slices_in(region)] += alive[strip.moved(*move).slices_in(around)]
    return counts


def _check_array(shape: tuple[int, int], item_bytes: int) -> None:
    check_host_room(f"an array of {format_size(shape)} items", math.prod(shape) * item_bytes)
