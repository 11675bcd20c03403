"""Reading the RLE format. What the header means for a board is decided in loading.py."""

import re
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError
from gpuca.life.patterns import RunPattern
from gpuca.life.world import LONGEST_SIDE

_CHUNK = 1 << 18
_LONGEST_HEADER = 4096
_ALIVE, _DEAD = b"oOxyzA*", b"bB."
_DIGITS = b"0123456789"
_NUMBER = r"[-+]?[0-9]{1,18}"
_HEADER = re.compile(
    r"x\s*=\s*([0-9]{1,18})\s*,?\s*y\s*=\s*([0-9]{1,18})\s*,?\s*(?:rule\s*=\s*([^#$!]*?))?[\s,]*(#.*)?",
    re.IGNORECASE,
)

_IS_ALIVE = np.isin(np.arange(256), list(_ALIVE))


@dataclass
class Header:
    shape: tuple[int, int] | None = None
    rule: str | None = None
    """As written, with any grid suffix."""
    position: tuple[int, int] | None = None
    """(y, x) of the first cell, from the middle of the grid."""
    generation: int = 0


def read(file: TextIO) -> tuple[Header, RunPattern]:
    header, text, line = _read_header(file)
    body = _Body(has_header=header.shape is not None)
    while text and not body.finished:
        text += file.read(_CHUNK)
        if "#" in text.rpartition("\n")[2]:
            text += file.readline()  # the rest of that comment
        text = re.sub("#.*", "", text)
        body.add(text, line)
        line += text.count("\n")
        text = file.read(1)

    if not body.finished and header.shape is None:
        raise _not_rle("it has no header such as x = 3, y = 3")
    # People leave out the '!'; programs, which write a position, never do.
    short = header.shape and (body.digits or body.row + 1 < header.shape[0] or header.position)
    if not body.finished and short:
        raise InputError("the pattern stops short of its closing '!'; is the file cut off?")
    return header, body.pattern()


def _read_header(file: TextIO) -> tuple[Header, str, int]:
    """The header, the first line of cells, and that line's number."""
    header, number = Header(), 0
    while line := file.readline(_LONGEST_HEADER):
        number += 1
        text = line.strip()
        if text.startswith("#") and not line.endswith("\n"):
            file.readline()  # the rest of a long comment
        if text.upper().startswith("#CXRLE"):
            if match := re.search(rf"Pos\s*=\s*({_NUMBER})\s*,\s*({_NUMBER})", text, re.IGNORECASE):
                header.position = int(match[2]), int(match[1])
            if match := re.search(r"Gen\s*=\s*(\S+)", text, re.IGNORECASE):
                if not re.fullmatch("[0-9]{1,40}", match[1]):
                    raise InputError(f"line {number}: Gen={match[1][:40]!r} is not a generation")
                header.generation = int(match[1])
        elif text.startswith("#r "):
            header.rule = header.rule or text[3:]
        elif re.match(r"[xXyY]\s*=", text):
            if not (match := _HEADER.fullmatch(" ".join(text.split()))):
                raise InputError(
                    f"line {number} should read like x = 3, y = 3, rule = B3/S23, not {text[:80]!r}"
                )
            header.shape = int(match[2]), int(match[1])
            header.rule = match[3] or header.rule
        elif text.startswith("!") and header.shape is None:
            raise _not_rle("it looks like a .cells file")
        elif text and not text.startswith("#"):
            break
    return header, line, number


class _Body:
    """Turns the text of the cells into runs, a chunk at a time."""

    def __init__(self, has_header: bool) -> None:
        self.finished = False
        self.row = self.column = 0
        self.digits = b""  # a count that is still waiting for its symbol
        self._has_header = has_header
        self._letters: set[str] = set()
        self._runs = [np.empty((3, 0), np.int32)]

    def add(self, text: str, line: int) -> None:
        text, end, _after = text.partition("!")
        self.finished = bool(end)
        data = self.digits + self._checked(text, line)
        whole = data.rstrip(_DIGITS)
        self.digits = data[len(whole) :]
        if len(self.digits) > 10:
            raise _too_large()
        if whole:
            self._add_runs(*_tokens(np.frombuffer(whole, np.uint8)))

    def pattern(self) -> RunPattern:
        return RunPattern(*np.concatenate(self._runs, axis=1))

    def _checked(self, text: str, line: int) -> bytes:
        """The text without its white space."""
        # With no header, only the plainest symbols tell RLE from other formats.
        allowed = _DIGITS + b"$" + (_ALIVE + _DEAD if self._has_header else b"bo")
        data = "".join(text.split()).encode()
        if strangers := data.translate(None, allowed):
            symbol = strangers.decode()[0]
            line += text.count("\n", 0, text.index(symbol))
            if not self._has_header:
                raise _not_rle(f"line {line} has {symbol!r} before any header such as x = 3, y = 3")
            raise InputError(f"line {line}: {symbol!r} is not a symbol of two-state RLE (b o $ !)")
        self._letters.update(letter for letter in "A.B" if letter in text)
        if "B" in self._letters and len(self._letters) > 1:
            raise InputError("the pattern has more than two states (., A, B); only two can be run")
        return data

    def _add_runs(self, symbols: NDArray[np.uint8], counts: NDArray[np.int64]) -> None:
        new_row = symbols == ord("$")
        rows = self.row + (counts * new_row).cumsum()
        across = self.column + counts.cumsum()
        ends = across - np.maximum.accumulate(across * new_row)
        self.row, self.column = int(rows[-1]), int(ends[-1])
        if max(self.row, ends.max()) > LONGEST_SIDE:
            raise _too_large()
        alive = np.flatnonzero(_IS_ALIVE[symbols])
        ends = ends[alive]
        self._runs.append(np.array([rows[alive], ends - counts[alive], ends], np.int32))


def _tokens(data: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Each symbol, and the count before it."""
    digits = data - ord("0")
    positions = np.flatnonzero(digits > 9)
    lengths = np.diff(positions, prepend=-1) - 1
    if lengths.max() > 10:
        raise _too_large()
    counts = np.where(lengths > 0, digits[positions - 1], 0).astype(np.int64)
    longer = np.flatnonzero(lengths > 1)
    for place in range(1, lengths.max()):
        counts[longer] += digits[positions[longer] - 1 - place] * np.int64(10**place)
        longer = longer[lengths[longer] > place + 1]
    return data[positions], np.maximum(counts, 1)


def _not_rle(sign: str) -> InputError:
    return InputError(
        f"this is not an RLE file: {sign}. Only .npy, and RLE as uncompressed ASCII or UTF-8 "
        "text, can be read"
    )


def _too_large() -> InputError:
    return InputError(f"the pattern runs past {LONGEST_SIDE:,} cells, the longest side of a board")
