"""Questions about a batch's genotypes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from gpuca.core.files import PathLike, as_path, checked_suffix
from gpuca.core.quantities import one_of, whole_number
from gpuca.errors import InputError, advice
from gpuca.tierra.genebank.files import write_genomes, write_genotypes
from gpuca.tierra.genebank.tables import BankTables, Genotype, daughters_of
from gpuca.tierra.genomes.names import id_text, name_of, watch_text
from gpuca.tierra.runtime import Soups
from gpuca.tierra.state import GENOTYPE, PERMANENT

_WHICH = ("living", "extracted", "kept")
_MERGED = ["identity", "size", "population", "peak", "bits"]


class Genebank:
    """`soup=None` means every soup that has a genebank. Their genotypes are merged by content."""

    def __init__(self, soups: Soups) -> None:
        self._setup, self._soups = soups.setup, soups
        self._banked = np.flatnonzero(soups.setup.parameters["GeneBnker"]).tolist()
        if not self._banked:
            raise InputError(
                "there is no genebank"
                + advice(
                    python='start with params={"GeneBnker": 1}', command="start with --genebank"
                )
            )

    def genotypes(
        self,
        soup: int | None = None,
        size: int | None = None,
        *,
        count: int | None = 10,
        which: str = "living",
        by: str = "population",
    ) -> list[Genotype]:
        """The `count` with most "population" or "memory", of one `size` or any; None is all.

        `which` is "living", "extracted", or "kept": those two and all their ancestors.
        """
        which, by = one_of(which, "which", _WHICH), one_of(by, "by", ("population", "memory"))
        count = None if count is None else whole_number(count, "count")
        size = None if size is None else whole_number(size, "size", 1)
        rows, soups, numbers, addresses = self._gathered(soup, size)
        # Within a genotype, the soup where it is commonest comes first.
        order = np.lexsort((-rows["population"].astype(np.int64), rows["identity"]))
        _, firsts = np.unique(rows["identity"][order], return_index=True)
        totals = np.add.reduceat(rows["population"][order].astype(np.int64), firsts)
        weights = totals * rows["size"][order[firsts]] if by == "memory" else totals
        peaks = np.maximum.reduceat(rows["peak"][order], firsts).astype(np.int64)
        bits = np.bitwise_or.reduceat(rows["bits"][order], firsts)
        is_wanted = {"living": totals, "extracted": bits & PERMANENT, "kept": peaks}[which] > 0
        tables, stops = cache(partial(BankTables, self._soups)), np.append(firsts[1:], len(order))

        def merged(index: int) -> Genotype:
            members = order[firsts[index] : stops[index]]
            places = list(zip(soups[members].tolist(), numbers[members].tolist(), strict=True))
            kind = tables(places[0][0]).genotype(places[0][1])
            for other, number in places[1:]:
                if not (kind.first and kind.second):
                    first, second = daughters_of(tables(other).rows[number]["daughters"])
                    kind = replace(kind, first=kind.first or first, second=kind.second or second)
            return replace(
                kind,
                soups=len(members),
                population=int(totals[index]),
                peak=int(peaks[index]),
                memory_share=int(totals[index]) * kind.size / addresses,
                bits=watch_text(int(bits[index])),
                extracted=bool(bits[index] & PERMANENT),
            )

        ranked = np.lexsort((-peaks, -weights))
        return [merged(index) for index in ranked[is_wanted[ranked]][:count].tolist()]

    def max_gen_pop(self, soup: int | None = None) -> Genotype:
        """Tierra's MaxGenPop: the genotype with most cells."""
        return self.genotypes(soup, count=1)[0]

    def max_gen_mem(self, soup: int | None = None) -> Genotype:
        """Tierra's MaxGenMem: the genotype with most memory."""
        return self.genotypes(soup, count=1, by="memory")[0]

    def histogram(self, soup: int | None = None) -> dict[str, int]:
        """Living cells by genotype, commonest first: by name in one soup, and by id in a batch."""
        cells: Counter[str] = Counter()
        for tables in self._tables(soup):
            living = tables.rows[tables.numbers("living")]
            for identity, size, label, count in living[
                ["identity", "size", "label", "population"]
            ].tolist():
                cells[id_text(identity) if soup is None else name_of(size, label)] += count
        return dict(cells.most_common())

    def names(self, soup: int = 0) -> list[str]:
        """The genotype of each of `Tierra.cells(soup)`."""
        return next(self._tables(soup)).cell_names()

    def size_history(self, soup: int | None = None) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Every size that has been counted, and its cells at 0, 1, 2... million instructions."""
        columns: dict[int, int] = {}
        cells = np.zeros((self._soups.figures.millions.max() + 1, 0), np.int64)
        for counts in map(BankTables.size_counts, self._tables(soup)):
            sizes, which = np.unique(counts["size"], return_inverse=True)
            places = np.array([columns.setdefault(size, len(columns)) for size in sizes.tolist()])
            if len(columns) > cells.shape[1]:
                cells = np.pad(cells, ((0, 0), (0, len(columns))))
            cells[counts["millions"], places[which]] += counts["cells"]
        return np.array(sorted(columns)), cells[:, [columns[size] for size in sorted(columns)]]

    def lineage(self, genotype: Genotype) -> list[Genotype]:
        """It, its parent, and so on back to the inoculum, as they are now in its soup."""
        if not isinstance(genotype, Genotype):
            raise InputError(f"a lineage starts from one of `genotypes()`, not {genotype!r:.60}")
        tables, line = next(self._tables(genotype.soup)), []
        kept = tables.numbers("kept")
        if not len(found := kept[tables.rows["identity"][kept] == int(genotype.id[1:], 16)]):
            raise InputError(f"{genotype.name} has died out with no descendants, and is not kept")
        number = int(found[0])
        while number:
            line.append(tables.genotype(number))
            number = int(tables.rows[number]["parent"])
        return line

    def save(self, path: PathLike) -> None:
        """Write every kept genotype as CSV."""
        checked_suffix("write", path := as_path(path), [".csv"])
        write_genotypes(path, self._soups, self._tables(None))

    def save_genomes(self, folder: PathLike) -> None:
        """Write the extracted genomes as soup-0/0080aaa.tie and so on, in place of earlier ones."""
        if (wanted := self._setup.parameters["DiskBank"]).any():
            banks = (each for each in self._tables(None) if wanted[each.soup])
            write_genomes(as_path(folder), banks, self._soups.team)

    def _tables(self, soup: int | None) -> Iterator[BankTables]:
        soups = self._banked if soup is None else [self._setup.index(soup)]
        if not self._setup.parameters["GeneBnker"][soups[0]]:
            raise InputError(f"soup {soup} has no genebank, since its GeneBnker is 0")
        return (BankTables(self._soups, each) for each in soups)

    def _gathered(
        self, soup: int | None, size: int | None
    ) -> tuple[NDArray[np.void], NDArray[np.intp], NDArray[np.intp], int]:
        """What merging needs of each genotype; its soup and number; and the soups' addresses."""
        parts, addresses = [], 0
        for tables in self._tables(soup):
            numbers, addresses = tables.numbers("kept"), addresses + tables.soup_size
            numbers = numbers if size is None else numbers[tables.rows["size"][numbers] == size]
            rows = tables.rows[_MERGED][numbers].astype(
                [(name, GENOTYPE[name]) for name in _MERGED]
            )
            parts.append((rows, np.full(len(numbers), tables.soup), numbers))
        rows, soups, numbers = map(np.concatenate, zip(*parts, strict=True))
        return rows, soups, numbers, addresses
