"""Rectangles of cells or pixels."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpuca.errors import InputError
from gpuca.quantities import ceil_div, exactly, format_size, whole_number

# The host handles this many cells at a time, so its memory does not grow with the board.
STRIP_CELLS = 1 << 21


class Region(NamedTuple):
    """A part of a board or picture. Any tuple (top, left, rows, columns) will do instead."""

    top: int
    left: int
    rows: int
    columns: int

    @classmethod
    def within(
        cls, shape: tuple[int, int], region: "RegionLike" = None, whole: str = "board"
    ) -> "Region":
        """`region`, checked against a `whole` of `shape`. None means all of it."""
        if region is None:
            return cls(0, 0, *shape)
        given = exactly(4, region, "a region is (top, left, rows, columns)")
        checked = cls._make(
            whole_number(value, f"the region's {field}", least)
            for value, field, least in zip(given, cls._fields, (0, 0, 1, 1), strict=True)
        )
        if checked.bottom > shape[0] or checked.right > shape[1]:
            raise InputError(
                f"the {format_size(checked.shape)} region at x={checked.left}, y={checked.top} "
                f"reaches outside the {format_size(shape)} {whole}"
            )
        return checked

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

    def strips(self, cells: int = STRIP_CELLS, multiple: int = 1) -> Iterator["Region"]:
        """From the top, in pieces of about `cells` cells whose heights divide by `multiple`."""
        step = max(1, cells // (64 * len(self.words) * multiple)) * multiple
        for top in range(self.top, self.bottom, step):
            yield self._replace(top=top, rows=min(step, self.bottom - top))

    def tiles(self, cells: int = STRIP_CELLS) -> Iterator["Region"]:
        """As `strips`, but a row of more than `cells` is cut too, between words."""
        edges = [self.left, *range(self.left // 64 * 64 + cells, self.right, cells), self.right]
        for strip in self.strips(cells):
            for left, right in pairwise(edges):
                yield strip._replace(left=left, columns=right - left)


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
