"""The first state of each soup: its rules, the tables that they point to, and its cells."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.core.split_mix import mix
from gpuca.devices import check_host_room
from gpuca.errors import CapacityError, InputError
from gpuca.tierra.genomes.names import label_in
from gpuca.tierra.machine.cells import add_cell
from gpuca.tierra.machine.census import take_census
from gpuca.tierra.machine.genebank import bank_inoculated
from gpuca.tierra.machine.holes import add_hole
from gpuca.tierra.machine.slicer import PHOTON, QUEUE
from gpuca.tierra.machine.soup import opened
from gpuca.tierra.settings import Setup
from gpuca.tierra.settings.inoculum import Placed
from gpuca.tierra.settings.parameters import BIRTH_OPERATORS, WATCHES, Parameters
from gpuca.tierra.state import NEVER, NO_LIMIT, RECORD, BodyLayout, Bytes, Records

_COPIED = {
    "soup_size": "SoupSize",
    "slice_style": "SliceStyle",
    "slice_size": "SliceSize",
    "slice_by_size": "SizDepSlice",
    "photon_width": "PhotonWidth",
    "mal_mode": "MalMode",
    "reap_nearby": "MalReapTol",
    "same_mal_size": "MalSamSiz",
    "dead_memory": "DeadMemInit",
    "least_cells": "NumCellsMin",
    "least_cell": "MinCellSize",
    "least_genome": "MinGenMemSiz",
    "least_template": "MinTemplSize",
    "same_genome": "DivSameGen",
    "eject_rate": "EjectRate",
    "mate_size_slack": "MateSizeEp",
    "slice_fixed": "SlicFixFrac",
    "slice_random": "SlicRanFrac",
    "reap_share": "ReapRndProp",
    "disturb_delay": "DistFreq",
    "disturb_share": "DistProp",
    "most_growth": "MaxMalMult",
    "least_filled": "MovPropThrDiv",
    "least_saved": "SavMinNum",
    "saved_share": "SavThrPop",
}
_PROTECTIONS = {"mine": "MemModeMine", "free": "MemModeFree", "others": "MemModeProt"}
_WRITE_BIT = 2

# The product of these two must fit in 64 bits.
_LONGEST_PHOTON_SLICE = 2**17 - 1
_LARGEST_POWER = 2**47
_MOST_POWERS = 1024
_PHOTON_DIGITS = "0123456789abcdefghijklmnopqrstuv"


def fill_rules(rules: Records, setup: Setup) -> NDArray[np.uint64]:
    """Fill in a batch's rules, and give its tables."""
    values = setup.parameters
    _check_slices(values)
    for field, name in _COPIED.items():
        rules[field] = values[name]
    for field, name in _PROTECTIONS.items():
        rules[f"protect_{field}"] = values[name] & _WRITE_BIT
    rules["saved_memory"] = values["SavThrMem"] / 2  # since daughters take about half the soup
    rules["watched"] = sum(values[name] * bits for name, bits in WATCHES.items())
    rules["same_size"] = values["DivSameSiz"] | values["DivSameGen"]
    rules["operator_rates"] = np.stack([values[name] for name in BIRTH_OPERATORS], axis=1)
    rules["bit_flip_share"] = np.round(values["MutBitProp"] * 2**24)

    orders = np.array([list(start.order) for start in setup.starts])
    rules["instruction_of"] = orders[setup.start_of]
    rules["opcode_of"] = np.argsort(orders)[setup.start_of]

    smallest = np.array([min(len(genome) for _, genome in start.placed) for start in setup.starts])
    flawed_request = np.maximum(values["MinCellSize"] - 1, 1)
    rules["grain_bits"] = np.log2(np.minimum(smallest[setup.start_of], flawed_request))
    return _tables(rules, values)


def _check_slices(values: Parameters) -> None:
    style = values["SliceStyle"]
    base = np.where(values["SizDepSlice"], NO_LIMIT, values["SliceSize"]).astype(np.float32)
    fraction = np.maximum(values["SlicFixFrac"], values["SlicRanFrac"]).astype(np.float32)
    if np.any((style != PHOTON) & (np.where(style == QUEUE, base, base * fraction) < 1)):
        raise InputError(
            "every slice would be empty; raise SliceSize, or SlicFixFrac or SlicRanFrac"
        )
    scaled = (style == PHOTON) & (values["SizDepSlice"] == 1)
    if np.any(scaled & (values["SoupSize"] ** values["SlicePow"] > _LARGEST_POWER)):
        raise InputError("with photons, SoupSize to the power SlicePow may not exceed 2^47")


