"""What a Lyapunov fractal is a picture of: a word, a rectangle of rates, and how to iterate."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from string import ascii_letters, ascii_uppercase
from typing import Any, TypedDict, Unpack

from gpuca.core.quantities import exactly, one_of, real_number, whole_number
from gpuca.errors import InputError, advice
from gpuca.lyapunov.maps import LOGISTIC, Course, Range

LONGEST_WORD = 1000
MOST_STEPS = 10**7
# Any lower, and a fixed rate would round to 0 in float32.
_LOWEST_FIXED_RATE = 1e-30


class ViewOptions(TypedDict, total=False):
    word: str
    a: Range
    b: Range
    warmup: int
    iterations: int
    x0: float
    fixed: Mapping[str, float]
    horizontal: str
    proportions: float


@dataclass(frozen=True)
class View:
    word: str
    a: Range
    b: Range
    warmup: int
    iterations: int
    x0: float
    fixed: dict[str, float]
    horizontal: str
    proportions: float
    """Width over height."""

    map = LOGISTIC

    @classmethod
    def checked(
        cls,
        word: str,
        a: Range,
        b: Range,
        warmup: int,
        iterations: int,
        x0: float,
        fixed: Mapping[str, float] | None,
        horizontal: str,
        proportions: float | None,
    ) -> "View":
        a, b, fixed = _range(a, "a"), _range(b, "b"), _fixed(fixed)
        x0 = cls.map.checked_x0(x0)
        horizontal = one_of(horizontal, "the horizontal axis", ("a", "b"))
        if proportions is None:
            proportions = length(a) / length(b) if horizontal == "a" else length(b) / length(a)
        return cls(
            _word(word, fixed),
            a,
            b,
            whole_number(warmup, "warmup", 0, MOST_STEPS),
            whole_number(iterations, "iterations", 1, MOST_STEPS),
            x0,
            fixed,
            horizontal,
            real_number(proportions, "the view's width over its height", 1e-20, 1e20),
        )

    def changed(self, **changes: Unpack[ViewOptions]) -> "View":
        """Fixed rates add to those there are. New ranges or axes bring their own proportions."""
        fixed = self.fixed | _fixed(changes.get("fixed"))
        fields: dict[str, Any] = {**asdict(self), **changes, "fixed": fixed}
        view = self.checked(**fields)
        if view.has_ranges_of(self) or "proportions" in changes:
            return view
        fields["proportions"] = None
        return self.checked(**fields)

    def has_ranges_of(self, other: "View") -> bool:
        return (self.a, self.b, self.horizontal) == (other.a, other.b, other.horizontal)

    @property
    def course(self) -> Course:
        return Course(self.word, self.x0, self.warmup, self.iterations)

    @property
    def steps(self) -> int:
        return self.warmup + self.iterations

    @property
    def axes(self) -> tuple[str, str]:
        """The horizontal letter and the vertical one."""
        return ("A", "B") if self.horizontal == "a" else ("B", "A")


def length(ends: Range) -> float:
    return abs(ends[1] - ends[0])


def _range(ends: object, name: str) -> Range:
    first, last = (
        real_number(end, f"each end of {name}", 0, View.map.highest_rate)
        for end in exactly(2, ends, f"{name} is a range such as (2, 4)")
    )
    if first == last:
        raise InputError(
            f"the range of {name}, from {first!r} to {last!r}, is empty; to hold a rate still, "
            "write C in the word and give C a fixed value"
        )
    return first, last


def _fixed(fixed: Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(fixed, Mapping | None):
        raise InputError(f'fixed gives letters their values, as {{"C": 3.5}}, not {fixed!r}')
    checked: dict[str, float] = {}
    for name, value in (fixed or {}).items():
        if (letter := str(name).strip().upper()) not in set(ascii_uppercase[2:]):
            raise InputError(f"only the letters C to Z take fixed values, not {name!r}")
        checked[letter] = real_number(value, letter, _LOWEST_FIXED_RATE, View.map.highest_rate)
    return checked


def _word(word: object, fixed: Mapping[str, float]) -> str:
    letters = "".join(word.split()) if isinstance(word, str) else ""
    if not letters:
        raise InputError(f"the word is made of A and B, such as AABAB, not {word!r}")
    if len(letters) > LONGEST_WORD:
        raise InputError(f"a word has at most {LONGEST_WORD:,} letters, not {len(letters):,}")
    for letter in letters:
        if letter not in ascii_letters:
            raise InputError(f"the word is made of the letters A to Z, and cannot hold {letter!r}")
        if (name := letter.upper()) not in ("A", "B", *fixed):
            raise InputError(
                f"the letter {name} in the word has no value; A and B are the axes, and any other "
                "needs one"
                + advice(python=f'give fixed={{"{name}": 3.5}}', command=f"add --fixed {name}=3.5")
            )
    return letters.upper()
