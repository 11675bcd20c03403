"""RLE as it is copied from a forum post or a message."""

import re

from gpuca.errors import InputError
from gpuca.life.files import line_of

_SEARCHED = 1 << 16  # characters
_HEADER = re.compile(r"\bx[^\S\n]*=[^\S\n]*[0-9]+[^\S\n]*,?[^\S\n]*y[^\S\n]*=", re.IGNORECASE)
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
    if not (header := _HEADER.search(start)) or re.match(r"\s*[0-9bo$\s]+!", start):
        return text
    is_a_post = bool(start[: header.start()].strip())
    if is_a_post and (second := _HEADER.search(start, header.end())):
        raise InputError(f"{line_of(text, second.start())} starts a second pattern; give just one")
    *earlier, beside = text[: header.start()].split("\n")
    line, end, rest = text[header.start() :].partition("\n")
    if _QUOTED.match(beside):
        earlier, rest = [_QUOTED.sub("", each) for each in earlier], _QUOTED.sub("", rest)
    if both := _HEADER_WITH_CELLS.fullmatch(line) if len(line) < _SEARCHED else None:
        line = f"{both[1]}\n{both[2]}"
    comments = "".join(f"{each}\n" if _COMMENT_LINE.match(each) else "\n" for each in earlier)
    return f"{comments}{line}{end}{rest}"
