"""The layout of a soup's record and body, read from kernels/tierra/state.h."""

import ctypes
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import ceil_div
from gpuca.core.split_mix import GOLDEN_GAMMA, mix
from gpuca.devices.sources import KERNELS
from gpuca.errors import CapacityError

Bytes = NDArray[np.uint8]
Records = NDArray[np.void]

MILLION = 1_000_000
NO_LIMIT = 2**31 - 1
NEVER = 2**64 - 1

PAGE = 1024
"""Bodies take whole pages of this many bytes."""

PERMANENT = 1
"""The bit of a genotype that has been extracted."""

# Values of a record's `ending`.
RUNNING, BARREN, STARVED = range(3)

_SCALARS = {
    "u8": ctypes.c_uint8,
    "u32": ctypes.c_uint32,
    "u64": ctypes.c_uint64,
    "real": ctypes.c_float,
}


def _read_structs() -> dict[str, Any]:
    types: dict[str, Any] = dict(_SCALARS)
    header = re.sub("//.*", "", (KERNELS / "tierra/state.h").read_text(encoding="utf-8"))
    for body, struct in re.findall(r"typedef struct \{(.*?)\} (\w+);", header, re.DOTALL):
        fields = [
            (name, types[kind] * int(count) if count else types[kind])
            for kind, names in re.findall(r"(\w+) (.*?);", body)
            for name, count in re.findall(r"(\w+)(?:\[(\d+)\])?", names)
        ]
        types[struct] = type(struct, (ctypes.Structure,), {"_fields_": fields})
    return types


STRUCTS = _read_structs()
RECORD, CELL, HOLE = (np.dtype(STRUCTS[name]) for name in ("Record", "Cell", "Hole"))
MEMBER, GENOTYPE, LABELS, SIZE_COUNT = (
    np.dtype(STRUCTS[name]) for name in ("Member", "Genotype", "Labels", "SizeCount")
)


@dataclass(frozen=True)
class BodyLayout:
    """What fixes where the parts of a body lie."""

    soup_size: int
    grain_bits: int
    capacity: int
    bank: tuple[int, ...]
    """The genebank's room."""

    @classmethod
    def of(cls, record: np.void) -> "BodyLayout":
        rules, bank = record["rules"], tuple(record["bank"]["room"].tolist())
        return cls(int(rules["soup_size"]), int(rules["grain_bits"]), int(record["capacity"]), bank)

    def grown(self, record: np.void) -> "BodyLayout":
        """With the tables that a soup wants, and room to spare in each."""
        cells, wanted = int(record["capacity_wanted"]), record["bank"]["wanted"].tolist()
        # Any part of the genebank that is nearly full grows too, to save moving the soup again.
        bank = [
            max(room, 2 * n * (4 * n > 3 * room)) for room, n in zip(self.bank, wanted, strict=True)
        ]
        if max(bank) > NO_LIMIT:
            raise CapacityError("a soup's genebank has outgrown 2 GiB; run it with GeneBnker=0")
        capacity = cells * 3 // 2 if cells > self.capacity else self.capacity
        return replace(self, capacity=capacity, bank=tuple(bank))

    @property
    def size(self) -> int:
        return ceil_div(_extents(self)["genomes"].stop, PAGE) * PAGE

    def extent(self, part: str) -> slice:
        return _extents(self)[part]

    def parts(self, body: Bytes) -> dict[str, Bytes]:
        return {name: body[extent] for name, extent in _extents(self).items()}


@lru_cache(1024)
def _extents(layout: BodyLayout) -> dict[str, slice]:
    """It restates `open_soup` and `open_bank`."""
    size, capacity = layout.soup_size, layout.capacity
    aligned = {"nops": 4 * (size // 16 + 3), "code": size + 2}
    aligned["owners"] = 4 * ((size >> layout.grain_bits) + 2)
    packed = {
        "cells": CELL.itemsize * (capacity + 1),
        "holes": HOLE.itemsize * 2 * (capacity + 1),
        "queue": 8 * capacity,
        "scratch": 8 * capacity,
    }
    genotypes, size_counts, genome_bytes = layout.bank
    bank = {
        "members": MEMBER.itemsize * (capacity + 1),
        "genotypes": GENOTYPE.itemsize * (genotypes + 1),
        "labels": LABELS.itemsize * (genotypes + 1),
        "buckets": 8 * genotypes,
        "size_counts": SIZE_COUNT.itemsize * size_counts,
        "genomes": genome_bytes,
    }
    packed |= {name: length * bool(genotypes) for name, length in bank.items()}
    extents, start = {}, 0
    for name, length in (aligned | packed).items():
        extents[name] = slice(start, start + length)
        start += ceil_div(length, 64) * 64 if name in aligned else length
    return extents


def enlarged(body: Bytes, old: BodyLayout, new: BodyLayout) -> Bytes:
    """The same soup with longer tables."""
    larger = np.zeros(new.size, np.uint8)
    for part, place in zip(old.parts(body).values(), new.parts(larger).values(), strict=True):
        place[: len(part)] = part
    if new.bank[0] != old.bank[0]:
        relink_bank(new.parts(larger))
    return larger


def relink_bank(parts: dict[str, Bytes]) -> None:
    """Chain every genotype and block of labels from its bucket, as `chain_of` expects."""
    genotypes, labels = parts["genotypes"].view(GENOTYPE), parts["labels"].view(LABELS)
    of_labels = mix(labels["size"] + (labels["first"].astype(np.uint64) + 1) * GOLDEN_GAMMA)
    heads = parts["buckets"].view(np.uint32).reshape(-1, 2).T
    heads[:] = 0
    for table, hashes, head in (
        (genotypes, genotypes["identity"], heads[0]),
        (labels, of_labels, heads[1]),
    ):
        numbers = np.flatnonzero(table["size"])
        buckets = (hashes[numbers] >> 32) * len(head) >> 32
        for number, bucket in zip(numbers.tolist(), buckets.tolist(), strict=True):
            table["next"][number], head[bucket] = head[bucket], number
