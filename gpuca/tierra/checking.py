"""A small case for the kernel, with which a device proves itself."""

import numpy as np

from gpuca.tierra.parameters import STOCK, WATCHES
from gpuca.tierra.setup import Setup
from gpuca.tierra.state import CELL, Bytes, Layout

INSTRUCTIONS = 25_000
REPEATS = 11
"""Of the seeds, so that the soups fill more than a warp."""

_SEEDS = [1, 2, 3]
# A soup this small fills, and starts to reap and evolve, soon enough for NumPy to follow it.
_PARAMETERS = {"SoupSize": 1000, "GenPerFlaw": 4, "GenPerInsIns": 4}

History = dict[str, bytes]


def setup(genebank: bool, watch: bool, repeats: int) -> Setup:
    observed = {"GeneBnker": int(genebank)} | dict.fromkeys(WATCHES, int(watch))
    return Setup.checked(None, _SEEDS * repeats, _PARAMETERS | observed, None, STOCK)


def history(record: np.void, body: Bytes) -> History:
    """All of a soup that is the same on every device, part by part."""
    fields = set(record.dtype.names or ()) - {"effort_spent", "body", "stop"}
    parts = Layout.of(record).parts(body.copy())
    parts["cells"].view(CELL)["jump"] = 0
    del parts["scratch"]
    return {name: record[name].tobytes() for name in fields} | {
        f"the body's {name}": part.tobytes() for name, part in parts.items()
    }
