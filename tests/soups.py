"""What the Tierra tests share."""

from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import Genome, Tierra
from gpuca.tierra.runtime.runner import portable_parts
from gpuca.tierra.settings.parameters import BIRTH_OPERATORS
from gpuca.tierra.state import CELL, HOLE, BodyLayout
from tests.processes import ROOT

NO_OPERATORS = dict.fromkeys(BIRTH_OPERATORS, 0)
NO_VARIATION = NO_OPERATORS | {"GenPerBkgMut": 0, "GenPerFlaw": 0}
NO_CHANCE = NO_VARIATION | {"SliceStyle": 0, "ReapRndProp": 0}
ONE_SLICE = NO_CHANCE | {"SliceSize": 100_000}
ANCESTOR = Genome.load("0080aaa")

REFERENCE = ROOT.parent / "shared" / "tierra"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="no files from Tierra 6.02")


def program(device, code, others=(), at=100, seed=1, **params):
    """One soup, whose first cell runs `code` with no variation and is never interrupted."""
    inoculum = [f"space {at}", Genome(code), *others]
    return Tierra(1, seed, ONE_SLICE | {"SoupSize": 1000} | params, inoculum, device)


@contextmanager
def first_cell(batch, soup=0):
    """The cell's record, to alter."""
    runner = batch._soups.runner
    body = runner.read(soup)
    yield BodyLayout.of(runner.records[soup]).parts(body)["cells"].view(CELL)[1]
    runner.waves.write(soup, body)


def assert_same_history(first, i, second, j):
    assert_array_equal(first.memory(i), second.memory(j))
    assert_array_equal(first.cells(i), second.cells(j))
    for name, values in first.stats().items():
        assert values[i] == second.stats()[name][j], name


def assert_same_state(first, second):
    """Bit for bit, but for the memo of jumps, the scratch words and the launch's effort."""
    assert len(first) == len(second)
    for soup in range(len(first)):
        ours, theirs = (portable_parts(*batch._soups.state(soup)) for batch in (first, second))
        assert [name for name in ours if ours[name] != theirs[name]] == [], f"soup {soup}"


def assert_consistent(batch, soup):
    """Blocks and holes tile the soup, and both queues hold exactly the living cells."""
    record = batch._soups.records[soup]
    layout = BodyLayout.of(record)
    parts = layout.parts(batch._soups.runner.read(soup))
    cells, holes = parts["cells"].view(CELL), parts["holes"].view(HOLE)
    living = np.flatnonzero(cells["size"])

    queue = parts["queue"].view(np.uint32)[: record["queue_length"]]
    assert sorted(queue[queue != 0]) == living.tolist()
    assert_array_equal(queue[cells["rank"][living]], living)
    assert sorted(batch.cells(soup)["start"]) == sorted(cells["start"][living])
    assert_array_equal(cells["previous"][cells["next"][living]], living)

    free, unseen = [], [holes[0]["right"]] if holes[0]["right"] else []
    while unseen:
        hole = holes[unseen.pop()]
        free.append((int(hole["start"]), int(hole["size"]), "hole"))
        for child, slack in (hole["left"], 0), (hole["right"], 1):
            assert holes[child]["size"] < hole["size"] + slack
            unseen += [child] if child else []
    blocks = [
        (start, size, "block")
        for prefix in ("", "daughter_")
        for start, size in cells[[f"{prefix}start", f"{prefix}size"]][living].tolist()
        if size
    ]
    end, previous = 0, None
    for start, size, kind in sorted(free + blocks):
        assert start == end
        assert (previous, kind) != ("hole", "hole")
        end, previous = start + size, kind
    assert end == layout.soup_size

    stats, code = batch.stats(), batch.memory(soup)
    genotypes = {
        (size, offset, code[start + offset :][:length].tobytes())
        for start, size, offset, length in cells[["start", "size", "gene_offset", "gene_length"]][
            living
        ].tolist()
    }
    assert code.max() < 32
    assert stats["NumCells"][soup] == len(living)
    assert stats["NumGenotypes"][soup] == len(genotypes)
    assert stats["NumSizes"][soup] == len({size for size, *_ in genotypes})
    assert stats["FreeMem"][soup] == sum(size for _, size, _ in free)


def random_settings(rng):
    """Parameters and an inoculum for a small soup in which everything happens often."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    size = int(rng.integers(400, 2500))
    params = {name: pick(0, 2, 3, 8) for name in BIRTH_OPERATORS} | {
        "SoupSize": size,
        "GenPerBkgMut": pick(0, 1, 32),
        "GenPerFlaw": pick(0, 0.05, 1, 32),
        "GenPerMovMut": pick(0, 1, 8),
        "MutBitProp": pick(0, 0.2, 1),
        "SliceStyle": pick(0, 1, 2),
        "SizDepSlice": pick(0, 1),
        "SlicePow": pick(0.7, 1, 1.2),
        "SlicFixFrac": pick(0, 0.5),
        "PhotonWord": pick("chlorophill", "0110"),
        "MalMode": int(rng.integers(7)),
        "MalTol": pick(0, 1, 20),
        "MalReapTol": pick(0, 1),
        "MalSamSiz": pick(0, 0, 0, 1),
        "MaxMalMult": pick(1.5, 3, 100),
        "DeadMemInit": pick(0, 0, 1, 2),
        "MemModeFree": pick(0, 0, 2),
        "MemModeProt": pick(2, 2, 0),
        "ReapRndProp": pick(0, 0.3, 1),
        "DistFreq": pick(-1, 0, 0.3),
        "EjectRate": pick(0, 0, 5),
        "NumCellsMin": pick(1, 1, 4),
        "MinCellSize": pick(1, 12),
        "MinGenMemSiz": pick(1, 12),
        "MovPropThrDiv": pick(0, 0.1, 0.7),
        "DivSameSiz": pick(0, 0, 0, 0, 1),
        "DivSameGen": pick(0, 0, 0, 0, 0, 1),
        "MinTemplSize": pick(1, 1, 1, 2),
        "SearchLimit": pick(0.4, 5, 5, 1000),
        "MateSizeEp": pick(0, 2, 50),
    }
    junk = Genome(rng.integers(0, pick(3, 32, 32), int(rng.integers(1, 150))))
    hasty = Genome("incC shl mal movii incA divide incC jmpo nop0 nop1")
    gap = f"space {pick(0, 7, size - 390)}"
    return params, [gap, ANCESTOR, junk, "0045aaa", hasty, ANCESTOR]
