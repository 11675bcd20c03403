"""A board as a table of numbers, as spreadsheets, pandas and numpy.savetxt write it."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError
from gpuca.life.files import Header, line_of
from gpuca.life.pattern import Pattern

_SEARCHED = 1 << 12  # characters
_ROW = re.compile(r"""(?:[-+0-9.,;'"\s\[\]]|(?<=[0-9])e|true|false)+""", re.IGNORECASE)
_THREE_CELLS = re.compile(r"(?m)^[01]([,;\t])[01]\1[01]")
# Lines in which no field is a number: a title, the names of columns, or a fence of backticks.
_TITLES = re.compile(
    r"\A(?:\s*+(?!.*(?:^|[,;\t]) *[0-9]+ *(?:[,;\t]|$))[a-z`].*\n)++", re.MULTILINE
)
_ERROR_IN_A_CELL = re.compile(r"#(?:N/A|[A-Z]{3,5}(?:/0)?[!?])")


def is_one(text: str, first_line: str) -> bool:
    """A row of only dots is not, and nor is anything with the marks of RLE."""
    is_row = _ROW.fullmatch(first_line) and re.search("(?i)[0-9,;]|true|false", first_line)
    is_headed = first_line.startswith("sep=") or _THREE_CELLS.search(text, 0, _SEARCHED)
    return bool(is_row or is_headed) and not re.search(r"(?m)^(?!#).*(?:[$]|[bo]!|[xX] *=)", text)


def read(text: str, states: int) -> tuple[Header, Pattern]:
    if error := _ERROR_IN_A_CELL.search(text):
        raise InputError(f"{line_of(text, error.start())} has the spreadsheet error {error[0]}")
    table = _without_labels(_table(text), states)
    if table.shape[1] == 2:
        raise InputError(
            "two columns could be a grid or coordinates; add a column of 0 to a grid, or start "
            "coordinates with the line #Life 1.06"
        )
    if not np.isin(cells := np.nan_to_num(table), range(states)).all():
        row, column = np.argwhere(~np.isin(cells, range(states)))[0]
        raise InputError(
            f"a grid holds states from 0 to {states - 1}, but row {row + 1}, column {column + 1} "
            f"is {cells[row, column]:g}"
        )
    array = cells.astype(np.uint8)
    return Header(), Pattern.from_array(array, states)


def _table(text: str) -> NDArray[Any]:
    """An empty cell is NaN."""
    text = re.sub(r"""\Asep=.\n|#.*|["'\[]|\],?""", "", text.lower())
    text = _TITLES.sub("", text.replace("true", "1").replace("false", "0")).replace("`", "")
    if "nan" in text:
        raise InputError("a grid holds states, but this one has NaN")
    if separator := next((each for each in ";\t," if each in text), None):
        if separator != ",":
            text = text.replace(",", ".")  # a decimal comma
        text = re.sub(
            f"(?m)(?:^|(?<={separator})) *(?={separator})|(?<={separator}) *$", "nan", text
        )
    elif not re.search(r"[0-9] +[0-9]|[.e]", text):
        return _digits(text.split())
    try:
        lines = io.StringIO(re.sub(r"(?m)^ +$", "", text))
        return np.loadtxt(lines, np.float32, delimiter=separator, ndmin=2)
    except ValueError as error:
        reason = str(error).partition(";")[0].replace("to float32", "to a number")
        raise InputError(f"this is not a whole grid of numbers: {reason}") from error


def _digits(rows: list[str]) -> NDArray[np.uint8]:
    """With nothing between them."""
    if len(set(map(len, rows))) != 1 or re.search("[^0-9]", joined := "".join(rows)):
        raise InputError("this is not a whole grid, whose rows are digits and have one length")
    digits = np.frombuffer(joined.encode(), np.uint8) - np.uint8(ord("0"))
    return digits.reshape(len(rows), -1)


def _without_labels(table: NDArray[Any], states: int) -> NDArray[Any]:
    """pandas numbers the columns and the rows. A 2 shows that they are not cells."""

    def counts_up(line: NDArray[Any]) -> bool:
        return len(line) > states and np.array_equal(line, np.arange(len(line)))

    if np.isnan(table[0, 0]) and (counts_up(table[0, 1:]) or counts_up(table[1:, 0])):
        return table[1:, 1:]
    return table[1:] if counts_up(table[0]) else table
