"""`gpuca tierra`"""

import json
import re
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np

import gpuca
from gpuca import Tierra
from gpuca.cli.options import COUNT, COUNTS, device_option, json_option
from gpuca.cli.progress import announce, progress
from gpuca.devices import open_device
from gpuca.output import check_writable, explaining_os_errors, replacing
from gpuca.tierra.batch import FOR_EVER
from gpuca.tierra.parameters import matters, parse_value
from gpuca.tierra.state import MILLION

_FILES = ("figures.csv", "run.json")
_SHOWN = ("NumCells", "NumGenotypes", "NumSizes", "AvgSize", "Generations", "Births", "Deaths")
_MOST_NAMED = 10


@click.command()
@click.argument("soup_in", required=False, type=click.Path(path_type=Path))
@click.option("--soups", type=COUNT, metavar="N", help="How many replicates.  [default: 1]")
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
    "--inoculum",
    metavar="LIST",
    help="Genomes and gaps, such as center,0080aaa,0045aaa.  [default: the file's, or stock]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where to write figures.csv and run.json.",
)
@device_option
@json_option
def tierra(
    soup_in: Path | None,
    soups: int | None,
    instructions: int | None,
    seed: int | None,
    soup_seeds: list[int] | None,
    settings: tuple[str, ...],
    inoculum: str | None,
    output: Path | None,
    device: str | None,
    as_json: bool,
) -> None:
    """Evolve Tierra soups, from SOUP_IN or else from the stock settings.

    \b
    gpuca tierra --soups 1024 --instructions 50M --seed 1 -o results
    gpuca tierra soup_in --soups 8 --instructions 10M --set GenPerFlaw=16
    """
    if seed is not None and soup_seeds is not None:
        raise click.UsageError("give either --seed or --soup-seeds")
    arguments = (soups, soup_seeds or seed, _parameters(settings), inoculum, device)
    batch = Tierra(*arguments) if soup_in is None else Tierra.load(soup_in, *arguments)
    if output is not None:
        _prepare(output)
    announce(open_device(batch.device), device)

    alive, by_generation = batch.params["alive"][0], batch.params["AliveGen"][0]
    if endless := instructions is None and not alive:
        click.echo(
            "Running until Ctrl-C, since alive is 0 and no --instructions is given.", err=True
        )
    total = None if endless or by_generation else int(alive) * MILLION
    total = total if instructions is None else instructions
    started = perf_counter()
    try:
        with progress(total, "instructions", len(batch), "in all", lambda: _table(batch)) as report:
            batch.run(FOR_EVER if endless else instructions, report)
    except BaseException as error:
        # What there is must not take the place of an earlier, finished run.
        prefix = "" if endless and isinstance(error, KeyboardInterrupt | SystemExit) else "partial-"
        _conclude(batch, perf_counter() - started, output, prefix, as_json)
        raise
    _conclude(batch, perf_counter() - started, output, "", as_json)


def _parameters(settings: tuple[str, ...]) -> dict[str, Any]:
    values = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise click.UsageError(
                f"--set takes NAME=VALUE, such as GenPerFlaw=16, not {setting!r}"
            )
        if matters(name):
            is_count = re.fullmatch(r"[0-9.]+ ?[kMG]", text, re.IGNORECASE)
            values[name] = parse_value(name, str(COUNT(text)) if is_count else text)
    return values


def _prepare(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise click.ClickException(f"-o takes a folder, and {folder} is a file")
    with explaining_os_errors("create", folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name in _FILES:
        check_writable(folder / name)


def _conclude(
    batch: Tierra, seconds: float, folder: Path | None, prefix: str, as_json: bool
) -> None:
    summary = _summary(batch, seconds)
    if folder is not None:
        figures, record = (folder / f"{prefix}{name}" for name in _FILES)
        batch.save(figures)
        with replacing(record) as file:
            file.write(json.dumps(summary).encode())
        click.echo(f"Wrote {figures} and {record}", err=True)
    if as_json:
        click.echo(json.dumps(summary))
        return
    seed = "their own seeds" if batch.seed is None else f"seed {batch.seed}"
    click.echo(
        f"{len(batch):,} soup{'s' * (len(batch) > 1)}, {summary['instructions']:,} instructions "
        f"({seed}, {summary['instructions_per_second']:.2e} instructions/s)\n{_table(batch)}"
    )


def _summary(batch: Tierra, seconds: float) -> dict[str, Any]:
    stats = batch.stats()
    return {
        "soups": len(batch),
        "instructions": int(stats["InstExe"].max()),
        "seed": batch.seed,
        "seeds": batch.seeds.tolist(),
        "status": batch.status.tolist(),
        "stats": {name: values.tolist() for name, values in stats.items()},
        "params": {name: values[0].item() for name, values in batch.params.items()},
        "inoculum": [
            {"address": address, "name": genome.name, "code": genome.code.hex()}
            for address, genome in batch.inoculum()
        ],
        "version": gpuca.__version__,
        "device": batch.device,
        "seconds": seconds,
        "instructions_per_second": int(stats["InstExe"].sum()) / seconds,
    }


def _table(batch: Tierra) -> str:
    stats, status = batch.stats(), batch.status
    rows = {"least": np.min, "median": np.median, "most": np.max}
    lines = [" " * 6 + "".join(f"  {name}" for name in _SHOWN)]
    for label, pick in rows.items() if len(batch) > 1 else [("", np.min)]:
        cells = (f"  {pick(stats[name]):{len(name)},.0f}" for name in _SHOWN)  # type: ignore[operator]
        lines.append(f"{label:6}" + "".join(cells))
    for ending in np.unique(status[batch.frozen]):
        which = np.flatnonzero(status == ending)
        named = ", ".join(map(str, which[:_MOST_NAMED])) + ", ..." * (len(which) > _MOST_NAMED)
        lines.append(f"Frozen, having {ending}: {len(which):,} of {len(batch):,} (soup {named})")
    return "\n".join(lines)
