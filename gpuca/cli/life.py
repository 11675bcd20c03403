"""`gpuca life`"""

import io
import json
import math
import sys
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any, cast

import click

from gpuca import InputError, Life, Region
from gpuca.cli import life_report
from gpuca.cli.job import Job, JobCommand, checkpointed
from gpuca.cli.options import (
    COUNT,
    FPS,
    PATH,
    RATIO,
    SIZE,
    device_option,
    json_option,
    placed_pattern,
    region_option,
    scale_option,
)
from gpuca.cli.progress import announce, progress
from gpuca.errors import explaining_os_errors
from gpuca.life import saving
from gpuca.life.loading import load, to_place
from gpuca.life.recording import USUAL_FPS, Film, Table
from gpuca.life.repeats import USUAL_LIMIT
from gpuca.life.start import Start
from gpuca.life.world import World, checked_boundary, rule_and_grid
from gpuca.media import animation, stills
from gpuca.output import checked_suffix
from gpuca.pacing import after
from gpuca.region import NOWHERE

_STANDARD_INPUT = Path("-")
_DEFAULT_SIDE = 1024
_MOST_PRINTED_CELLS = 1 << 20
_OVER_TIME = (".csv", *animation.SUFFIXES)
_OF_A_RANDOM_FILL = ("density", "seed", "margin")


