"""`gpuca tierra`"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np

from gpuca import Tierra, sweep
from gpuca.cli import tierra_report
from gpuca.cli.job import Job, JobCommand, checkpointed
from gpuca.cli.launch import Stopped
from gpuca.cli.options import COUNT, COUNTS, PATH, device_option, json_option
from gpuca.cli.progress import announce, progress
from gpuca.numerals import listed
from gpuca.pacing import after
from gpuca.quantities import whole_number
from gpuca.tierra.batch import FOR_EVER
from gpuca.tierra.parameters import WATCHES, matters, parse_value
from gpuca.tierra.state import MILLION


@click.command(cls=JobCommand)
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
@device_option
@json_option
@checkpointed
def tierra(
    job: Job,
    soup_in: Path | None,
    soups: int | None,
    instructions: int | None,
    seed: int | None,
    soup_seeds: list[int] | None,
    settings: tuple[str, ...],
    swept: tuple[str, ...],
    genebank: bool,
    watch: bool,
    report: bool,
    inoculum: str | None,
    output: Path | None,
    replace: bool,
    device: str | None,
    as_json: bool,
) -> None:
    """Evolve Tierra soups, from SOUP_IN or else from the stock settings.

    \b
    gpuca tierra --soups 1024 --instructions 50M --seed 1 -o results
    gpuca tierra soup_in --soups 8 --instructions 10M --set GenPerFlaw=16
    gpuca tierra --sweep GenPerFlaw=8,32,128 --soups 50 -i 20M --report -o results
    """
    if seed is not None and soup_seeds is not None:
        raise click.UsageError("give either --seed or --soup-seeds")
    if (report or replace) and output is None:
        option = "--report" if report else "--replace"
        raise click.UsageError(f"{option} needs a folder; add -o FOLDER")
    params = {
        name: parse_value(name, text) for name, text in _pairs("--set", settings) if matters(name)
    }
    params |= {"GeneBnker": 1} if genebank or report else {}
    params |= dict.fromkeys(WATCHES, 1) if watch else {}
    if swept:
        params, soups = params | _swept(swept, params, 1 if soups is None else soups), None
    arguments = (soups, soup_seeds or seed, params, inoculum, device)
    if job.resumed is not None:
        batch = Tierra.load(job.resumed, device=device, comm=job.team.comm)
    elif soup_in is not None:
        batch = Tierra.load(soup_in, *arguments, comm=job.team.comm)
    else:
        batch = Tierra(*arguments, comm=job.team.comm)
    if output is not None and not job.should_write(output):
        output = None
    alive, by_generation = batch.params["alive"].max(), batch.params["AliveGen"].any()
    endless = instructions is None and not alive
    # An endless job writes its results whenever it stops, and any other only at its end.
    job.facts.setdefault("writes", bool(endless or job.resumed))
    if output is not None:
        tierra_report.prepare(output, batch, report, replace, job)

    if endless:
        click.echo(
            "Running until Ctrl-C, since alive is 0 and no --instructions is given.", err=True
        )
    total = None if endless or by_generation else int(alive) * MILLION
    total = total if instructions is None else instructions
    announce(batch.prepare(FOR_EVER if total is None else total).device)
    clocks = batch.stats()["InstExe"]
    firsts = np.array(job.facts.setdefault("firsts", clocks.tolist()))
    until: Any = FOR_EVER if endless else None
    if instructions is not None:
        until = firsts + whole_number(instructions, "the number of instructions", 0, FOR_EVER)
    started, before = perf_counter(), int((clocks - firsts).mean())

    def conclude(prefix: str) -> None:
        seconds = perf_counter() - started
        tierra_report.conclude(batch, int(clocks.sum()), seconds, output, prefix, report, as_json)

    try:
        with (
            progress(
                total, "instructions", len(batch), "in all", partial(tierra_report.table, batch)
            ) as bar,
            job.stage(0, batch.store) as watched,
        ):
            batch.run(progress=watched(after(before, bar)), until=until)
    except BaseException as error:
        if isinstance(error, Stopped) or job.team.size == 1:  # else the others are still running
            if endless and isinstance(error, KeyboardInterrupt | SystemExit):
                conclude("")
            elif not (job.is_kept and isinstance(error, Stopped)):
                conclude(job.team.from_one(partial(tierra_report.partial_prefix, output)))
        raise
    if output is not None:
        job.facts["writes"] = True
        job.conclude(0, batch.store, is_finished=False)
    conclude("")
    job.conclude(0, batch.store, is_finished=True)


def _pairs(option: str, settings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            example = "GenPerFlaw=16" + ",32" * (option == "--sweep")
            raise click.UsageError(f"{option} takes NAME=VALUE, such as {example}, not {setting!r}")
        if option == "--set" and re.fullmatch("[0-9]+,[1-9][0-9]{2}", text):
            raise click.UsageError(f"{setting} is ambiguous; drop the comma, or use --sweep")
        yield name, text


def _swept(swept: tuple[str, ...], fixed: dict[str, Any], replicates: int) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for name, text in _pairs("--sweep", swept):
        if name in values or name in fixed:
            raise click.UsageError(f"{name} is swept, and is also given a value elsewhere")
        try:
            parts = text.replace(",", " ").split() if name == "PhotonWord" else listed(text)
        except ValueError:
            message = f"in {text!r}, commas separate values; write 60000 or 60k"
            raise click.UsageError(message) from None
        values[name] = [parse_value(name, part) if matters(name) else part for part in parts]
    return sweep(values, replicates)
