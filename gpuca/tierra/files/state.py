"""A batch in a checkpoint: tables with named fields, without what can be worked out from them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.recfunctions import require_fields
from numpy.typing import NDArray

from gpuca.bits.sparse import ranges
from gpuca.devices import Device
from gpuca.jobs.checkpoint import PART_BYTES, Reader, Writer
from gpuca.tierra import state
from gpuca.tierra.genomes import Genome
from gpuca.tierra.runtime import Soups
from gpuca.tierra.runtime.figures import FIGURES
from gpuca.tierra.runtime.inoculation import empty_records, mark_code
from gpuca.tierra.runtime.runner import Runner, Snapshot
from gpuca.tierra.runtime.waves import body_sizes
from gpuca.tierra.settings import Inoculum, Setup
from gpuca.tierra.settings.parameters import STOCK, checked
from gpuca.tierra.state import BodyLayout, Bytes, Records

KIND = "tierra"

Tables = dict[str, NDArray[Any]]

_TYPES = {
    "code": np.dtype(np.uint8),
    "cells": state.CELL,
    "holes": state.HOLE,
    "queue": np.dtype(np.uint32),
    "members": state.MEMBER,
    "genotypes": state.GENOTYPE,
    "labels": state.LABELS,
    "size_counts": state.SIZE_COUNT,
    "genomes": np.dtype(np.uint8),
}
_TABLES = (*_TYPES, "figures")
_LEFT_OUT = ("rules", "body", "stop", "effort_spent", "jump")


def store(writer: Writer, soups: Soups) -> None:
    setup, runner, team = soups.setup, soups.runner, soups.team
    starts = [
        {
            "order": start.order.hex(),
            "genomes": [
                [at, genome.name, genome.code.hex(), genome.genetic.start, genome.genetic.stop]
                for at, genome in start.placed
            ],
        }
        for start in setup.starts
    ]
    writer.facts |= {"seed": setup.seed, "starts": starts, "tables": _TABLES}
    writer.add("seeds", setup.seeds)
    writer.add("start_of", setup.start_of)
    for name, values in setup.parameters.items():
        writer.add(f"parameters/{name}", values if name in setup.varied else values[:1])

    groups = body_sizes(runner.records).cumsum() // (2 * PART_BYTES)
    edges = [*np.unique(groups, return_index=True)[1].tolist(), len(groups)]
    blocks = (_block(runner, range(*ends), soups.share.start) for ends in pairwise(edges))
    for _ in range(max(team.each(len(edges) - 1))):
        for block in team.to_first(next(blocks, {})):
            for name, array in block.items():
                writer.add(name, array)


def _block(runner: Runner, soups: range, offset: int) -> Tables:
    each = [_tables_of(runner, soup) for soup in soups]
    block = {name: _stored(np.concatenate([one[name] for one in each])) for name in _TABLES}
    block["lengths"] = np.array([[len(one[name]) for name in _TABLES] for one in each])
    block["records"] = _stored(runner.records[soups.start : soups.stop])
    first = offset + soups.start
    return {f"soups/{first}-{len(soups)}/{name}": array for name, array in block.items()}


def _tables_of(runner: Runner, soup: int) -> Tables:
    record, bank = runner.records[soup], runner.records[soup]["bank"]
    lengths = {
        "code": record["rules"]["soup_size"],
        "cells": record["cells_ever"] + 1,
        "holes": record["holes_ever"] + 1,
        "queue": record["queue_length"],
        "members": record["cells_ever"] + 1,
        "genotypes": bank["genotypes_ever"] + 1,
        "labels": bank["labels_ever"] + 1,
        "size_counts": bank["size_counts"],
        "genomes": bank["genome_bytes"],
    }
    parts = BodyLayout.of(record).parts(runner.read(soup))
    tables = {name: parts[name].view(_TYPES[name])[:length] for name, length in lengths.items()}
    return tables | {"figures": runner.figures.of_soup(soup, first=0)}


def _stored(table: NDArray[Any]) -> NDArray[Any]:
    if table.dtype.names is None:
        return table
    kept = [(name, table.dtype[name]) for name in table.dtype.names if name not in _LEFT_OUT]
    return require_fields(table, kept)


def stored_setup(reader: Reader) -> Setup:
    seeds, values = reader.array("seeds"), dict(STOCK)
    for name in reader.names("parameters"):
        column = reader.array(f"parameters/{name}").tolist()
        values[name] = column if len(column) > 1 else column[0]
    del values["seed"]
    starts = [
        Inoculum(
            tuple(
                (at, Genome(bytes.fromhex(code), name, range(first, stop)))
                for at, name, code, first, stop in start["genomes"]
            ),
            bytes.fromhex(start["order"]),
        )
        for start in reader.facts["starts"]
    ]
    parameters = checked(values, len(seeds))
    return Setup(reader.facts["seed"], seeds, parameters, starts, reader.array("start_of"))


def stored_runner(reader: Reader, share: range, setup: Setup, device: Device) -> Runner:
    """For the soups `share`, of which `setup` is the part."""
    records = empty_records(setup)[0]
    stored = np.concatenate(list(_of_each_soup(reader, share, "records")))
    for name in stored.dtype.names or ():
        records[name] = (
            require_fields(stored[name], state.RECORD[name])
            if stored[name].dtype.names
            else stored[name]
        )
    histories = [require_fields(rows, FIGURES) for rows in _of_each_soup(reader, share, "figures")]
    tables = zip(*(_of_each_soup(reader, share, name) for name in _TYPES), strict=True)
    bodies = map(_body, records, tables)
    return Runner(setup, device, Snapshot(records, histories, bodies))


def _of_each_soup(reader: Reader, share: range, table: str) -> Iterator[NDArray[Any]]:
    blocks = {tuple(map(int, name.partition("/")[0].split("-"))) for name in reader.names("soups")}
    for first, count in sorted(blocks):
        if wanted := range(max(first, share.start) - first, min(first + count, share.stop) - first):
            folder, ends = f"soups/{first}-{count}", np.arange(1, count + 1)
            if table != "records":
                column = reader.facts["tables"].index(table)
                ends = reader.array(f"{folder}/lengths")[:, column].cumsum()
            yield from np.split(reader.array(f"{folder}/{table}"), ends)[wanted.start : wanted.stop]


def _body(record: Records, tables: tuple[NDArray[Any], ...]) -> Bytes:
    layout = BodyLayout.of(record)  # type: ignore[arg-type]
    parts = layout.parts(body := np.zeros(layout.size, np.uint8))
    for (name, kind), table in zip(_TYPES.items(), tables, strict=True):
        parts[name].view(kind)[: len(table)] = require_fields(table, kind) if kind.names else table
    mark_code(parts, layout.soup_size)
    cells, bits = parts["cells"].view(state.CELL), layout.grain_bits
    for prefix in ("", "daughter_"):
        owners = np.flatnonzero(cells[f"{prefix}size"])
        start, size = (
            cells[f"{prefix}{field}"][owners].astype(np.int64) for field in ("start", "size")
        )
        first = -(-start >> bits)
        grains = ((start + size - 1) >> bits) + 1 - first
        parts["owners"].view(np.uint32)[ranges(first, grains)] = owners.repeat(grains)
    if layout.bank[0]:
        state.relink_bank(parts)
    return body
