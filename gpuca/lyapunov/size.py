"""How large a picture is, in pixels or on paper. Lengths are in millimetres."""

import math
import re
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import TypedDict

from gpuca.core.quantities import format_size, one_of, real_number
from gpuca.core.region import ShapeLike, rows_and_columns
from gpuca.errors import InputError
from gpuca.media import MOST_PIXELS

_LONGEST_SIDE = 2**24
_USUAL_SIDE = 1024
_USUAL_DPI = 300
_MOST_OBLONG = 4


class SizeOptions(TypedDict, total=False):
    paper: str | None
    orientation: str | None
    dpi: float | None
    bleed: float | str | None
    crop: bool | None


@dataclass(frozen=True)
class Size:
    """With neither `shape` nor `paper`, the picture has the view's proportions, within reason."""

    shape: tuple[int, int] | None = None
    paper: str | None = None
    orientation: str | None = None
    dpi: float | None = None
    bleed: float | None = None
    crop: bool = False

    def changed(
        self,
        shape: ShapeLike | None = None,
        paper: str | None = None,
        orientation: str | None = None,
        dpi: float | None = None,
        bleed: float | str | None = None,
        crop: bool | None = None,
    ) -> "Size":
        """With whatever is given, checked."""
        new = asdict(self)
        if shape is not None:
            if paper is not None:
                raise InputError("give either a size in pixels or a paper size, not both")
            new = {"shape": _checked(shape), "crop": self.crop}
        if paper is not None:
            new |= {"paper": paper, "shape": None, "dpi": _USUAL_DPI, "bleed": None}
            if not named_sides(paper):  # WIDTHxHEIGHT has its own orientation
                new["orientation"] = None
        if new.get("paper") is None and (orientation, bleed) != (None, None):
            raise InputError("orientation and bleed belong to a paper size; give one, such as A0")
        if orientation is not None:
            new["orientation"] = one_of(orientation, "orientation", ("landscape", "portrait"))
        if dpi is not None:
            new["dpi"] = real_number(dpi, "dpi", 1, 100_000)
        if bleed is not None:
            new["bleed"] = millimetres(bleed, "bleed")
        if crop is not None:
            new["crop"] = bool(crop)
        return Size(**new)

    @property
    def crops(self) -> bool:
        return self.crop or self.paper is not None

    def pixels(self, proportions: float) -> tuple[int, int]:
        """(rows, columns), for a view whose width over its height is `proportions`."""
        if self.paper is None:
            shown = min(max(proportions, 1 / _MOST_OBLONG), _MOST_OBLONG)
            return self.shape or fitted(shown, _USUAL_SIDE)
        width, height = (
            round((side + 2 * (self.bleed or 0)) / INCH * (self.dpi or _USUAL_DPI))
            for side in width_and_height(self.paper, self.orientation, proportions > 1 - 1e-9)
        )
        return _checked((height, width))


def fitted(proportions: float, long_side: int) -> tuple[int, int]:
    """The short side is even, which MP4 needs."""
    short_side = 2 * max(round(long_side * min(proportions, 1 / proportions) / 2), 1)
    return (short_side, long_side) if proportions > 1 else (long_side, short_side)


def _checked(shape: ShapeLike) -> tuple[int, int]:
    checked = rows_and_columns(shape, "a picture", _LONGEST_SIDE)
    if math.prod(checked) > MOST_PIXELS:
        raise InputError(
            f"a picture has at most {MOST_PIXELS:,} pixels, not {format_size(checked)}"
        )
    return checked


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