def _tables(rules: Records, values: Parameters) -> NDArray[np.uint64]:
    """Devices round `pow` differently, so its results are tabulated."""
    tables = [np.zeros(1, np.uint64)]  # so that no table starts at 0
    length = 1

    def add(table: NDArray[np.generic]) -> int:
        nonlocal length
        tables.append(table.astype(np.uint64))
        length += len(table)
        return length - len(table)

    powered = (values["SizDepSlice"] == 1) & (values["SlicePow"] != 1)
    powers = np.unique(values["SlicePow"][powered])
    if len(powers) > _MOST_POWERS:
        raise CapacityError(f"a batch may have at most {_MOST_POWERS:,} values of SlicePow")
    users = [powered & (values["SlicePow"] == power) for power in powers]
    lengths = [int(values["SoupSize"][using].max()) + 1 for using in users]
    check_host_room("the table of SlicePow's powers", 2 * 8 * sum(lengths))
    for power, using, sizes in zip(powers, users, lengths, strict=True):
        exact = np.minimum(np.arange(sizes, dtype=float) ** power, _LARGEST_POWER)
        # A power that is whole must not come out just below itself on some processors.
        rules["powers"][using] = add(np.round(exact * 2**16))

    @cache
    def photon(word: str, power: float, order: bytes) -> int:
        digits = [order[max(_PHOTON_DIGITS.find(letter), 0)] for letter in word]
        slices = [int(10 * fit**power) for fit in range(len(word) + 1)]
        if slices[-1] > _LONGEST_PHOTON_SLICE:
            raise InputError(
                f"PhotonWord and PhotonPow give slices of up to {slices[-1]:,} instructions; the "
                f"limit is {_LONGEST_PHOTON_SLICE:,}"
            )
        return add(np.array(digits + slices))

    for soup in np.flatnonzero(values["SliceStyle"] == PHOTON):
        word, order = str(values["PhotonWord"][soup]), rules["instruction_of"][soup].tobytes()
        rules["photon"][soup] = photon(word, float(values["PhotonPow"][soup]), order)
        rules["photon_length"][soup] = len(word)
    return np.concatenate(tables)


# Nine stock soups in ten have more addresses than this for each cell, to 50 million instructions.
ADDRESSES_PER_CELL = 52

_PAST_THE_END = 32
_SET_BY_INOCULATION = [
    *("cells", "cells_ever", "holes_ever", "current", "queue_length", "births", "capacity_wanted"),
    *("counted_cells", "genotypes", "sizes", "cell_bytes", "free_bytes", "bank"),
]


def empty_records(setup: Setup) -> tuple[Records, NDArray[np.uint64]]:
    """Records that say what room each soup needs, and the tables that they share."""
    records = np.zeros(len(setup), RECORD)
    tables = fill_rules(records["rules"], setup)
    # Unmixed, two seeds a multiple of the generator's step apart would share their numbers.
    records["random_seed"] = mix(setup.seeds)
    records["lazy_limit"] = NEVER
    genomes = np.array([len(start.placed) for start in setup.starts])[setup.start_of]
    usual = setup.parameters["SoupSize"] // ADDRESSES_PER_CELL
    records["capacity"] = np.maximum(usual, genomes + 1)
    # At first, enough for the inoculum or for the usual population's genotypes and their ancestors.
    types = records["capacity"].astype(np.int64) + genomes + 8
    bytes_each = [sum(len(genome) + 12 for _, genome in start.placed) for start in setup.starts]
    store = np.array(bytes_each)[setup.start_of] + 4 * (setup.parameters["SoupSize"] // 2 + 16)
    room = np.stack([types, 4 * types, store], axis=1)
    records["bank"]["room"] = room * setup.parameters["GeneBnker"][:, None]
    return records, tables


def inoculated(
    setup: Setup, records: Records, tables: NDArray[np.uint64]
) -> Iterator[tuple[list[int], Bytes]]:
    """Each distinct body, after the soups that start with it. Their records are brought in line."""
    rules = records["rules"]
    columns: tuple[NDArray[Any], ...] = (
        setup.start_of,
        rules["soup_size"],
        rules["grain_bits"],
        rules["most_growth"],
    )
    columns += setup.parameters["GeneBnker"], rules["watched"]
    alike: dict[tuple[float, ...], list[int]] = {}
    for soup, key in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        alike.setdefault(key, []).append(soup)
    for soups in alike.values():
        record = records[soups[0] : soups[0] + 1]
        body = np.zeros(BodyLayout.of(record[0]).size, np.uint8)
        _inoculate(record, body, tables, setup.starts[setup.start_of[soups[0]]].placed)
        for field in _SET_BY_INOCULATION:
            records[field][soups] = record[field]
        yield soups, body


def mark_code(parts: dict[str, Bytes], size: int) -> None:
    """Mark its nops, and its end."""
    code = parts["code"]
    nops = np.packbits(np.stack([code[:size] == 0, code[:size] == 1], axis=1), bitorder="little")
    parts["nops"][: len(nops)], code[size:] = nops, _PAST_THE_END


def _inoculate(record: Records, body: Bytes, tables: NDArray[np.uint64], placed: Placed) -> None:
    with opened(record, body, tables) as soup:
        mark_code(soup.parts, soup.size)
        end, labels = 0, {}
        for start, genome in placed:
            if end < start:
                add_hole(soup, end, start - end)
            end = start + len(genome)
            soup.code[start:end] = genome.code
            cell = add_cell(soup, start, len(genome), genome.genetic.start, len(genome.genetic))
            labels[cell] = label_in(genome.name, len(genome))
        # Those that come with a name go first, so that no other takes it.
        for cell in sorted(labels, key=lambda cell: labels[cell] is None) * soup.has_bank:
            bank_inoculated(soup, cell, labels[cell])
        if end < soup.size:
            add_hole(soup, end, soup.size - end)
        take_census(soup)
