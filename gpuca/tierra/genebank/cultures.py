"""Growing genomes alone and beside a host, with no variation, to see what they are."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuca.core.quantities import whole_number
from gpuca.core.team import ALONE
from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.tierra.genebank import Genebank
from gpuca.tierra.genebank.tables import Genotype
from gpuca.tierra.genomes import Genome, GenomeLike, as_genome
from gpuca.tierra.runtime import FOR_EVER, Soups
from gpuca.tierra.settings import Setup
from gpuca.tierra.settings.parameters import BIRTH_OPERATORS, WATCHES

_STILL = dict.fromkeys([*BIRTH_OPERATORS, "GenPerBkgMut", "GenPerFlaw", "SliceStyle"], 0)
_OBSERVED = dict.fromkeys(WATCHES, 1)
# For each instruction of the longer genome, which counts as at least _SHORTEST.
_ADDRESSES, _INSTRUCTIONS, _SHORTEST = 100, 400, 80


class Culture(NamedTuple):
    """`kind` is "self-replicator", "parasite" or "sterile". The rest are its records."""

    kind: str
    alone: Genotype
    before_host: Genotype
    after_host: Genotype


def culture(
    genomes: Iterable[GenomeLike],
    host: GenomeLike = "0080aaa",
    instructions: int | None = None,
    device: str | Device | None = None,
) -> list[Culture]:
    """Each genome runs in three soups of one batch: alone, and on either side of the host."""
    if isinstance(genomes, str) or not isinstance(genomes, Iterable):
        raise InputError(f"culture takes a list of genomes, not {genomes!r:.60}")
    guests, other = [as_genome(each) for each in genomes], as_genome(host)
    if not guests:
        return []
    longest = [max(len(guest), len(other), _SHORTEST) for guest in guests for _ in range(3)]
    inocula = [["center", *cells] for g in guests for cells in ([g], [g, other], [other, g])]
    params = _STILL | _OBSERVED | {"SoupSize": [_ADDRESSES * length for length in longest]}
    soups = Soups(Setup.checked(None, [1] * len(inocula), params, inocula), device, ALONE)
    if instructions is None:
        goals = [_INSTRUCTIONS * length for length in longest]
    else:
        goals = [whole_number(instructions, "instructions", 1, FOR_EVER)] * len(longest)
    soups.run(np.array(goals), np.full(len(goals), np.inf), lambda _: None)
    bank = Genebank(soups)

    def result(index: int, guest: Genome) -> Culture:
        trials = [_trial(bank, 3 * index + each, guest) for each in range(3)]
        records, (alone, *beside) = zip(*trials, strict=True)
        kind = "self-replicator" if alone else "parasite" if any(beside) else "sterile"
        return Culture(kind, *records)

    return [result(index, guest) for index, guest in enumerate(guests)]


def _trial(bank: Genebank, soup: int, guest: Genome) -> tuple[Genotype, bool]:
    """Its record, and whether it has daughters that are like it or that have daughters in turn."""
    own = next(k for k in bank.genotypes(soup, count=None, which="extracted") if k.id == guest.id)
    if not own.first or own.first.breeds_true:
        return own, bool(own.first)
    kept = bank.genotypes(soup, count=None, which="kept")
    return own, own.peak > 1 or any(kind.parent == own.id and kind.first for kind in kept)
