"""Numbers as people type them, in options and in files. What is not one raises ValueError."""

import re
import unicodedata
from fractions import Fraction

_DASHES = dict.fromkeys([*range(0x2010, 0x2015), ord("\N{MINUS SIGN}")], "-")
_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9, "%": -2}
_PLAIN = re.compile(r"([-+]?[0-9_]*+\.?[0-9_]*+(?:e[-+]?[0-9]{1,3})?) ?([kmg%]?)")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.'])[0-9]{3}(\1[0-9]{3})*")


def tidied(text: str) -> str:
    """With ASCII for the spaces, dashes and digits that come from documents and other keyboards."""
    # A superscript would become a digit, and 10² would be 102.
    kept = (
        c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text
    )
    return "".join(kept).translate(_DASHES).strip()


def typed_number(text: str) -> float:
    """Such as 0.25, 1/4, 25%, 1e6 or 50M. A lone comma might be a decimal point, and is refused."""
    dividend, is_ratio, divisor = tidied(text).partition("/")
    if is_ratio and "%" in text:
        raise ValueError(text)
    try:
        return float(_exact(dividend, ".") / (_exact(divisor, ".") if is_ratio else 1))
    except ArithmeticError:
        raise ValueError(text) from None


def typed_integer(text: str) -> int:
    """Such as 1_000_000, 1,000,000, 1e6 or 1M. 5.000 might be five thousand, and is refused."""
    if (number := _exact(tidied(text), ",")).denominator != 1:
        raise ValueError(text)
    return int(number)


def _exact(text: str, usual: str) -> Fraction:
    """`usual` is the mark that is not in doubt when it stands once, before three digits."""
    text = text.strip().lower()
    if grouped := _GROUPED.fullmatch(text):
        mark, is_repeated = grouped.groups()
        if not is_repeated and mark in ",." and mark != usual:
            raise ValueError(text)
        if is_repeated or mark != ".":
            text = text.replace(mark, "")
    if not (match := _PLAIN.fullmatch(text)):
        raise ValueError(text)
    return Fraction(match[1]) * Fraction(10) ** _EXPONENTS[match[2]]


def listed(text: str) -> list[str]:
    """The items between commas. What looks like one number, such as 60,000, is refused."""
    items = [item.strip() for item in text.strip().removesuffix(",").split(",")]
    if re.match("[-+]?[1-9]", items[0]) and any(re.fullmatch("0[0-9]{2}", i) for i in items[1:]):
        raise ValueError(text)
    return items
