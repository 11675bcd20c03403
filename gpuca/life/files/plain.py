"""Formats that spell out every cell: .cells, Life 1.05 and Life 1.06."""

import io
import re
import textwrap
from collections.abc import Iterable
from itertools import takewhile
from typing import BinaryIO

import numpy as np

from gpuca.bits.packing import Cells
from gpuca.bits.sparse import Numbers, Sparse
from gpuca.core.quantities import format_size
from gpuca.errors import InputError
from gpuca.life.files import NUMBER, PatternHeader, facts_of, line_of, rule_in, too_large, values_of
from gpuca.life.files.runs import LINE, Runs
from gpuca.life.pattern import Pattern
from gpuca.life.topology import REACH

ALIVE = "O*oXx"

_CHUNK = 1 << 18
_OUR_COMMENT = "!gpuca"
_NAMED_BLOCK = re.compile(r"(?m)^[^\S\n]*#B[^\S\n].*\n(?:(?![^\S\n]*#[BE]\b).*\n)*+[^\S\n]*#E\b.*")
_TO_STATES = bytes(chr(byte) in ALIVE for byte in range(256))


def read_cells(text: str) -> tuple[PatternHeader, Pattern]:
    header, runs = PatternHeader(), Runs()
    if len(text) > 1 and _OUR_COMMENT.startswith(text):
        _check_not_cut_off(text, None)
    for line in values_of(_OUR_COMMENT, text)[:1]:
        header.read_place_and_time(line)
        header.rule = facts_of(line).get("rule")
        _check_not_cut_off(text, facts_of(line).get("size"))
    is_comment = [line.lstrip().startswith(("!", "#")) for line in text.split("\n")]
    lines = _drawn(text, is_comment, ".cells (. O)")
    # Blank lines are rows, except those among the opening comments.
    opening = takewhile(lambda i: not lines[i], range(len(lines)))
    start = max((i for i in opening if is_comment[i]), default=0)
    _add_rows(runs, "\n".join(lines[i] for i in range(start, len(lines)) if not is_comment[i]))
    return header, runs.pattern()


def _check_not_cut_off(text: str, size: str | None) -> None:
    """gpuca writes whole rows of one length. Not all its files say how many."""
    drawn = re.sub(r"(?m)^\s*[!#].*", "", text[: 1 << 20] if size is None else text).split()
    unfinished, width = len(text.rpartition("\n")[2].strip()), len(drawn[0]) if drawn else 0
    rows = 0
    if size is not None and (sides := re.fullmatch("([0-9]{1,18})x([0-9]{1,18})", size)):
        width, rows = int(sides[1]), int(sides[2]) * bool(int(sides[1]))
    if (
        "\n" not in text
        or len(drawn) < rows
        or (0 < unfinished < width and len(drawn) <= (rows or len(drawn)))
    ):
        raise InputError(
            f"the rows stop short; if the file is not cut off, delete its {_OUR_COMMENT} line's "
            "Size, and end its last line"
        )


def write_cells(file: BinaryIO, header: PatternHeader, tiles: Iterable[tuple[Cells, bool]]) -> None:
    """Each tile comes with whether it ends its rows. Other programs skip the first line."""
    size = format_size(header.shape or (0, 0))
    file.write(f"{_OUR_COMMENT} Size={size} {header.place_and_time} Rule={header.rule}\n".encode())
    file.write(header.comment_lines("!"))
    for cells, ends_rows in tiles:
        symbols = cells * np.uint8(ord("O") - ord(".")) + np.uint8(ord("."))
        file.write(np.pad(symbols, ((0, 0), (0, int(ends_rows))), constant_values=ord("\n")).data)


