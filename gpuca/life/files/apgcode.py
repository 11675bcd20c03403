"""Catagolue's names for objects, such as xq4_153.

After the underscore, a character is a column of five cells, with its lowest bit at the top. `w` and
`x` are two and three blank columns, `y` and a digit are four and more, and `z` starts the next five
rows.
"""

import re

import numpy as np

from gpuca.bits.sparse import Sparse
from gpuca.errors import InputError
from gpuca.life.files import PatternHeader
from gpuca.life.pattern import Pattern

_CODE = re.compile(r"\s*(x[spq][0-9]+|y[a-z][0-9]+|zz|ov)_(\w+)\s*")
_LONGEST = 100_000
_BLANKS = {"w": 2, "x": 3}


def is_one(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def read(text: str) -> tuple[PatternHeader, Pattern]:
    kind, _, body = text.strip().partition("_")
    if len(body) > _LONGEST:
        raise InputError(f"an apgcode has at most {_LONGEST:,} characters")
    if not kind.startswith("x") or not re.fullmatch("(?:y[0-9a-z]|[0-9a-xz])++", body):
        raise InputError("only the apgcode of a two-state object, as in xq4_153, holds its cells")
    places, top, left = [], 0, 0
    for symbol in re.findall("y.|.", body):
        if symbol == "z":
            top, left = top + 5, 0
        elif symbol[0] in "wxy":
            left += _BLANKS.get(symbol) or 4 + int(symbol[1], 36)
        else:
            places += [(top + row, left) for row in range(5) if int(symbol, 32) >> row & 1]
            left += 1
    if kind.startswith("xs") and kind[2:].lstrip("0") != str(len(places)).lstrip("0"):
        raise InputError(f"{kind[:20]} names its count of cells, but the code has {len(places)}")
    y, x = np.array(places, np.int64).reshape(-1, 2).T
    cells = Sparse.from_cells(y, x, np.ones(len(x), np.uint8), 1)
    return PatternHeader(), Pattern(cells.extent(), lambda: [cells])
