"""A small case for the kernel, with which a device proves itself."""

import numpy as np

from gpuca.bits.packing import Cells
from gpuca.eca.engine import Engine, Pass, Span
from gpuca.region import Region

_DEPTH, _RECORDED = 131, 3


def one_pass(engine: Engine, rows: int, width: int, records: bool) -> Cells:
    """What the engine makes of some random rows."""
    whole = Region(0, 0, rows * (_RECORDED if records else 1), width)
    source, target = (Span(engine.grid(whole.rows, width), 0, width) for _ in range(2))
    source.grid.fill_random(whole, 0.5, 1)
    engine.run(Pass(source, 1, *((_RECORDED, 0, target, 0) if records else (_DEPTH, 0, target))))
    return np.asarray(target.grid.cells(whole))
