"""A board in a checkpoint."""

from pathlib import Path

import numpy as np

from gpuca import checkpoint
from gpuca.bits.sparse import KEYS_A_ROW, Sparse, row_and_column
from gpuca.bits.stored import read_cells, write_cells
from gpuca.life.engine import Engine
from gpuca.life.spellings import parse_rule
from gpuca.life.start import Start
from gpuca.life.world import World, checked_boundary, checked_shape
from gpuca.quantities import whole_number

KIND = "life"


def store(writer: checkpoint.Writer, engine: Engine, seed: int | None, comments: str) -> None:
    world = engine.world
    writer.facts |= {"comments": comments} if comments else {}
    writer.facts |= {"rule": str(world.rule), "boundary": world.boundary, "shape": world.shape}
    writer.facts |= {"generation": engine.generation, "seed": seed}
    if world.is_bounded:
        write_cells(writer, world.shape, list(engine.windows(world.limits)), engine.team)
        return
    for index, piece in enumerate(engine.pieces(engine.whole())):
        writer.add(f"places/{index}", np.array(row_and_column(piece.keys)))
        writer.add(f"words/{index}", piece.words)


def stored_start(path: Path) -> Start:
    with checkpoint.reading(path, KIND) as reader:
        facts = reader.facts
        rows, columns = facts["shape"]
        checked_shape((rows or 1, columns or 1))
        world = World(
            (rows, columns), parse_rule(facts["rule"]), checked_boundary(facts["boundary"])
        )
        generation, seed = whole_number(facts["generation"], "generation", 0, 10**41), facts["seed"]

    def fill(engine: Engine) -> None:
        with checkpoint.reading(path, KIND) as reader:
            if reader.facts != facts:
                raise ValueError("it changed while it was being read")
            if world.is_bounded:
                read_cells(reader, world.shape, list(engine.windows(world.limits)))
            else:
                engine.put_all(_piece(reader, name) for name in reader.names("places"))

    return Start(world, fill, generation, seed, str(facts.get("comments", "")))


def _piece(reader: checkpoint.Reader, name: str) -> Sparse:
    rows, columns = reader.array(f"places/{name}")
    return Sparse(rows * KEYS_A_ROW + columns, reader.array(f"words/{name}"))
