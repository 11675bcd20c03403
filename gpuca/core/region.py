"""Rectangles of cells or pixels."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpuca.core.quantities import ceil_div, exactly, format_size, whole_number
from gpuca.errors import InputError

# The host handles this many cells at a time, so its memory does not grow with the board.
STRIP_CELLS = 1 << 21


class Region(NamedTuple):
    """A part of a board or picture. Any tuple (top, left, rows, columns) will do instead."""

    top: int
    left: int
    rows: int
    columns: int

    @classmethod
    def between(cls, top: int, left: int, bottom: int, right: int) -> "Region":
        return cls(top, left, bottom - top, right - left)

    @classmethod
    def checked(cls, region: object, least_offset: int = 0) -> "Region":
        given = exactly(4, region, "a region is (top, left, rows, columns)")
        leasts = (least_offset, least_offset, 1, 1)
        return cls._make(
            whole_number(value, f"the region's {field}", least)
            for value, field, least in zip(given, cls._fields, leasts, strict=True)
        )

    @classmethod
    def within(
        cls, shape: tuple[int, int], region: "RegionLike" = None, whole: str = "board"
    ) -> "Region":
        """`region`, checked against a `whole` of `shape`. None means all of it."""
        if region is None:
            return cls(0, 0, *shape)
        checked = cls.checked(region)
        if not cls(0, 0, *shape).holds(checked):
            raise InputError(f"{checked.in_words} reaches outside the {format_size(shape)} {whole}")
        return checked

    @property
    def in_words(self) -> str:
        return f"the {format_size(self.shape)} region at x={self.left}, y={self.top}"

    @property
    def is_empty(self) -> bool:
        return min(self.shape) <= 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def bottom(self) -> int:
        return self.top + self.rows

    @property
    def right(self) -> int:
        return self.left + self.columns

    @property
    def words(self) -> range:
        """The 64-cell words of a packed row that hold its columns."""
        return range(self.left // 64, ceil_div(self.right, 64))

    def moved(self, down: int, right: int) -> "Region":
        return Region(self.top + down, self.left + right, *self.shape)

    def grown(self, margin: int) -> "Region":
        return Region(self.top - margin, self.left - margin, *(n + 2 * margin for n in self.shape))

    def holds(self, other: "Region") -> bool:
        return other.is_empty or self.overlap(other) == other

    def overlap(self, other: "Region") -> "Region":
        top, left = max(self.top, other.top), max(self.left, other.left)
        both = Region.between(
            top, left, min(self.bottom, other.bottom), min(self.right, other.right)
        )
        return NOWHERE if both.is_empty else both

    def joined(self, other: "Region") -> "Region":
        """The smallest region that holds both."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Region.between(
            top, left, max(self.bottom, other.bottom), max(self.right, other.right)
        )

    def slices_in(self, whole: "Region") -> tuple[slice, slice]:
        """Where it is in an array of `whole`."""
        part = self.moved(-whole.top, -whole.left)
        return slice(part.top, part.bottom), slice(part.left, part.right)

    def strips(self, cells: int = STRIP_CELLS, multiple: int = 1) -> Iterator["Region"]:
        """From the top, in pieces of about `cells` cells whose heights divide by `multiple`."""
        step = max(1, cells // (64 * max(len(self.words), 1) * multiple)) * multiple
        for top in range(self.top, self.bottom, step):
            yield self._replace(top=top, rows=min(step, self.bottom - top))

    def tiles(self, cells: int = STRIP_CELLS) -> Iterator["Region"]:
        """As `strips`, but a row of more than `cells` is cut too, between words."""
        edges = [self.left, *range(self.left // 64 * 64 + cells, self.right, cells), self.right]
        for strip in self.strips(cells):
            for left, right in pairwise(edges):
                yield strip._replace(left=left, columns=right - left)


NOWHERE = Region(0, 0, 0, 0)

RegionLike = tuple[int, int, int, int] | None
ShapeLike = int | tuple[int, int]


def rows_and_columns(shape: ShapeLike, what: str, longest_side: int) -> tuple[int, int]:
    """`shape`, checked. One number means a square."""
    given = shape.tolist() if isinstance(shape, np.ndarray) else shape
    sides = given if isinstance(given, tuple | list) else (given, given)
    if len(sides) != 2:
        raise InputError(f"{what}'s shape is (rows, columns), not {shape!r}")
    return (
        whole_number(sides[0], f"{what}'s height", 1, longest_side),
        whole_number(sides[1], f"{what}'s width", 1, longest_side),
    )
