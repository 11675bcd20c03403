"""What stays fixed while a board runs: its size, its rule and its edges."""

from dataclasses import dataclass

from gpuca.life.rule import Rule
from gpuca.quantities import format_size, one_of
from gpuca.region import ShapeLike, rows_and_columns

BOUNDARIES = ("torus", "dead")
LONGEST_SIDE = 2**30


@dataclass(frozen=True)
class World:
    shape: tuple[int, int]
    rule: Rule
    boundary: str

    @classmethod
    def checked(cls, shape: ShapeLike, rule: str, boundary: str) -> "World":
        name = one_of(boundary, "the boundary", BOUNDARIES)
        return cls(checked_shape(shape), Rule.parse(rule), name)

    @property
    def wraps(self) -> bool:
        return self.boundary == "torus"

    def __str__(self) -> str:
        return f"a {format_size(self.shape)} board"


def checked_shape(shape: ShapeLike) -> tuple[int, int]:
    return rows_and_columns(shape, "a board", LONGEST_SIDE)
