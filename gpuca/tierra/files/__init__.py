"""A batch's tables as CSV files."""

__lazy_modules__ = ["csv"]

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gpuca.core.files import replacing
from gpuca.tierra.runtime import Soups
from gpuca.tierra.runtime.figures import FIGURES


@contextmanager
def csv_table(path: Path, soups: Soups, columns: Iterable[str]) -> Iterator[tuple[Any, list[Any]]]:
    """Gives a writer, and the columns that start each soup's rows."""
    setup = soups.setup
    own = [range(len(setup)), setup.seeds.tolist()]
    own += [[_as_text(each) for each in values.tolist()] for values in setup.varied.values()]
    with (
        replacing(path, soups.team) as file,
        io.TextIOWrapper(file, "utf-8", "replace", newline="") as text,
    ):
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["soup", "seed", *setup.varied, *columns])
        yield writer, list(zip(*own, strict=True))


def _as_text(value: object) -> object:
    """A spreadsheet would take some texts for formulas."""
    is_risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_risky else value


def write_figures(path: Path, soups: Soups) -> None:
    figures = soups.figures
    with csv_table(path, soups, ["M", *(FIGURES.names or ())]) as (writer, starts):
        for soup, start in enumerate(starts):
            rows = enumerate(figures.of_soup(soup).tolist(), 1)
            writer.writerows((*start, millions, *row) for millions, row in rows)
