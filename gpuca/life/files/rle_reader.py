"""Reading the RLE format."""

import re
from collections.abc import Callable

from gpuca.errors import InputError
from gpuca.life.files import Header, line_of, rule_in, values_of
from gpuca.life.files.run_lengths import LETTERS, Decoder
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


def read(text: str, states_under: Callable[[Header], int]) -> tuple[Header, Pattern]:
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


def _read_header(text: str) -> tuple[Header, int]:
    """With the place where the cells start."""
    header, start = Header(), _PREAMBLE.match(text).end()  # type: ignore[union-attr]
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
