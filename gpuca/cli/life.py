"""`gpuca life`"""

import json
from typing import Any

import click

from gpuca import Life, LifeJob
from gpuca.cli.job import JobCommand
from gpuca.cli.options import (
    COUNT,
    FPS,
    PATH,
    RATIO,
    SIZE,
    placed_pattern,
    region_option,
    scale_option,
)
from gpuca.core.quantities import format_size
from gpuca.life import USUAL_FPS, USUAL_LIMIT, LifeResult


def _show(result: LifeResult, as_json: bool) -> None:
    summary = _summary(result)
    click.echo(json.dumps(summary) if as_json else _as_sentences(summary, result.board))


def _list_patterns(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        for kind, names in Life.patterns().items():
            click.echo(f"{kind.capitalize()}: {', '.join(names)}")
        context.exit()


@click.command(cls=JobCommand, show=_show)
@click.argument("pattern", required=False, type=PATH)
@click.option(
    "--size",
    "shape",
    type=SIZE,
    metavar="WxH",
    help="[default: the file's grid or none; 1024 if random]",
)
@click.option("-g", "--generations", type=COUNT, metavar="N", help="How many to run.")
@click.option(
    "--until-repeat",
    is_flag=True,
    help=f"Stop when the board repeats, or after -g generations.  [default: {USUAL_LIMIT}]",
)
@click.option("--rule", help="Such as B36/S23 or HighLife.  [default: the file's, or B3/S23]")
@click.option("--boundary", metavar="torus|dead|unbounded", help="[default: torus, given a size]")
@click.option("--density", type=RATIO, metavar="P", help="Of a random fill.  [default: 0.5]")
@click.option("--seed", type=COUNT, metavar="N", help="Of a random fill.  [default: drawn]")
@click.option("--margin", type=COUNT, metavar="N", help="Dead cells around a random fill.")
@click.option(
    "--place",
    "placed",
    multiple=True,
    type=placed_pattern,
    metavar="PATTERN@X,Y[,90][,horizontal]",
    help="Add a pattern, perhaps rotated or flipped. May be repeated.",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=PATH,
    help="The last generation as .rle, .cells, .mc, .npy, .png, .tif or .ckpt; the populations as "
    ".csv; or an animation as .gif or .mp4. May be repeated.",
)
@region_option
@scale_option
@click.option("--every", type=COUNT, metavar="K", help="Generations a frame or row.  [default: 1]")
@click.option("--fps", type=FPS, metavar="N", help=f"Frames a second.  [default: {USUAL_FPS}]")
@click.option("--neighbours", is_flag=True, help="Print each cell's count of live neighbours.")
@click.option(
    "--patterns",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_patterns,
    help="List the built-in patterns.",
)
def life(as_json: bool, **options: Any) -> LifeJob:
    """Run Life on PATTERN, or else on a random fill.

    PATTERN is a file, a built-in name, an apgcode, or - for standard input.

    \b
    gpuca life acorn --generations 5206 -o acorn.rle
    gpuca life gun --generations 300 -o gun.gif
    gpuca life --size 65536 --seed 1 --generations 1000 -o board.png
    """
    return LifeJob(**options)


def _summary(result: LifeResult) -> dict[str, Any]:
    board, cells = result.board, result.board.topology.cells
    (rows, columns), box = board.shape, board.bounding_box
    where = {"x": box.left, "y": box.top, "width": box.columns, "height": box.rows}
    summary = {
        "generation": board.generation,
        "population": board.population,
        "width": columns,
        "height": rows,
        "bounding_box": None if box.is_empty else where,
        **{name: getattr(board, name) for name in ("rule", "boundary", "seed", "device")},
        "seconds": result.seconds,
        "cell_updates_per_second": cells and cells * result.generations / result.seconds,
    }
    if result.has_searched:
        summary["repeat"] = None
    if result.repeat:
        first, period, (down, right) = result.repeat
        summary["repeat"] = {"first": first, "period": period, "dx": right, "dy": down}
    if result.neighbours is not None:
        summary["neighbours"] = result.neighbours.tolist()
    return summary


def _as_sentences(results: dict[str, Any], board: Life) -> str:
    topology = board.topology
    edges = "torus" if topology.boundary.wraps else "with a dead border"
    facts = ["unbounded" if topology.is_plane else f"{format_size(topology.sides)} {edges}"]
    facts.append(results["rule"])
    if results["seed"] is not None:
        facts.append(f"seed {results['seed']}")
    if rate := results["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    if not topology.is_bounded and (box := results["bounding_box"]):
        facts.append("bounding box {width}x{height}{x:+}{y:+}".format(**box))
    counts = "Generation {generation}: population {population}".format(**results)
    lines = [f"{counts} ({', '.join(facts)})"]
    if "repeat" in results:
        lines.append(_repeat_sentence(results["repeat"], topology.is_bounded))
    lines += ["".join(map(str, row)) for row in results.get("neighbours", [])]
    return "\n".join(lines)


def _repeat_sentence(repeat: dict[str, int] | None, is_bounded: bool) -> str:
    if repeat is None and not is_bounded:
        return (
            "It has not repeated. With no edges, a pattern that grows or sheds gliders never does, "
            "however long it runs; one that stays small may yet, and with a --size all do"
        )
    if repeat is None:
        return "It has not repeated; allow more with --generations"
    moves = ", moving by x={dx}, y={dy}" if repeat["dx"] or repeat["dy"] else ""
    return ("It repeats from generation {first} with period {period}" + moves).format(**repeat)
