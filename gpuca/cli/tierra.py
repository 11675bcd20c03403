"""`gpuca tierra`"""

import json
import re
from collections.abc import Iterator
from typing import Any

import click

from gpuca import Genotype, TierraJob
from gpuca.cli.job import JobCommand
from gpuca.cli.options import COUNT, COUNTS, PATH
from gpuca.core.numerals import listed
from gpuca.core.quantities import counted
from gpuca.tierra import TierraResult, matters, overview, parse_value


def _show(result: TierraResult, as_json: bool) -> None:
    batch, summary = result.soups, result.summary
    if as_json:
        click.echo(json.dumps(summary))
        return
    seed = "their own seeds" if batch.seed is None else f"seed {batch.seed}"
    rate = summary["instructions_per_second"]
    facts = seed + f", {rate:.2e} instructions/s" * bool(rate)
    click.echo(f"{counted(len(batch), 'soup')}, {summary['instructions']:,} instructions ({facts})")
    click.echo(overview(batch))
    if result.leaders:
        click.echo("\nGenotype   Soup    Cells  Memory  Errors  Moved  Bits")
        click.echo("\n".join(map(_line, result.leaders)))


@click.command(cls=JobCommand, show=_show)
@click.argument("soup_in", required=False, type=PATH)
@click.option(
    "--soups", type=COUNT, metavar="N", help="How many; in a sweep, for each case.  [default: 1]"
)
@click.option(
    "-i",
    "--instructions",
    type=COUNT,
    metavar="N",
    help="For each soup, such as 50M.  [default: until the parameter `alive`]",
)
@click.option(
    "--seed", type=COUNT, metavar="N", help="The batch's.  [default: the file's, or drawn]"
)
@click.option("--soup-seeds", type=COUNTS, metavar="N,N", help="One for each soup, instead.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="One of Tierra's parameters. May be repeated.",
)
@click.option(
    "--sweep",
    "swept",
    multiple=True,
    metavar="NAME=A,B,C",
    help="Run each of these values. May be repeated, to cross them.",
)
@click.option("--genebank", is_flag=True, help="Keep genotypes and their descent: GeneBnker=1.")
@click.option("--watch", is_flag=True, help="Record all their watch bits too.")
@click.option("--report", is_flag=True, help="Write report.html too; turns the genebank on.")
@click.option(
    "--inoculum",
    metavar="LIST",
    help="Genomes and gaps, such as center,0080aaa,0045aaa.  [default: the file's, or stock]",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FOLDER",
    help="Where to write figures.csv, run.json and any genebank.",
)
@click.option("--replace", is_flag=True, help="Replace another run's results in that folder.")
def tierra(
    seed: int | None,
    soup_seeds: list[int] | None,
    settings: tuple[str, ...],
    swept: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> TierraJob:
    """Evolve Tierra soups, from SOUP_IN or else from the stock settings.

    \b
    gpuca tierra --soups 1024 --instructions 50M --seed 1 -o results
    gpuca tierra soup_in --soups 8 --instructions 10M --set GenPerFlaw=16
    gpuca tierra --sweep GenPerFlaw=8,32,128 --soups 50 -i 20M --report -o results
    """
    if seed is not None and soup_seeds is not None:
        raise click.UsageError("give either --seed or --soup-seeds")
    params = {
        name: parse_value(name, text) for name, text in _pairs("--set", settings) if matters(name)
    }
    return TierraJob(seed=soup_seeds or seed, params=params, sweep=_swept(swept), **options)


def _pairs(option: str, settings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            example = "GenPerFlaw=16" + ",32" * (option == "--sweep")
            raise click.UsageError(f"{option} takes NAME=VALUE, such as {example}, not {setting!r}")
        if option == "--set" and re.fullmatch("[0-9]+,[1-9][0-9]{2}", text):
            raise click.UsageError(f"{setting} is ambiguous; drop the comma, or use --sweep")
        yield name, text


def _swept(swept: tuple[str, ...]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for name, text in _pairs("--sweep", swept):
        if name in values:
            raise click.UsageError(f"{name} is swept, and is also given a value elsewhere")
        try:
            parts = text.replace(",", " ").split() if name == "PhotonWord" else listed(text)
        except ValueError:
            message = f"in {text!r}, commas separate values; write 60000 or 60k"
            raise click.UsageError(message) from None
        values[name] = [parse_value(name, part) if matters(name) else part for part in parts]
    return values


def _line(kind: Genotype) -> str:
    errors, moved = kind.first[1:3] if kind.first else ("", "")
    return (
        f"{kind.name:8} {kind.soup:6} {kind.population:8,} {kind.memory_share:7.2%} "
        f"{errors:>7} {moved:>6}  {kind.bits}"
    ).rstrip()
