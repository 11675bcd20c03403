"""A soup's memory and cells, as users see them."""

import numpy as np
from numpy.typing import NDArray

from gpuca.tierra.state import CELL, Bytes, Layout

_REGISTERS = ("ax", "bx", "cx", "dx", "ex", "fx")
_COPIED = (
    *("start", "size", "gene_offset", "gene_length", "daughter_start", "daughter_size", "moved"),
    *("age", "errors", "offspring", "ip", "sp"),
)
_PUBLIC_CELL = np.dtype(
    [
        *((name, np.int64) for name in (*_COPIED, "since_division", "reaper_rank")),
        *((name, np.int32) for name in _REGISTERS),
        ("stack", np.int32, 10),
        *((name, np.bool_) for name in "ESZ"),
    ]
)


def memory_of(record: np.void, body: Bytes) -> Bytes:
    layout = Layout.of(record)
    opcodes: Bytes = record["rules"]["opcode_of"][layout.parts(body)["code"][: layout.soup_size]]
    return opcodes


def cells_of(record: np.void, body: Bytes) -> NDArray[np.void]:
    table = Layout.of(record).parts(body)["cells"].view(CELL)
    ring, following = [int(record["current"])], table["next"].tolist()
    while len(ring) < record["cells"]:
        ring.append(following[ring[-1]])
    own, cells = table[ring], np.zeros(len(ring), _PUBLIC_CELL)
    for name in (*_COPIED, "stack"):
        cells[name] = own[name]
    for name, column in zip(_REGISTERS, own["registers"].T, strict=True):
        cells[name] = column
    cells["since_division"] = own["age"] - own["age_at_division"]
    cells["reaper_rank"] = np.argsort(np.argsort(own["rank"]))
    cells["E"], cells["S"], cells["Z"] = own["failed"], own["result"] >> 31, own["result"] == 0
    return cells
