"""`gpuca eca`"""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np

from gpuca import ECA, Region
from gpuca.cli.eca_report import as_object, as_sentences, summary
from gpuca.cli.job import Job, JobCommand, checkpointed
from gpuca.cli.options import (
    COLUMN,
    COUNT,
    PATH,
    RATIO,
    RULES,
    device_option,
    json_option,
    region_option,
    scale_option,
)
from gpuca.cli.progress import announce, progress
from gpuca.devices import device_for_job
from gpuca.eca.automaton import MOST_GENERATIONS
from gpuca.eca.cycles import USUAL_LIMIT
from gpuca.eca.diagram import as_text
from gpuca.eca.entropy import checked_length
from gpuca.eca.rows import columns_at
from gpuca.eca.rule import refuse_a_table
from gpuca.eca.saving import Output
from gpuca.eca.start import WIDEST, Start, holds_rows
from gpuca.errors import InputError, explaining_os_errors
from gpuca.media import npy, stills
from gpuca.output import as_path
from gpuca.pacing import Report
from gpuca.quantities import whole_number

_GENERATIONS, _ATLAS_GENERATIONS = 32, 77
_MOST_PRINTED, _PRINTED_UNASKED = (2000, 1000), (200, 160)


@click.command(cls=JobCommand)
@click.argument("rule", type=RULES)
@click.option(
    "--width", type=COUNT, metavar="N", help="[default: the start's, or what it can reach]"
)
@click.option("-g", "--generations", type=COUNT, metavar="N", help="[default: 32; 77 for a list]")
@click.option(
    "--boundary", default="torus", metavar="NAME", help="torus, dead, fixed or unbounded."
)
@click.option(
    "--start",
    "typed",
    multiple=True,
    metavar="ROW",
    help="single, random, a .npy file, or a row such as 01011100; rows may be repeated.",
)
@click.option("--density", type=RATIO, metavar="P", help="Of a random start.  [default: 0.5]")
@click.option("--seed", type=COUNT, metavar="N", help="Of a random start.  [default: drawn]")
@click.option("--starts", type=COUNT, metavar="N", help="How many random starts.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=PATH,
    help="A picture (.png, .tif), the history (.npy) or densities (.csv). May be repeated.",
)
@region_option
@scale_option
@click.option("--print", "printed", is_flag=True, help="Draw the history in the terminal.")
@click.option("--column", type=COLUMN, metavar="X|centre", help="Follow one column alone.")
@click.option("--entropy", type=COUNT, metavar="K", help="Of the last row's blocks of K cells.")
@click.option("--cycle", is_flag=True, help="Find the transient, the period and the shift.")
@click.option(
    "--limit",
    type=COUNT,
    metavar="N",
    help=f"The longest that --cycle finds.  [default: {USUAL_LIMIT}]",
)
@device_option
@json_option
@checkpointed
def eca(
    job: Job,
    rule: int | list[int],
    generations: int | None,
    outputs: tuple[Path, ...],
    region: Region | None,
    scale: float | None,
    printed: bool,
    column: int | str | None,
    entropy: int | None,
    cycle: bool,
    limit: int | None,
    device: str | None,
    as_json: bool,
    **start_options: Any,
) -> None:
    """Run an elementary cellular automaton. RULE is 0 to 255, a list such as 30,90-95, or `all`.

    \b
    gpuca eca 30 --width 1024 --generations 512 -o rule30.png
    gpuca eca all -o atlas.png
    gpuca eca 30 --boundary unbounded --generations 999999 --column centre
    """
    _check_options(outputs, region, scale, printed, column, cycle, limit)
    if job.resumed is None:
        refuse_a_table(rule)
    if generations is None:
        generations = _ATLAS_GENERATIONS if isinstance(rule, list) else _GENERATIONS
    generations = whole_number(generations, "generations", 0, MOST_GENERATIONS)
    start_options["seed"] = job.facts.get("seed", start_options["seed"])
    start = _start(job, rule, generations, **start_options)
    job.facts["seed"] = start.seed
    plan = start.plan
    covered = columns_at(plan.width, plan.boundary, generations)
    region = Region.within((generations + 1, len(covered)), region, "history")
    shown, recorded = covered[region.left : region.right], region.rows - 1
    if column is not None:
        x = plan.width // 2 if isinstance(column, str) else column
        if x not in covered:
            raise InputError(f"there is no column {x}; they run from {covered[0]} to {covered[-1]}")
        shown = range(x, x + 1)
    if entropy is not None:
        checked_length(entropy, len(covered))
    for path in outputs:
        Output(path, plan, recorded, shown, scale)
    if printed and (plan.batch_shape or np.greater(region.shape, _MOST_PRINTED).any()):
        raise click.ClickException(
            f"--print draws one history of up to {_MOST_PRINTED[1]} cells by {_MOST_PRINTED[0]} "
            "generations; choose a part with --region, or write a picture with -o"
        )
    if not (outputs or as_json or plan.batch_shape or column is not None):
        printed |= bool(np.less_equal(region.shape, _PRINTED_UNASKED).all())

    chosen = device_for_job(device)
    found: dict[str, Any] = {}
    count = math.prod(plan.batch_shape)

    def keep_history(rows: ECA, progress: Report) -> None:
        found["history" if column is None else "column"] = rows.history(recorded, shown, progress)

    # Each of these takes a run of its own, so that no history is ever stored for another.
    recorders: list[Callable[..., None] | None] = [
        partial(ECA.save_history, path=path, generations=recorded, columns=shown, scale=scale)
        if job.should_write(path)
        else None
        for path in outputs
    ]
    recorders += [keep_history] if printed or (column is not None and not outputs) else []
    cells = count * (plan.width + len(covered)) // 2
    stages, rows, comm = list(enumerate(recorders or [None])), None, job.team.comm
    for number, recorder in stages[job.first_stage :]:
        rows = None  # the last run's rows make way for these
        if stored := job.state_for(number):
            rows = ECA.load(stored, device=chosen, comm=comm)
        else:
            rows = ECA.from_start(start, chosen, comm)
        rows.prepare(generations - rows.generation)
        if number == job.first_stage:
            announce(rows.device)
        started = perf_counter()
        with job.stage(number, rows.store) as watched:
            updates = cells * (generations - rows.generation)
            with progress(generations, "generations", cells, "cell updates") as report:
                _run(rows, generations, region.top, recorder, watched(report))
            seconds = perf_counter() - started
            if number < len(stages) - 1:
                continue
            if cycle:
                limit = USUAL_LIMIT if limit is None else limit
                with progress(
                    2 * limit * count, "generations searched", plan.width, "cells"
                ) as report:
                    found["cycle"] = ECA.from_start(start, chosen, comm).find_cycle(
                        limit, watched(report)
                    )
            job.finish_in_stage()
    assert rows is not None
    if entropy is not None:
        found["block_entropy"] = rows.block_entropy(entropy)

    results = summary(rows, found, updates / seconds, seconds)
    if printed:
        click.echo(as_text(found["history"]).encode(), err=as_json)
    click.echo(json.dumps(as_object(results)) if as_json else as_sentences(results))


