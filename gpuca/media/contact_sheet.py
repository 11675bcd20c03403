"""Small pictures in a grid, each with a label under it."""

import math
from collections.abc import Sequence

import numpy as np

from gpuca.media import Pixels
from gpuca.quantities import ceil_div

_PAPER, _INK = "#FAF8F4", "#1C1C22"
_NARROWEST_CELL = 96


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
