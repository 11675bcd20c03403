"""A region of a board as grey pixels: live cells are white on black."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import Grid
from gpuca.bits.picture import Picture, block_sides, brightness
from gpuca.media import Header, png
from gpuca.region import STRIP_CELLS


def write_png(file: BinaryIO, picture: Picture, grid: Grid) -> None:
    png.write(file, Header(picture.shape, in_colour=False), _strips(picture, grid))


def _strips(picture: Picture, grid: Grid) -> Iterator[NDArray[np.uint8]]:
    (block, _), zoom = picture.block, picture.zoom
    for strip in picture.region.strips(STRIP_CELLS // 4 * block**2 // zoom**2, multiple=block):
        if block == 1:
            yield (grid.cells(strip) * 255).repeat(zoom, 1).repeat(zoom, 0)
        else:
            areas = np.outer(*(block_sides(side, block) for side in strip.shape))
            # Soups settle near 3% alive; the square root spreads out the low densities.
            yield brightness(np.sqrt(grid.block_counts(strip, block) / areas))