def _run(
    rows: ECA,
    generations: int,
    skipped: int,
    recorder: Callable[..., None] | None,
    report: Report,
) -> None:
    def tell(_done: int) -> None:
        report(rows.generation)

    if recorder is not None:
        recorder(rows.step(max(skipped - rows.generation, 0), tell), progress=tell)
    rows.step(generations - rows.generation, tell)


def _check_options(
    outputs: tuple[Path, ...],
    region: Region | None,
    scale: float | None,
    printed: bool,
    column: object,
    cycle: bool,
    limit: int | None,
) -> None:
    if scale is not None and not any(path.suffix.lower() in stills.SUFFIXES for path in outputs):
        raise click.UsageError("--scale is for a picture; add -o FILE.png")
    if column is not None and (region is not None or printed):
        raise click.UsageError("--column does not go with --region or --print")
    if region is not None and not (outputs or printed):
        raise click.UsageError("--region picks what to write or print; add -o FILE or --print")
    if limit is not None and not cycle:
        raise click.UsageError("--limit is for --cycle")


def _start(
    job: Job,
    rule: int | list[int],
    generations: int,
    width: int | None,
    boundary: str,
    typed: tuple[str, ...],
    **random: Any,
) -> Start:
    given = [name for name, value in random.items() if value is not None]
    typed = typed or ("random" if given else "single",)
    kind = typed[0].strip().lower() if len(typed) == 1 else "rows"
    if given and kind != "random":
        raise click.UsageError(
            f"--{given[0]} is for a random start; leave out either it or --start"
        )
    reach = 2 * generations + 1
    if width is None and kind == "single" and boundary.strip().lower() == "unbounded":
        width = 1
    if width is None and reach > WIDEST and kind in ("single", "random"):
        raise click.UsageError("no row is wide enough for so many generations; give a --width")
    if kind == "random":
        density = 0.5 if random["density"] is None else random["density"]
        width = reach if width is None else width
        return Start.random(width, density, random["seed"], random["starts"], rule, boundary)
    if kind == "single":
        return Start.from_cells([1], rule, boundary, reach if width is None else width)
    if kind.endswith(".npy"):
        _rows_in(job.copy_of(typed[0]) or as_path(typed[0]))  # so that a fault names the original
        job.keep(typed[0])
        cells = _rows_in(job.copy_of(typed[0]) or as_path(typed[0]))
        return Start.from_cells(cells, rule, boundary, width)
    if len(typed) == 1 and not kind[:1].isdigit() and kind.isascii():
        raise click.UsageError(
            f"--start takes single, random, a .npy file or a row such as 01011100, not {typed[0]!r}"
        )
    return Start.from_cells(typed[0] if len(typed) == 1 else typed, rule, boundary, width)


def _rows_in(path: Path) -> np.ndarray:
    with explaining_os_errors("read", path):
        cells = npy.read(path)
    if not holds_rows(cells):
        raise InputError(f"{path} holds {cells.dtype} of shape {cells.shape}, not rows of cells")
    return cells
