"""What a batch is made from, checked: each soup's seed, parameters and inoculum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import given_or_drawn_seed, whole_number
from gpuca.core.split_mix import split_mix
from gpuca.core.team import ALONE, Team
from gpuca.errors import InputError
from gpuca.tierra.settings import inoculum as inocula
from gpuca.tierra.settings.inoculum import GenomeFolder, Placed
from gpuca.tierra.settings.parameters import (
    STOCK,
    Given,
    Parameters,
    by_name,
    checked,
    is_list,
    matters,
)

MOST_SOUPS = 1 << 22
Seed = int | Sequence[int] | None


@dataclass(frozen=True)
class Inoculum:
    """What soups that begin alike share."""

    placed: Placed
    order: bytes


@dataclass(frozen=True)
class Setup:
    seed: int | None
    seeds: NDArray[np.uint64]
    parameters: Parameters
    starts: list[Inoculum]
    start_of: NDArray[np.intp]
    """For each soup, its index in `starts`."""

    @classmethod
    def checked(
        cls,
        soups: int | None,
        seed: Seed,
        params: Given | None,
        inoculum: object,
        defaults: Mapping[str, Any] = STOCK,
        team: Team = ALONE,
    ) -> "Setup":
        values = by_name(params, defaults)
        if seed is not None:
            values["seed"] = seed
        lists, one_each = inocula.as_lists(inoculum)
        lengths = {name: len(value) for name, value in values.items() if is_list(value)}
        count = _count(soups, lengths | ({"inoculum": len(lists)} if one_each else {}))
        batch_seed, seeds = _seeds(values.pop("seed"), count, team)
        parameters = checked(values, count)
        return cls(batch_seed, seeds, parameters, *_starts(lists, parameters))

    def __len__(self) -> int:
        return len(self.seeds)

    def part(self, soups: range) -> "Setup":
        own = slice(soups.start, soups.stop)
        parameters = {name: values[own] for name, values in self.parameters.items()}
        return Setup(self.seed, self.seeds[own], parameters, self.starts, self.start_of[own])

    def index(self, soup: int) -> int:
        """A soup's number, checked. It may count from the end."""
        return whole_number(soup, "soup", -len(self), len(self) - 1) % len(self)

    def inoculum(self, soup: int) -> Placed:
        return self.starts[int(self.start_of[self.index(soup)])].placed

    @property
    def varied(self) -> Parameters:
        """Those that differ between soups."""
        return {name: each for name, each in self.parameters.items() if (each != each[0]).any()}


def _count(soups: int | None, lengths: dict[str, int]) -> int:
    given = next(iter(lengths.values()), 1) if soups is None else soups
    count = whole_number(given, "the number of soups", 1, MOST_SOUPS)
    for name, length in lengths.items():
        if length != count:
            raise InputError(f"{name} has {length:,} values, one a soup, for {count:,} soups")
    return count


def _seeds(seed: Any, count: int, team: Team) -> tuple[int | None, NDArray[np.uint64]]:
    if is_list(seed):
        return None, np.array([_given_or_drawn(each, team) for each in seed], np.uint64)
    seed = _given_or_drawn(seed, team)
    # A spreadsheet keeps 15 digits, so a soup's seed has no more.
    return seed, (split_mix(seed, np.arange(count, dtype=np.uint64)) >> 16) + 1


def _given_or_drawn(seed: int | None, team: Team) -> int:
    seed = given_or_drawn_seed(seed, team)
    return seed or _given_or_drawn(None, team)


def _starts(
    lists: list[tuple[inocula.Item, ...]], parameters: Parameters
) -> tuple[list[Inoculum], NDArray[np.intp]]:
    given = [parameters[name] for name in ("GenebankPath", "IMapFile", "SoupSize")]
    are_alike = len(lists) == 1 and not any(each.strides[0] for each in given)
    columns = [each[: 1 if are_alike else None].tolist() for each in given]
    folder_at = cache(GenomeFolder)
    starts: dict[Inoculum, int] = {}

    @cache
    def index(which: int, path: str, map_file: str, soup_size: int) -> int:
        folder = folder_at(path, map_file)
        start = Inoculum(inocula.place(lists[which], folder, soup_size), folder.order)
        return starts.setdefault(start, len(starts))

    indices = [
        index(soup % len(lists), *row) for soup, row in enumerate(zip(*columns, strict=True))
    ]
    return list(starts), np.resize(indices, len(given[0]))


def sweep(values: Mapping[str, Any], replicates: int = 1) -> dict[str, list[Any]]:
    """The `params` of a batch with `replicates` soups for every combination of the values.

    Replicates are consecutive, and the last parameter changes fastest.
    """
    if not isinstance(values, Mapping) or not values:
        raise InputError(f"a sweep is a dict such as {{'GenPerFlaw': [8, 32]}}, not {values!r:.60}")
    for name, choices in values.items():
        if not matters(name) or name == "seed":
            raise InputError(f"{name} cannot be swept; it is the seed, or has no effect here")
        if not is_list(choices) or not len(choices):
            raise InputError(f"a sweep needs a list of values for {name}, not {choices!r:.60}")
    replicates = whole_number(replicates, "replicates", 1)
    whole_number(replicates * prod(map(len, values.values())), "the number of soups", 1, MOST_SOUPS)
    soups = list(product(*values.values(), range(replicates)))
    return {name: [soup[index] for soup in soups] for index, name in enumerate(values)}
