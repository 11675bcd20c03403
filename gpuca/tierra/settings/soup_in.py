"""Reading a soup_in file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuca.core.files import as_path, is_folder
from gpuca.errors import InputError, advice, explaining_os_errors
from gpuca.tierra.genomes.text import at_line, numbered_lines
from gpuca.tierra.settings.inoculum import Listed
from gpuca.tierra.settings.parameters import BUILT_IN, matters, parse_value

_SETTING = re.compile(r"""(\w+)\s*=\s*("[^"]*"|[^\s#;]*)""")
# Any comment may follow a value, unless it looks like more of it.
_CUT_SHORT = re.compile(
    r"""(\w+\s*=|space)\s*+(
        [0-9]{1,3}\s++[0-9]{3}\b  # 60 000
        | [0-9.]++\s++((?-i:[kKMG])\b | %\s*+($|[\#;]) | /\s*+[0-9])  # 60 k, 1 %, 1 / 4
    )
    | GenebankPath\s*=\s*+[^\s"\#;]*[^\s"\#;/]\s++\w++/  # my folder/
    | [0-9]{4}[a-z]{3}\s++[0-9]{4}[a-z]{3}\s*+($|[\#;])""",
    re.VERBOSE | re.IGNORECASE,
)
_ITEM = re.compile(r"space\s+[^\s#;]+|[^\s#;]+", re.IGNORECASE)
_STARTS_INOCULUM = re.compile(r"[0-9]|(space|center|centre)\b|\S+\.tie\b", re.IGNORECASE)
_READ_AS_WHOLE = ("GenPerBkgMut", "GenPerMovMut", "GenPerFlaw", "MalTol")


@dataclass(frozen=True)
class SoupIn:
    values: dict[str, Any]
    inoculum: list[Listed]


def read_soup_in(path: Path) -> SoupIn:
    values, items, wanted = dict(BUILT_IN), list[Listed](), 0
    for number, line in numbered_lines(path):
        if line.startswith(("#", ";")):
            continue
        with at_line(path, number):
            setting = _SETTING.match(line)
            if setting and items:
                raise InputError(f"{setting[1]} comes after the inoculum, where Tierra ignores it")
            if setting:
                name, text = setting[1], setting[2].strip('"')
                if name == "NumCells":
                    _check_whole(line)
                    wanted = _line_count(text)
                elif matters(name):
                    _check_whole(line)
                    values[name] = parse_value(name, text)
                    if name in _READ_AS_WHOLE and values[name] % 1:
                        raise InputError(
                            f"Tierra would read {name} = {text} as {int(values[name])}; write a "
                            "whole number"
                            + advice(
                                python="params= takes fractions", command="--set takes fractions"
                            )
                        )
            elif items or _STARTS_INOCULUM.match(line):
                _check_whole(line)
                items.append(Listed(_ITEM.findall(line)[0], path, number))
            else:
                raise InputError(f"expected `Name = value` or the inoculum, not {line[:40]!r}")
    wanted = wanted or len(items)
    _check_count(path, items, wanted)
    values["GenebankPath"] = _genebank(path, values["GenebankPath"])
    return SoupIn(values, items[:wanted])


def _check_whole(line: str) -> None:
    if _CUT_SHORT.match(line):
        raise InputError(
            f"a value ends at its first space, which would cut {line[:60]!r} short; close the "
            "space, put a path in quotes, or start a comment with #"
        )


def _line_count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,9}", text):
        raise InputError(f"NumCells must be a whole number from 1 up, not {text!r}")
    return int(text)


def _check_count(path: Path, items: list[Listed], wanted: int) -> None:
    if not items:
        raise InputError(
            f"{path} has no inoculum; end it with lines such as `center` and `0080aaa`"
        )
    if len(items) < wanted or all(re.match("space|cent", i.text.lower()) for i in items[:wanted]):
        raise InputError(
            f"{path}: NumCells is {wanted}, and the inoculum from line {items[0].number} has "
            f"{len(items)} lines; NumCells counts genomes and gaps, and must reach a genome"
        )


def _genebank(soup_in: Path, written: str) -> str:
    """Beside the file; or, as Tierra has it, in the working folder."""
    folder = as_path(written.replace("\\", "/"))
    beside = soup_in.parent / folder
    with explaining_os_errors("read", beside):
        return str(folder if is_folder(folder) and not is_folder(beside) else beside)
