"""A batch's history as CSV."""

import csv
import io
from pathlib import Path

from gpuca.output import replacing
from gpuca.tierra.figures import FIGURES, Figures
from gpuca.tierra.setup import Setup


def write_figures(path: Path, setup: Setup, figures: Figures) -> None:
    """Numeric parameters that differ between soups get a column each."""
    varied = {
        name: values
        for name, values in setup.parameters.items()
        if values.dtype.kind in "if" and (values != values[0]).any()
    }
    with replacing(path) as file, io.TextIOWrapper(file, "ascii", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["soup", "seed", *varied, "M", *(FIGURES.names or ())])
        for soup, seed in enumerate(setup.seeds.tolist()):
            own = [soup, seed, *(values[soup].item() for values in varied.values())]
            rows = enumerate(figures.of_soup(soup).tolist(), 1)
            writer.writerows((*own, millions, *row) for millions, row in rows)
