"""One soup's genebank, read from its body."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpuca.tierra.genome import Genome
from gpuca.tierra.genotype import Daughter, Genotype
from gpuca.tierra.inspection import slicer_order
from gpuca.tierra.names import id_text, name_of, watch_text
from gpuca.tierra.shared_runner import SharedRunner
from gpuca.tierra.state import CELL, GENOTYPE, MEMBER, PERMANENT, SIZE_COUNT, Bytes

Rows = NDArray[np.void]


class BankTables:
    """Each part is read when it is first needed, so the soup must not run meanwhile."""

    def __init__(self, runner: SharedRunner, soup: int) -> None:
        self._read, self._record, self.soup = runner.read, runner.records[soup], soup
        self.soup_size = int(self._record["rules"]["soup_size"])

    @cached_property
    def rows(self) -> Rows:
        """By a genotype's number. Spare ones, and number 0, have size 0."""
        table: Rows = self._read(self.soup, "genotypes").view(GENOTYPE)
        return _named_apart(table[: int(self._record["bank"]["genotypes_ever"]) + 1].copy())

    @cached_property
    def _genomes(self) -> Bytes:
        return self._read(self.soup, "genomes")

    def size_counts(self) -> Rows:
        table: Rows = self._read(self.soup, "size_counts").view(SIZE_COUNT)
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


def _named_apart(rows: Rows) -> Rows:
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


def daughters_of(records: Rows) -> list[Daughter | None]:
    return [
        Daughter(instructions, errors, moved, bool(is_true)) if instructions else None
        for instructions, errors, moved, is_true in records.tolist()
    ]
