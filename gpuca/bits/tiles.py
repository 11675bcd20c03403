"""A rectangle of cells in a checkpoint, in tiles that do not depend on who held them."""

from collections.abc import Iterable, Sequence

import numpy as np

from gpuca.bits.grid import Window
from gpuca.core.quantities import ceil_div
from gpuca.core.region import Region
from gpuca.jobs.checkpoint import PART_BYTES, Reader, Writer


def _touching(held: Iterable[Window], region: Region) -> list[Window]:
    return [each for each in (whole.within(region) for whole in held) if not each.part.is_empty]


def write_cells(writer: Writer, shape: tuple[int, int], held: Sequence[Window]) -> None:
    """Each of `held` has whole rows, and they are in order."""
    for layer in range(held[0].grid.layers):
        for tile in Region(0, 0, *shape).tiles(8 * PART_BYTES):
            own = [each.grid.packed(each.source, layer) for each in _touching(held, tile)]
            if parts := [part for theirs in writer.team.to_first(own) for part in theirs]:
                words = parts[0] if len(parts) == 1 else np.concatenate(parts)
                writer.add(
                    f"cells/{layer}-{tile.top}-{tile.left}-{tile.rows}-{tile.columns}", words
                )


def read_cells(reader: Reader, shape: tuple[int, int], held: Sequence[Window]) -> None:
    """Onto empty grids. Each process reads only the tiles that it has a part of."""
    tiles = sorted(tuple(map(int, name.split("-"))) for name in reader.names("cells"))
    if (
        sum(rows * columns for *_, rows, columns in tiles)
        != held[0].grid.layers * shape[0] * shape[1]
    ):
        raise ValueError("its tiles do not cover its cells")
    for layer, *place in tiles:
        if mine := _touching(held, tile := Region(*place)):
            words = reader.array("cells/" + "-".join(map(str, (layer, *tile))))
            words = words.astype(np.uint64, copy=False).reshape(
                tile.rows, ceil_div(tile.columns, 64)
            )
            for each in mine:
                each.grid.add_packed(each.source, words[each.part.slices_in(tile)[0]], layer)
