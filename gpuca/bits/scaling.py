"""How cells are scaled up or reduced to pixels."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import ceil_div, format_size
from gpuca.core.region import Region
from gpuca.errors import InputError
from gpuca.media import MOST_PIXELS, png

_LARGEST_ZOOM = 64
# A pixel with any live cell is at least this bright, so a lone glider never vanishes.
_FAINTEST = 48


@dataclass(frozen=True)
class Scaling:
    """Each block of cells, (rows, columns), becomes a square of `zoom` pixels a side."""

    region: Region
    block: tuple[int, int]
    zoom: int

    @classmethod
    def fitted(
        cls, region: Region, magnify_to: int = 1024, reduce_to: int = 2048, least_side: int = 0
    ) -> "Scaling":
        """Blocks are square, unless that would reduce a side to fewer than `least_side` pixels."""
        longest = max(region.shape)
        block = ceil_div(longest, reduce_to)
        tall, wide = (
            min(block, max(side // least_side, 1)) if least_side else block for side in region.shape
        )
        return cls(region, (tall, wide), min(max(magnify_to // longest, 1), 32))

    @classmethod
    def scaled(cls, region: Region, scale: float | None) -> "Scaling":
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
        picture = cls(region, (block, block), zoom)
        if math.prod(picture.shape) > MOST_PIXELS or max(picture.shape) > png.LONGEST_SIDE:
            raise InputError(
                f"a picture of {format_size(picture.shape)} pixels is too large; "
                "choose a smaller scale or a region"
            )
        return picture

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = map(ceil_div, self.region.shape, self.block)
        return rows * self.zoom, columns * self.zoom


def block_sides(cells: int, block: int) -> NDArray[np.int64]:
    """The lengths of the blocks along a side, of which the last may be cut short."""
    return np.minimum(np.arange(cells, 0, -block), block)


def brightness(shares: NDArray[np.float64]) -> NDArray[np.uint8]:
    """From 0 to 255, for shares from 0 to 1."""
    shades = _FAINTEST + (255 - _FAINTEST) * shares
    return np.where(shares > 0, shades.round(), 0).astype(np.uint8)
