"""Reading a rule as people write it."""

import base64
import re
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gpuca.core.numerals import tidied
from gpuca.core.quantities import plain_name, whole_number
from gpuca.errors import InputError
from gpuca.life.rules import ALIVE, MOST_STATES, SUFFIXES, Rule, cases_with, classes, map_places

RuleLike = str | ArrayLike

NAMES = {
    "Life": "B3/S23",
    "Conway": "B3/S23",
    "Conway's Life": "B3/S23",
    "Game of Life": "B3/S23",
    "2x2": "B36/S125",
    "34 Life": "B34/S34",
    "Amoeba": "B357/S1358",
    "Anneal": "B4678/S35678",
    "AntiLife": "B0123478/S01234678",
    "Assimilation": "B345/S4567",
    "Coagulations": "B378/S235678",
    "Coral": "B3/S45678",
    "Day & Night": "B3678/S34678",
    "Diamoeba": "B35678/S5678",
    "DryLife": "B37/S23",
    "EightLife": "B3/S238",
    "Flock": "B3/S12",
    "Fredkin": "B1357/S02468",
    "Gnarl": "B1/S1",
    "HighLife": "B36/S23",
    "HoneyLife": "B38/S238",
    "Live Free or Die": "B2/S0",
    "Life without Death": "B3/S012345678",
    "LongLife": "B345/S5",
    "Maze": "B3/S12345",
    "Mazectric": "B3/S1234",
    "Morley": "B368/S245",
    "Move": "B368/S245",
    "Pedestrian Life": "B38/S23",
    "Replicator": "B1357/S1357",
    "Seeds": "B2/S",
    "Serviettes": "B234/S",
    "Stains": "B3678/S235678",
    "Walled Cities": "B45678/S2345",
    "Just Friends": "B2-a/S12",
    "LeapLife": "B2n3/S23-q",
    "tlife": "B3/S2-i34q",
    "Brian's Brain": "/2/3",
    "Fireworks": "2/13/21",
    "Frogs": "12/34/3",
    "Star Wars": "345/2/4",
}
_BY_NAME = {plain_name(name): rule for name, rule in NAMES.items()}

_COUNTS = r"(?:[0-9](?:-?[aceijknqrtwyz]*))*"
_BIRTH, _SURVIVAL = f"(?P<birth>{_COUNTS})", f"(?P<survival>{_COUNTS})"
_STATES = r"(?:(?:/[cg]?|g)(?P<states>[0-9]{1,9}))?"
_SPELLINGS = (
    f"b{_BIRTH}(?:(?:/?s|/){_SURVIVAL})?{_STATES}",
    f"s{_SURVIVAL}(?:(?:/?b|/){_BIRTH})?{_STATES}",
    f"{_SURVIVAL}/b?{_BIRTH}{_STATES}",
    f"{_BIRTH}/s{_SURVIVAL}{_STATES}",
    f"g(?P<states>[0-9]{{1,9}})/?b{_BIRTH}/?s{_SURVIVAL}",
)
_MAP = r"(?i:map)([A-Za-z0-9+/]{86}|[A-Za-z0-9+/]{22}|[A-Za-z0-9+/]{6})(?:==)?(?:/([0-9]{1,9}))?"
_MAP_LENGTHS = dict(zip((86, 22, 6), SUFFIXES, strict=True))

_LONGEST = 400
_USUAL = "give the neighbour counts for birth and for survival, as in B3/S23"
_REFUSED = {
    r"r[0-9]+[,bc].*|[0-9]+(,[0-9]+){4}": "is a Larger than Life rule, which cannot be run",
    r"w[0-9]+": "is a Wolfram W rule, which cannot be run here; see `gpuca eca`",
    r".+(history|super|investigator)": "has History or Super states, which cannot be run",
    r"map[^ ]*": "is not a MAP rule, which has 86, 22 or 6 base64 characters",
    r"[bs][0-9].*[omp].*h": "is a non-totalistic hexagonal rule; give it as a MAP rule",
    r"(?![bs]([0-9/]|$))[a-z].*": f"is a rule table or an unknown name; {_USUAL}",
    r".*": f"is not a B/S rule: {_USUAL}",
}


