"""What all pattern files have in common: a header, and where Golly puts the pattern."""

import re
from dataclasses import dataclass
from itertools import chain

from gpuca.core.numerals import tidied, typed_integer
from gpuca.errors import InputError
from gpuca.life.rules.notation import parse_rule
from gpuca.life.topology import REACH, Topology

NUMBER = r"[-+]?[0-9]{1,18}"
_MOST_TRIED = 16
_REMARK = re.compile(r"\s[A-Za-z(#]")
_PLACE = r"[-+]?[0-9]{1,400}"


@dataclass
class PatternHeader:
    shape: tuple[int, int] | None = None
    rule: str | None = None
    """As written, with any grid."""
    position: tuple[int, int] | None = None
    """(y, x) of the pattern's origin, from the middle of the grid."""
    generation: int = 0
    comments: str = ""

    @property
    def place_and_time(self) -> str:
        y, x = self.position or (0, 0)
        return f"Pos={x},{y} Gen={self.generation}"

    def comment_lines(self, mark: str) -> bytes:
        lines = (f"{mark}{line}\n" for line in self.comments.splitlines())
        return "".join(lines).encode(errors="replace")

    def read_place_and_time(self, line: str) -> None:
        facts = facts_of(line)
        if "pos" in facts:
            if not (match := re.fullmatch(rf"({_PLACE})\s*,\s*({_PLACE})", facts["pos"])):
                raise InputError(f"a position reads like Pos=-2,5, not {facts['pos'][:40]!r}")
            self.position = int(match[2]), int(match[1])
        if "gen" in facts:
            self.read_generation(facts["gen"])

    def read_generation(self, text: str) -> None:
        try:
            generation = typed_integer(text)
        except ValueError:
            generation = -1
        if not 0 <= generation < 10**40:
            raise InputError(f"{text[:40]!r} is not a generation")
        self.generation = generation


def facts_of(line: str) -> dict[str, str]:
    """From `Name=value Name=value`, by their names in lower case."""
    _, *parts = re.split(r"\b([A-Za-z]+)\s*=(?!=|\s*$)", tidied(line))
    values = (_REMARK.split(value.strip())[0].strip(",;") for value in parts[1::2])
    return dict(zip(map(str.lower, parts[::2]), values, strict=True))


def rule_in(text: str, tag: str) -> str | None:
    """After the format's own `tag`; or after one like it, if what follows there is a rule."""
    alike = values_of(r"#(?i:rule\b(?: ?[:=])?|r)", text)[:_MOST_TRIED]
    return next(chain(filter(None, values_of(tag, text)), filter(_is_rule, alike)), None)


def _is_rule(text: str) -> bool:
    try:
        parse_rule(text.partition(":")[0])
    except InputError:
        return False
    return True


def values_of(tag: str, text: str) -> list[str]:
    """The rest of each line that starts with `tag`, which is a regular expression."""
    found = re.finditer(f"{tag}(?![A-Za-z]{{2}})(.*)", text)
    return [match[1].strip() for match in found if _starts_a_line(text, match.start())]


def _starts_a_line(text: str, at: int) -> bool:
    return not text[max(at - 80, 0) : at].rpartition("\n")[2].strip()


def line_of(text: str, at: int) -> str:
    return f"line {text.count(chr(10), 0, at) + 1}"


def too_large() -> InputError:
    return InputError(f"the pattern runs past {2 * REACH:,} cells, the width of the whole plane")


def origin(header: PatternHeader, topology: Topology) -> tuple[int, int]:
    """The row and column of a board at which a pattern's first cell, live or dead, goes."""
    y, x = topology.middle
    if header.position is not None:
        return y + header.position[0], x + header.position[1]
    if header.shape and not topology.is_plane and is_centred(header.shape, topology):
        return y - header.shape[0] // 2, x - header.shape[1] // 2
    return 0, 0


def is_centred(shape: tuple[int, int], topology: Topology) -> bool:
    return all(0 < ours <= (side or ours) for ours, side in zip(shape, topology.sides, strict=True))
