"""Paper sizes and lengths as printers write them. Lengths are in millimetres."""

import re
from fractions import Fraction

from gpuca.errors import InputError

INCH = 25.4

_A_SIDES = (1189, 841, 594, 420, 297, 210, 148, 105)
_US_INCHES = {
    "letter": (8.5, 11),
    "legal": (8.5, 14),
    "tabloid": (11, 17),
    "ledger": (11, 17),
    "ansia": (8.5, 11),
    "ansib": (11, 17),
    "ansic": (17, 22),
    "ansid": (22, 34),
    "ansie": (34, 44),
    "archa": (9, 12),
    "archb": (12, 18),
    "archc": (18, 24),
    "archd": (24, 36),
    "arche": (36, 48),
}
_NAMED: dict[str, tuple[float, float]] = {
    **{f"a{n}": (_A_SIDES[n + 1], _A_SIDES[n]) for n in range(len(_A_SIDES) - 1)},
    **{name: (short * INCH, long * INCH) for name, (short, long) in _US_INCHES.items()},
}

_UNITS = {"mm": 1, "cm": 10, "m": 1000} | dict.fromkeys(
    ("in", "inch", "inches", '"', "\N{RIGHT DOUBLE QUOTATION MARK}", "\N{DOUBLE PRIME}"), INCH
)
_LENGTH = rf"([0-9]{{1,9}}/[1-9][0-9]?|[0-9]{{0,9}}\.?[0-9]{{1,20}}) ?({'|'.join(_UNITS)})?"


def named_sides(paper: str) -> tuple[float, float] | None:
    return _NAMED.get(re.sub(r"^\s*us|[\s_-]", "", str(paper).lower()))


def width_and_height(paper: str, orientation: str | None, is_wide: bool) -> tuple[float, float]:
    """Without an orientation, a named size follows `is_wide` and any other stays as typed."""
    text = " ".join(str(paper).lower().split())
    if sides := named_sides(text):
        orientation = orientation or ("landscape" if is_wide else "portrait")
    elif (match := re.fullmatch(rf"{_LENGTH} ?[x\N{{MULTIPLICATION SIGN}}] ?{_LENGTH}", text)) and (
        unit := match[4]
    ):
        sides = _length(match[1], match[2] or unit), _length(match[3], unit)
    else:
        raise InputError(
            f"{paper!r} is not a paper size; give A0 to A6, letter, legal, tabloid, ANSI-A to E, "
            "ARCH-A to E, or a size with its unit, such as 500x700mm, 21x29.7cm or 24x36in"
        )
    if orientation is None:
        return sides
    return (max(sides), min(sides)) if orientation == "landscape" else (min(sides), max(sides))


def millimetres(length: object, name: str) -> float:
    """From a number of them, or from text with a unit."""
    if not (match := re.fullmatch(_LENGTH, " ".join(str(length).lower().split()))):
        raise InputError(f"{name} is a length such as 3, 3mm, 0.125in or 1/8in, not {length!r}")
    return _length(match[1], match[2] or "mm")


def _length(number: str, unit: str) -> float:
    return float(Fraction(number)) * _UNITS[unit]
