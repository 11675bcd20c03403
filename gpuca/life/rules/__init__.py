"""A rule, and the name under which Golly knows it.

A cell and its eight neighbours have 512 cases. A case is a number whose bits, from the top, are the
nine cells in reading order. A set of cases is an int with one bit a case.
"""

import base64
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from gpuca.bits.packing import layers_for

CASES = range(512)
EVERY_CASE = 2**512 - 1
CENTRE = 0b000_010_000

MOORE, HEXAGONAL, VON_NEUMANN = 0b111_101_111, 0b110_101_011, 0b010_101_010
SUFFIXES = {MOORE: "", HEXAGONAL: "H", VON_NEUMANN: "V"}

# The neighbours clockwise from north, and one arrangement of them for each of Hensel's letters.
_RING = (128, 64, 8, 1, 2, 4, 32, 256)
_ARRANGEMENTS = {
    1: "c1 e0",
    2: "a01 c13 e02 i04 k03 n15",
    3: "a012 c135 e024 i017 j016 k025 n013 q015 r014 y035",
    4: "a0123 c1357 e0246 i0134 j0146 k0136 n0137 q0125 r0124 t0147 w0156 y0135 z0145",
}


@cache
def cases_with(cells: int, count: int) -> int:
    """The cases in which `count` of `cells` are alive."""
    return sum(1 << case for case in CASES if (case & cells).bit_count() == count)


ALIVE = cases_with(CENTRE, 1)


@cache
def classes(neighbourhood: int, count: int) -> dict[str, int]:
    """The cases with `count` neighbours, by Hensel's letter, or under "" if there are none."""
    if neighbourhood != MOORE or count in (0, 8):
        return {"": cases_with(neighbourhood, count)}
    found = {}
    for letter, *places in map(list, _ARRANGEMENTS[min(count, 8 - count)].split()):
        images = {
            sum(_RING[(sense * int(place) + turn) % 8] for place in places) ^ MOORE * (count > 4)
            for sense in (1, -1)
            for turn in (0, 2, 4, 6)
        }
        found[letter] = sum(1 << case | 1 << (case | CENTRE) for case in images)
    return found


def map_places(neighbourhood: int, names_states: bool) -> list[int]:
    """For each case, its place in a MAP rule, which lists only the cells that matter."""
    cells = [1 << bit for bit in range(9) if (neighbourhood | CENTRE) >> bit & 1]
    if neighbourhood == HEXAGONAL and not names_states:
        cells = cells[5:] + cells[2:5] + cells[:2]  # here alone, Golly lists the bottom row first
    return [sum(bool(case & cell) << i for i, cell in enumerate(cells)) for case in CASES]


MOST_STATES = 256


@dataclass(frozen=True)
class Rule:
    """State 0 is dead and 1 is alive. Later ones are dying: each leads to the next, then to 0."""

    lives: int
    """The set of cases after which the cell is alive, unless it is dying."""
    neighbourhood: int = MOORE
    states: int = 2

    reach = 1
    """The furthest that one generation can carry a change, in cells."""

    @property
    def layers(self) -> int:
        return layers_for(self.states)

    @property
    def neighbours(self) -> list[tuple[int, int]]:
        """Where they are from a cell, as (down, right)."""
        places = product((-1, 0, 1), (-1, 0, 1))
        return [place for i, place in enumerate(places) if self.neighbourhood & 256 >> i]

    @property
    def has_b0(self) -> bool:
        return bool(self.lives & 1)

    def background(self, generation: int) -> bool:
        """Whether empty space is alive, by Golly's convention for B0."""
        return self.has_b0 and (bool(self.lives >> CASES[-1]) or generation % 2 == 1)

    def table(self) -> list[list[int]] | None:
        """The next state by state and neighbour count, unless more than the count matters."""
        counts = range(self.neighbourhood.bit_count() + 1)
        rows = [[state and (state + 1) % self.states] * len(counts) for state in range(self.states)]
        for state, count in product((0, 1), counts):
            cases = cases_with(self.neighbourhood, count) & (ALIVE if state else ~ALIVE)
            if self.lives & cases == cases:
                rows[state][count] = 1
            elif self.lives & cases:
                return None
        return rows

    def __str__(self) -> str:
        return self._name

    @cached_property
    def _name(self) -> str:
        birth, survival = self._conditions(~ALIVE), self._conditions(ALIVE)
        states, suffix = f"/{self.states}" * (self.states > 2), SUFFIXES[self.neighbourhood]
        if birth is None or survival is None:
            places = dict(zip(map_places(self.neighbourhood, bool(states)), CASES, strict=True))
            bits = np.packbits([self.lives >> places[i] & 1 for i in range(len(places))])
            return f"MAP{base64.b64encode(bits.tobytes()).decode().rstrip('=')}{states}"
        return f"{survival}/{birth}{states}{suffix}" if states else f"B{birth}/S{survival}{suffix}"

    def _conditions(self, centre: int) -> str | None:
        """Counts and letters at their shortest, if they can say when such a cell lives."""
        text, covered = "", 0
        for count in range(self.neighbourhood.bit_count() + 1):
            letters = classes(self.neighbourhood, count)
            chosen = [key for key, cases in letters.items() if not cases & centre & ~self.lives]
            others = [key for key in letters if key not in chosen]
            covered |= sum(letters[key] for key in chosen)
            if chosen:
                ways = ["".join(chosen), "-" + "".join(others)] if others else [""]
                text += f"{count}{min(ways, key=len)}"
        return text if covered & centre == self.lives & centre else None
