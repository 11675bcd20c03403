"""The report's text. Whatever is not a literal here goes through `escape`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gpuca.core.files import replacing
from gpuca.tierra.genebank import Genebank
from gpuca.tierra.genebank.cultures import culture
from gpuca.tierra.genebank.tables import Genotype
from gpuca.tierra.genomes import Genome
from gpuca.tierra.report import charts
from gpuca.tierra.runtime import Soups
from gpuca.tierra.runtime.cells import cells_of
from gpuca.tierra.settings.parameters import STOCK

_MOST_SWEPT, _MOST_NAMED, _MOST_LINES = 6, 12, 2000
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c22; max-width: 1100px; margin: 2em auto;
  padding: 0 1em }
h2 { margin: 1.8em 0 .2em } p { margin: .2em 0 .8em; color: #555 } img { width: 100% }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25em .6em .25em 0; border-bottom: 1px solid #ddd }
summary { cursor: pointer; padding: .2em 0 } .code { display: flex; gap: 2em }
pre { flex: 1; font-size: 12px; margin: .3em 0 1em; columns: 4 }
"""


def write_report(path: Path, soups: Soups, soup: int) -> None:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Tierra report</title>'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<style>{_STYLE}</style>"
    )
    parts = [head, *_overview(soups), *_over_time(soups), *_memory(soups, soup)]
    if soups.setup.parameters["GeneBnker"].any():
        parts += _genotypes(soups)
    else:
        parts.append(_note("Size classes and genotypes need the genebank, which was off."))
    with replacing(path, soups.team) as file:
        file.write("\n".join(parts).encode(errors="replace"))


def _overview(soups: Soups) -> Iterator[str]:
    setup = soups.setup
    seed = "their own seeds" if setup.seed is None else f"seed {setup.seed}"
    states = ", ".join(
        f"{count:,} {name}" for name, count in Counter(soups.status.tolist()).items()
    )
    instructions = soups.figures.latest()["InstExe"].max()
    yield f"<h1>{len(soups.setup):,} Tierra soup{'s' * (len(soups.setup) > 1)}</h1>"
    yield _note(f"Up to {instructions:,} instructions each, from {seed}: {states}.")
    names = [genome.name for _, genome in setup.inoculum(0)]
    facts = [f"Soup 0 began with {_listed(names)}"]
    for name, values in soups.setup.parameters.items():
        if (values != STOCK[name]).any():
            facts.append(f"{name} = {_listed(np.unique(values).tolist())}")
    yield _note("; ".join(facts) + ".")


def _over_time(soups: Soups) -> Iterator[str]:
    yield "<h2>Population, size and diversity</h2>"
    if not (history := soups.figures.history())["NumCells"].size:
        yield _note("These are taken at each million instructions, and there has been none yet.")
        return
    yield _note("Lines are medians, and bands hold the middle 80% of soups.")
    yield _picture(
        charts.over_time(history, "", np.zeros(len(soups.setup), int)), "All soups over time"
    )
    for name, values in list(soups.setup.varied.items())[:_MOST_SWEPT]:
        yield _picture(charts.over_time(history, name, values), f"Soups over time, by {name}")


def _memory(soups: Soups, soup: int) -> Iterator[str]:
    yield f"<h2>The memory of soup {soup}</h2>"
    yield _note("Cells are coloured by size. Unborn daughters are grey, and free memory is white.")
    size = int(soups.setup.parameters["SoupSize"][soup])
    yield _picture(charts.memory_map(cells_of(*soups.state(soup)), size), "A map of memory")


def _genotypes(soups: Soups) -> Iterator[str]:
    bank = Genebank(soups)
    yield "<h2>Size classes</h2>"
    yield _note("All soups together. Parasites show as bands well below their hosts.")
    yield _picture(charts.size_classes(*bank.size_history()), "Size classes over time")

    leaders = bank.genotypes()
    lines = [bank.lineage(each) for each in leaders]
    roots = list(dict.fromkeys([*(line[-1].genome for line in lines), Genome.load("0080aaa")]))
    grown = culture(roots, device=soups.device.name)
    host = next(each.alone for each in grown if each.kind == "self-replicator")
    kinds = [each.kind for each in culture(leaders, host, device=soups.device.name)]
    yield "<h2>The leading genotypes</h2>"
    yield _note(
        f"Each was cultured alone and beside {host.name} to find its kind. Its name and origin "
        "are those in the soup where it is commonest. Time and errors are for its first daughter."
    )
    heads = "Name", "Soup", "Kind", "Cells", "In soups", "Memory", "Origin", "Ancestors", "Time"
    rows = [_row("th", [*heads, "Errors", "Watch bits"])]
    for each, kind, line in zip(leaders, kinds, lines, strict=True):
        counts = f"{each.population:,}", each.soups, f"{each.memory_share:.2%}", f"{each.origin:,}"
        first = each.first[:2] if each.first else ("", "")
        rows.append(
            _row("td", [each.name, each.soup, kind, *counts, len(line) - 1, *first, each.bits])
        )
    yield f"<table>{''.join(rows)}</table><h2>Their code</h2>"
    yield from (
        _code(line[0], line[-1], each is leaders[0])
        for each, line in zip(leaders, lines, strict=True)
    )


def _code(kind: Genotype, ancestor: Genotype, is_open: bool) -> str:
    changes = kind.genome.compare(ancestor.genome) or "The inoculum itself"
    blocks = (
        "<pre>" + escape("\n".join(text.splitlines()[:_MOST_LINES])) + "</pre>"
        for text in (kind.genome.disassemble(), changes)
    )
    title = escape(
        f"{kind.name} of soup {kind.soup} ({kind.id}), and how it differs from {ancestor.name}"
    )
    return (
        f"<details{' open' * is_open}><summary>{title}</summary>"
        f'<div class="code">{"".join(blocks)}</div></details>'
    )


def _listed(values: list[object] | list[str]) -> str:
    return ", ".join(map(str, values[:_MOST_NAMED])) + ", ..." * (len(values) > _MOST_NAMED)


def _note(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"


def _picture(figure: Figure, description: str) -> str:
    return f'<img alt="{escape(description)}" src="{charts.as_data(figure)}">'
