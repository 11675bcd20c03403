"""How large a picture is, in pixels or on paper."""

import math
from dataclasses import asdict, dataclass
from typing import TypedDict

from gpuca.errors import InputError
from gpuca.lyapunov.paper import INCH, millimetres, named_sides, width_and_height
from gpuca.media import MOST_PIXELS
from gpuca.quantities import format_size, one_of, real_number
from gpuca.region import ShapeLike, rows_and_columns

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
