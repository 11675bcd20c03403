"""The genebank: each living cell's genotype, and all their ancestors."""

import struct
from ctypes import c_float
from typing import Any

from gpuca.core.split_mix import split_mix_one
from gpuca.tierra.genomes.names import identity_of
from gpuca.tierra.machine.soup import Cell, Soup, genome_of
from gpuca.tierra.state import MILLION, PERMANENT, STRUCTS

GenotypeRow = Any

_GENOTYPES, _SIZE_COUNTS, _GENOME_BYTES = range(3)
_LABELS_A_BLOCK = 64
_HEADER = struct.Struct("II")
_MOST_ADDED = 2


def _chain_of(soup: Soup, hashed: int, of_labels: bool) -> int:
    return 2 * ((hashed >> 32) * (len(soup.buckets) // 2) >> 32) + of_labels


def _is_of(soup: Soup, cell: Cell, kind: GenotypeRow) -> bool:
    return bool(
        (kind.size, kind.gene_offset) == (cell.size, cell.gene_offset)
        and soup.genomes[kind.genome : kind.genome + kind.gene_length] == genome_of(soup, cell)
    )


def _labels_from(soup: Soup, size: int, first: int) -> int:
    chain, labels = _chain_of(soup, split_mix_one(size, first), of_labels=True), soup.labels
    found = soup.buckets[chain]
    while found and (labels[found].size, labels[found].first) != (size, first):
        found = labels[found].next
    if not found:
        found = soup.bank.labels_ever = soup.bank.labels_ever + 1
        labels[found] = STRUCTS["Labels"](size=size, first=first, next=soup.buckets[chain])
        soup.buckets[chain] = found
    return found


def _take_lowest_label(soup: Soup, kind: GenotypeRow) -> None:
    of_size = soup.labels[kind.size_class]
    while True:
        labels = soup.labels[_labels_from(soup, kind.size, of_size.full_below)]
        if (bit := (~labels.taken & labels.taken + 1).bit_length() - 1) < _LABELS_A_BLOCK:
            break
        of_size.full_below += _LABELS_A_BLOCK
    labels.taken |= 1 << bit
    kind.label = labels.first + bit


def _place_of_label(soup: Soup, size: int, label: int) -> tuple[Any, int]:
    bit = label % _LABELS_A_BLOCK
    return soup.labels[_labels_from(soup, size, label - bit)], 1 << bit


def _entry_bytes(gene_length: int) -> int:
    return _HEADER.size + (gene_length + 3 & ~3)


def _close_gaps(soup: Soup) -> None:
    at = kept = 0
    while at < soup.bank.genome_bytes:
        owner, length = _HEADER.unpack_from(soup.genomes, at)
        kind, size = soup.genotypes[owner], _entry_bytes(length)
        if kind.size and kind.genome == at + _HEADER.size:
            soup.genomes[kept : kept + size] = soup.genomes[at : at + size]
            kind.genome, kept = kept + _HEADER.size, kept + size
        at += size
    soup.bank.genome_bytes = kept
    soup.spend(at // 16)


def _check_room(soup: Soup) -> None:
    bank, reserve = soup.bank, _MOST_ADDED * _entry_bytes(soup.bank.longest_possible)
    if bank.genome_bytes + reserve > bank.room[_GENOME_BYTES]:
        _close_gaps(soup)
        bank.wanted[_GENOME_BYTES] = bank.genome_bytes * 3 // 2 + reserve
    bank.wanted[_GENOTYPES] = max(bank.genotypes, bank.labels_ever + _MOST_ADDED) + _MOST_ADDED
    bank.wanted[_SIZE_COUNTS] = bank.size_counts + bank.labels_ever + _MOST_ADDED
    bank.is_full |= any(wanted > room for wanted, room in zip(bank.wanted, bank.room, strict=True))


def _find_or_add(soup: Soup, cell: Cell, parent: int) -> int:
    bank, kinds, genes = soup.bank, soup.genotypes, genome_of(soup, cell)
    identity = identity_of(cell.size, cell.gene_offset, genes)
    found = soup.buckets[chain := _chain_of(soup, identity, of_labels=False)]
    while found and not (kinds[found].identity == identity and _is_of(soup, cell, kinds[found])):
        found = kinds[found].next
    if found:
        return found

    if new := bank.spare_genotype:
        bank.spare_genotype = kinds[new].next
    else:
        bank.genotypes_ever = new = bank.genotypes_ever + 1
    bank.genotypes += 1
    start = bank.genome_bytes + _HEADER.size
    kinds[new] = STRUCTS["Genotype"](
        *(identity, soup.record.clock, cell.size, cell.gene_offset, len(genes), start, parent),
        size_class=_labels_from(soup, cell.size, 0),
        next=soup.buckets[chain],
    )
    kinds[parent].children += 1
    soup.buckets[chain] = new

    _HEADER.pack_into(soup.genomes, bank.genome_bytes, new, len(genes))
    soup.genomes[start : start + len(genes)] = genes
    bank.genome_bytes += _entry_bytes(len(genes))
    bank.longest_possible = max(bank.longest_possible, cell.size, soup.largest_daughter(cell.size))
    return int(new)


def _deserves_saving(soup: Soup, kind: GenotypeRow) -> bool:
    def single(number: float) -> float:
        return c_float(number).value

    rules = soup.rules
    return bool(
        soup.bank.any_died
        and kind.population >= rules.least_saved
        and (
            single(kind.peak * kind.size) > single(rules.saved_memory * single(soup.size))
            or single(kind.population) >= single(rules.saved_share * single(soup.record.cells))
        )
    )


def _classify(soup: Soup, member: int, parent: int) -> GenotypeRow:
    cell = soup.cells[member]
    is_true = _is_of(soup, cell, soup.genotypes[parent])
    soup.members[member].genotype = found = parent if is_true else _find_or_add(soup, cell, parent)
    kind = soup.genotypes[found]
    soup.labels[kind.size_class].cells += 1
    kind.population += 1
    if kind.population == 1 and not kind.bits & PERMANENT:
        _take_lowest_label(soup, kind)
        _check_room(soup)
    kind.peak = max(kind.peak, kind.population)
    if _deserves_saving(soup, kind):
        kind.bits |= PERMANENT
    return kind


def _free_label(soup: Soup, kind: GenotypeRow) -> None:
    labels, bit = _place_of_label(soup, kind.size, kind.label)
    labels.taken ^= bit
    of_size = soup.labels[kind.size_class]
    of_size.full_below = min(of_size.full_below, labels.first)


def lose_member(soup: Soup, lost: int) -> None:
    bank, kinds = soup.bank, soup.genotypes
    kind = kinds[lost]
    soup.labels[kind.size_class].cells -= 1
    kind.population -= 1
    if kind.population or kind.bits & PERMANENT:
        return
    _free_label(soup, kind)
    while not (kind.population or kind.children or kind.bits & PERMANENT):
        before = soup.buckets[chain := _chain_of(soup, kind.identity, of_labels=False)]
        if before == lost:
            soup.buckets[chain] = kind.next
        else:
            while kinds[before].next != lost:
                before = kinds[before].next
            kinds[before].next = kind.next
        kind.size, kind.next, bank.spare_genotype = 0, bank.spare_genotype, lost
        bank.genotypes -= 1
        kind = kinds[lost := kind.parent]
        kind.children -= 1


def reclassify(soup: Soup, member: int, address: int) -> None:
    cell, old = soup.cells[member], soup.members[member].genotype
    is_gene = 0 <= address - cell.start - cell.gene_offset < cell.gene_length
    if is_gene and not _is_of(soup, cell, soup.genotypes[old]):
        _classify(soup, member, old)
        lose_member(soup, old)


def note_daughter(soup: Soup, mother: Cell, genes: bytearray) -> None:
    member = soup.members[soup.record.current]
    if mother.offspring > 1 or member.is_disturbed:
        return
    noted = soup.genotypes[member.genotype].daughters[mother.offspring]
    if not noted.instructions:
        noted.instructions = mother.age - mother.age_at_division + (not mother.offspring)
        noted.errors, noted.moved = mother.errors - member.errors_at_division, mother.moved
        daughter = mother.daughter_size, mother.lowest_written, genes
        noted.breeds_true = daughter == (mother.size, mother.gene_offset, genome_of(soup, mother))


def note_birth(soup: Soup, mother: Cell, newborn: int) -> None:
    own = soup.members[soup.record.current]
    own.errors_at_division = mother.errors
    soup.members[newborn] = STRUCTS["Member"](watched=soup.rules.watched)
    _classify(soup, newborn, own.genotype)


def bank_inoculated(soup: Soup, member: int, label: int | None) -> None:
    """Its genotype is permanent, and keeps the label that it came with if that is free."""
    soup.members[member].watched = soup.rules.watched
    kind = _classify(soup, member, 0)
    if label is not None and not kind.bits & PERMANENT:
        labels, bit = _place_of_label(soup, kind.size, label)
        if not labels.taken & bit:
            _free_label(soup, kind)
            labels.taken, kind.label = labels.taken | bit, label
    kind.bits |= PERMANENT


def count_sizes(soup: Soup) -> None:
    bank, (millions, rest) = soup.bank, divmod(soup.record.clock, MILLION)
    if rest or millions < bank.marks_counted:
        return
    bank.marks_counted = millions + 1
    for labels in soup.labels[1 : bank.labels_ever + 1]:
        if labels.cells:
            count = STRUCTS["SizeCount"](millions, labels.size, labels.cells)
            soup.size_counts[bank.size_counts] = count
            bank.size_counts += 1
    _check_room(soup)
