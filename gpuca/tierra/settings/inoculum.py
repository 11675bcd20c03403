"""What a soup starts with: genomes and the gaps between them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gpuca.core.files import PathLike, as_path, exists, is_folder
from gpuca.core.numerals import typed_integer
from gpuca.core.quantities import whole_number
from gpuca.errors import InputError, explaining_os_errors
from gpuca.tierra.genomes import BUILT_IN_NAMES, Genome, name_in_header, read_tie
from gpuca.tierra.genomes.instructions import SET_0, read_order
from gpuca.tierra.genomes.text import at_line
from gpuca.tierra.settings.parameters import STOCK, is_list


@dataclass(frozen=True)
class Listed:
    """An item that remembers its line of a soup_in."""

    text: str
    path: Path
    number: int


Item = PathLike | Genome | Listed
Placed = tuple[tuple[int, Genome], ...]
"""Each genome, after its address."""

STOCK_INOCULUM = ("center", "0080aaa")


class GenomeFolder:
    """A GenebankPath, which may be empty or lead nowhere if only built-in genomes are used."""

    def __init__(self, path: str, map_file: str) -> None:
        self._folder = as_path(path) if path else None
        self._found: dict[PathLike, Genome] = {}
        self.order = SET_0.stock_order
        file = (self._folder or Path()) / as_path(map_file)
        with explaining_os_errors("read", file):
            if path and not exists(file):
                file = next((f for f in self._visible if f.name.lower() == map_file.lower()), file)
            if map_file != STOCK["IMapFile"] or (path and exists(file)):
                self.order = read_order(file)

    def genome(self, name: PathLike) -> Genome:
        if name not in self._found:
            with explaining_os_errors("read", as_path(name)):
                self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: PathLike) -> Genome:
        if not isinstance(name, str) or name.lower().endswith(".tie"):
            path = as_path(name)
            if self._folder and not exists(path) and exists(self._folder / path):
                path = self._folder / path
            return read_tie(path, self.order)
        if files := self._files_of(name):
            first, *others = (read_tie(path, self.order) for path in files)
            if any(other.code != first.code for other in others):
                names = " and ".join(path.name for path in files)
                raise InputError(f"{names} in {self._folder} differ, but each says it is {name}")
            return first
        if name.lower() in BUILT_IN_NAMES:
            return Genome.load(name)
        where = f"no .tie file in {self._folder} holds it"
        if not self._folder or not is_folder(self._folder):
            where = (
                f"there is no folder {self._folder}" if self._folder else "GenebankPath is not set"
            )
        raise InputError(
            f"cannot find the genome {name[:60]!r}: {where}, and only "
            f"{' and '.join(BUILT_IN_NAMES)} are built in"
        )

    def _files_of(self, name: str) -> list[Path]:
        """The name in a file's header counts first, and the file's own name breaks ties."""
        called = [path for path in self._files if path.stem.lower() == name.lower()]
        for paths in called, self._files:
            if own := [p for p in paths if (name_in_header(p) or "").lower() == name.lower()]:
                return own
        return called

    @cached_property
    def _files(self) -> list[Path]:
        return [path for path in self._visible if path.suffix.lower() == ".tie"]

    @cached_property
    def _visible(self) -> list[Path]:
        if not self._folder or not is_folder(self._folder):
            return []
        with explaining_os_errors("read", self._folder):
            return sorted(path for path in self._folder.iterdir() if not path.name.startswith("."))


def place(items: Sequence[Item], folder: GenomeFolder, soup_size: int) -> Placed:
    cursor, placed = 0, []

    def add(item: object) -> None:
        nonlocal cursor
        item = getattr(item, "genome", item)  # of a Genotype
        if isinstance(item, str) and (gap := _gap(item := item.strip(), soup_size)) is not None:
            cursor += gap
            return
        if not isinstance(item, str | Path | Genome):
            raise InputError(
                'an inoculum lists names, .tie files, Genomes, "center" and "space N", '
                f"not {item!r:.60}"
            )
        genome = item if isinstance(item, Genome) else folder.genome(item)
        if cursor + len(genome) > soup_size:
            raise InputError(
                f"{genome.name} does not fit: it would end at address {cursor + len(genome):,}, "
                f"and SoupSize is {soup_size:,}"
            )
        placed.append((cursor, genome))
        cursor += len(genome)

    for item in items:
        if isinstance(item, Listed):
            with at_line(item.path, item.number):
                add(item.text)
        else:
            add(item)
    if not placed:
        raise InputError("the inoculum has no genome")
    return tuple(placed)


def _gap(text: str, soup_size: int) -> int | None:
    if text.lower() in ("center", "centre"):
        return soup_size // 2
    if not re.match(r"space(\s|$)", text, re.IGNORECASE):
        return None
    try:
        return whole_number(typed_integer(text[len("space") :]), "a gap")
    except ValueError:
        raise InputError(f"a gap is written like `space 1000`, not {text[:40]!r}") from None


def as_lists(inoculum: object) -> tuple[list[tuple[Item, ...]], bool]:
    """One list or more, and whether there is one for each soup."""
    if inoculum is None:
        return [STOCK_INOCULUM], False
    if isinstance(inoculum, np.ndarray):
        inoculum = inoculum.tolist()
    if isinstance(inoculum, str):
        inoculum = inoculum.strip().removesuffix(",").split(",")
    if not isinstance(inoculum, list | tuple):
        return [(inoculum,)], False  # type: ignore[list-item]
    if inoculum and all(map(is_list, inoculum)):
        return [tuple(each) for each in inoculum], True
    return [tuple(inoculum)], False
