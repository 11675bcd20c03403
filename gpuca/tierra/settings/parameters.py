"""Tierra's parameters: their names, defaults and ranges."""

import difflib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gpuca.core.numerals import typed_integer, typed_number
from gpuca.core.quantities import real_number, whole_number
from gpuca.errors import InputError
from gpuca.tierra.state import NO_LIMIT

Parameters = dict[str, NDArray[Any]]
"""Every parameter that matters, with a value for each soup."""

Given = Mapping[str, Any] | Sequence[Mapping[str, Any]]

BIRTH_OPERATORS = tuple(
    f"GenPer{name}"
    for name in (
        "DivMut",
        "CroInsSamSiz",
        "CroIns",
        "InsIns",
        "DelIns",
        "CroSeg",
        "InsSeg",
        "DelSeg",
    )
)
# The bits that each turns on.
WATCHES = {"WatchExe": 0x1F << 2, "WatchTem": 0x3FF << 7, "WatchMov": 0x7FFF << 17}
LARGEST_SOUP = 2**27
LONGEST_PHOTON_WORD = 80

Check = Callable[[Any, str], Any]


@dataclass(frozen=True)
class _Parameter:
    check: Check
    stock: Any
    built_in: Any = None
    """What a soup_in gets if it has no such line, where that differs from the stock value."""


def _whole(least: int = 0, most: int = NO_LIMIT) -> Check:
    return partial(whole_number, least=least, most=most)


def _real(least: float = 0, most: float = 1e9) -> Check:
    return partial(real_number, least=least, most=most)


def _switch(value: Any, name: str) -> int:
    return whole_number(int(value) if isinstance(value, bool | np.bool_) else value, name, 0, 1)


def _flag(value: Any, name: str) -> int:
    """Anything but 0 is on."""
    return int(
        real_number(int(value) if isinstance(value, np.bool_) else value, name, -1e9, 1e9) != 0
    )


def _operator_rate(value: Any, name: str) -> int:
    if (rate := whole_number(value, name, 0, NO_LIMIT)) == 1:
        raise InputError(f"{name} = 1 would repeat for ever; give 2 or more, or 0 for never")
    return rate


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise InputError(f"{name} must be text, not {value!r}")
    return os.fspath(value)


def _photon_word(value: Any, name: str) -> str:
    if not 1 <= len(word := _text(value, name)) <= LONGEST_PHOTON_WORD:
        raise InputError(f"{name} must have 1 to {LONGEST_PHOTON_WORD} letters, not {len(word)}")
    return word


def _new_soup(value: Any, name: str) -> int:
    if not _switch(value, name):
        raise InputError(f"{name} = 0 resumes from Tierra's core_out, which gpuca does not read")
    return 1


_PARAMETERS = {
    "SoupSize": _Parameter(_whole(2, LARGEST_SOUP), 60000),
    "seed": _Parameter(_whole(0, 2**63 - 1), 0),
    "new_soup": _Parameter(_new_soup, 1),
    "alive": _Parameter(_whole(), 0, 500),
    "AliveGen": _Parameter(_switch, 0, 1),
    "DropDead": _Parameter(_whole(), 5),
    "GenebankPath": _Parameter(_text, "", "gb/"),
    "IMapFile": _Parameter(_text, "opcode.map"),
    # The slicers
    "SliceStyle": _Parameter(_whole(0, 2), 2),
    "SliceSize": _Parameter(_whole(), 25),
    "SizDepSlice": _Parameter(_switch, 0, 1),
    "SlicePow": _Parameter(_real(0, 16), 1.0),
    "SlicFixFrac": _Parameter(_real(), 0.0),
    "SlicRanFrac": _Parameter(_real(), 2.0),
    "PhotonPow": _Parameter(_real(0, 16), 1.5),
    "PhotonWidth": _Parameter(_whole(1, 1024), 8),
    "PhotonWord": _Parameter(_photon_word, "chlorophill"),
    # The reaper
    "ReapRndProp": _Parameter(_real(0, 1), 0.3, 0.0),
    "LazyTol": _Parameter(_whole(0, 100_000_000), 10, 5),
    "DistFreq": _Parameter(_real(-1e9, 1000), -0.3, 0.3),
    "DistProp": _Parameter(_real(0, 1), 0.2),
    "EjectRate": _Parameter(_whole(), 0, 50),
    "NumCellsMin": _Parameter(_whole(1), 1),
    # Memory
    "MalMode": _Parameter(_whole(0, 6), 1, 2),
    "MalTol": _Parameter(_real(), 20.0, 5.0),
    "MalReapTol": _Parameter(_switch, 1),
    "MalSamSiz": _Parameter(_switch, 0),
    "MaxMalMult": _Parameter(_real(), 3.0),
    "DeadMemInit": _Parameter(_whole(0, 2), 0),
    "MemModeFree": _Parameter(_whole(0, 7), 0),
    "MemModeMine": _Parameter(_whole(0, 7), 0),
    "MemModeProt": _Parameter(_whole(0, 7), 2),
    # Division and search
    "MinCellSize": _Parameter(_whole(1), 12),
    "MinGenMemSiz": _Parameter(_whole(1), 12),
    "MovPropThrDiv": _Parameter(_real(), 0.7),
    "DivSameSiz": _Parameter(_switch, 0),
    "DivSameGen": _Parameter(_switch, 0),
    "MinTemplSize": _Parameter(_whole(), 1),
    "SearchLimit": _Parameter(_real(), 5.0),
    "AbsSearchLimit": _Parameter(_whole(), 0),
    # Variation
    "GenPerBkgMut": _Parameter(_real(), 32.0, 16.0),
    "GenPerFlaw": _Parameter(_real(), 32.0),
    "GenPerMovMut": _Parameter(_real(), 0.0, 8.0),
    **{name: _Parameter(_operator_rate, 32, 64) for name in BIRTH_OPERATORS},
    "MutBitProp": _Parameter(_real(0, 1), 0.2),
    "MateSizeEp": _Parameter(_whole(), 2, 1),
    # Observation
    "GeneBnker": _Parameter(_flag, 0),
    "DiskBank": _Parameter(_flag, 1),
    "SavMinNum": _Parameter(_whole(), 10, 2),
    "SavThrMem": _Parameter(_real(), 0.02, 0.015),
    "SavThrPop": _Parameter(_real(), 0.02, 0.015),
    **{name: _Parameter(_flag, 0) for name in WATCHES},
}

