"""sRGB, linear light and Oklab. Colours are arrays whose last axis has three channels."""

import re
import struct
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError

Colours = NDArray[np.float64]

# Björn Ottosson's definition of Oklab (2020).
_LIGHT_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_CONES_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


@cache
def srgb_profile() -> bytes:
    """An ICC profile. Its date is fixed, so that the same picture makes the same file."""
    from PIL import ImageCms

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]


def is_rgb(given: object) -> bool:
    """Perhaps with an alpha, as Matplotlib and Pillow give it."""
    is_list = isinstance(given, tuple | list) or (isinstance(given, np.ndarray) and given.ndim == 1)
    values: Any = given
    return is_list and len(values) in (3, 4) and all(isinstance(each, Real) for each in values)


def _from_rgb(values: NDArray[Any]) -> str:
    shown, are_whole = tuple(values.tolist()), values.dtype.kind != "f"
    if are_whole and values.max() == 1:
        raise InputError(f"{shown} is ambiguous; write 255 or 1.0 for full strength")
    levels = values * 255 if not are_whole and values.max() <= 1 else values
    if not ((levels >= 0) & (levels <= 255)).all() or (levels[3:] != 255).any():
        raise InputError(f"{shown} is not an opaque colour, from 0 to 255 or from 0.0 to 1.0")
    return bytes(np.round(levels[:3]).astype(np.uint8)).hex().upper()


def hex_colour(text: object) -> str:
    """RRGGBB, from that, #RRGGBB, #RGB, a CSS name, or red, green and blue."""
    if is_rgb(text):
        return _from_rgb(np.asarray(text))
    name = text.strip() if isinstance(text, str) else ""
    if match := re.fullmatch("#?([0-9a-fA-F]{6})", name):
        return match[1].upper()
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(name)  # type: ignore[misc]
        return bytes([red, green, blue]).hex().upper()
    except ValueError:
        raise InputError(f"{text!r} is not a colour, such as F7C948, #fc4 or gold") from None


def light_of(colour: str) -> Colours:
    """RRGGBB in linear light."""
    srgb = np.array(list(bytes.fromhex(colour))) / 255
    light: Colours = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
    return light


def to_srgb(light: Colours) -> Colours:
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, light * 12.92)


def to_oklab(light: Colours) -> Colours:
    oklab: Colours = np.cbrt(light @ _LIGHT_TO_CONES.T) @ _CONES_TO_OKLAB.T
    return oklab


def from_oklab(oklab: Colours) -> Colours:
    """In linear light, clipped to what sRGB can show."""
    cones = (oklab @ np.linalg.inv(_CONES_TO_OKLAB).T) ** 3
    light: Colours = np.clip(cones @ np.linalg.inv(_LIGHT_TO_CONES).T, 0, 1)
    return light
