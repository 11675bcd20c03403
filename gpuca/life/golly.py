"""Golly's conventions for bounded grids, which RLE files follow."""

import re

from gpuca.errors import InputError
from gpuca.life.rle_reader import Header
from gpuca.life.rule import Rule
from gpuca.life.world import World, checked_shape

_LETTERS = {"torus": "T", "dead": "P"}


def grid_suffix(world: World) -> str:
    return f":{_LETTERS[world.boundary]}{world.shape[1]},{world.shape[0]}"


def parse_grid(suffix: str, rule: Rule) -> World:
    """The board named by what follows a rule's colon, such as T640,480."""
    side = "([1-9][0-9]{0,17})"
    match = re.fullmatch(f"([TP]){side}(?:,{side})?", "".join(suffix.upper().split()))
    if match is None:
        raise InputError(
            f"the grid {':' + suffix!r} cannot be run; only a plain torus (:T640,480) or a bounded "
            "plane (:P640,480) can"
        )
    boundary = next(name for name, letter in _LETTERS.items() if letter == match[1])
    if boundary == "dead" and 0 in rule.birth:
        raise InputError(f"{rule} cannot be run on a :P grid, whose outside is not dead under B0")
    return World(checked_shape((int(match[3] or match[2]), int(match[2]))), rule, boundary)


def origin(header: Header, shape: tuple[int, int]) -> tuple[int, int]:
    """The row and column of a board at which a pattern's first cell, live or dead, goes."""
    if header.position is not None:
        return shape[0] // 2 + header.position[0], shape[1] // 2 + header.position[1]
    if header.shape and 0 < header.shape[0] <= shape[0] and 0 < header.shape[1] <= shape[1]:
        return shape[0] // 2 - header.shape[0] // 2, shape[1] // 2 - header.shape[1] // 2
    return 0, 0


def is_inverted(rule: Rule, generation: int) -> bool:
    """Under B0 a file holds differences from the background, which is at times alive."""
    return 0 in rule.birth and (8 in rule.survival or generation % 2 == 1)