# These log or debug, or belong to other instruction sets or to the network version.
_WITHOUT_EFFECT = frozenset(
    name
    for group in (
        "CumGeneBnk DiskOut BrkupSiz TierraLog OutPath SaveFreq SavRenewMem MaxFreeBlocks",
        "debug hangup FindTimeM FindTimeI",
        "JmpSouTra JumpTrackProb MaxCpuPerCell PutLimit",
        "MaxIOBufSiz MaxGetBufSiz MaxPutBufSiz MaxSigBufSiz",
        "ApocalypseFreq ApocFixFrac ApocRanFrac LocalPort map_fn TierraNice",
    )
    for name in group.split()
)
# The network version has many more, which are told by a word in their names.
_OF_THE_NETWORK = re.compile("(?:Ping|Net|IP|Port|Server|Apoc|Surf|Beagle|Bandwidth)(?![a-z])|Log$")

STOCK = {name: each.stock for name, each in _PARAMETERS.items()}
BUILT_IN = STOCK | {n: p.built_in for n, p in _PARAMETERS.items() if p.built_in is not None}


class ReadOnly(dict[str, NDArray[Any]]):
    """A batch's parameters. A change could have no effect, so it is refused."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__({name: np.broadcast_to(v, v.shape) for name, v in parameters.items()})

    def _refuse(self, *_arguments: object, **_named: object) -> NoReturn:
        raise InputError("a batch's parameters are fixed; start another with params={...}")

    __setitem__ = __delitem__ = __ior__ = update = pop = popitem = clear = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def matters(name: object) -> bool:
    """Whether a parameter has any effect here. One that Tierra does not have is refused."""
    if name in _PARAMETERS or name in _WITHOUT_EFFECT:
        return name in _PARAMETERS
    if name == "NumCells":
        raise InputError("NumCells counts the lines of a soup_in's inoculum; give the inoculum")
    known = {each.lower(): each for each in (*_PARAMETERS, *_WITHOUT_EFFECT, "NumCells")}
    guesses = difflib.get_close_matches(str(name).lower(), known, 1)
    if _OF_THE_NETWORK.search(str(name)) and not (guesses and known[guesses[0]] in _PARAMETERS):
        return False
    guess = f"; did you mean {known[guesses[0]]}?" if guesses else ""
    raise InputError(f"Tierra has no parameter {name!r:.60}{guess}")


def parse_value(name: str, text: str) -> Any:
    """The value of a parameter that matters, from a file or the command line."""
    value: Any = text
    if name in ("alive", "DropDead") and text.strip().upper().endswith("M"):
        raise InputError(f"{name} counts millions already; leave out the M of {text!r}")
    if not isinstance(STOCK[name], str):
        is_whole = isinstance(STOCK[name], int) and _PARAMETERS[name].check is not _flag
        try:
            value = typed_integer(text) if is_whole else typed_number(text)
        except ValueError:
            kind = "a whole number, such as 60000" if is_whole else "a number, such as 32 or 0.7"
            raise InputError(f"{name} must be {kind}, not {text!r}") from None
    return _PARAMETERS[name].check(value, name)


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def by_name(given: Given | None, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """For every parameter, one value or a list with one for each soup."""
    if given is None or isinstance(given, Mapping):
        changes = dict(given or {})
    elif is_list(given) and len(given) and all(isinstance(each, Mapping) for each in given):
        names = {name: None for each in given for name in each}
        changes = {name: [each.get(name, defaults.get(name)) for each in given] for name in names}
        changes.setdefault("SoupSize", [defaults["SoupSize"]] * len(given))  # gives the count
    else:
        raise InputError(f"params must be a dict, or a list with one a soup, not {given!r:.80}")
    return {**defaults, **{name: value for name, value in changes.items() if matters(name)}}


def checked(values: Mapping[str, Any], soups: int) -> Parameters:
    parameters = {}
    for name, value in values.items():
        check = _PARAMETERS[name].check
        if is_list(value):
            # A sweep repeats a few objects many times, and each is checked once.
            entries = list(value)
            results = {key: check(each, name) for key, each in {id(e): e for e in entries}.items()}
            column = [results[id(each)] for each in entries]
        else:
            column = check(value, name)
        parameters[name] = np.broadcast_to(column, soups)
    # Watch bits are kept in the genebank.
    parameters["GeneBnker"] = np.max([parameters[name] for name in ("GeneBnker", *WATCHES)], axis=0)
    return parameters
