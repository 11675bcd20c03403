"""From a file to a board: its size, rule and edges, and where the pattern goes."""

import io
from pathlib import Path

import numpy as np

from gpuca.bits.patterns import ArrayPattern, Pattern
from gpuca.errors import InputError
from gpuca.life import golly, rle_reader
from gpuca.life.rle_reader import Header
from gpuca.life.rule import CONWAY, Rule
from gpuca.life.start import Start
from gpuca.life.world import World
from gpuca.media import npy
from gpuca.output import PathLike, as_path, explaining_os_errors
from gpuca.quantities import format_size
from gpuca.region import Region, ShapeLike


def load(
    path: PathLike,
    shape: ShapeLike | None = None,
    rule: str | None = None,
    boundary: str | None = None,
) -> Start:
    """What the caller gives overrides what the file says."""
    path = as_path(path)
    try:
        header, pattern = _read(path)
        rule_text, _, suffix = (header.rule or str(CONWAY)).partition(":")
        own_rule = _own_rule(rule_text, overridden=rule is not None)
        grid = golly.parse_grid(suffix, own_rule) if suffix else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

    own_shape = grid.shape if grid else header.shape if isinstance(pattern, ArrayPattern) else None
    if (board_shape := own_shape if shape is None else shape) is None:
        raise InputError(
            f"{path} holds a {format_size(pattern.extent.shape)} pattern and names no board for "
            "it; give one with --size, or shape= in Python"
        )
    world = World.checked(
        board_shape,
        str(own_rule) if rule is None else rule,
        (grid.boundary if grid else "torus") if boundary is None else boundary,
    )

    origins = [golly.origin(header, world.shape)]
    if grid is None or grid.shape != world.shape:
        origins.append(_centred(pattern.extent, world.shape))
    origin = next((each for each in origins if _fits(pattern.extent, each, world.shape)), None)
    if origin is None:
        placed = " where the file puts it" if len(origins) == 1 else ""
        raise InputError(
            f"the {format_size(pattern.extent.shape)} pattern in {path} does not fit on {world}"
            f"{placed}; give a larger --size, or shape= in Python"
        )
    inverted = golly.is_inverted(own_rule, header.generation)
    return Start(world, lambda cells: pattern.draw(cells, *origin, inverted), header.generation)


def _own_rule(text: str, overridden: bool) -> Rule:
    try:
        return Rule.parse(text)
    except InputError:
        if overridden:
            return CONWAY
        raise


def _read(path: Path) -> tuple[Header, Pattern]:
    with explaining_os_errors("read", path), path.open("rb") as file:
        if not file.peek().startswith(np.lib.format.MAGIC_PREFIX):
            # Only comments may hold other characters than ASCII, so their encoding is immaterial.
            with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as text:
                return rle_reader.read(text)
        pattern = ArrayPattern(npy.read(path))
        return Header(pattern.extent.shape), pattern


def _centred(extent: Region, shape: tuple[int, int]) -> tuple[int, int]:
    top, left = golly.origin(Header(extent.shape), shape)
    return top - extent.top, left - extent.left


def _fits(extent: Region, origin: tuple[int, int], shape: tuple[int, int]) -> bool:
    placed = Region(origin[0] + extent.top, origin[1] + extent.left, *extent.shape)
    inside = min(placed.top, placed.left, shape[0] - placed.bottom, shape[1] - placed.right) >= 0
    return inside or 0 in extent.shape
