"""The RLE format: reading it, even as it is copied from a post, and writing it."""

import re
from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np

from gpuca.bits.packing import Cells
from gpuca.bits.sparse import Numbers, Sparse, row_and_column
from gpuca.errors import InputError
from gpuca.life.files import PatternHeader, line_of, rule_in, values_of
from gpuca.life.files.runs import LETTERS, Decoder
from gpuca.life.pattern import Pattern

PREFIXES = "pqrstuvwxy"

_HEADER = re.compile(
    r"x ?= ?([0-9]{1,18}) ?,? ?y ?= ?([0-9]{1,18}) ?,? ?(?:rule ?= ?([^#$!]*?))?[ ,]*(#.*)?",
    re.IGNORECASE,
)
# LifeViewer's place on the screen, and the like. None of them changes the cells.
_OTHER_KEYS = re.compile(
    r",? ?\b(?:h|v|skip|fps|color|colors|alpha|beta|gamma) ?= ?[^\s,=]+", re.IGNORECASE
)
_OF_MARKED_CELLS = re.compile(r"(.+?)\s*(?:history|super)\s*", re.IGNORECASE)
_LONGEST_HEADER = 4096
_PREAMBLE = re.compile(r"(?:\s++|#.*+|[xXyY][^\S\n]*+=.*+)*+")
_TWO_STATES = dict.fromkeys("bB.", 0) | dict.fromkeys("oOxyzA*", 1)


def is_history(rule: str | None) -> bool:
    """Or Super. Their odd states are alive, and the rest are marks."""
    return bool(_OF_MARKED_CELLS.fullmatch((rule or "").partition(":")[0]))


def as_life(rule: str | None) -> str:
    """The two-state rule, on the same grid."""
    name, *grid = (rule or "").partition(":")
    return _OF_MARKED_CELLS.sub(r"\1", name) + "".join(grid)


def read(text: str, states_under: Callable[[PatternHeader], int]) -> tuple[PatternHeader, Pattern]:
    header, start = _read_header(text)
    if header.shape is None and start == len(text):
        raise InputError("there is no pattern in this file")
    if text.find("#", start) >= 0:
        text = text[:start] + re.sub("#.*", "", text[start:])
    stop = text.find("!", start)
    is_closed, stop = stop >= 0, stop if stop >= 0 else len(text)

    def has(symbols: str) -> bool:
        return any(text.find(symbol, start, stop) >= 0 for symbol in symbols)

    if is_history(header.rule):
        is_super, header.rule = "super" in str(header.rule).lower(), as_life(header.rule)
        odd = {letter: n % 2 for letter, n in LETTERS.items() if n <= 6 or is_super}
        expected = (
            "a state of a Super rule" if is_super else "a state of LifeHistory (. and A to F)"
        )
        decoder = Decoder(odd | {"b": 0, "o": 1}, "", expected)
        if is_super:  # its last state, 25, is the only one with a prefix
            text = text[:start] + text[start:stop].replace("pA", " A")
    elif states_under(header) > 2 or (has("B") and has("A.")):
        decoder = Decoder(LETTERS | {"b": 0, "o": 1}, PREFIXES, "a symbol of RLE (. A B pA $ !)")
    elif header.shape is None:
        # With no header, only the plainest symbols tell RLE from any other text.
        decoder = Decoder({"b": 0, "o": 1}, "", "part of any known kind of pattern file")
    else:
        decoder = Decoder(_TWO_STATES, "", "a symbol of two-state RLE (b o $ !)")
    decoder.read(text, start, stop)

    # People leave out the '!'; programs, which write a position, never do.
    rows = header.shape[0] if header.shape else None
    if not is_closed and (
        rows is None
        or decoder.unfinished
        or decoder.row + bool(decoder.column) < rows
        or header.position
    ):
        raise InputError("the pattern stops short of its closing '!'; is the file cut off?")
    return header, decoder.runs.pattern()


def _read_header(text: str) -> tuple[PatternHeader, int]:
    """With the place where the cells start."""
    header, start = PatternHeader(), _PREAMBLE.match(text).end()  # type: ignore[union-attr]
    preamble = text[:start]
    for facts in values_of("#(?i:CXRLE)", preamble):
        header.read_place_and_time(facts[:_LONGEST_HEADER])
    header.rule = rule_in(preamble, "#r")
    for line in list(re.finditer(r"^[^\S\n]*+[xXyY].*", preamble, re.MULTILINE))[-1:]:
        written = _OTHER_KEYS.sub("", " ".join(line[0][:_LONGEST_HEADER].split()))
        if not (match := _HEADER.fullmatch(written)):
            raise InputError(
                f"{line_of(text, line.start())} should read like x = 3, y = 3, rule = B3/S23, "
                f"not {line[0].strip()[:80]!r}"
            )
        header.shape = int(match[2]), int(match[1])
        header.rule = match[3] or header.rule
    return header, start


_LINE = 70


def write(file: BinaryIO, header: PatternHeader, pieces: Iterable[Sparse], states: int) -> None:
    """The pieces come in reading order, and their origin is at the header's position."""
    rows, columns = header.shape or (0, 0)
    file.write(f"#CXRLE {header.place_and_time}\n".encode())
    file.write(header.comment_lines("#C "))
    file.write(f"x = {columns}, y = {rows}, rule = {header.rule}\n".encode())
    symbols = _symbols(states)
    cursor, separator = (0, 0), b""
    for piece in (part for whole in pieces for part in whole.pieces()):
        values, counts, cursor = _tokens(piece, cursor, new_row=len(symbols) - 1)
        file.write(separator + _text(symbols.take(values, axis=0), counts))
        separator = b"\n"
    file.write(b"!\n")


