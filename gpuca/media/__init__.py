"""Pixels to files. Nothing here knows what the pixels show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8 | np.uint16]
"""(rows, columns) of grey, or (rows, columns, 3) of sRGB."""

MOST_PIXELS = 2**36


@dataclass(frozen=True)
class Header:
    """What a picture file says before its pixels."""

    shape: tuple[int, int]
    in_colour: bool
    depth: int = 8
    dpi: float | None = None
    description: str | None = None
    """In ASCII."""

    @property
    def channels(self) -> int:
        return 3 if self.in_colour else 1

    @property
    def row_bytes(self) -> int:
        return self.shape[1] * self.channels * self.depth // 8