def read_life_105(text: str) -> tuple[PatternHeader, Pattern]:
    runs, corners, y, x = Runs(), [], 0, 0
    text = _without_named_blocks(text)
    written = [line.strip() for line in text.split("\n")]
    lines = _drawn(text, [line.startswith("#") for line in written], "Life 1.05 (. *)")
    for number, (line, cells) in enumerate(zip(written, lines, strict=True), 1):
        if cells:
            corners.append((y, x))
            y += 1
        elif re.match("#[Pp](?![A-Za-z])", line):
            if not (place := re.fullmatch(rf"#.(?:\s*({NUMBER})[\s,]+({NUMBER}))?", line)):
                raise InputError(f"line {number} should read like #P -2 5")
            y, x = int(place[2] or 0), int(place[1] or 0)
    _add_rows(runs, "\n".join(filter(None, lines)), _within_reach(np.array(corners, np.int64)))
    return _numbered_life_header(text), runs.pattern()


def read_life_106(text: str) -> tuple[PatternHeader, Pattern]:
    numbers = re.sub("#.*", "", _without_named_blocks(text)).replace(",", " ")
    good = re.match(rf"(?:\s*+{NUMBER}[^\S\n]++{NUMBER}[^\S\n]*+(?:\n|\Z))*+\s*+", numbers)
    if (stop := good.end()) < len(numbers):  # type: ignore[union-attr]
        raise InputError(f"{line_of(numbers, stop)} should hold an x and a y, as in -2 5")
    x, y = _within_reach(np.loadtxt(io.StringIO(f"0 0\n{numbers}"), np.int64, ndmin=2)[1:]).T
    cells = Sparse.from_cells(y, x, np.ones(len(x), np.uint8), 1)
    return _numbered_life_header(text), Pattern(cells.extent(), lambda: [cells])


def _without_named_blocks(text: str) -> str:
    if include := re.search(r"(?m)^[^\S\n]*#I(?![A-Za-z]{2})", text):
        raise InputError(
            f"{line_of(text, include.start())} includes another pattern, with XLife's #I; "
            "save the whole as one block, or as RLE"
        )
    # XLife's named blocks count only where they are included.
    return _NAMED_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)


def _numbered_life_header(text: str) -> PatternHeader:
    return PatternHeader(rule=rule_in(text, "#[Rr]"), position=(0, 0))


def _within_reach(places: Numbers) -> Numbers:
    if np.abs(places).max(initial=0) > REACH:
        raise too_large()
    return places


def _drawn(text: str, is_comment: list[bool], expected: str) -> list[str]:
    """The lines without their common indent, and blank if they are comments."""
    pairs = zip(text.split("\n"), is_comment, strict=True)
    lines = [line.rstrip() * (not skip) for line, skip in pairs]
    drawn = "\n".join(lines)
    drawn = drawn if any(line[:1].strip() for line in lines) else textwrap.dedent(drawn)  # is slow
    # Where there are dots as well, there is no telling what a space means.
    drawn = drawn if "." in drawn else drawn.replace(" ", ".")
    if strangers := drawn.encode().translate(None, f".{ALIVE}\n".encode()).decode():
        place = line_of(drawn, drawn.index(strangers[0]))
        raise InputError(f"{place}: {strangers[0]!r} is not a symbol of {expected}")
    return drawn.split("\n")


def _add_rows(runs: Runs, text: str, corners: Numbers | None = None) -> None:
    """`corners` has the row and first column of each line. By default they follow from (0, 0)."""
    line = column = 0
    for first in range(0, len(text), _CHUNK):
        data = b"." + text[first : first + _CHUNK].encode() + b"."
        states = np.frombuffer(data.translate(_TO_STATES), np.uint8)
        starts = np.append(
            1 - column, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
        )
        edges = np.append(0, np.flatnonzero(states[1:] != states[:-1]) + 1)
        rows = line + np.arange(len(starts))
        rows, lefts = (rows, 0) if corners is None else corners[rows].T
        offsets = LINE * np.arange(len(starts)) + lefts - starts
        edges_a_line = np.diff(edges.searchsorted(starts[1:]), prepend=0, append=len(edges))
        runs.add(edges + offsets.repeat(edges_a_line), states[edges], rows)
        line, column = line + len(starts) - 1, len(data) - 1 - int(starts[-1])
