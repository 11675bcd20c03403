"""The map whose orbits are followed, and the forms in which it is cheapest to iterate.

In every form, each constant is a product of one function of a and one of b. So a sample needs only
its column's entries in one table and its row's in another.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import real_number
from gpuca.errors import InputError

Reals = NDArray[np.floating[Any]]
Range = tuple[float, float]
Rates = NDArray[np.float64]


class Course(NamedTuple):
    """What an orbit goes through, whatever its rates."""

    word: str
    x0: float
    warmup: int
    iterations: int


class Form(ABC):
    """A map in some variable z, for one course. It restates kernels/lyapunov/orbits.h."""

    kernel_constants: dict[str, int]
    start: float
    """The first z, but for the letters' factors."""
    offset = 0.0
    """Added to the exponent, as are the letters' own offsets."""
    seepage = 0.0
    spelling: list[int]
    """The first constant of each step of the word."""
    constant_count: int

    @abstractmethod
    def along(self, course: Course) -> "Form":
        """The same kind, for another course."""

    @abstractmethod
    def factors(self, letter: str, rates: Rates, start: Rates, constants: Rates) -> float:
        """Fill in what one letter contributes to the start and to each constant, which are 1.

        Returns the weight with which the rate's logarithm joins the sum of the derivatives'.
        """

    @abstractmethod
    def step(
        self, z: Reals, constants: list[Reals], steps: list[int], product: Reals | None
    ) -> None:
        """In place, multiplying any `product` by the derivatives."""

    def has_escaped(self, z: Reals) -> NDArray[np.bool_] | bool:
        return False


class LogisticMap:
    """x' = r x (1 - x)"""

    highest_rate = 100
    # In any order, these rates keep every orbit from `calm_x0` stable and away from a flat spot.
    calm_rates, calm_x0 = (2.5, 2.8), 0.6

    _LONGEST_QUADRATIC_WORD = 32
    # The quadratic form is as accurate near x = 0 as elsewhere, and no more. That is too little for
    # orbits that linger there, and so close to r = 4 it could push one out of the interval.
    _LOWEST_QUADRATIC_RATE = 1.5
    _HIGHEST_SAFE_RATE: ClassVar = {"float32": 4 - 2e-6, "float64": 4 - 1e-12}
    _SEEPAGE: ClassVar = {"float32": 1e-30, "float64": 1e-290}
    _LONGEST_SINKING_FLOAT32_WORD = 48

    def checked_x0(self, x0: float) -> float:
        if (x0 := real_number(x0, "x0", 0, 1)) in (0, 1):
            raise InputError(f"x0 must lie between 0 and 1; an orbit from {x0:g} stays at 0")
        return x0

    def suits_float32(self, course: Course, rates: Range, fixed_rates: list[float]) -> bool:
        """Not if orbits would sink to 0 that should have come back."""
        may_sink = rates[0] < 1 and len(course.word) > self._LONGEST_SINKING_FLOAT32_WORD
        # At r = 4, rounding soon puts a float32 orbit on 1, and then on 0 for good.
        may_stick = any(abs(rate - 4) < 1e-5 for rate in fixed_rates)
        return not (may_sink or may_stick or _starts_near_an_end(course))

    def form_for(self, course: Course, rates: Range, precision: str) -> Form:
        """`rates` are the lowest and the highest that any orbit meets."""
        may_escape = rates[1] > self._HIGHEST_SAFE_RATE[precision]
        if (
            len(course.word) <= self._LONGEST_QUADRATIC_WORD
            and rates[0] >= self._LOWEST_QUADRATIC_RATE
            and not (may_escape or _starts_near_an_end(course))
            and course.warmup > 0  # the first derivative may be 0, and the floor is on 1 - 2x
        ):
            return QuadraticForm(course)
        # It keeps orbits that die out from slow subnormal numbers. There is none if a rate reaches
        # 4, which can put an orbit exactly on 0, to stay there.
        seepage = self._SEEPAGE[precision] if rates[0] < 1 and not may_escape else 0
        return DirectForm(course, may_escape, seepage)


