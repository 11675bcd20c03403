"""From exponents to colours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.core.numerals import typed_number
from gpuca.core.quantities import one_of, real_number
from gpuca.errors import InputError
from gpuca.media.colour import Colours, from_oklab, hex_colour, is_rgb, light_of, to_oklab

COLOUR_STEPS = 2048
CHAOTIC_SCALE = 0.35
SMALLEST_SCALE = 1e-9
_MOST_STOPS = 1024
# Above this, a view that is mostly far from chaos would never reach its last colours.
_LARGEST_FITTED_SCALE = 1.5

Stops = tuple[tuple[float, str], ...]
Colour = str | Sequence[float]
StopsLike = Colour | Sequence[Colour | tuple[float, Colour]] | NDArray[Any]


@dataclass(frozen=True, init=False)
class Palette:
    """Colours for stable orbits, for chaotic ones, and for those that escape.

    `stable` and `chaotic` run from an exponent of 0, at position 0, to an infinite one at 1. Each
    is a list of (position, colour), a list of colours to space evenly, or either as text:
    "0:10207A, 0.5:crimson, 1:white". A colour may be (red, green, blue). They are blended in Oklab.
    """

    stable: Stops
    chaotic: Stops
    escaped: str

    def __init__(
        self, stable: StopsLike, chaotic: StopsLike = "000000", escaped: Colour = "808080"
    ) -> None:
        object.__setattr__(self, "stable", _stops(stable))
        object.__setattr__(self, "chaotic", _stops(chaotic))
        object.__setattr__(self, "escaped", hex_colour(escaped))

    def as_json(self) -> dict[str, Any]:
        """The arguments that make it again."""
        return vars(self)

    @classmethod
    def named(cls, name: "str | Palette") -> "Palette":
        """Ember, gold or porcelain. A palette stands for itself."""
        return (
            name
            if isinstance(name, Palette)
            else cls(*PALETTES[one_of(name, "the palette", PALETTES)])
        )


PALETTES = {
    "ember": ("0:10207A, .15:3346C8, .33:8A3A9E, .5:D8343C, .72:F59E78, 1:FFFFFF", "000000"),
    "gold": (
        "0:FFF0B0, .15:F7C948, .4:C98A1B, .7:5E330C, 1:0C0704",
        "0:02030A, .45:081A4A, 1:1F55B5",
    ),
    "porcelain": (
        "0:081C33, .18:14466B, .42:3F8A9B, .7:A9CFC6, 1:FAF6EC",
        "0:FAF6EC, .5:F1E6D2, 1:DDBF9A",
    ),
}


@dataclass(frozen=True)
class Colouring:
    """A palette at a scale: an exponent x takes position 1 - exp(-|x| / scale)."""

    palette: Palette
    scale: float
    depth: int

    @property
    def scales(self) -> tuple[float, float]:
        return self.scale, CHAOTIC_SCALE

    @property
    def dtype(self) -> np.dtype[np.uint8 | np.uint16]:
        return np.dtype(f"uint{self.depth}")

    @cached_property
    def table(self) -> Colours:
        """Linear light, to interpolate in, with a fourth channel of padding.

        The stable colours, the chaotic ones and the escaped one follow each other, each with its
        last entry doubled. Entry COLOUR_STEPS |x| / (|x| + scale) is for x, which spares every
        sample an exponential.
        """
        shares = np.arange(COLOUR_STEPS) / COLOUR_STEPS
        positions = np.append(1 - np.exp(-shares / (1 - shares)), [1, 1])
        halves = [_blend(stops, positions) for stops in (self.palette.stable, self.palette.chaotic)]
        escaped = [light_of(self.palette.escaped)] * 2
        return np.pad(np.vstack([*halves, escaped]), ((0, 0), (0, 1)))

    def light(self, exponents: NDArray[np.float64]) -> Colours:
        """Looks exponents up in the table, as the kernel does."""
        stable = exponents < 0
        scales = np.where(stable, *self.scales)
        positions = (1 - scales / (np.abs(exponents) + scales)) * COLOUR_STEPS
        positions += np.where(stable, 0, COLOUR_STEPS + 2)
        positions[exponents == np.inf] = 2 * (COLOUR_STEPS + 2)
        below = positions.astype(np.intp)
        low, high = (self.table.take(index, axis=0) for index in (below, below + 1))
        light: Colours = low + (positions - below)[..., None] * (high - low)
        return light[..., :3]


def fitted_scale(exponents: NDArray[np.floating[Any]]) -> float:
    """1.5 times the median depth of the stable ones, rounded so that devices agree."""
    stable = exponents[exponents < 0]
    scale = -1.5 * float(np.median(stable)) if stable.size else CHAOTIC_SCALE
    return float(f"{min(max(scale, SMALLEST_SCALE), _LARGEST_FITTED_SCALE):.3g}")


def _blend(stops: Stops, positions: Colours) -> Colours:
    places = [place for place, _ in stops]
    oklab = to_oklab(np.array([light_of(colour) for _, colour in stops]))
    return from_oklab(np.stack([np.interp(positions, places, each) for each in oklab.T], axis=-1))


def _stops(given: StopsLike) -> Stops:
    entries: Any = (
        [_typed_stop(text) for text in _split(given)] if isinstance(given, str) else given
    )
    if is_rgb(given) or isinstance(given, np.ndarray):
        entries = [given] if is_rgb(given) else list(np.atleast_1d(given))
    if not isinstance(entries, Sequence) or not 1 <= len(entries) <= _MOST_STOPS:
        raise InputError(f"give from 1 to {_MOST_STOPS} colour stops, not {given!r:.80}")
    if all(isinstance(entry, str) or is_rgb(entry) for entry in entries):
        entries = [(n / max(len(entries) - 1, 1), each) for n, each in enumerate(entries)]
    stops = []
    for entry in entries:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise InputError(f"either every colour stop has a position, or none; see {entry!r}")
        stops.append((real_number(entry[0], "a stop's position", 0, 1), hex_colour(entry[1])))
    if stops != sorted(stops, key=lambda stop: stop[0]):
        raise InputError(f"colour stops go in order of position, unlike {given!r:.80}")
    return tuple(stops)


def _split(text: str) -> list[str]:
    """At commas or spaces, but not those of rgb(1, 2, 3)."""
    text = re.sub(r"\([^()]*+\)", lambda inner: "".join(inner[0].replace(",", ";").split()), text)
    text = ":".join(part.strip() for part in text.split(":")).strip(", ")
    if "," in text and ":" not in text and re.search(r"[^,\s]\s++[^,\s]", text):
        raise InputError(
            f"in {text[:80]!r}, put a comma between every two colours, and no space in a name"
        )
    return [stop.replace(";", ",") for stop in text.replace(",", " ").split()]


def _typed_stop(text: str) -> str | tuple[float, str]:
    position, has_position, colour = text.rpartition(":")
    try:
        return (typed_number(position), colour) if has_position else colour
    except ValueError:
        raise InputError(f"{text!r} is not a colour stop, such as 0.5:D8343C") from None
