"""Pictures with text under them: the frames of a film, and contact sheets."""

import math
from collections.abc import Sequence

import numpy as np

from gpuca.core.quantities import ceil_div
from gpuca.media import Pixels

_BAND, _CAPTION_INK = 32, 235
_PAPER, _INK = "#FAF8F4", "#1C1C22"
_NARROWEST_CELL = 96


class Captioner:
    """Makes frames whose sides are even, and wide enough for `longest`."""

    def __init__(self, picture_shape: tuple[int, int], longest: str) -> None:
        from PIL import ImageFont

        self._size = max(max(picture_shape) // 40, 14)
        self._font = ImageFont.load_default(self._size)
        rows = picture_shape[0] + 2 * self._size
        columns = max(picture_shape[1], round(self._font.getlength(longest)) + 2 * self._size)
        self.shape = rows + rows % 2, columns + columns % 2

    def frame(self, picture: Pixels, text: str) -> Pixels:
        from PIL import Image, ImageDraw

        (rows, columns), frame = picture.shape, np.full(self.shape, _BAND, np.uint8)
        left = (self.shape[1] - columns) // 2
        frame[:rows, left : left + columns] = picture
        band = Image.fromarray(frame[rows:])
        ImageDraw.Draw(band).text(
            (self._size // 2, self._size), text, _CAPTION_INK, self._font, anchor="lm"
        )
        frame[rows:] = np.asarray(band)
        return frame


def contact_sheet(pictures: Sequence[tuple[str, Pixels]], columns: int | None = None) -> Pixels:
    """From 8-bit grey or sRGB pictures of one shape, each after its label."""
    from PIL import Image, ImageDraw, ImageFont

    height, width = pictures[0][1].shape[:2]
    cell = max(width, _NARROWEST_CELL)
    gap = max(min(cell, 4 * height) // 16, 12)
    font = ImageFont.load_default(gap)
    across, down = cell + gap, height + 5 * gap // 2
    columns = columns or min(math.ceil(math.sqrt(len(pictures) * 1.5)), len(pictures))
    size = (gap + columns * across, gap // 2 + ceil_div(len(pictures), columns) * down)
    sheet = Image.new("RGB", size, _PAPER)
    draw = ImageDraw.Draw(sheet)
    for index, (label, pixels) in enumerate(pictures):
        middle, top = gap + index % columns * across + cell // 2, gap + index // columns * down
        sheet.paste(Image.fromarray(pixels), (middle - width // 2, top))
        while font.getlength(label) > cell:
            label = label.removesuffix("...")[:-1] + "..."
        draw.text((middle, top + height + 3 * gap // 4), label, _INK, font, anchor="mm")
    return np.asarray(sheet)
