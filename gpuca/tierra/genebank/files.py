"""A genebank as files: a table of its genotypes, and the genomes that it has extracted."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import ascii_letters

from gpuca.core.team import Team
from gpuca.errors import InputError, explaining_os_errors
from gpuca.tierra.files import csv_table
from gpuca.tierra.genebank.tables import EXTRACTED_BY, BankTables, Daughter
from gpuca.tierra.genomes import read_tie
from gpuca.tierra.genomes.names import id_text, name_of, watch_text
from gpuca.tierra.runtime import Soups
from gpuca.tierra.state import PERMANENT

_GENOTYPE_COLUMNS = [
    *("name", "id", "parent", "size", "gene_offset", "gene_length", "origin", "population", "peak"),
    "extracted",
    *(f"{which}_{field}" for which in ("first", "second") for field in Daughter._fields),
    *("bits", "code"),
]
_OPCODE_LETTERS = ascii_letters.encode().ljust(256)
_NO_DAUGHTER = ("",) * len(Daughter._fields)


def write_genotypes(path: Path, soups: Soups, banks: Iterable[BankTables]) -> None:
    name, bits_text = cache(name_of), cache(watch_text)
    fields = ["size", "gene_offset", "gene_length", "genome", "origin", "population", "peak"]
    with csv_table(path, soups, _GENOTYPE_COLUMNS) as (writer, starts):
        for bank in banks:
            ids = ["", *map(id_text, bank.rows["identity"][1:].tolist())]
            kept = bank.numbers("kept")
            kept = kept[bank.rows["origin"][kept].argsort(kind="stable")]
            rows = bank.rows[kept]
            for number, (size, offset, length, genome, *counts), (label, parent, bits), two in zip(
                kept.tolist(),
                rows[fields].tolist(),
                rows[["label", "parent", "bits"]].tolist(),
                rows["daughters"].tolist(),
                strict=True,
            ):
                first, second = (each if each[0] else _NO_DAUGHTER for each in two)
                code = bank.code(size, offset, length, genome).translate(_OPCODE_LETTERS).decode()
                what = name(size, label), ids[number], ids[parent], size, offset, length
                history = *counts, bits & PERMANENT, *first, *second
                writer.writerow((*starts[bank.soup], *what, *history, bits_text(bits), code))


def write_genomes(folder: Path, banks: Iterable[BankTables], team: Team) -> None:
    """Names mean nothing across runs, so genomes that an earlier one left here are removed."""
    if not team.is_first:
        for bank in banks:  # it hands over its tables, and keeps none
            list(map(bank.genotype, bank.numbers("extracted").tolist()))
        return
    with explaining_os_errors("write", folder):
        earlier = set(folder.glob("soup-*/*.tie"))
        for bank in banks:
            (own := folder / f"soup-{bank.soup}").mkdir(parents=True, exist_ok=True)
            for kind in map(bank.genotype, bank.numbers("extracted").tolist()):
                kind.save(path := own / f"{kind.name}.tie")
                earlier.discard(path)
        for path in earlier:
            if _is_as_extracted(path):
                path.unlink()


def _is_as_extracted(path: Path) -> bool:
    """Not if it has been edited, renamed or moved."""
    try:
        genome = read_tie(path)
    except InputError:
        return False
    mark = f"{EXTRACTED_BY} from soup {path.parent.name.removeprefix('soup-')}: {genome.id}"
    return genome.name == path.stem and mark.encode() in path.read_bytes()