def parse_rule(given: RuleLike) -> Rule:
    """From text, or from a table of the next state by state and neighbour count."""
    return _from_text(given) if isinstance(given, str) else _from_table(given)


@lru_cache
def _from_text(text: str) -> Rule:
    if len(compact := "".join(tidied(text).split())) > _LONGEST:
        raise InputError(f"the rule {text[:40]!r}... is too long to be a B/S rule")
    if re.search("[0-9]C[0-9]+$", compact) and not compact.upper().startswith(("MAP", "R")):
        raise InputError(f"the rule {text!r} is ambiguous: write /C for states, or c for corners")
    if match := re.fullmatch(_MAP, compact):
        neighbourhood = _MAP_LENGTHS[len(match[1])]
        bits = np.unpackbits(np.frombuffer(base64.b64decode(match[1] + "=="), np.uint8))
        places = map_places(neighbourhood, names_states=bool(match[2]))
        lives = sum(int(bits[place]) << case for case, place in enumerate(places))
        return _checked(lives, neighbourhood, int(match[2] or 2))

    compact = _BY_NAME.get(plain_name(text), compact).lower().replace("_", "/")
    for neighbourhood, suffix in SUFFIXES.items():
        # The suffix comes last, or before the number of states.
        rest, found = re.subn(f"{suffix.lower()}(?=(/[cg]?[0-9]+)?$)", "", compact, count=1)
        for spelling in _SPELLINGS * found:
            if match := re.fullmatch(spelling, rest):
                birth, survival = (
                    _cases(match[part] or "", neighbourhood, text) for part in ("birth", "survival")
                )
                lives = birth & ~ALIVE | survival & ALIVE
                return _checked(lives, neighbourhood, int(match["states"] or 2))
    reason = next(why for pattern, why in _REFUSED.items() if re.fullmatch(pattern, compact))
    raise InputError(f"the rule {text[:120]!r} {reason}")


def _cases(conditions: str, neighbourhood: int, text: str) -> int:
    cases = 0
    for count, minus, letters in re.findall("([0-9])(-?)([a-z]*)", conditions):
        if int(count) > (most := neighbourhood.bit_count()):
            raise InputError(
                f"the rule {text!r} is not a B/S rule: a cell has {most} neighbours; {_USUAL}"
            )
        known = classes(neighbourhood, int(count))
        if strangers := [letter for letter in letters if letter not in known]:
            raise InputError(f"the rule {text!r} has {count}{strangers[0]}, which does not exist")
        named = sum(known[letter] for letter in set(letters))
        cases |= named if letters and not minus else sum(known.values()) - named
    return cases


def _from_table(given: ArrayLike) -> Rule:
    by_columns = {each.bit_count() + 1: each for each in SUFFIXES}
    try:
        table = np.asarray(given, float)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.ndim != 2 or len(table) < 2 or table.shape[1] not in by_columns:
        raise InputError(
            f"{given!r:.80} is not a B/S rule or a table, which has a row for each state and a "
            "column for each of 9 neighbour counts (7 if hexagonal, 5 if von Neumann)"
        )
    neighbourhood, states = by_columns[table.shape[1]], len(table)
    lives = 0
    for (state, count), value in np.ndenumerate(table):
        otherwise = (state + 1) % states if state else 0
        if state < 2 and value == 1:
            lives |= cases_with(neighbourhood, count) & (ALIVE if state else ~ALIVE)
        elif value != otherwise:
            raise InputError(
                f"only Life-like and Generations tables can be run, so row {state}, column {count} "
                f"must be {'1 or ' * (state < 2)}{otherwise}, not {value:g}"
            )
    return _checked(lives, neighbourhood, states)


def _checked(lives: int, neighbourhood: int, states: int) -> Rule:
    rule = Rule(lives, neighbourhood, whole_number(states, "a rule's states", 2, MOST_STATES))
    if rule.has_b0 and states > 2:
        raise InputError(f"the rule {rule} cannot be run: a Generations rule may not have B0")
    return rule


CONWAY = parse_rule("B3/S23")
