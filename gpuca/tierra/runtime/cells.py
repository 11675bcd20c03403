"""A soup's memory and cells, as users see them."""

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.sparse import Numbers
from gpuca.devices import KernelDevice
from gpuca.devices.arrays import Array, working_on
from gpuca.tierra.engines import Arena
from gpuca.tierra.engines.kernel import DeviceArena
from gpuca.tierra.genomes import Genome
from gpuca.tierra.state import CELL, BodyLayout, Bytes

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
    layout = BodyLayout.of(record)
    opcodes: Bytes = record["rules"]["opcode_of"][layout.parts(body)["code"][: layout.soup_size]]
    return opcodes


def memory_on(device: KernelDevice, record: np.void, arena: Arena) -> Array:
    """As `memory_of`, with no trip through the host."""
    assert isinstance(arena, DeviceArena)
    layout, table = BodyLayout.of(record), record["rules"]["opcode_of"]
    first = int(record["body"]) + layout.extent("code").start
    bodies = device.lend(arena.buffer, (first + layout.soup_size,), table.dtype)
    with working_on(bodies):
        return device.lend(device.buffer_from(table), table.shape, table.dtype)[bodies[first:]]


def slicer_order(record: np.void, table: NDArray[np.void]) -> list[int]:
    """The living cells' places in the kernel's table."""
    ring, following = [int(record["current"])], table["next"].tolist()
    while len(ring) < record["cells"]:
        ring.append(following[ring[-1]])
    return ring


def _living(record: np.void, body: Bytes) -> NDArray[np.void]:
    table: NDArray[np.void] = BodyLayout.of(record).parts(body)["cells"].view(CELL)
    return table[slicer_order(record, table)]


def genome_at(record: np.void, body: Bytes, address: int) -> Genome | None:
    cells = _living(record, body)
    if (index := int(holders(cells, np.array([address]))[0])) < 0:
        return None
    start, size, offset, length = cells[index][[*_COPIED[:4]]].tolist()
    code = BodyLayout.of(record).parts(body)["code"][start : start + size]
    return Genome(code.tobytes(), genetic=range(offset, offset + length))


def holders(cells: NDArray[np.void], addresses: Numbers, daughters: bool = False) -> Numbers:
    """Which of `cells` has each address in its body, or else in its daughter; -1 if none has."""
    starts, sizes = (cells["daughter_" * daughters + name] for name in ("start", "size"))
    order = np.flatnonzero(sizes)[np.argsort(starts[sizes > 0])]
    nearest = starts[order].searchsorted(addresses, "right")
    ends = np.pad((starts + sizes)[order], (1, 0))
    found: Numbers = np.where(addresses < ends[nearest], np.append(-1, order)[nearest], -1)
    return found


def cells_of(record: np.void, body: Bytes) -> NDArray[np.void]:
    cells = np.zeros(len(own := _living(record, body)), _PUBLIC_CELL)
    for name in (*_COPIED, "stack"):
        cells[name] = own[name]
    for name, column in zip(_REGISTERS, own["registers"].T, strict=True):
        cells[name] = column
    cells["since_division"] = own["age"] - own["age_at_division"]
    cells["reaper_rank"] = np.argsort(np.argsort(own["rank"]))
    cells["E"], cells["S"], cells["Z"] = own["failed"], own["result"] >> 31, own["result"] == 0
    return cells
