"""A region of a board as grey pixels: live cells are white on black, and dying ones fade."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells
from gpuca.bits.scaling import Scaling, block_sides, brightness
from gpuca.bits.sparse import Numbers
from gpuca.core.quantities import format_size
from gpuca.core.region import STRIP_CELLS, Region
from gpuca.devices import check_host_room
from gpuca.life import arrays
from gpuca.life.boards.base import Board
from gpuca.life.files.pictures import description
from gpuca.media import Header

_DYING_SHADES = 160, 56


def visible(region: Region) -> Region:
    """An empty plane shows as one dead cell."""
    return Region(region.top, region.left, max(region.rows, 1), max(region.columns, 1))


def grey_strips(picture: Scaling, board: Board) -> tuple[Header, Iterator[Cells]]:
    scale = f"1/{picture.block[0]}" if picture.block[0] > 1 else str(picture.zoom)
    return Header(picture.shape, in_colour=False, description=description(scale)), strips(
        picture, board
    )


def pixels(picture: Scaling, board: Board) -> Cells:
    check_host_room(f"a picture of {format_size(picture.shape)}", 2 * math.prod(picture.shape))
    return np.concatenate(list(strips(picture, board)))


def strips(picture: Scaling, board: Board) -> Iterator[Cells]:
    (block, _), zoom = picture.block, picture.zoom
    shades = np.append([0, 255], np.linspace(*_DYING_SHADES, board.rule.states - 2))
    for strip in picture.region.strips(STRIP_CELLS // 4 * block**2 // zoom**2, multiple=block):
        if block == 1:
            cells = shades.astype(np.uint8).take(arrays.cells(board, strip))
            yield cells.repeat(zoom, 1).repeat(zoom, 0) if zoom > 1 else cells
        else:
            yield _reduced(arrays.block_counts(board, strip, block), strip, block)


def _reduced(counts: Numbers, region: Region, block: int) -> Cells:
    heights, widths = (block_sides(side, block) for side in region.shape)
    if counts.size <= block**2:
        return _shades(counts / np.outer(heights, widths))
    # Looking up is ten times faster, and is right for all but the blocks that an edge cuts.
    shades = _shades(np.arange(block**2 + 1) / block**2).take(counts)
    shades[-1] = _shades(counts[-1] / (heights[-1] * widths))
    shades[:, -1] = _shades(counts[:, -1] / (heights * widths[-1]))
    return shades


def _shades(densities: NDArray[np.float64]) -> Cells:
    """Soups settle near 3% alive; the square root spreads out the low densities."""
    return brightness(np.sqrt(densities))
