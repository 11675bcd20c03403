"""`gpuca eca`"""

import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

from gpuca import Cycle, ECAJob, ElementaryRule
from gpuca.cli.job import JobCommand
from gpuca.cli.options import COLUMN, COUNT, PATH, RATIO, RULES, region_option, scale_option
from gpuca.eca import USUAL_LIMIT, ECAResult

_MOST_PRINTED, _PRINTED_UNASKED = (2000, 1000), (200, 160)
_MOST_CELLS_GIVEN, _MOST_DIGITS_SHOWN, _MOST_ROWS_SHOWN = 1 << 20, 100, 256
_HALF_BLOCKS = np.array(list(" \N{UPPER HALF BLOCK}\N{LOWER HALF BLOCK}\N{FULL BLOCK}"))


def _show(result: ECAResult, as_json: bool) -> None:
    if result.history is not None:
        click.echo(_drawn(result.history).encode(), err=as_json)
    summary = _summary(result)
    click.echo(json.dumps(_as_object(summary)) if as_json else _as_sentences(summary))


@click.command(cls=JobCommand, show=_show)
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
@click.option("--print", "history", is_flag=True, help="Draw the history in the terminal.")
@click.option("--column", type=COLUMN, metavar="X|centre", help="Follow one column alone.")
@click.option("--entropy", type=COUNT, metavar="K", help="Of the last row's blocks of K cells.")
@click.option("--cycle", is_flag=True, help="Find the transient, the period and the shift.")
@click.option(
    "--limit",
    type=COUNT,
    metavar="N",
    help=f"The longest that --cycle finds.  [default: {USUAL_LIMIT}]",
)
def eca(as_json: bool, **options: Any) -> ECAJob:
    """Run an elementary cellular automaton. RULE is 0 to 255, a list such as 30,90-95, or `all`.

    \b
    gpuca eca 30 --width 1024 --generations 512 -o rule30.png
    gpuca eca all -o atlas.png
    gpuca eca 30 --boundary unbounded --generations 999999 --column centre
    """
    job = ECAJob(**options)
    is_quiet = job.outputs or as_json or job.region
    if job.column is not None or (is_quiet and not job.history):
        return job
    shape = job.history_shape()
    if (
        len(shape) == 2
        and np.less_equal(shape, _MOST_PRINTED if job.history else _PRINTED_UNASKED).all()
    ):
        return replace(job, history=True)
    if job.history:
        raise click.ClickException(
            f"--print draws one history of up to {_MOST_PRINTED[1]} cells by {_MOST_PRINTED[0]} "
            "generations; choose a part with --region, or write a picture with -o"
        )
    return job


def _drawn(history: NDArray[np.uint8]) -> str:
    """Two generations a line, so that cells come out square in a terminal."""
    even = np.pad(history, ((0, len(history) % 2), (0, 0)))
    return "\n".join("".join(line).rstrip() for line in _HALF_BLOCKS[even[::2] + 2 * even[1::2]])


class _Summary(NamedTuple):
    of_run: dict[str, Any]
    rules: list[int]
    of_rows: dict[str, list[Any]]
    """Each has a value for every row: all the starts of the first rule, then of the next."""
    is_batch: bool


def _summary(result: ECAResult) -> _Summary:
    rows, seconds = result.rows, result.seconds
    rate = result.updates / seconds if seconds else 0.0
    count, populations = math.prod(rows.shape[:-1]), np.reshape(rows.population, -1)
    of_rows = {"population": populations.tolist(), "density": (populations / rows.width).tolist()}
    if count * rows.width <= _MOST_CELLS_GIVEN:
        of_rows["cells"] = _digits(rows.to_numpy().reshape(count, -1))
    if result.column is not None:
        of_rows["column"] = _digits(result.column.reshape(-1, count).T)
    if result.block_entropy is not None:
        of_rows["block_entropy"] = np.reshape(result.block_entropy, -1).tolist()
    if result.cycles:
        of_rows["cycle"] = [each and each._asdict() for each in result.cycles]
    of_run = {name: getattr(rows, name) for name in ("generation", "width", "boundary", "seed")}
    of_run |= {"device": rows.device, "seconds": seconds, "cell_updates_per_second": rate}
    return _Summary(of_run, np.reshape(rows.rule, -1).tolist(), of_rows, len(rows.shape) > 1)


def _as_object(results: _Summary) -> dict[str, Any]:
    known = [_known(rule) for rule in results.rules]
    lists = {name: [each[name] for each in known] for name in known[0]} | results.of_rows
    return results.of_run | {n: each if results.is_batch else each[0] for n, each in lists.items()}


def _known(number: int) -> dict[str, Any]:
    rule = ElementaryRule(number)
    return {
        "rule": number,
        "table": rule.table,
        "mirror": rule.mirror,
        "complement": rule.complement,
        "equivalents": rule.equivalents,
        "class": rule.wolfram_class,
    }


def _digits(rows: NDArray[np.uint8]) -> list[str]:
    return [row.tobytes().decode() for row in rows + ord("0")]


def _as_sentences(results: _Summary) -> str:
    run, count = results.of_run, len(results.of_rows["population"])
    facts = [f"width {run['width']}", run["boundary"]]
    facts += [f"seed {run['seed']}"] if run["seed"] is not None else []
    if rate := run["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    lines, starts = (
        [f"Generation {run['generation']} ({', '.join(facts)})"],
        count // len(results.rules),
    )
    for index in range(min(count, _MOST_ROWS_SHOWN)):
        rule = ElementaryRule(results.rules[index // starts])
        phrases = _phrases({name: values[index] for name, values in results.of_rows.items()})
        if not results.is_batch:
            return "\n".join([str(rule), *lines, *phrases])
        start = f", start {index % starts}" if starts > 1 else ""
        lines.append(
            f"Rule {rule.number:3}, class {rule.wolfram_class}{start}: {'; '.join(phrases)}"
        )
    if count > _MOST_ROWS_SHOWN:
        lines.append(f"... and {count - _MOST_ROWS_SHOWN:,} more rows, which --json gives")
    return "\n".join(lines)


def _phrases(row: dict[str, Any]) -> list[str]:
    phrases = [f"population {row['population']}, density {row['density']:.4g}"]
    if 0 < len(row.get("cells", "")) <= _MOST_DIGITS_SHOWN:
        phrases.append(f"cells {row['cells']}")
    if column := row.get("column"):
        shown = column[:_MOST_DIGITS_SHOWN] + "..." * (len(column) > _MOST_DIGITS_SHOWN)
        phrases.append(f"column {shown} ({column.count('1'):,} ones in {len(column):,})")
    if "block_entropy" in row:
        phrases.append(f"block entropy {row['block_entropy']:.4f} bits")
    if "cycle" in row:
        phrases.append(_cycle_phrase(Cycle(**row["cycle"]) if row["cycle"] else None))
    return phrases


def _cycle_phrase(cycle: Cycle | None) -> str:
    if cycle is None:
        return "no cycle within the limit (see --limit)"
    parts = [f"transient {cycle.transient}"] + [f"period {cycle.period}"] * bool(cycle.period)
    if cycle.shift:
        way = "right" if cycle.shift > 0 else "left"
        every = f"{cycle.steps} steps" if cycle.steps > 1 else "step"
        parts.append(f"moves {abs(cycle.shift)} {way} every {every}")
    return ", ".join(parts)
