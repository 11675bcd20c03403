"""Telling a pattern file's format from its content."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO

from gpuca.devices import check_host_room
from gpuca.errors import InputError
from gpuca.life.files import (
    NUMBER,
    PatternHeader,
    apgcode,
    grid,
    macrocell,
    mcell,
    plain,
    rle,
    values_of,
)
from gpuca.life.files.sources import COPIES, size_of
from gpuca.life.pattern import Pattern

_BYTES_A_LINE = 200  # more, in any format but RLE
_FIRST_DATA = re.compile(r"(?:\s++|[#!].*+)*+(.{0,200})")
_COMMENT = re.compile(r"^[ \t]*(?:#[CcDNO](?![A-Za-z]{2})|!) ?(?!gpuca )(.*\S)", re.MULTILINE)
_SEARCHED_FOR_COMMENTS = 1 << 14  # characters


def read_text(file: BinaryIO) -> str:
    check_host_room("reading that file", COPIES * size_of(file))
    # Only comments may hold other characters than ASCII, so their encoding is immaterial.
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as text:
        if "\0" in (start := text.read(4096)):
            raise InputError("this is not a pattern file; if it is text, save it as UTF-8")
        return start + text.read()


def comments(text: str) -> str:
    return "\n".join(_COMMENT.findall(text, 0, _SEARCHED_FOR_COMMENTS))


def parse(text: str, states_under: Callable[[PatternHeader], int]) -> tuple[PatternHeader, Pattern]:
    """`states_under` says how many states to expect of a file with that header."""
    first = _FIRST_DATA.match(text)
    assert first is not None
    comments, data = text[: first.start(1)], first[1].strip()
    if apgcode.is_one(text):
        return apgcode.read(text)
    if reader := _reader_of_lines(text, comments, data):
        check_host_room("reading so many lines", _BYTES_A_LINE * text.count("\n"))
        return reader(text)
    if grid.is_one(text, data):
        check_host_room("reading that grid", 8 * COPIES * len(text))
        return grid.read(text, states_under(PatternHeader()))
    if comments.lstrip().startswith("!"):
        text = comments.replace("!", "#") + text[len(comments) :]
    return rle.read(rle.pattern_in(text), states_under)


def _reader_of_lines(
    text: str, comments: str, data: str
) -> Callable[[str], tuple[PatternHeader, Pattern]] | None:
    """For any format but RLE. `data` is the first line after the opening `comments`."""
    if data.startswith("[M2]"):
        return macrocell.read
    if values_of("#(?i:MCell)", comments):
        return mcell.read
    version = "".join(values_of("#(?i:Life)", comments)[:1])
    if version == "1.06" and "=" not in data:
        return plain.read_life_106
    if re.fullmatch(rf"{NUMBER}[\s,]+{NUMBER}", data):
        could_be_a_grid = not version and not re.search(r"[^01,\s]|[01]{2}", text[len(comments) :])
        return None if could_be_a_grid else plain.read_life_106
    if comments.startswith("#CXRLE"):
        return None
    if comments.lstrip().startswith("!"):
        return None if "=" in data else plain.read_cells
    is_drawn = re.fullmatch(f"[ .{plain.ALIVE}]+", data)
    if set(data) == {"o"} and ("$" in text or text.rstrip().endswith("!")):
        return None
    if (is_drawn and values_of("#[PRB]", comments)) or (
        version == "1.05" and (is_drawn or not data)
    ):
        return plain.read_life_105
    return plain.read_cells if is_drawn else None