def _symbols(states: int) -> Cells:
    """The text of each state, and then of a row's end, padded in front with zeros."""
    many = [".", *(prefix + letter for prefix in ("", *PREFIXES) for letter in list(LETTERS)[1:])]
    texts = [*("bo" if states == 2 else many[:states]), "$"]
    width = max(map(len, texts))
    return np.array([list(text.encode().rjust(width, b"\0")) for text in texts], np.uint8)


def _tokens(
    piece: Sparse, cursor: tuple[int, int], new_row: int
) -> tuple[Numbers, Numbers, tuple[int, int]]:
    """Each token's state and count, from `cursor` on, and the row and column after the last."""
    # A blank word goes wherever the words do not touch, so that no run spans the gap.
    gaps = np.flatnonzero(np.diff(piece.keys) > 1) + 1
    blanks = np.concatenate([[0], gaps, [len(piece.keys)]])
    keys = np.insert(piece.keys, blanks, piece.keys.take(blanks - 1, mode="clip") + 1)
    cells = Sparse(keys, np.insert(piece.words, blanks, 0, axis=1)).states()
    edges = np.flatnonzero(cells[1:] != cells[:-1])
    edges += 1

    def places(at: Numbers) -> tuple[Numbers, Numbers]:
        rows, columns = row_and_column(keys[at >> 6])
        return rows, 64 * columns + (at & 63)

    # Token i ends at edge i. Those that span a gap are dead, and are measured on the plane.
    values, counts = cells.take(edges - 1).astype(np.int64), np.diff(edges, prepend=0)
    jumps = edges.searchsorted(64 * (blanks[:-1] + np.arange(1, len(blanks))))
    to_y, to_x = places(edges[jumps])
    ends = places(edges[np.append(jumps[1:] - 1, -1)])
    from_y, from_x = (np.append(at, each[:-1]) for at, each in zip(cursor, ends, strict=True))
    moves_down = to_y > from_y
    counts[jumps] = to_x - from_x * ~moves_down
    values = np.insert(values, jumps[moves_down], new_row)
    counts = np.insert(counts, jumps[moves_down], (to_y - from_y)[moves_down])
    return values, counts, (int(ends[0][-1]), int(ends[1][-1]))


def _text(symbols: Cells, counts: Numbers) -> bytes:
    """Lines of tokens, leaving out those whose count is 0."""
    places, units = len(str(counts.max())), np.minimum(counts, 10).astype(np.uint8)
    table = np.zeros((len(counts), places + symbols.shape[1]), np.uint8)
    table[:, places:] = symbols * (units > 0)[:, None]
    table[:, places - 1] = (units + ord("0")) * (units > 1)
    longer = np.flatnonzero(units == 10)
    rest = counts[longer]
    for place in reversed(range(places)):
        rest, digits = np.divmod(rest, 10)
        table[longer, place] = digits + ord("0")
        longer, rest = longer[rest > 0], rest[rest > 0]
    text = table.take(np.flatnonzero(table != 0))

    # A line ends with the first token to pass its share. One column is kept for the closing '!'.
    share = _LINE - table.shape[1]
    breaks = np.arange(share, len(text), share)
    is_last = np.isin(np.arange(256), list(b"$bo" + "".join(LETTERS).encode()))
    for _ in range(table.shape[1] - 1):
        breaks += ~is_last[text[breaks - 1]]
    return np.insert(text, breaks[breaks < len(text)], ord("\n")).tobytes()


_SEARCHED = 1 << 16  # characters
_POSTED_HEADER = re.compile(
    r"\bx[^\S\n]*=[^\S\n]*[0-9]+[^\S\n]*,?[^\S\n]*y[^\S\n]*=", re.IGNORECASE
)
_COMMENT_LINE = re.compile(r"^[^\S\n]*#.*", re.MULTILINE)
_QUOTED = re.compile(r"^[^\S\n]*>[> ]*", re.MULTILINE)
_HEADER_WITH_CELLS = re.compile(
    r"(.*?y\s*=\s*[0-9]++(?:\s*,?\s*rule\s*=\s*\S++)?+)\s+([0-9bo$.A-X ]*[$!].*)", re.IGNORECASE
)
# The commands of LifeViewer that change the cells.
_SCRIPT = re.compile(r'\[\[(?:"[^"\n]*+"|[^\[\]"])*?\b(PASTE|RANDOMI[SZ]E)\b')


def pattern_in(text: str) -> str:
    """Without the prose before its header, or the marks of a quotation."""
    if script := _SCRIPT.search(text):
        raise InputError(
            f"{line_of(text, script.start())} has a LifeViewer script, whose {script[1]} adds "
            "cells; copy the pattern out of LifeViewer, or delete the script"
        )
    start = _COMMENT_LINE.sub(lambda line: " " * len(line[0]), text[:_SEARCHED])
    if not (header := _POSTED_HEADER.search(start)) or re.match(r"\s*[0-9bo$\s]+!", start):
        return text
    is_a_post = bool(start[: header.start()].strip())
    if is_a_post and (second := _POSTED_HEADER.search(start, header.end())):
        raise InputError(f"{line_of(text, second.start())} starts a second pattern; give just one")
    *earlier, beside = text[: header.start()].split("\n")
    line, end, rest = text[header.start() :].partition("\n")
    if _QUOTED.match(beside):
        earlier, rest = [_QUOTED.sub("", each) for each in earlier], _QUOTED.sub("", rest)
    if both := _HEADER_WITH_CELLS.fullmatch(line) if len(line) < _SEARCHED else None:
        line = f"{both[1]}\n{both[2]}"
    comments = "".join(f"{each}\n" if _COMMENT_LINE.match(each) else "\n" for each in earlier)
    return f"{comments}{line}{end}{rest}"
