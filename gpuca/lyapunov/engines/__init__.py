"""What the kernel driver and the NumPy fallback both do, and the tables from which they do it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.lyapunov.maps import Form, Range, Reals
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.sampling import Axis, Sampling
from gpuca.lyapunov.view import View
from gpuca.media import Pixels

# A table's rows. The offset is added to the exponent; the others are multiplied.
START_ROW, OFFSET_ROW, FIRST_CONSTANT_ROW = range(3)


STRETCH = {"float32": 24, "float64": 96}

# A lap finds every period that divides it, so it is a highly composite number of words.
_WORDS_A_LAP = (1, 2, 4, 6, 12, 24, 48)
_SHORTEST_LAP = 48


@dataclass(frozen=True)
class Orbits:
    view: View
    precision: str
    rates: Range
    """The lowest and the highest that any orbit meets."""
    like: Form | None = None
    """A form whose kind is to be taken, whatever would suit the view."""

    @classmethod
    def of(cls, sampling: Sampling, precision: str) -> "Orbits":
        return cls(sampling.view, precision, sampling.rates)

    @cached_property
    def form(self) -> Form:
        course = self.view.course._replace(word=self.word)
        if self.like is not None:
            return self.like.along(course)
        return self.view.map.form_for(course, self.rates, self.precision)

    @cached_property
    def word(self) -> str:
        return _root(self.view.word)

    @cached_property
    def lap(self) -> int:
        """The steps after which an orbit is compared with where it was."""
        size = len(self.word)
        return next(words * size for words in _WORDS_A_LAP if words * size >= _SHORTEST_LAP)

    @cached_property
    def spelling(self) -> list[int]:
        """The first constant of each step, for a lap from any place in the word."""
        return self.form.spelling * (self.lap // len(self.word) + 1)

    @property
    def warmup_place(self) -> int:
        return self.view.warmup % len(self.word)

    @property
    def lap_place(self) -> int:
        """Where in the word the measured laps begin, and the orbit ends."""
        return self.view.steps % len(self.word)

    def table(self, axis: Axis, pixels: ArrayLike) -> Reals:
        """Some pixels of an axis, as [sample in the pixel][table row][pixel]."""
        table = self._letter_table(axis.letter, axis.rates(pixels))
        if axis.letter == self.view.axes[1]:
            table[:, START_ROW] *= self.form.start
            table[:, OFFSET_ROW] += self.form.offset
            for letter, rate in self.view.fixed.items():
                table = combined(table, self._letter_table(letter, np.array([[rate]])), axis=1)
        return table.astype(self.precision, copy=False)

    def _letter_table(self, letter: str, rates: NDArray[np.float64]) -> Reals:
        """What one letter contributes to each row."""
        table = np.ones((len(rates), FIRST_CONSTANT_ROW + self.form.constant_count, rates.shape[1]))
        weight = self.form.factors(
            letter, rates, table[:, START_ROW], table[:, FIRST_CONSTANT_ROW:]
        )
        table[:, OFFSET_ROW] = weight / self.view.iterations * np.log(rates)
        return table


def combined(first: Reals, second: Reals, axis: int) -> Reals:
    """The table of two tables' letters together. Their rows lie along `axis`."""
    offsets = (slice(None),) * axis + (OFFSET_ROW,)
    table = first * second
    table[offsets] = first[offsets] + second[offsets]
    return table


def _root(word: str) -> str:
    """The shortest word that repeats to make this one."""
    return word[: (word + word).index(word, 1)]


TellShare = Callable[[float], None]
"""Told now and then what share of a tile is done."""


class Engine(Protocol):
    """Makes a tile from the tables of its columns and of its rows."""

    def exponents(self, across: Reals, down: Reals, report: TellShare) -> Reals: ...

    def pixels(
        self, across: Reals, down: Reals, colouring: Colouring, report: TellShare
    ) -> Pixels: ...
