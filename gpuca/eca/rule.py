"""The 256 rules, and what is known about each."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from gpuca.core.quantities import whole_number
from gpuca.errors import InputError, advice

# Each family by its smallest rule; the other 65 are of class 2. From table 2 of G. J. Martinez,
# "A note on elementary cellular automata classification" (2013), as public programs quote it.
_FAMILIES = {
    1: (0, 8, 32, 40, 128, 136, 160, 168),
    3: (18, 22, 30, 45, 60, 90, 105, 122, 126, 146, 150),
    4: (41, 54, 106, 110),
}
_BEHAVIOURS = {1: "uniform", 2: "periodic", 3: "chaotic", 4: "complex"}


def refuse_a_table(rule: object) -> None:
    """Eight 0s and 1s are a rule's table, which people write in both orders."""
    given = rule.tolist() if isinstance(rule, np.ndarray) else rule
    if not isinstance(given, str | list | tuple) or len(given) != 8:
        return
    if all(isinstance(each, str | Real) and each in (0, 1, "0", "1") for each in given):
        digits = "".join(str(int(each)) for each in given)
        raise InputError(
            f"{digits} looks like a rule's table; give its number, which is {int(digits, 2)} if it "
            f"runs from 111 down to 000, and {int(digits[::-1], 2)} if it runs up"
        )


def rule_number(value: object) -> int:
    if isinstance(value, ElementaryRule):
        return value.number
    if isinstance(value, str):
        refuse_a_table(value)
    try:
        return whole_number(
            int(value) if isinstance(value, str) and value.isdecimal() else value,
            "the rule",
            0,
            255,
        )
    except InputError:
        raise InputError(
            f"an elementary rule is a number from 0 to 255, not {value!r:.40}"
            + advice(python="for every rule, give range(256)", command="for every rule, give `all`")
        ) from None


@dataclass(frozen=True)
class ElementaryRule:
    """A rule in Wolfram's numbering: bit n is the next state of the neighbourhood that spells n."""

    number: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "number", rule_number(self.number))

    @property
    def table(self) -> dict[str, int]:
        """The next state for each neighbourhood, from "111" down to "000"."""
        return {f"{case:03b}": self.number >> case & 1 for case in range(7, -1, -1)}

    @property
    def mirror(self) -> int:
        """The rule with left and right exchanged."""
        return sum(state << int(case[::-1], 2) for case, state in self.table.items())

    @property
    def complement(self) -> int:
        """The rule with live and dead exchanged."""
        return sum((1 - state) << 7 - int(case, 2) for case, state in self.table.items())

    @property
    def equivalents(self) -> list[int]:
        """Its family under both exchanges, itself included."""
        both = ElementaryRule(self.mirror).complement
        return sorted({self.number, self.mirror, self.complement, both})

    @property
    def wolfram_class(self) -> int:
        smallest = self.equivalents[0]
        return next((kind for kind, rules in _FAMILIES.items() if smallest in rules), 2)

    def __str__(self) -> str:
        return (
            f"Rule {self.number}: class {self.wolfram_class} ({_BEHAVIOURS[self.wolfram_class]}), "
            f"mirror {self.mirror}, complement {self.complement}, "
            f"both {ElementaryRule(self.mirror).complement}\n"
            f"{' '.join(self.table)}\n {'   '.join(map(str, self.table.values()))}"
        )
