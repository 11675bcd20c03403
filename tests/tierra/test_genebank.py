"""The genebank, watch bits and cultures."""

import copy
import csv
import itertools
from collections import Counter
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
import pytest

import gpuca
from gpuca import Genome, Tierra, culture
from gpuca.tierra.genomes.names import name_of
from gpuca.tierra.runtime import inoculation
from tests import soups
from tests.soups import ANCESTOR, NO_CHANCE, REFERENCE, needs_reference, program

# One build of the kernel serves every test here but one.
WATCHED = {"WatchExe": 1, "WatchMov": 1, "WatchTem": 1}
SMALL = {"SoupSize": 1500, "SavMinNum": 2, "GenPerDivMut": 3, "GenPerDelIns": 5, "GenPerBkgMut": 1}


def everything(batch, soup):
    return batch.genebank.genotypes(soup, count=None, which="kept")


def random_batch(seed, count, device, observed=WATCHED):
    rng = np.random.default_rng(seed)
    params, inocula = zip(*(soups.random_settings(rng) for _ in range(count)), strict=True)
    return Tierra(
        count, seed, [each | observed | {"SavMinNum": 2} for each in params], inocula, device
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_backends_give_the_same_genebank(kernel_device, seed):
    ours, reference = (random_batch(seed, 20, d).run(20_000) for d in (kernel_device.name, "numpy"))
    soups.assert_same_state(ours, reference)
    assert everything(ours, None) == everything(reference, None)


def test_a_genebank_without_watch_bits_past_a_million(kernel_device):
    ours, reference = (
        Tierra(1, 1, {"GeneBnker": 1, "SoupSize": 6000}, device=d).run(1_010_000)
        for d in (kernel_device.name, "numpy")
    )
    soups.assert_same_state(ours, reference)
    assert {kind.bits for kind in everything(ours, 0)} == {""}


def test_observing_never_changes_a_history(device):
    count, instructions = (8, 15_000) if device == "numpy" else (40, 1_100_000)
    observed, plain = (random_batch(3, count, device, o).run(instructions) for o in (WATCHED, {}))
    for soup in range(count):
        soups.assert_same_history(observed, soup, plain, soup)
        cells, memory = observed.cells(soup), observed.memory(soup)
        census = Counter(
            Genome(memory[start : start + size], genetic=range(offset, offset + length)).id
            for start, size, offset, length in cells[
                ["start", "size", "gene_offset", "gene_length"]
            ].tolist()
        )
        living = observed.genebank.genotypes(soup, count=None)
        assert {kind.id: kind.population for kind in living} == census
        assert len({kind.name for kind in living}) == len(living)


@dataclass
class Known:
    name: str
    parent: object
    origin: int
    population: int = 0
    peak: int = 0
    extracted: bool = False


class NaiveBank:
    """Built by looking at every cell after every instruction.

    It would miss a cosmic ray that struck a cell at the very instruction of its birth.
    """

    def __init__(self, batch):
        self.batch, self.known, self.cells, self.any_died = batch, {}, {}, False
        self.limits = {name: values[0] for name, values in batch.params.items()}
        self.look(-1)
        for each in self.known.values():
            each.origin, each.extracted = 0, True

    def look(self, clock):
        memory, now = self.batch.memory(0).tobytes(), {}
        fields = ["start", "size", "gene_offset", "gene_length", "age", "offspring"]
        for start, size, offset, length, age, offspring in self.batch.cells(0)[fields].tolist():
            now[start] = (size, offset, memory[start + offset :][:length]), age, offspring
        old, rays = self.cells, self.batch._soups.records["cosmic_rays"]["fired"][0]
        survivors = [at for at in now if at in old and now[at][1] >= old[at][1]]
        for at in old.keys() - survivors:
            self.any_died = True
            self.leave(old[at][0])
        mother = next((old[at][0] for at in survivors if now[at][2] > old[at][2]), None)
        for at in now.keys() - survivors:
            self.join(now[at][0], mother, clock, len(now))
        for at in survivors:
            if now[at][0] != old[at][0]:
                self.join(now[at][0], old[at][0], clock + (rays > self.rays), len(now))
                self.leave(old[at][0])
        self.cells, self.rays = now, rays

    def join(self, key, parent, clock, cells):
        kind = self.known.setdefault(key, Known("", parent, clock))
        if not kind.population and not kind.extracted:
            taken = {each.name for each in self.known.values() if each.population or each.extracted}
            names = (
                f"{key[0]:04}{''.join(s)}" for s in itertools.product(ascii_lowercase, repeat=3)
            )
            kind.name = next(name for name in names if name not in taken)
        kind.population += 1
        kind.peak = max(kind.peak, kind.population)
        is_large = kind.peak * key[0] / self.limits["SoupSize"] > self.limits["SavThrMem"] / 2
        is_common = kind.population / cells >= self.limits["SavThrPop"]
        is_enough = self.any_died and kind.population >= self.limits["SavMinNum"]
        kind.extracted |= bool(is_enough and (is_large or is_common))

    def leave(self, key):
        self.known[key].population -= 1
        while not (self.known[key].population or self.known[key].extracted):
            if any(each.parent == key for each in self.known.values()):
                break
            key = self.known.pop(key).parent


@pytest.mark.parametrize(("seed", "memory", "share"), [(1, 0.4, 1), (10, 2, 0.3), (5, 2, 1)])
@pytest.mark.exhaustive
def test_the_genebank_against_a_naive_one(seed, memory, share):
    quick = Genome(
        "nop1 adrb nop0 subAAC movBA adrf nop0 nop1 incA subCAB nop1 mal pushB pushC nop0 nop1 decC"
    )
    params = SMALL | {"SoupSize": 700, "SavThrMem": memory, "SavThrPop": share, "GeneBnker": 1}
    batch = Tierra(
        1,
        seed,
        params | {"GenPerBkgMut": 4, "GenPerDivMut": 4, "GenPerDelIns": 0},
        [ANCESTOR, "space 9", quick],
        "numpy",
    )
    naive = NaiveBank(batch)
    for clock in range(14_000):
        batch.run(1)
        naive.look(clock)

    def key(genome):
        return (
            len(genome),
            genome.genetic.start,
            genome.code[genome.genetic.start : genome.genetic.stop],
        )

    keys = {kind.id: key(kind.genome) for kind in everything(batch, 0)}
    ours = {
        keys[k.id]: Known(k.name, keys.get(k.parent), k.origin, k.population, k.peak, k.extracted)
        for k in everything(batch, 0)
    }
    # An extinct ancestor whose name has been taken again is given another.
    uses = Counter(each.name for each in naive.known.values())
    for code, each in naive.known.items():
        if uses[each.name] > 1 and not each.population and not each.extracted:
            each.name = ours[code].name
    assert ours == naive.known
    assert len({each.name for each in ours.values()}) == len(ours)
    assert (sum(each.extracted for each in ours.values()) > 2) == (seed != 5)
    assert sum(not each.population and not each.extracted for each in ours.values()) > 0


def test_a_full_genebank_grows_and_drops_nothing(device, monkeypatch):
    def batch():
        return Tierra(2, 1, SMALL | WATCHED | {"GenPerMovMut": 0.2}, device=device)

    roomy, empty_records = batch(), inoculation.empty_records

    def cramped(setup):
        records, tables = empty_records(setup)
        records["bank"]["room"] = 5, 4, 700
        return records, tables

    monkeypatch.setattr("gpuca.tierra.runtime.runner.empty_records", cramped)
    tight = batch().run(20_000)
    tight = copy.copy(tight).run(20_000)
    assert everything(tight, None) == everything(roomy.run(40_000), None)
    assert (tight._soups.records["bank"]["room"] > [5, 4, 700]).all()


def test_a_cell_that_rewrites_itself_is_reclassified_at_once(device):
    # It copies a nop0 from address 0 over its own first instruction.
    code = "nop1 adrb nop0 incC subAAC incA movii nop1 nop1"
    batch = program(device, code, **WATCHED).run(5)
    assert batch.genebank.histogram(0) == {"0009aaa": 1}
    [changed] = batch.run(1).genebank.genotypes(0)
    assert (changed.name, changed.origin, changed.genome.mnemonics[0]) == ("0009aab", 5, "nop0")
    assert [kind.bits for kind in batch.genebank.lineage(changed)] == ["", "EXs TCs TPs MFf MTs"]


def test_names():
    assert [name_of(80, n) for n in (0, 27, 26**3 - 1, 26**3)] == [
        "0080aaa",
        "0080abb",
        "0080zzz",
        "0080baaa",
    ]
    twin, odd = Genome(ANCESTOR.code[::-1], "0080aaa"), Genome(ANCESTOR.code[1:], "0079abc")
    batch = Tierra(1, 1, WATCHED, [ANCESTOR, twin, odd, ANCESTOR], "numpy")
    assert batch.genebank.histogram(0) == {"0080aaa": 2, "0080aab": 1, "0079abc": 1}
    batch = Tierra(1, 1, WATCHED, [Genome(twin.code, "mine"), ANCESTOR, ANCESTOR], "numpy")
    assert batch.genebank.histogram(0) == {"0080aaa": 2, "0080aab": 1}


def test_the_ancestor_beside_the_parasite(device):
    batch = Tierra(1, 1, NO_CHANCE | WATCHED, "center,0080aaa,0045aaa", device).run(100_000)
    host, parasite = (batch.genebank.genotypes(0, size)[0] for size in (80, 45))
    assert (host.name, host.bits) == ("0080aaa", "EXsh TCsh TPsh MFs MTd MBh")
    assert (parasite.first, "MF" in parasite.bits, "MBs" in parasite.bits) == (
        (477, 0, 45, True),
        False,
        True,
    )


def test_each_switch_records_its_own_bits(device):
    params = [NO_CHANCE | {name: 1} for name in (*WATCHED, "GeneBnker", "DiskBank")]
    batch = Tierra(None, 1, params, device=device).run(1000)
    bits = [batch.genebank.max_gen_pop(soup).bits for soup in range(4)]
    assert bits == ["EXs", "MFs MTd", "TCs TPs", ""]
    with pytest.raises(gpuca.InputError, match="soup 4 has no genebank"):
        batch.genebank.genotypes(4)


def test_all_thirty_bits_occur(kernel_device):
    batch = random_batch(6, 60, kernel_device.name).run(200_000)
    groups = {group for kind in everything(batch, None) for group in kind.bits.split()}
    assert len({(group[:2], letter) for group in groups for letter in group[2:]}) == 30


@pytest.mark.parametrize("harm", [{"GenPerFlaw": 0.002}, {"GenPerMovMut": 0.01}])
def test_a_disturbed_cell_records_nothing(device, harm):
    batch = Tierra(1, 1, NO_CHANCE | WATCHED | harm, device=device).run(3000)
    assert batch.genebank.lineage(batch.genebank.genotypes(0, 80)[0])[-1].first is None


@pytest.fixture(scope="module")
def evolved():
    return Tierra(3, 1, WATCHED | {"SoupSize": 3000, "SavMinNum": 3}, device="numpy").run(200_000)


def test_histograms_add_up(evolved):
    stats, bank = evolved.stats(), evolved.genebank
    for soup, cells in [(None, stats["NumCells"].sum()), *enumerate(stats["NumCells"])]:
        sizes, kinds = evolved.size_histogram(soup), bank.genotypes(soup, count=None)
        assert sum(sizes.values()) == sum(bank.histogram(soup).values()) == cells
        assert [kind.population for kind in kinds] == list(bank.histogram(soup).values())
        memory = sum(evolved.memory_histogram(soup).values())
        assert sum(k.memory_share for k in kinds) * 3000 * (
            1 + 2 * (soup is None)
        ) == pytest.approx(memory)
        assert bank.max_gen_pop(soup) == kinds[0]
        assert bank.max_gen_mem(soup).memory_share == max(kind.memory_share for kind in kinds)
        assert sum(kind.population for kind in bank.genotypes(soup, 80, count=None)) == sizes.get(
            80, 0
        )
    assert bank.genotypes(size=7) == []


def test_size_classes_are_counted_at_each_million(kernel_device):
    batch, expected = Tierra(2, 1, WATCHED, device=kernel_device.name), []
    for _ in range(4):
        expected.append(batch.size_histogram())
        batch.run(400_000).run(600_000)
    sizes, cells = batch.genebank.size_history()
    counted = [{s: n for s, n in zip(sizes, row, strict=True) if n} for row in cells]
    assert counted == [*expected, batch.size_histogram()]


def test_genotypes_compare_across_soups(evolved):
    def ancestor(soup):
        return next(kind for kind in everything(evolved, soup) if kind.id == ANCESTOR.id)

    kept = everything(evolved, None)
    assert evolved.genebank.genotypes(count=None) == [kind for kind in kept if kind.population]
    assert evolved.genebank.genotypes(count=None, which="extracted") == [
        k for k in kept if k.extracted
    ]
    assert ancestor(None).soups == 3
    assert ancestor(None).population == sum(ancestor(soup).population for soup in range(3))


def test_every_lineage_reaches_the_inoculum(evolved):
    for kind in evolved.genebank.genotypes(1, count=None, which="extracted"):
        line = evolved.genebank.lineage(kind)
        assert kind.peak >= 3  # SavMinNum
        assert (line[0], line[-1].genome, line[-1].parent) == (kind, ANCESTOR, None)
        assert [each.parent for each in line[:-1]] == [each.id for each in line[1:]]
        assert sorted((each.origin for each in line), reverse=True) == [
            each.origin for each in line
        ]


def test_extracted_genomes_load_again(evolved, tmp_path):
    (folder := tmp_path / "soup-1").mkdir()
    kinds = evolved.genebank.genotypes(1, count=None)
    stale, edited = [kind for kind in kinds if not kind.extracted][:2]
    for kind, name in (stale, stale.name), (stale, "mine"), (edited, edited.name):
        kind.save(folder / f"{name}.tie")
    with (folder / f"{edited.name}.tie").open("a") as file:
        file.write("incA\n")
    evolved.genebank.save_genomes(tmp_path)
    extracted = evolved.genebank.genotypes(1, count=None, which="extracted")
    assert len(extracted) > 2
    assert {path.stem for path in folder.iterdir()} == {
        "mine",
        edited.name,
        *(kind.name for kind in extracted),
    }
    assert [Genome.load(folder / f"{k.name}.tie") for k in extracted] == [
        k.genome for k in extracted
    ]
    again = Tierra(1, 1, {"GenebankPath": folder} | WATCHED, extracted[-1].name, "numpy")
    assert again.genebank.max_gen_pop().genome == extracted[-1].genome


def test_a_genome_with_data_is_saved_whole(tmp_path):
    genome = Genome([9, 31, 4, 5, 17], "two\nlines", range(1, 4))
    genome.save(tmp_path / "odd.tie")
    assert Genome.load(tmp_path / "odd.tie") == Genome(genome.code, "two_lines", range(1, 4))
    assert genome.disassemble().splitlines()[:2] == ["   0 data", "   1 divide"]


def test_a_genome_is_compared_with_its_ancestor():
    mutant = Genome([*ANCESTOR.mnemonics[:4], "incC", *ANCESTOR.mnemonics[5:-1]], "x")
    assert mutant.compare("0080aaa").splitlines() == [
        *("--- 0080aaa", "+++ x", "@@ -4,1 +4,1 @@", "-zero", "+incC", "@@ -79,1 +79,0 @@", "-ifz")
    ]
    assert ANCESTOR.compare(ANCESTOR) == ""


def test_cultures(device):
    junk = Genome(["incA"] * 20)
    host, parasite, sterile = culture([ANCESTOR, "0045aaa", junk], device=device)
    assert (host.kind, parasite.kind, sterile.kind) == ("self-replicator", "parasite", "sterile")
    assert (host.alone.first, host.alone.second) == ((827, 0, 80, True), (809, 0, 80, True))
    assert (parasite.alone.first, parasite.before_host.first) == (None, (477, 0, 45, True))
    assert culture(["0045aaa"], junk, 3000, device)[0].kind == "sterile"


@needs_reference
def test_tierras_own_genomes(device):
    with (REFERENCE / "golden/genomes_no_mutation.csv").open() as file:
        rows = list(csv.DictReader(file))
    files = [REFERENCE / f"data/gb0/{row['genome']}.tie" for row in rows[::3]]
    for index, (kind, *records) in enumerate(culture(files, device=device)):
        alone, *beside = own = rows[3 * index :][:3]
        divides_beside = any(row["d1_inst"] for row in beside)
        assert kind == (
            "self-replicator" if alone["d1_inst"] else "parasite" if divides_beside else "sterile"
        )
        if alone["d2_inst"]:
            assert records[0].second[:2] == (int(alone["d2_inst"]), int(alone["d2_errors"])), alone
        for row, record in zip(own, records, strict=False):
            fields = [row[f"d1_{name}"] for name in ("inst", "errors", "moved", "identical")]
            assert record.first == (tuple(map(int, fields)) if fields[0] else None), row


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tierra(device="numpy").genebank, "GeneBnker"),
        (lambda: Tierra(1, 1, WATCHED, device="numpy").genebank.genotypes(1), "at most 0"),
        (lambda: Tierra(1, 1, WATCHED, device="numpy").genebank.genotypes(which="all"), "kept"),
        (lambda: Tierra(1, 1, WATCHED, device="numpy").genebank.lineage("0080aaa"), "genotypes"),
        (lambda: culture("0080aaa"), "a list of genomes"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(gpuca.InputError, match=message):
        call()


def test_a_cell_s_code_and_name_can_be_read(device):
    batch = Tierra(2, 1, {"GeneBnker": 1, "SoupSize": 3000}, device=device)
    start = int(batch.cells(1)["start"][0])
    assert batch.genome_at(start + 79, 1).code == Genome.load("0080aaa").code
    assert batch.genome_at(start + 80, 1) is batch.genome_at(start - 1, 1) is None
    names = batch.run(200_000).genebank.names(1)
    assert Counter(names) == batch.genebank.histogram(1)
    assert [int(name[:4]) for name in names] == batch.cells(1)["size"].tolist()
