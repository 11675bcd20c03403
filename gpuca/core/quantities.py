"""Checking, rounding and printing values."""

__lazy_modules__ = ["secrets"]

import re
import secrets
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from gpuca.core.team import Team
from gpuca.errors import InputError


def whole_number(value: object, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value` as an int. A whole float such as 1e6 will do."""
    whole = isinstance(value, Integral) or (
        isinstance(value, float | np.floating) and float(value).is_integer()
    )
    if not whole or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    number: int = int(value)  # type: ignore[call-overload]
    if number < least:
        raise InputError(f"{name} must be at least {least:,}, not {number:,}")
    if number > most:
        raise InputError(f"{name} must be at most {most:,}, not {number:,}")
    return number


def real_number(value: object, name: str, least: float, most: float) -> float:
    if not isinstance(value, Real) or value < least or not value <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    """One of `choices`, typed in either letter case."""
    if (choice := str(value).strip().lower()) not in choices:
        raise InputError(f"{name} must be {either(choices)}, not {value!r}")
    return choice


def plain_name(name: str) -> str:
    """The same for "Day & Night", "day-and-night" and "DayAndNight"."""
    return re.sub(r"[-\s_'\N{RIGHT SINGLE QUOTATION MARK}]", "", name.lower().replace("&", "and"))


def exactly(count: int, values: object, complaint: str) -> list[object]:
    """The items of a tuple, list or array that must have `count` of them."""
    given = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(given, tuple | list) or len(given) != count:
        raise InputError(f"{complaint}, not {values!r}")
    return list(given)


def either(choices: Collection[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def given_or_drawn_seed(seed: int | None, team: Team) -> int:
    return (
        team.from_one(lambda: secrets.randbits(32))
        if seed is None
        else whole_number(seed, "seed", 0, 2**64 - 1)
    )


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def format_bytes(count: int) -> str:
    units = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]
    power = min(max(count.bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{count / 1024**power:.4g} {units[power]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_size(shape: tuple[int, int]) -> str:
    """(rows, columns) as WIDTHxHEIGHT."""
    return f"{shape[1]}x{shape[0]}"
