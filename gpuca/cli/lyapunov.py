"""`gpuca lyapunov`"""

import json
import math
from typing import Any

import click

from gpuca import LyapunovJob
from gpuca.cli.job import JobCommand
from gpuca.cli.options import COUNT, DPI, FPS, NAMED_NUMBER, NUMBER, PATH, PROPORTIONS, SIZE, TIMES
from gpuca.lyapunov import (
    FOUNDING_WORDS,
    PALETTES,
    PRESETS,
    USUAL_FPS,
    USUAL_FRAMES,
    LyapunovResult,
)


def _show(result: LyapunovResult, as_json: bool) -> None:
    click.echo(json.dumps(result._asdict()) if as_json else "\n".join(map(_sentence, result.files)))


@click.command(cls=JobCommand, show=_show)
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
def lyapunov(
    words: tuple[str, ...],
    sheet: bool,
    fixed: tuple[tuple[str, float], ...],
    as_json: bool,
    **options: Any,
) -> LyapunovJob:
    """Draw the Lyapunov fractal of WORD, such as AABAB.

    \b
    gpuca lyapunov AABAB -a 2 4 -b 2 4 --size 1024 -o picture.png
    gpuca lyapunov --from picture.png --paper A0 --bleed 3mm -o poster.tif
    gpuca lyapunov --view founding --sheet -o founding.png
    gpuca lyapunov --view swallow --zoom 20 --towards 3.843 3.849 -o zoom.gif
    """
    if sheet:
        return LyapunovJob(sheet=words or FOUNDING_WORDS, fixed=dict(fixed), **options)
    if len(words) > 1:
        raise click.UsageError("give one WORD, with no spaces, or add --sheet for several")
    return LyapunovJob(word=words[0] if words else None, fixed=dict(fixed), **options)


def _sentence(facts: dict[str, Any]) -> str:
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