def _list_patterns(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        for kind, names in Life.patterns().items():
            click.echo(f"{kind.capitalize()}: {', '.join(names)}")
        context.exit()


@click.command(cls=JobCommand)
@click.argument("pattern", required=False, type=PATH)
@click.option(
    "--size", type=SIZE, metavar="WxH", help="[default: the file's grid or none; 1024 if random]"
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
@device_option
@json_option
@checkpointed
def life(
    job: Job,
    pattern: Path | None,
    size: tuple[int, int] | None,
    generations: int | None,
    until_repeat: bool,
    placed: tuple[tuple[str, dict[str, Any]], ...],
    outputs: tuple[Path, ...],
    region: Region | None,
    scale: float | None,
    every: int | None,
    fps: float | None,
    neighbours: bool,
    device: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run Life on PATTERN, or else on a random fill.

    PATTERN is a file, a built-in name, an apgcode, or - for standard input.

    \b
    gpuca life acorn --generations 5206 -o acorn.rle
    gpuca life gun --generations 300 -o gun.gif
    gpuca life --size 65536 --seed 1 --generations 1000 -o board.png
    """
    if generations is None:
        generations = USUAL_LIMIT if until_repeat else 0
    files = _Files(outputs, region, scale, every, fps)
    if region is not None and not (files.use_a_region or neighbours):
        raise click.UsageError("--region picks what to write or print; add -o FILE or --neighbours")
    given = {name: value for name, value in options.items() if value is not None}

    @cache
    def piped() -> bytes:
        return job.team.from_one(lambda: _read_once(cast(Path, pattern)))

    @cache
    def first_start() -> Start:
        drawn = {"seed": job.facts["seed"]} if job.facts.get("seed") and not pattern else {}
        source = pattern and (job.copy_of(pattern) or pattern)
        return _start(
            _piped(piped(), source) if source and _is_a_stream(source) else source,
            size,
            given | drawn,
            bool(placed),
        )

    def board_for(stage: int) -> tuple[Life, World]:
        if stored := job.state_for(stage):
            start = load(stored)
            return Life.from_start(start, device, job.team.comm), start.world
        start = first_start()
        added = tuple((job.copy_of(name) or name, where) for name, where in placed)
        _check(
            start.world, files, generations, region, neighbours, () if "rule" in given else added
        )
        board = Life.from_start(start, device, job.team.comm)
        for name, where in added:
            board.place(name, **where)
        if len(files.over_time) > 1:
            if pattern and _is_a_stream(pattern) and not job.copy_of(pattern):
                job.keep(pattern, piped())
            for name in filter(None, [pattern, *(name for name, _ in placed)]):
                job.keep(name)
        # A large file's pattern may take more memory than its board.
        if len(files.over_time) <= 1 or (pattern and job.is_kept):
            first_start.cache_clear()
        return board, start.world

    board, world = board_for(job.first_stage)
    announce(board.prepare(0 if until_repeat else generations).device)
    started, first = perf_counter(), board.generation
    job.facts = {"seed": board.seed, "first": first, "end": first + generations} | job.facts
    rate = (math.prod(world.shape), "cell updates") if world.is_bounded else (1, "generations")

    # Each file that follows the run takes a run of its own.
    runs: list[Path | str] = [*files.over_time] or ["step"]
    stages = ["search", *runs] if until_repeat else runs
    for number, stage in list(enumerate(stages))[job.first_stage :]:
        if board.generation != job.facts["first"] and number > job.first_stage:
            del board
            board, _ = board_for(number)
        total, before = (each - job.facts["first"] for each in (job.facts["end"], board.generation))
        with (
            progress(total, "generations", *rate) as bar,
            job.stage(number, board.store) as watched,
        ):
            if isinstance(stage, Path):
                files.record(board, stage, total, watched(bar))
            elif stage == "step":
                board.step(total - before, watched(after(before, bar)))
            elif repeat := board.find_repeat(generations, watched(bar)):
                job.facts |= {"repeat": repeat, "end": repeat.first + repeat.period}
    summary = life_report.summary(board, world, board.generation - first, perf_counter() - started)
    if files.at_the_end:
        job.conclude(len(stages), board.store, is_finished=False)
    for path in filter(job.should_write, files.at_the_end):
        board.save(path, region, scale)
    job.conclude(len(stages), board.store, is_finished=True)

    if until_repeat:
        summary["repeat"] = life_report.of_repeat(job.facts.get("repeat"))
    if neighbours:
        _check_printable(region or board.region)
        summary["neighbours"] = board.neighbour_counts(region).tolist()
    click.echo(json.dumps(summary) if as_json else life_report.as_sentences(summary, world))


class _Files:
    """What is to be written, and the options that say how."""

    def __init__(
        self,
        paths: tuple[Path, ...],
        region: Region | None,
        scale: float | None,
        every: int | None,
        fps: float | None,
    ) -> None:
        suffixes = [
            checked_suffix("write", saving.unzipped(path), saving.SUFFIXES + _OVER_TIME)
            for path in paths
        ]
        for option, value, users in (
            ("--scale", scale, (*stills.SUFFIXES, *animation.SUFFIXES)),
            ("--every", every, _OVER_TIME),
            ("--fps", fps, animation.SUFFIXES),
        ):
            if value is not None and not set(users) & set(suffixes):
                raise click.UsageError(f"{option} is for {', '.join(users)}; add -o FILE{users[0]}")
        self.over_time = [path for path in paths if path.suffix.lower() in _OVER_TIME]
        self.at_the_end = [path for path in paths if path not in self.over_time]
        self.use_a_region = bool(set(suffixes) - {".csv"})
        self._region, self._scale = region, scale
        self._every, self._fps = 1 if every is None else every, USUAL_FPS if fps is None else fps

    def check(self, world: World, generations: int) -> None:
        for path in self.at_the_end:
            saving.Output(path, world, self._region, self._scale)
        for path in self.over_time:
            if path.suffix.lower() == ".csv":
                Table(path, generations, self._every)
            else:
                Film(path, world, generations, self._every, self._region, self._scale, self._fps)

    def record(self, board: Life, path: Path, generations: int, report: Any) -> None:
        if path.suffix.lower() == ".csv":
            board.save_populations(path, generations, self._every, report)
        else:
            view = self._region, self._scale, self._fps
            board.save_animation(path, generations, self._every, *view, report)


def _is_a_stream(path: Path) -> bool:
    return path == _STANDARD_INPUT or path.is_fifo() or path.is_char_device()


def _read_once(path: Path) -> bytes:
    if path == _STANDARD_INPUT and not sys.stdin:
        raise InputError("standard input is closed")
    with explaining_os_errors("read", path):
        return sys.stdin.buffer.read() if path == _STANDARD_INPUT else path.read_bytes()


def _piped(content: bytes, path: Path) -> io.BytesIO:
    file = io.BytesIO(content)
    file.name = "standard input" if path == _STANDARD_INPUT else str(path)
    return file


def _start(
    pattern: Path | io.BytesIO | None,
    size: tuple[int, int] | None,
    given: dict[str, Any],
    places_more: bool,
) -> Start:
    of_a_fill = [name for name in _OF_A_RANDOM_FILL if name in given]
    if pattern is not None:
        if of_a_fill:
            raise click.UsageError(
                f"--{of_a_fill[0]} is for a random fill; leave out either it or PATTERN"
            )
        return load(pattern, size, **given)
    grid = rule_and_grid(given.get("rule", "Life"))[1]
    if grid and checked_boundary(given.get("boundary", grid.boundary)) != grid.boundary:
        raise click.UsageError("the rule names a grid, which --boundary contradicts")
    rows, columns = (side or _DEFAULT_SIDE for side in size or (grid.shape if grid else (0, 0)))
    if places_more and not of_a_fill:
        edges = given.get("boundary", "torus" if size else "unbounded")
        world = World.checked(size or (rows, columns), given.get("rule", "Life"), edges)
        return Start(world, lambda _: None)
    return Start.random(size or (rows, columns), **given)


def _check(
    world: World,
    files: _Files,
    generations: int,
    region: Region | None,
    neighbours: bool,
    placed: tuple[tuple[str | Path, dict[str, Any]], ...],
) -> None:
    """All that can be refused before the board is allocated."""
    files.check(world, generations)
    for name, _ in placed:
        if (own := to_place(name, world)[1]) not in (None, world.rule):
            raise click.UsageError(f"{name} is for {own}, not {world.rule}; choose with --rule")
    if neighbours:
        _check_printable(world.region(region) if region else world.around(NOWHERE))


def _check_printable(region: Region) -> None:
    if math.prod(region.shape) > _MOST_PRINTED_CELLS:
        raise click.ClickException(
            f"--neighbours prints at most {_MOST_PRINTED_CELLS:,} cells; choose them with --region"
        )
