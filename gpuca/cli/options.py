"""Values as people type them, and the options that every command has."""

import re
from collections.abc import Callable
from typing import Any

import click

from gpuca import Region
from gpuca.core.files import as_path
from gpuca.core.numerals import listed, tidied, typed_integer, typed_number

_SECONDS_IN = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
    }.items()
    for name in names.split()
}


def _typed(name: str, examples: str, parse: Callable[[str], Any]) -> Any:
    """An option's type. `parse` gets lower-case text, and raises ValueError to refuse it."""

    def convert(value: object) -> Any:
        try:
            return parse(tidied(str(value)).lower())
        except ValueError:
            raise click.BadParameter(f"{value!r} is not {name}, such as {examples}") from None

    return convert


def _fullmatch(pattern: str, text: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, text):
        return match
    raise ValueError(text)


def _count(text: str) -> int:
    if (count := typed_integer(text)) < 0:
        raise ValueError(text)
    return count


def _size(text: str) -> tuple[int, int]:
    match = _fullmatch(r"(.+?)(?: *[x\N{MULTIPLICATION SIGN}] *(.+))?", text)
    if not match[2] and "," in text:  # 640,480 is not one number
        raise ValueError(text)
    return _count(match[2] or match[1]), _count(match[1])


def _region(text: str) -> Region:
    match = _fullmatch(r"([^-+]+?)(?: *(\+ *-?|-)([^-+]+?) *(\+ *-?|-)([^-+]+))?", text)
    x, y = (
        _count(match[i + 1]) * (-1 if "-" in match[i] else 1) if match[i] else 0 for i in (2, 4)
    )
    return Region(y, x, *_size(match[1]))


def _placing(text: str) -> dict[str, Any]:
    x, y, *more = listed(text)
    options: dict[str, Any] = {"top": typed_integer(y), "left": typed_integer(x)}
    for part in more:
        options |= {"rotate": int(part)} if part[-1:].isdigit() else {"flip": part}
    if len(options) != 2 + len(more):
        raise ValueError(text)
    return options


def placed_pattern(value: str) -> tuple[str, dict[str, Any]]:
    """A file or a name, and the arguments of Life.place."""
    name, at, where = value.rpartition("@")
    parse = _typed("a place", "10,20 or 10,20,90,horizontal (X,Y,ROTATE,FLIP)", _placing)
    return (name, parse(where)) if at else (value, {})


def _duration(text: str) -> float:
    seconds = 0.0
    for part in re.split(r"(?<=[a-df-z]) *(?=[0-9])", text):  # as in 1h30m
        number, unit = _fullmatch(r"([0-9].*?|\..*?) *([a-z]*)", part).groups()
        if not unit and part == text:
            unit = "s"
        if unit not in _SECONDS_IN:
            raise ValueError(text)
        seconds += typed_number(number) * _SECONDS_IN[unit]
    return seconds


def _number_of(unit: str) -> Any:
    """An option's type, for a number that may be followed by its unit."""
    examples = f"100 or 100{unit}"
    return _typed("a number", examples, lambda text: typed_number(text.removesuffix(unit)))


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # as from an unset variable, and Path would take it for this folder
            self.fail("the name is empty", param, ctx)
        return as_path(value)


def _named_number(text: str) -> tuple[str, float]:
    match = _fullmatch(r"(.+?) *= *(.+)", text)
    return match[1].upper(), typed_number(match[2])


def _rules(text: str) -> int | list[int]:
    if text == "all":
        return list(range(256))
    if re.fullmatch("[01]{8}", text):
        return list(map(int, text))  # a table, which is refused with the number that it stands for
    rules: list[int] = []
    for part in text.removesuffix(",").split(","):
        match = _fullmatch(r" *(?:rule ?|w)?([0-9]{1,4})(?: *- *([0-9]{1,4}))? *", part)
        if not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise ValueError(text)
        rules += span
    return rules[0] if len(rules) == 1 else rules


def _column(text: str) -> int | str:
    if text in ("centre", "center"):
        return "centre"
    return typed_integer(text)


COUNT = _typed("a count", "1000, 1_000_000, 1e6 or 50M", _count)
COUNTS = _typed("a list of counts", "1,2,3", lambda text: list(map(_count, listed(text))))
SIZE = _typed("a size", "4096 or 1920x1080", _size)
REGION = _typed("a region", "640x480+100+50 (WIDTHxHEIGHT+X+Y)", _region)
RATIO = _typed("a number", "0.25, 1/4 or 25%", typed_number)
RULES = _typed("a rule from 0 to 255 or a list", "30, 30,90-95 or all", _rules)
COLUMN = _typed("a column", "centre, 100 or -3", _column)
NUMBER = _typed("a number", "3.5, 1e6 or 4/3", typed_number)
PROPORTIONS = _typed("a ratio", "1.5 or 16:9", lambda text: typed_number(text.replace(":", "/")))
TIMES, DPI, FPS = map(_number_of, ("x", "dpi", "fps"))
PATH = _Path()
DURATION = _typed("a time", "30s, 10m or 2h", _duration)
NAMED_NUMBER = _typed("a name with a number", "C=3.5", _named_number)

device_option = click.option(
    "--device",
    metavar="NAME",
    help="cuda, cuda:N, opencl, opencl:N or numpy.  [default: GPUCA_DEVICE, or what suits the job]",
)
region_option = click.option(
    "--region", type=REGION, metavar="WxH+X+Y", help="Write or print only this part."
)
scale_option = click.option(
    "--scale", type=RATIO, metavar="S", help="A picture's pixels a cell: 4, 1, 1/16..."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
