"""What stays fixed while a board runs: its size, its rule and its edges."""

from dataclasses import dataclass

import numpy as np

from gpuca.errors import InputError
from gpuca.life.rule import Rule
from gpuca.quantities import format_size, whole_number

BOUNDARIES = ("torus", "dead")
LONGEST_SIDE = 2**30

ShapeLike = int | tuple[int, int]


@dataclass(frozen=True)
class World:
    shape: tuple[int, int]
    rule: Rule
    boundary: str

    @classmethod
    def checked(cls, shape: ShapeLike, rule: str, boundary: str) -> "World":
        if (name := str(boundary).strip().lower()) not in BOUNDARIES:
            raise InputError(f"the boundary must be {' or '.join(BOUNDARIES)}, not {boundary!r}")
        return cls(checked_shape(shape), Rule.parse(rule), name)

    @property
    def wraps(self) -> bool:
        return self.boundary == "torus"

    def __str__(self) -> str:
        return f"a {format_size(self.shape)} board"


def checked_shape(shape: ShapeLike) -> tuple[int, int]:
    given = shape.tolist() if isinstance(shape, np.ndarray) else shape
    sides = given if isinstance(given, tuple | list) else (given, given)
    if len(sides) != 2:
        raise InputError(f"a board's shape is (rows, columns), not {shape!r}")
    return (
        whole_number(sides[0], "a board's height", 1, LONGEST_SIDE),
        whole_number(sides[1], "a board's width", 1, LONGEST_SIDE),
    )
