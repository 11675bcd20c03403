"""A board in a checkpoint."""

from pathlib import Path

import numpy as np

from gpuca.bits.sparse import KEYS_A_ROW, Sparse, row_and_column
from gpuca.bits.tiles import read_cells, write_cells
from gpuca.core.quantities import whole_number
from gpuca.jobs import checkpoint
from gpuca.life.boards.base import Board
from gpuca.life.rules.notation import parse_rule
from gpuca.life.setup import Setup
from gpuca.life.topology import Topology, checked_boundary

KIND = "life"


def store(writer: checkpoint.Writer, board: Board, seed: int | None, comments: str) -> None:
    topology = board.topology
    writer.facts |= {"comments": comments} if comments else {}
    writer.facts |= {"rule": str(board.rule), "boundary": topology.boundary.name}
    writer.facts |= {"shape": topology.sides, "generation": board.generation, "seed": seed}
    if topology.is_bounded:
        write_cells(writer, topology.shape, list(board.windows(topology.limits)))
        return
    for index, piece in enumerate(board.pieces(board.whole())):
        writer.add(f"places/{index}", np.array(row_and_column(piece.keys)))
        writer.add(f"words/{index}", piece.words)


def stored_setup(path: Path) -> Setup:
    with checkpoint.reading(path, KIND) as reader:
        facts = reader.facts
        topology = Topology.from_sides(checked_boundary(facts["boundary"]), *facts["shape"])
        rule = parse_rule(facts["rule"])
        generation, seed = whole_number(facts["generation"], "generation", 0, 10**41), facts["seed"]

    def fill(board: Board) -> None:
        with checkpoint.reading(path, KIND) as reader:
            if reader.facts != facts:
                raise ValueError("it changed while it was being read")
            if topology.is_bounded:
                read_cells(reader, topology.shape, list(board.windows(topology.limits)))
            else:
                board.put_all(_piece(reader, name) for name in reader.names("places"))

    return Setup(topology, rule, fill, generation, seed, str(facts.get("comments", "")))


def _piece(reader: checkpoint.Reader, name: str) -> Sparse:
    rows, columns = reader.array(f"places/{name}")
    return Sparse(rows * KEYS_A_ROW + columns, reader.array(f"words/{name}"))
