"""What a batch is made from, checked: each soup's seed, parameters and inoculum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError
from gpuca.quantities import given_or_drawn_seed, whole_number
from gpuca.split_mix import split_mix
from gpuca.tierra import inoculum as inocula
from gpuca.tierra.inoculum import GenomeFolder, Placed
from gpuca.tierra.parameters import Given, Parameters, by_name, checked, is_list

MOST_SOUPS = 1 << 22
Seed = int | Sequence[int] | None


@dataclass(frozen=True)
class Start:
    """What soups that begin alike share."""

    placed: Placed
    order: bytes


@dataclass(frozen=True)
class Setup:
    seed: int | None
    seeds: NDArray[np.uint64]
    parameters: Parameters
    starts: list[Start]
    start_of: NDArray[np.intp]
    """For each soup, its index in `starts`."""

    @classmethod
    def checked(
        cls,
        soups: int | None,
        seed: Seed,
        params: Given | None,
        inoculum: object,
        defaults: Mapping[str, Any],
    ) -> "Setup":
        values = by_name(params, defaults)
        if seed is not None:
            values["seed"] = seed
        lists, one_each = inocula.as_lists(inoculum)
        lengths = {name: len(value) for name, value in values.items() if is_list(value)}
        count = _count(soups, lengths | ({"inoculum": len(lists)} if one_each else {}))
        batch_seed, seeds = _seeds(values.pop("seed"), count)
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


def _seeds(seed: Any, count: int) -> tuple[int | None, NDArray[np.uint64]]:
    if is_list(seed):
        return None, np.array([_given_or_drawn(each) for each in seed], np.uint64)
    seed = _given_or_drawn(seed)
    # A spreadsheet keeps 15 digits, so a soup's seed has no more.
    return seed, (split_mix(seed, np.arange(count, dtype=np.uint64)) >> 16) + 1


def _given_or_drawn(seed: int | None) -> int:
    seed = given_or_drawn_seed(seed)
    return seed or _given_or_drawn(None)


def _starts(
    lists: list[tuple[inocula.Item, ...]], parameters: Parameters
) -> tuple[list[Start], NDArray[np.intp]]:
    given = [parameters[name] for name in ("GenebankPath", "IMapFile", "SoupSize")]
    are_alike = len(lists) == 1 and not any(each.strides[0] for each in given)
    columns = [each[: 1 if are_alike else None].tolist() for each in given]
    folder_at = cache(GenomeFolder)
    starts: dict[Start, int] = {}

    @cache
    def index(which: int, path: str, map_file: str, soup_size: int) -> int:
        folder = folder_at(path, map_file)
        start = Start(inocula.place(lists[which], folder, soup_size), folder.order)
        return starts.setdefault(start, len(starts))

    indices = [
        index(soup % len(lists), *row) for soup, row in enumerate(zip(*columns, strict=True))
    ]
    return list(starts), np.resize(indices, len(given[0]))
