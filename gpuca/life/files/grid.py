"""A board as a table of numbers, as spreadsheets, pandas and numpy.savetxt write it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError
from gpuca.life.files import PatternHeader, line_of
from gpuca.life.pattern import Pattern

_SEARCHED = 1 << 12  # characters
_LONGEST_ROW = 1 << 22
_ROW = re.compile(r"""(?:[-+0-9.,;'"\s\[\]]|(?<=[0-9])e|true|false)+""", re.IGNORECASE)
_THREE_CELLS = re.compile(r"(?m)^[01]([,;\t])[01]\1[01]")
# Lines in which no field is a number: a title, the names of columns, or a fence of backticks.
_TITLES = re.compile(
    r"\A(?:\s*+(?!.*(?:^|[,;\t]) *[0-9]+ *(?:[,;\t]|$))[a-z`].*\n)++", re.MULTILINE
)
_ERROR_IN_A_CELL = re.compile(r"##+(?=[,;\t])|#(?:N/A|[A-Z]{3,5}(?:/0)?[!?])")


def is_one(text: str, first_line: str) -> bool:
    """A row of only dots is not, and nor is anything with the marks of RLE."""
    is_row = _ROW.fullmatch(first_line) and re.search("(?i)[0-9,;]|true|false", first_line)
    is_headed = first_line.startswith("sep=") or _THREE_CELLS.search(text, 0, _SEARCHED)
    if not (is_row or is_headed):
        return False
    has_a_mark = any(mark in text for mark in "$!=")  # which is far quicker to look for
    return not (has_a_mark and re.search(r"(?m)^(?!#).*(?:[$]|[bo]!|[xX] *=)", text))


def read(text: str, states: int) -> tuple[PatternHeader, Pattern]:
    if max(map(len, text.split("\n"))) > _LONGEST_ROW:
        raise InputError(f"a grid's line has at most {_LONGEST_ROW:,} characters; use .npy or RLE")
    if error := _ERROR_IN_A_CELL.search(text):
        raise InputError(f"{line_of(text, error.start())} has the spreadsheet error {error[0]}")
    text = re.sub(r"\][\],]*\s*", "\n", text.lower())  # as Python prints rows
    text = re.sub(r"""\Asep=.\n|#.*|["'\[]""", "", text)
    text = text.replace("true", "1").replace("false", "0")
    titles = titled[0] if (titled := _TITLES.match(text)) else ""
    if re.search(r"(?m)^\s*x\s*[,;\t]\s*y\b|^[xo*,;\t ]*[xo*][xo*,;\t ]*$", titles):
        raise InputError(
            "this looks like coordinates or crosses; give a grid of 0 and 1, or bare coordinates"
        )
    rest = text[len(titles) :].replace("`", "")
    table = _table(re.sub(r"\A(?:[,;\s]*\n)", "", rest) if titles else rest)
    table = _without_labels(table, states, is_titled=bool(titles.strip("`csv\n")))
    if table.shape[1] < 3:
        raise InputError(
            "so few columns could be a grid or coordinates; add columns of 0 to a grid until it "
            "has three, or start coordinates with the line #Life 1.06"
        )
    cells = np.nan_to_num(table, copy=False, posinf=np.inf)
    if len(bad := np.argwhere((cells < 0) | (cells >= states) | (cells != np.floor(cells)))):
        raise InputError(
            f"a grid holds states from 0 to {states - 1}, but row {bad[0, 0] + 1}, column "
            f"{bad[0, 1] + 1} is {cells[*bad[0]]:g}"
        )
    return PatternHeader(), Pattern.from_array(cells.astype(np.uint8), states)


def _table(text: str) -> NDArray[Any]:
    """An empty cell is NaN."""
    if "nan" in text:
        raise InputError("a grid holds states, but this one has NaN")
    lines = [line for line in text.split("\n") if line.strip(" ")]
    if not lines:
        raise InputError("there is no pattern in this file")
    if separator := next((each for each in ";\t," if each in text), None):
        if len({line.count(separator) for line in lines}) > 1:
            raise InputError("this is not a whole grid, since its rows differ in length")
        lines = [_filled(line, separator) for line in lines]
    elif not re.search(r"[0-9] +[0-9]|[.e]", text):
        return _digits(text.split())
    try:
        return np.loadtxt(lines, np.float32, delimiter=separator, ndmin=2)
    except ValueError as error:
        reason = str(error).partition(";")[0].replace("to float32", "to a number")
        raise InputError(f"this is not a whole grid of numbers: {reason}") from error


def _filled(line: str, separator: str) -> str:
    """With NaN in its empty cells, and points for its decimal commas."""
    line = line if separator == "," else line.replace(",", ".")
    line = f"{separator}{line}{separator}".replace(f"{separator} ", separator)
    for _ in range(2):  # since neighbours overlap
        line = line.replace(2 * separator, f"{separator}nan{separator}")
    return line[1:-1]


def _digits(rows: list[str]) -> NDArray[np.uint8]:
    """With nothing between them."""
    if len(set(map(len, rows))) != 1 or re.search("[^0-9]", joined := "".join(rows)):
        raise InputError("this is not a whole grid, whose rows are digits and have one length")
    digits = np.frombuffer(joined.encode(), np.uint8) - np.uint8(ord("0"))
    return digits.reshape(len(rows), -1)


def _without_labels(table: NDArray[Any], states: int, is_titled: bool) -> NDArray[Any]:
    """pandas numbers the columns and the rows. A number past the states shows that it has."""

    def counts_up(line: NDArray[Any]) -> bool:
        return len(line) > 1 and line[1] == 1 and np.array_equal(line, np.arange(len(line)))

    has_corner = bool(np.isnan(table[0, 0])) and counts_up(table[0, 1:]) and counts_up(table[1:, 0])
    if has_corner or (is_titled and counts_up(table[:, 0])):
        if max(len(table) - has_corner, (table.shape[1] - 1) * has_corner) <= states:
            raise InputError(
                "the first column could be cells or row numbers; save it with no labels"
            )
        return table[int(has_corner) :, 1:]
    return table[1:] if table.shape[1] > states and counts_up(table[0]) else table
