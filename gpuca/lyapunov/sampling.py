"""Where the samples of one picture lie, and what precision they need."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.core.quantities import format_size
from gpuca.errors import InputError
from gpuca.lyapunov.maps import Range
from gpuca.lyapunov.view import View, length

EXACT_PRECISIONS = ("float32", "float64")
PRECISIONS = ("auto", *EXACT_PRECISIONS)

# Past any of these, float32 shows: as blocks, as grain where chaos sets in, or as the false cycles
# that its chaotic orbits fall into.
_FINEST_FLOAT32_SPACING = 1e-5
_NARROWEST_FLOAT32_RANGE = 1e-2
_MOST_FLOAT32_STEPS = 5000
# Samples fewer representable numbers apart than this are noise in any precision.
_FEWEST_NUMBERS_APART = 8
# A pixel is one work-item's, so more would take seconds however many there are.
_MOST_STEPS_A_PIXEL = 2**28


@dataclass(frozen=True)
class Axis:
    """`pixels` x `side` samples, at the centres of equal parts from one end to the other."""

    letter: str
    ends: Range
    pixels: int
    side: int

    @property
    def spacing(self) -> float:
        return length(self.ends) / (self.pixels * self.side)

    @property
    def extremes(self) -> Range:
        return min(self.ends) + self.spacing / 2, max(self.ends) - self.spacing / 2

    def rates(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """The samples of some pixels, as [sample in the pixel][pixel]."""
        within = np.arange(self.side)[:, None] + 0.5
        places = np.asarray(pixels, np.float64) * self.side + within
        return self.ends[0] + places * math.copysign(self.spacing, self.ends[1] - self.ends[0])


@dataclass(frozen=True)
class Sampling:
    """A view, or the part of it over `a` and `b`, as pixels of `side` x `side` samples."""

    view: View
    shape: tuple[int, int]
    side: int
    a: Range
    b: Range
    is_survey: bool = False
    """Nobody sees its pixels, so its samples may be as close as they like."""

    @classmethod
    def of(
        cls, view: View, shape: tuple[int, int], side: int = 1, crop: bool = False
    ) -> "Sampling":
        """The whole view or, with `crop`, as much of its middle as keeps its proportions."""
        if view.steps * side**2 > _MOST_STEPS_A_PIXEL:
            raise InputError(
                f"{side}x{side} samples of {view.steps:,} steps exceed {_MOST_STEPS_A_PIXEL:,} "
                "steps a pixel; lower the supersampling or the iterations"
            )
        sampling = cls(view, shape, side, view.a, view.b)
        if not crop:
            return sampling
        wider = shape[1] / shape[0] / view.proportions
        shares = dict(zip(view.axes, (min(wider, 1), min(1 / wider, 1)), strict=True))
        return replace(sampling, a=_middle(view.a, shares["A"]), b=_middle(view.b, shares["B"]))

    @property
    def across(self) -> Axis:
        """From left to right."""
        letter = self.view.axes[0]
        return Axis(letter, self.a if letter == "A" else self.b, self.shape[1], self.side)

    @property
    def down(self) -> Axis:
        """From top to bottom."""
        letter = self.view.axes[1]
        bottom, top = self.a if letter == "A" else self.b
        return Axis(letter, (top, bottom), self.shape[0], self.side)

    @property
    def rates(self) -> Range:
        """The lowest and the highest rate that any orbit meets."""
        rates = self._fixed_rates() + [rate for axis in self._used_axes() for rate in axis.extremes]
        return min(rates), max(rates)

    @property
    def suits_float32(self) -> bool:
        """Whether a picture in float32 looks like one in float64."""
        return (
            all(
                axis.spacing >= _FINEST_FLOAT32_SPACING
                and length(axis.ends) >= _NARROWEST_FLOAT32_RANGE
                for axis in self._used_axes()
            )
            and self.view.steps <= _MOST_FLOAT32_STEPS
            and self.view.map.suits_float32(self.view.course, self.rates, self._fixed_rates())
            and not self._too_fine("float32")
        )

    def precision_for(self, asked: str) -> str:
        """Resolves "auto", and refuses a precision that cannot tell the samples apart."""
        precision = asked if asked != "auto" else "float32" if self.suits_float32 else "float64"
        if not self.is_survey and (axis := self._too_fine(precision)):
            remedy = "widen the view" + (", or use float64" if precision == "float32" else "")
            raise InputError(
                f"at {format_size(self.shape)} pixels, the samples of {axis.letter.lower()} lie "
                f"{axis.spacing:.2g} apart, which is finer than {precision} can draw; {remedy}"
            )
        return precision

    def _too_fine(self, precision: str) -> Axis | None:
        for axis in self._used_axes():
            gap = np.spacing(np.dtype(precision).type(max(axis.extremes[1], 1)))
            if axis.pixels * axis.side > 1 and axis.spacing < _FEWEST_NUMBERS_APART * float(gap):
                return axis
        return None

    def _fixed_rates(self) -> list[float]:
        return [rate for letter, rate in self.view.fixed.items() if letter in self.view.word]

    def _used_axes(self) -> Iterator[Axis]:
        return (axis for axis in (self.across, self.down) if axis.letter in self.view.word)


def _middle(ends: Range, share: float) -> Range:
    trim = (ends[1] - ends[0]) * (1 - share) / 2
    return ends[0] + trim, ends[1] - trim
