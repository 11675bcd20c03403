"""`gpuca lyapunov`"""

import itertools
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import click

from gpuca import Palette
from gpuca.cli.job import Job, JobCommand, checkpointed
from gpuca.cli.options import (
    COUNT,
    DPI,
    FPS,
    NAMED_NUMBER,
    NUMBER,
    PATH,
    PROPORTIONS,
    SIZE,
    TIMES,
    device_option,
    json_option,
)
from gpuca.cli.progress import announce, progress
from gpuca.devices import HOST, Device, named_device
from gpuca.lyapunov.palette import PALETTES
from gpuca.lyapunov.presets import FOUNDING_WORDS, PRESETS, preset
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.saving import Facts, Output, still
from gpuca.lyapunov.sheet import Sheet
from gpuca.lyapunov.zoom import USUAL_FPS, USUAL_FRAMES, Zoom
from gpuca.media import animation, stills
from gpuca.output import hidden_beside, is_being_written
from gpuca.pacing import after
from gpuca.paths import exists

_ZOOM_OPTIONS = ("zoom", "towards", "frames", "fps")
_LONGEST_WORD_IN_A_NAME = 24


@click.command(cls=JobCommand)
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--view", metavar="NAME", help=f"Start from {', '.join(PRESETS)}.")
@click.option("--from", "source", type=PATH, help="Start from a picture that gpuca drew.")
@click.option("-a", type=NUMBER, nargs=2, metavar="FROM TO", help="Rightwards.  [default: 2 4]")
@click.option("-b", type=NUMBER, nargs=2, metavar="FROM TO", help="Upwards.  [default: 2 4]")
@click.option("--horizontal", metavar="a|b", help="With b, the axes change places.")
@click.option("--fixed", type=NAMED_NUMBER, multiple=True, metavar="C=R", help="A letter's rate.")
@click.option("--warmup", type=COUNT, metavar="N", help="Steps not measured.  [default: 200]")
@click.option("--iterations", type=COUNT, metavar="N", help="Steps measured.  [default: 1000]")
@click.option("--x0", type=NUMBER, metavar="X", help="Where orbits start.  [default: 0.5]")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=PATH,
    help="A .png or .tif picture, .npy exponents, or a .gif or .mp4 zoom. May be repeated."
    "  [default: a new name]",
)
@click.option("--size", "shape", type=SIZE, metavar="WxH", help="[default: 1024 on the long side]")
@click.option("--crop", is_flag=True, default=None, help="Keep the view's proportions at --size.")
@click.option("--paper", metavar="SIZE", help="A0, letter, 500x700mm, 24x36in...")
@click.option("--orientation", metavar="landscape|portrait", help="[default: as the view]")
@click.option("--dpi", type=DPI, metavar="N", help="[default: 300 on paper]")
@click.option("--bleed", metavar="LENGTH", help="Added at each edge: 3mm, 1/8in...")
@click.option(
    "--proportions", type=PROPORTIONS, metavar="W:H", help="Of the view.  [default: to scale]"
)
@click.option("--palette", metavar="NAME", help=f"{', '.join(PALETTES)}.  [default: gold]")
@click.option("--stable", metavar="STOPS", help='Own colours: "0:navy, 0.4:D8343C, 1:white".')
@click.option("--chaotic", metavar="STOPS", help="Likewise, for chaos.")
@click.option("--escaped", metavar="COLOUR", help="For orbits that escape.  [default: grey]")
@click.option("--scale", type=NUMBER, metavar="S", help="The palette's.  [default: fitted]")
@click.option("--supersample", type=COUNT, metavar="N", help="NxN a pixel.  [default: 4]")
@click.option("--depth", type=COUNT, metavar="8|16", help="Bits a channel.  [default: 8]")
@click.option("--precision", metavar="auto|float32|float64", help="[default: auto]")
@click.option("--sheet", is_flag=True, help="A file for each WORD, and a contact sheet.")
@click.option("--zoom", type=TIMES, metavar="TIMES", help="An animation's last magnification.")
@click.option("--towards", type=NUMBER, nargs=2, metavar="A B", help="[default: the middle]")
@click.option("--frames", type=COUNT, metavar="N", help=f"[default: {USUAL_FRAMES}]")
@click.option("--fps", type=FPS, metavar="N", help=f"[default: {USUAL_FPS}]")
@device_option
@json_option
@checkpointed
def lyapunov(
    job: Job,
    words: tuple[str, ...],
    view: str | None,
    source: Path | None,
    outputs: tuple[Path, ...],
    sheet: bool,
    device: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Draw the Lyapunov fractal of WORD, such as AABAB.

    \b
    gpuca lyapunov AABAB -a 2 4 -b 2 4 --size 1024 -o picture.png
    gpuca lyapunov --from picture.png --paper A0 --bleed 3mm -o poster.tif
    gpuca lyapunov --view founding --sheet -o founding.png
    gpuca lyapunov --view swallow --zoom 20 --towards 3.843 3.849 -o zoom.gif
    """
    zoom = {name: value for name in _ZOOM_OPTIONS if (value := options.pop(name)) is not None}
    if len(words) > 1 and not sheet:
        raise click.UsageError("give one WORD, with no spaces, or add --sheet for several")
    if source is not None and "source" not in job.facts:
        job.facts["source"] = stills.read_description(source)
    start = Recipe.described(job.facts["source"], source) if source else None
    recipe = _recipe(words[0] if words and not sheet else None, view, start, options)
    if not outputs:
        name = source.stem if source else view or recipe.view.word[:_LONGEST_WORD_IN_A_NAME]
        new = job.team.from_one(lambda: str(_new_path(name, recipe, sheet, bool(zoom))))
        earlier, is_done = job.facts.get("name"), job.first_stage > 0
        # While the job was stopped, another file may have taken its name.
        if earlier is None or not (is_done or job.team.from_one(lambda: not exists(Path(earlier)))):
            job.facts["name"] = new
            if earlier and job.team.is_first and not is_being_written(Path(earlier)):
                hidden_beside(Path(earlier), "part").unlink(missing_ok=True)
        outputs = (Path(job.facts["name"]),)
    sheet_words = (words or FOUNDING_WORDS) if sheet else ()
    works = _outputs(list(outputs), recipe, named_device(device), sheet_words, zoom)

    chosen = max(works, key=lambda each: each.device is not HOST).device
    announce(chosen)
    if (view or source) and options["shape"] and not recipe.size.crops:
        rows, columns = options["shape"]
        if not math.isclose(columns / rows, recipe.view.proportions, rel_tol=0.02):
            click.echo("That size stretches the view; --crop would keep its proportions.", err=True)
    started = perf_counter()
    files: list[Facts] = job.facts.setdefault("files", [])
    with progress(sum(each.pixel_count for each in works), "pixels", 1, "pixels") as bar:
        for number, output in list(enumerate(works))[job.first_stage :]:
            done = sum(each.pixel_count for each in works[:number])
            with job.stage(number, _no_state) as watched:
                written = output.write(watched(after(done, bar)))
            files += written
    job.conclude(len(works), _no_state, is_finished=True)
    if as_json:
        summary = {"files": files, "device": chosen.name, "seconds": perf_counter() - started}
        click.echo(json.dumps(summary))
    else:
        click.echo("\n".join(map(_sentence, files)))


def _no_state(_writer: object) -> None:
    """The finished strips, which are in the journal, are all there is."""


def _recipe(
    word: str | None, view: str | None, source: Recipe | None, options: dict[str, Any]
) -> Recipe:
    if view is not None and source is not None:
        raise click.UsageError("start from either --view or --from, not both")
    if word and word.lower() in PRESETS:
        raise click.UsageError(f"{word} is a view, not a word; write --view {word}")
    start = source or preset(view or "standard")
    stable, chaotic, escaped = (options.pop(name) for name in ("stable", "chaotic", "escaped"))
    named = start.style.changed(palette=options["palette"]).palette
    options["palette"] = Palette(
        named.stable if stable is None else stable,
        named.chaotic if chaotic is None else chaotic,
        named.escaped if escaped is None else escaped,
    )
    options["fixed"] = dict(options["fixed"])
    return start.changed(word=word, **options)


def _new_path(name: str, recipe: Recipe, is_sheet: bool, is_zoom: bool) -> Path:
    """In the current folder. Nothing that it leads to, a sheet's files included, is taken."""
    paper = "".join(each for each in recipe.size.paper or "" if each.isalnum() or each == ".")
    suffix = ".gif" if is_zoom else ".tif" if paper else ".png"
    name = "-".join(filter(None, [name, paper, "sheet" if is_sheet else ""]))
    taken = [each.lower() for each in os.listdir()]  # noqa: PTH208
    for number in itertools.count(1):
        stem = name if number == 1 else f"{name}{number}" if is_sheet else f"{name}-{number}"
        starts = (stem + suffix, f"{stem}-") if is_sheet else (stem + suffix,)
        is_taken = any(each.startswith(start.lower()) for each in taken for start in starts)
        if not is_taken and not is_being_written(Path(stem + suffix)):
            break
    return Path(stem + suffix)


def _outputs(
    paths: list[Path],
    recipe: Recipe,
    device: Device | None,
    words: Sequence[str],
    zoom: dict[str, Any],
) -> list[Output]:
    animated = [path for path in paths if path.suffix.lower() in animation.SUFFIXES]
    if zoom and not animated:
        raise click.UsageError(f"--{next(iter(zoom))} is for an animation; add -o FILE.gif or .mp4")
    if animated and "zoom" not in zoom:
        raise click.UsageError(f"{animated[0]} is an animation; say how far with --zoom TIMES")
    if words:
        return [Sheet(path, recipe, device, words) for path in paths]
    return [
        Zoom(path, recipe, device, **zoom) if path in animated else still(path, recipe, device)
        for path in paths
    ]


def _sentence(facts: Facts) -> str:
    parts = [f"{facts['width']}x{facts['height']}"]
    if "paper" in facts:
        bleed = f" with {facts['bleed']:g} mm of bleed" if facts["bleed"] else ", no bleed"
        parts.append(f"({facts['paper']} at {facts['dpi']:g} dpi{bleed})")
    if "frames" in facts:
        parts.append(f"{facts['frames']} frames, ending on")
    if "word" in facts:
        ranges = (f"{name} {_range(*facts[name])}" for name in "ab")
        parts.append(f"{facts['word']} ({', '.join(ranges)}, {facts['precision']})")
    return f"{facts['file']}: {' '.join(parts)}"


def _range(start: float, stop: float) -> str:
    """To a millionth of its length; --json has every digit."""
    digits = min(7 + int(math.log10(max(start, stop) / (abs(stop - start) or 1) + 1)), 17)
    return f"{start:.{digits}g} to {stop:.{digits}g}"
