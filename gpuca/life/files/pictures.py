"""A board from a picture of two colours."""

import re
import warnings
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.devices import check_host_room
from gpuca.errors import InputError
from gpuca.life.files import PatternHeader
from gpuca.life.pattern import Pattern

SIGNATURES = (b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"\xff\xd8\xff")

_DESCRIPTION = "A gpuca Life board with {} pixels a cell, and live cells white"
_BYTES_A_PIXEL = 16
# Fewer edges than this could all fall on every second or third pixel by chance.
_TELLING_EDGES = 8
_EDGES_OF_A_BOX = 4  # which could be any number of cells
_MOST_SURROUNDED = 0.15  # of the live cells; even a soup of density 3/4 has fewer


def description(scale: str) -> str:
    """What gpuca's own pictures say of themselves."""
    return _DESCRIPTION.format(scale)


def read(file: BinaryIO) -> tuple[PatternHeader, Pattern]:
    shades, is_grey, described = _decoded(file)
    scale = re.fullmatch(description("([0-9/]+)"), described)
    if scale and "/" in scale[1]:
        raise InputError("this picture is reduced, so it does not show each cell")
    darkest, lightest = shades.min(), shades.max()
    if ((shades != darkest) & (shades != lightest)).any() or (scale and 0 < lightest < 255 * 256):
        raise InputError("a picture of a board has two colours, with no greys or grid lines")
    if scale:
        alive, side = shades > 0, int(scale[1])
    elif darkest == lightest:
        raise InputError("this picture has one colour, which could be live or dead")
    else:
        side = _side_of_a_cell(alive := shades != _background(shades, is_grey))
        _check_not_blocky(alive[::side, ::side])
    return PatternHeader(), Pattern.from_array(alive[::side, ::side], 2)


def _decoded(file: BinaryIO) -> tuple[NDArray[np.int32], bool, str]:
    """A number for each pixel's colour, which is lower the darker it is. Clear is the highest."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            check_host_room("reading that picture", _BYTES_A_PIXEL * image.width * image.height)
            if getattr(image, "n_frames", 1) > 1:
                raise InputError("this picture has several frames; save the one that you want")
            colours = image.convert("RGBA")
            described = getattr(image, "tag_v2", {}).get(270) or image.info.get("Description", "")
            is_grey = image.mode in ("L", "1")
    except (OSError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"this picture cannot be read: {error}") from error
    pixels = np.asarray(colours)
    shades = pixels[..., :3] @ np.array([77, 150, 29], np.int32)
    return np.where(pixels[..., 3] < 128, 1 << 16, shades), is_grey, str(described)


def _background(shades: NDArray[np.int32], is_grey: bool) -> int:
    """What lies all round the edge, if anything does; else the lighter colour, as on paper."""
    edge = np.concatenate([shades[0], shades[-1], shades[:, 0], shades[:, -1]])
    if (edge == edge[0]).all():
        return int(edge[0])
    if is_grey:  # which programs draw both ways round
        raise InputError("either colour could be the live one; give the picture a blank margin")
    return int(shades.max())


def _side_of_a_cell(alive: NDArray[np.bool_]) -> int:
    """In pixels, going by where the colour changes."""
    changes = [np.flatnonzero(np.diff(alive, axis=axis).any(axis=1 - axis)) + 1 for axis in (0, 1)]
    edges = np.concatenate(changes)
    side = int(np.gcd.reduce([*edges, *alive.shape]))
    if side > 1 and len(edges) < (_TELLING_EDGES if side < 4 else _EDGES_OF_A_BOX + 1):
        raise InputError(
            f"a cell could be 1 pixel wide or {side}; draw one pixel a cell, with a margin of one"
        )
    return side


def _check_not_blocky(alive: NDArray[np.bool_]) -> None:
    """Solid patches are far more likely to be magnified cells than a pattern."""
    across = alive[:, :-2] & alive[:, 1:-1] & alive[:, 2:]
    if (across[:-2] & across[1:-1] & across[2:]).sum() > _MOST_SURROUNDED * alive.sum():
        raise InputError(
            "this picture seems to be magnified, but its cells are not all one size; draw one "
            "pixel a cell with no grid lines, or give the board as .npy or a grid of numbers"
        )
