"""One soup's genebank, read from its body, and what it says of each genotype."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.core.files import PathLike
from gpuca.tierra.genomes import NO_PARENT, Genome, write_tie
from gpuca.tierra.genomes.names import id_text, name_of, watch_text
from gpuca.tierra.runtime import Soups
from gpuca.tierra.runtime.cells import slicer_order
from gpuca.tierra.state import (
    CELL,
    GENOTYPE,
    MEMBER,
    MILLION,
    PERMANENT,
    SIZE_COUNT,
    Bytes,
    Records,
)

EXTRACTED_BY = "; extracted by gpuca"


class Daughter(NamedTuple):
    """What it took a mother to make one."""

    instructions: int
    errors: int
    moved: int
    breeds_true: bool


@dataclass(frozen=True)
class Genotype:
    """For a whole batch, its `soup` is the one where it is commonest, and gives its name."""

    genome: Genome
    soup: int
    soups: int
    """How many of those that were asked about keep it."""
    parent: str | None
    """The parent's `id`; None in an inoculum."""
    parent_name: str | None
    origin: int
    """The instruction at which it first appeared."""
    population: int
    peak: int
    memory_share: float
    first: Daughter | None
    second: Daughter | None
    bits: str
    extracted: bool

    @property
    def name(self) -> str:
        return self.genome.name

    @property
    def id(self) -> str:
        return self.genome.id

    @property
    def size(self) -> int:
        return len(self.genome)

    def as_json(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "genome"}
        facts |= {name: facts[name] and facts[name]._asdict() for name in ("first", "second")}
        return {"name": self.name, "id": self.id, **facts, "code": self.genome.code.hex()}

    def save(self, path: PathLike) -> None:
        """Write a .tie file, with Tierra's records in its header."""
        write_tie(path, self.genome, self.parent_name or NO_PARENT, self._records())

    def _records(self) -> list[str]:
        daughters = {"1st": self.first, "2nd": self.second}
        return [
            *(
                f"{which}_daughter:  flags: {each.errors}  inst: {each.instructions}  "
                f"mov_daught: {each.moved}  breed_true: {each.breeds_true:d}"
                for which, each in daughters.items()
                if each
            ),
            "Origin: InstExe: {},{}".format(*divmod(self.origin, MILLION)),
            f"{EXTRACTED_BY} from soup {self.soup}: {self.id}, child of {self.parent or 'none'}",
            f"; peak population {self.peak}; watch bits {self.bits or 'none'}",
        ]

    def __repr__(self) -> str:
        return f"<Genotype {self.name} of soup {self.soup}, {self.population:,} cells>"


class BankTables:
    """Each part is read when it is first needed, so the soup must not run meanwhile."""

    def __init__(self, soups: Soups, soup: int) -> None:
        self._read, self._record, self.soup = soups.read, soups.records[soup], soup
        self.soup_size = int(self._record["rules"]["soup_size"])

    @cached_property
    def rows(self) -> Records:
        """By a genotype's number. Spare ones, and number 0, have size 0."""
        table: Records = self._read(self.soup, "genotypes").view(GENOTYPE)
        return _named_apart(table[: int(self._record["bank"]["genotypes_ever"]) + 1].copy())

    @cached_property
    def _genomes(self) -> Bytes:
        return self._read(self.soup, "genomes")

    def size_counts(self) -> Records:
        table: Records = self._read(self.soup, "size_counts").view(SIZE_COUNT)
        return table[: int(self._record["bank"]["size_counts"])]

    def numbers(self, which: str) -> NDArray[np.intp]:
        marks = {"living": "population", "kept": "size"}
        rows = self.rows
        return np.flatnonzero(rows[marks[which]] if which in marks else rows["bits"] & PERMANENT)

    def cell_names(self) -> list[str]:
        cells = slicer_order(self._record, self._read(self.soup, "cells").view(CELL))
        numbers = self._read(self.soup, "members").view(MEMBER)["genotype"][cells]
        return [name_of(*kind) for kind in self.rows[["size", "label"]][numbers].tolist()]

    def code(self, size: int, gene_offset: int, gene_length: int, genome: int) -> bytes:
        """What lies outside the genes is no part of a genotype, and is given as zeros."""
        genes = self._genomes[genome : genome + gene_length].tobytes()
        return (bytes(gene_offset) + genes).ljust(size, b"\0")

    def genotype(self, number: int) -> Genotype:
        row, parent = self.rows[number], self.rows[self.rows[number]["parent"]]
        size, offset, length, start = row[["size", "gene_offset", "gene_length", "genome"]].tolist()
        code, genetic = self.code(size, offset, length, start), range(offset, offset + length)
        first, second = daughters_of(row["daughters"])
        return Genotype(
            Genome(code, name_of(size, int(row["label"])), genetic),
            soup=self.soup,
            soups=1,
            parent=id_text(int(parent["identity"])) if row["parent"] else None,
            parent_name=name_of(*parent[["size", "label"]].tolist()) if row["parent"] else None,
            origin=int(row["origin"]),
            population=int(row["population"]),
            peak=int(row["peak"]),
            memory_share=int(row["population"]) * size / self.soup_size,
            first=first,
            second=second,
            bits=watch_text(int(row["bits"])),
            extracted=bool(row["bits"] & PERMANENT),
        )


def _named_apart(rows: Records) -> Records:
    """An extinct ancestor has given up its label. If that is in use again, it gets a new one."""
    kept = np.flatnonzero(rows["size"])
    sizes, labels = rows["size"][kept], rows["label"][kept]
    has_given_up = (rows["population"][kept] == 0) & (rows["bits"][kept] & PERMANENT == 0)
    order = np.lexsort((rows["identity"][kept], rows["origin"][kept], has_given_up, labels, sizes))
    kept, sizes, labels = kept[order], sizes[order], labels[order]
    later = 1 + np.flatnonzero((sizes[1:] == sizes[:-1]) & (labels[1:] == labels[:-1]))
    highest = labels[sizes.searchsorted(sizes[later], "right") - 1]
    earlier_of_its_size = np.arange(len(later)) - sizes[later].searchsorted(sizes[later])
    rows["label"][kept[later]] = highest + 1 + earlier_of_its_size
    return rows


def daughters_of(records: Records) -> list[Daughter | None]:
    return [
        Daughter(instructions, errors, moved, bool(is_true)) if instructions else None
        for instructions, errors, moved, is_true in records.tolist()
    ]
