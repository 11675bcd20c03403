"""The parts of a soup, and its random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_float, sizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.core.split_mix import split_mix
from gpuca.tierra.state import NO_LIMIT, STRUCTS, BodyLayout, Bytes, Records

Cell = Any

_DRAWS_AT_ONCE = 512
_BANK_TABLES = {
    "members": "Member",
    "genotypes": "Genotype",
    "labels": "Labels",
    "size_counts": "SizeCount",
}


class Soup:
    """A view of one record and its body. `code` is a copy, which `opened` writes back."""

    def __init__(self, record: Records, body: Bytes, tables: NDArray[np.uint64]) -> None:
        self.record: Any = STRUCTS["Record"].from_buffer(record)
        self.rules: Any = self.record.rules
        self.size: int = self.rules.soup_size
        self.tables = tables
        self.parts = BodyLayout.of(record[0]).parts(body)
        self.code = bytearray(self.parts["code"].data[: self.size])
        self.cells, self.holes = self._table("cells", "Cell"), self._table("holes", "Hole")
        self.owners, self.queue = (self.parts[p].data.cast("I") for p in ("owners", "queue"))
        self._upcoming: list[int] = []
        self.bank: Any = self.record.bank
        self.has_bank = bool(self.bank.room[0])
        if self.has_bank:
            self.members, self.genotypes, self.labels, self.size_counts = (
                self._table(part, struct) for part, struct in _BANK_TABLES.items()
            )
            self.buckets, self.genomes = (
                self.parts["buckets"].data.cast("I"),
                self.parts["genomes"].data,
            )

    def _table(self, part: str, struct: str) -> Any:
        rows = len(self.parts[part]) // sizeof(STRUCTS[struct])
        return (STRUCTS[struct] * rows).from_buffer(self.parts[part])

    def disturb(self, cell: int) -> None:
        if self.has_bank:
            self.members[cell].is_disturbed, self.members[cell].watched = 1, 0

    def largest_daughter(self, size: int) -> int:
        return min(scaled(self.rules.most_growth, size), self.size) + 1

    def spend(self, effort: int) -> None:
        self.record.effort_spent += effort

    def random_below(self, bound: int) -> int:
        record = self.record
        if not self._upcoming:
            indices = np.arange(record.draws, record.draws + _DRAWS_AT_ONCE, dtype=np.uint64)
            self._upcoming = (split_mix(record.random_seed, indices[::-1]) >> 32).tolist()
        record.draws += 1
        return self._upcoming.pop() * bound >> 32

    def one_in(self, rate: int) -> bool:
        return rate != 0 and self.random_below(rate) == 0

    def tick(self, counter: Any, ticks: int = 1) -> bool:
        """Only the last of the ticks may fire."""
        if not counter.rate or not ticks:
            return False
        counter.count += ticks
        if counter.count < counter.rate:
            return False
        counter.count = self.random_below(counter.rate)
        counter.fired += 1
        return True

    def flaw(self) -> int:
        if not self.tick(self.record.flaws):
            return 0
        self.disturb(self.record.current)
        return 2 * self.random_below(2) - 1

    def random_instruction(self) -> int:
        return int(self.rules.instruction_of[self.random_below(32)])

    def mutate(self, address: int) -> None:
        rules = self.rules
        if self.random_below(1 << 24) < rules.bit_flip_share:
            opcode = rules.opcode_of[self.code[address]] ^ 1 << self.random_below(5)
            self.code[address] = rules.instruction_of[opcode]
        else:
            self.code[address] = self.random_instruction()

    def wrapped(self, first: int, count: int) -> bytearray:
        """`count` instructions, going round the soup as often as it takes."""
        first %= self.size
        found = self.code[first : first + count]
        while len(found) < count:
            found += self.code[: count - len(found)]
        return found


def genome_of(soup: Soup, cell: Cell) -> bytearray:
    return soup.wrapped(cell.start + cell.gene_offset, cell.gene_length)


def ticks_left(counter: Any) -> int:
    """The ticks up to and including the one that fires."""
    return max(int(counter.rate - counter.count), 1) if counter.rate else NO_LIMIT


def float_product(factor: float, count: int) -> int:
    """The product of two floats is exact in a double, so this rounds only once."""
    return int(c_float(factor * c_float(count).value).value)


def scaled(factor: float, count: int) -> int:
    return min(float_product(factor, count), NO_LIMIT)


def signed(word: int) -> int:
    return (word + 2**31) % 2**32 - 2**31


@contextmanager
def opened(record: Records, body: Bytes, tables: NDArray[np.uint64]) -> Iterator[Soup]:
    """Python searches the code itself, so the kernel's nop bits are brought up to date last."""
    soup = Soup(record, body, tables)
    yield soup
    stored, code = soup.parts["code"][: soup.size], np.frombuffer(soup.code, np.uint8)
    changed = np.flatnonzero(stored != code)
    old, new = (np.where(c[changed] < 2, c[changed] + 1, 0) for c in (stored, code))
    flipped = ((old ^ new) << changed % 4 * 2).astype(np.uint8)
    np.bitwise_xor.at(soup.parts["nops"], changed // 4, flipped)
    stored[changed] = code[changed]
