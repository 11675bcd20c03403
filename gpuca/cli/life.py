"""`gpuca life`"""

import json
import math
from pathlib import Path
from time import perf_counter
from typing import Any

import click

from gpuca import Life, Region
from gpuca.cli.options import (
    COUNT,
    RATIO,
    SIZE,
    device_option,
    json_option,
    region_option,
    scale_option,
)
from gpuca.cli.progress import announce, progress
from gpuca.devices import open_device
from gpuca.life.loading import load
from gpuca.life.saving import Output
from gpuca.life.start import Start
from gpuca.quantities import format_size

_DEFAULT_SIZE = (1024, 1024)
_MOST_PRINTED_CELLS = 1 << 20


@click.command()
@click.argument("pattern", required=False, type=click.Path(path_type=Path))
@click.option(
    "--size", type=SIZE, metavar="WxH", help="The board.  [default: the file's grid, or 1024]"
)
@click.option("-g", "--generations", type=COUNT, default=0, metavar="N", help="How many to run.")
@click.option("--rule", metavar="RULE", help="Any B/S rule.  [default: the file's, or B3/S23]")
@click.option("--boundary", metavar="torus|dead", help="[default: the file's, or torus]")
@click.option("--density", type=RATIO, metavar="P", help="Of a random fill.  [default: 0.5]")
@click.option("--seed", type=COUNT, metavar="N", help="Of a random fill.  [default: drawn]")
@click.option("--margin", type=COUNT, metavar="N", help="Dead cells around a random fill.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A .png, .rle or .npy file to write. May be repeated.",
)
@region_option
@scale_option
@click.option("--neighbours", is_flag=True, help="Print each cell's count of live neighbours.")
@device_option
@json_option
def life(
    pattern: Path | None,
    size: tuple[int, int] | None,
    generations: int,
    outputs: tuple[Path, ...],
    region: Region | None,
    scale: float | None,
    neighbours: bool,
    device: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run Life on PATTERN, an RLE or .npy file, or else on a random fill.

    \b
    gpuca life --size 65536 --seed 1 --generations 1000 -o board.png
    gpuca life gun.rle --size 256 --generations 300 -o out.rle
    """
    if scale is not None and not any(path.suffix.lower() == ".png" for path in outputs):
        raise click.UsageError("--scale is for a picture; add -o FILE.png")
    if region is not None and not (outputs or neighbours):
        raise click.UsageError("--region picks what to write or print; add -o FILE or --neighbours")
    start = _start(pattern, size, {k: value for k, value in options.items() if value is not None})
    region = Region.within(start.world.shape, region)
    for path in outputs:
        Output(path, start.world, region, scale)
    if neighbours and math.prod(region.shape) > _MOST_PRINTED_CELLS:
        raise click.ClickException(
            f"--neighbours prints at most {_MOST_PRINTED_CELLS:,} cells; choose them with --region"
        )

    board = Life.from_start(start, device)
    del start  # a large file's pattern takes more memory than its board
    announce(open_device(board.device), device)
    started = perf_counter()
    with progress(generations, "generations", math.prod(board.shape), "cell updates") as report:
        board.step(generations, report)
    summary = _summary(board, generations, perf_counter() - started)
    for path in outputs:
        board.save(path, region, scale)

    counts = board.neighbour_counts(region).tolist() if neighbours else []
    if as_json:
        click.echo(json.dumps(summary | ({"neighbours": counts} if neighbours else {})))
    else:
        click.echo("\n".join([_sentence(board, summary), *("".join(map(str, c)) for c in counts)]))


def _start(pattern: Path | None, size: tuple[int, int] | None, given: dict[str, Any]) -> Start:
    if pattern is None:
        return Start.random(size or _DEFAULT_SIZE, **given)
    for name in ("density", "seed", "margin"):
        if name in given:
            raise click.UsageError(f"--{name} is for a random fill; leave out either it or PATTERN")
    return load(pattern, size, **given)


def _summary(board: Life, generations: int, seconds: float) -> dict[str, Any]:
    return {
        "generation": board.generation,
        "population": board.population,
        "width": board.shape[1],
        "height": board.shape[0],
        "rule": board.rule,
        "boundary": board.boundary,
        "seed": board.seed,
        "device": board.device,
        "seconds": seconds,
        "cell_updates_per_second": math.prod(board.shape) * generations / seconds,
    }


def _sentence(board: Life, summary: dict[str, Any]) -> str:
    edges = "torus" if board.boundary == "torus" else "with a dead border"
    facts = [f"{format_size(board.shape)} {edges}", board.rule]
    if board.seed is not None:
        facts.append(f"seed {board.seed}")
    if rate := summary["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    return f"Generation {board.generation}: population {summary['population']} ({', '.join(facts)})"