LOGISTIC = LogisticMap()


def _starts_near_an_end(course: Course) -> bool:
    return not 1e-3 < course.x0 < 1 - 1e-3


class QuadraticForm(Form):
    """The logistic map with one multiply-add a step.

    With z = k (x - 1/2), and a factor k for each place in the word such that k' = k^2 / r, the map
    is z' = c - z^2, where c = k' (r/4 - 1/2). The factors that repeat with the word are
    ln k[n] = ln r[n] / 2 + ln r[n+1] / 4 + ..., and the derivative is 2 z k / k', whose factors
    cancel along the orbit.
    """

    offset = math.log(2)

    def __init__(self, course: Course) -> None:
        self._course, self.start = course, course.x0 - 0.5
        self.kernel_constants = {"QUADRATIC": 1, "MAY_ESCAPE": 0}
        self.constant_count = len(course.word)
        self.spelling = list(range(self.constant_count))

    def along(self, course: Course) -> Form:
        return QuadraticForm(course)

    def factors(self, letter: str, rates: Rates, start: Rates, constants: Rates) -> float:
        word, _, warmup, iterations = self._course
        is_letter, size = np.array([each == letter for each in word]), len(word)
        halves = 0.5 ** np.arange(1, size + 1) / (1 - 0.5**size)
        powers = np.array([np.roll(is_letter, -place) @ halves for place in range(size)])
        np.exp(np.roll(powers, -1)[:, None] * np.log(rates)[:, None], out=constants)
        start[:] = constants[:, -1]
        constants[:, is_letter] *= (rates / 4 - 0.5)[:, None]
        return float(powers[warmup % size] - powers[(warmup + iterations) % size])

    def step(
        self, z: Reals, constants: list[Reals], steps: list[int], product: Reals | None
    ) -> None:
        for index in steps:
            if product is not None:
                product *= z
            np.square(z, out=z)
            np.subtract(constants[index], z, out=z)


class DirectForm(Form):
    """The logistic map in z = 2x, so that z' = z (r - z r/2) and the derivative is r (1 - z)."""

    def __init__(self, course: Course, may_escape: bool, seepage: float) -> None:
        self._course, self._letters = course, sorted(set(course.word))
        self.start, self.seepage, self._may_escape = 2 * course.x0, seepage, may_escape
        self.kernel_constants = {"QUADRATIC": 0, "MAY_ESCAPE": int(may_escape)}
        self.constant_count = 2 * len(self._letters)
        self.spelling = [2 * self._letters.index(letter) for letter in course.word]

    def along(self, course: Course) -> Form:
        return DirectForm(course, self._may_escape, self.seepage)

    def factors(self, letter: str, rates: Rates, start: Rates, constants: Rates) -> float:
        word, _, warmup, iterations = self._course
        if letter in word:
            index = 2 * self._letters.index(letter)
            constants[:, index], constants[:, index + 1] = rates, -rates / 2
        words, rest = divmod(iterations, len(word))
        return words * word.count(letter) + (2 * word)[warmup % len(word) :][:rest].count(letter)

    def step(
        self, z: Reals, constants: list[Reals], steps: list[int], product: Reals | None
    ) -> None:
        factor = aligned(z)
        for index in steps:
            if product is not None:
                product *= np.subtract(1, z, out=factor)
            z *= np.subtract(z, 2, out=factor)
            z *= constants[index + 1]
            if self.seepage:
                z += self.seepage
            if self._may_escape:
                z[z > 2] = np.inf

    def has_escaped(self, z: Reals) -> NDArray[np.bool_]:
        return ~((z >= 0) & (z <= 2))


def aligned(row: Reals) -> Reals:
    """A copy that starts on a cache line, where NumPy's loops run fastest."""
    room = np.empty(row.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: row.nbytes].view(row.dtype)
    copy[:] = row
    return copy
