"""A sheet of diagrams, each under its rule's eight cases and over its number and class."""

import math

import numpy as np

from gpuca.eca.history import Grey
from gpuca.eca.rule import ElementaryRule
from gpuca.eca.setup import Setup
from gpuca.media import Pixels
from gpuca.media.labels import contact_sheet

_WHITE, _FRAME = 255, 150
# In cells of the table: each case is three wide, with a gap after it.
_CASE_PITCH, _SMALLEST_CELL, _LARGEST_CELL = 4, 5, 24
_MOST_COLUMNS_BY_START = 32


def atlas(diagrams: Grey, setup: Setup) -> Pixels:
    """From (rows of pixels, rows of the batch, columns of pixels)."""
    starts = setup.starts
    cell = min(max(_SMALLEST_CELL, diagrams.shape[2] // (8 * _CASE_PITCH)), _LARGEST_CELL)
    pictures = []
    for index, number in enumerate(np.repeat(setup.rules, starts).tolist()):
        rule = ElementaryRule(number)
        label = f"Rule {number}, class {rule.wolfram_class}"
        label += f", start {index % starts}" if starts > 1 else ""
        diagram = np.pad(diagrams[:, index], 1, constant_values=_FRAME)
        pictures.append((label, _stacked(_table(rule, cell), diagram)))
    by_start = setup.rules.size > 1 and 1 < starts <= _MOST_COLUMNS_BY_START
    columns = starts if by_start else math.ceil(math.sqrt(len(pictures)))
    return contact_sheet(pictures, columns)


def _table(rule: ElementaryRule, cell: int) -> Grey:
    pixels = np.full((4 * cell, (8 * _CASE_PITCH - 1) * cell + 1), _WHITE, np.uint8)
    for index, (case, state) in enumerate(rule.table.items()):
        for y, x, alive in [*((0, x, int(digit)) for x, digit in enumerate(case)), (1, 1, state)]:
            square = pixels[(y + 1) * cell :, (index * _CASE_PITCH + x) * cell :][
                : cell + 1, : cell + 1
            ]
            square[:], square[1:-1, 1:-1] = _FRAME, 0 if alive else _WHITE
    return pixels


def _stacked(*parts: Grey) -> Grey:
    width = max(part.shape[1] for part in parts)
    pixels = np.full((sum(map(len, parts)), width), _WHITE, np.uint8)
    top = 0
    for part in parts:
        pixels[top:, (width - part.shape[1]) // 2 :][: len(part), : part.shape[1]] = part
        top += len(part)
    return pixels
