"""A region of a board as grey pixels: live cells are white on black."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import Grid
from gpuca.errors import InputError
from gpuca.media import MOST_PIXELS, Header, png
from gpuca.quantities import ceil_div, format_size
from gpuca.region import STRIP_CELLS, Region

_LARGEST_ZOOM = 64
# A pixel with any live cell is at least this bright, so a lone glider never vanishes.
_FAINTEST = 48


@dataclass(frozen=True)
class Picture:
    """Each square of `block` cells a side becomes a square of `zoom` pixels a side."""

    region: Region
    block: int
    zoom: int

    @classmethod
    def fitted(cls, region: Region, magnify_to: int = 1024, reduce_to: int = 2048) -> "Picture":
        side = max(region.shape)
        return cls(region, ceil_div(side, reduce_to), min(max(magnify_to // side, 1), 32))

    @classmethod
    def scaled(cls, region: Region, scale: float | None) -> "Picture":
        """`scale` is pixels a cell: a whole number, or one over a whole number."""
        if scale is None:
            return cls.fitted(region)
        in_range = isinstance(scale, Real) and 2**-30 <= scale <= _LARGEST_ZOOM
        block, zoom = (max(round(1 / scale), 1), max(round(scale), 1)) if in_range else (0, 0)
        if not in_range or not math.isclose(scale, zoom / block):
            raise InputError(
                f"scale is pixels a cell: a whole number up to {_LARGEST_ZOOM}, or a fraction "
                f"such as 1/16, not {scale}"
            )
        picture = cls(region, block, zoom)
        if math.prod(picture.shape) > MOST_PIXELS or max(picture.shape) > png.LONGEST_SIDE:
            raise InputError(
                f"a picture of {format_size(picture.shape)} pixels is too large; "
                "choose a smaller scale or a region"
            )
        return picture

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (ceil_div(side, self.block) * self.zoom for side in self.region.shape)
        return rows, columns

    def strips(self, grid: Grid) -> Iterator[NDArray[np.uint8]]:
        cells = STRIP_CELLS // 4 * self.block**2 // self.zoom**2
        for strip in self.region.strips(cells, multiple=self.block):
            if self.block == 1:
                yield (grid.cells(strip) * 255).repeat(self.zoom, 1).repeat(self.zoom, 0)
            else:
                yield self._shades(grid, strip)

    def write_png(self, file: BinaryIO, grid: Grid) -> None:
        png.write(file, Header(self.shape, in_colour=False), self.strips(grid))

    def _shades(self, grid: Grid, strip: Region) -> NDArray[np.uint8]:
        heights, widths = (
            np.minimum(np.arange(side, 0, -self.block), self.block) for side in strip.shape
        )
        counts = grid.block_counts(strip, self.block)
        # Soups settle near 3% alive; the square root spreads out the low densities.
        shades = _FAINTEST + (255 - _FAINTEST) * np.sqrt(counts / np.outer(heights, widths))
        return np.where(counts > 0, shades.round(), 0).astype(np.uint8)
