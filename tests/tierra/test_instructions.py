"""Each instruction, with and without flaws, and template searches."""

import numpy as np
import pytest

from gpuca import Genome, Tierra
from tests.soups import ONE_SLICE, first_cell, program

NAMES = ["ax", "bx", "cx", "dx", "ex", "fx"]
START = dict(zip(NAMES, [500, 103, 20, 7, -9, 13], strict=True))
TOP = 300


def one_step(device, code, flawed=None, seed=1, registers=START, **params):
    """The cell after its first instruction, and the soup. Opportunity `flawed` has a flaw."""
    soups = program(device, code, seed=seed, **params)
    with first_cell(soups) as cell:
        cell["registers"] = np.array(list((START | registers).values())).astype(np.uint32)
        cell["stack"][9] = TOP
    flaws = soups._soups.records["flaws"]
    flaws["rate"], flaws["count"] = 10**6, 0 if flawed is None else 10**6 - 1 - flawed
    return soups.run(1).cells()[0], soups


def changes(cell):
    found = {name: int(cell[name]) for name in NAMES if cell[name] != START[name]}
    found |= {"ip": int(cell["ip"])} if cell["ip"] != 101 else {}
    return found | ({"pushed": int(cell["stack"][0])} if cell["sp"] == 0 else {})


PADDING = " incA" * 11
# The code, what it changes, and what it changes with a flaw of +1 at each opportunity in turn.
PLAIN = None
EFFECTS = [
    ("nop0", {}, []),
    ("nop1", {}, []),
    ("not0", {"cx": 21}, [{"dx": 6}, {"cx": 22}]),
    ("shl", {"cx": 40}, [{"dx": 14}, {"cx": 80}]),
    ("zero", {"cx": 0}, [{"dx": 0}, PLAIN, PLAIN, {"cx": 1}]),
    ("ifz", {"ip": 102}, [PLAIN] * 4),
    ("subCAB", {"cx": 397}, [{"dx": 397}, {"cx": 0}, {"cx": 480}, {"cx": 398}]),
    ("subAAC", {"ax": 480}, [{"bx": 480}, {"ax": 83}, {"ax": 493}, {"ax": 481}]),
    ("incA", {"ax": 501}, [{"bx": 501}, {"ax": 104}, {"ax": 502}]),
    ("incB", {"bx": 104}, [{"cx": 104}, {"bx": 21}, {"bx": 105}]),
    ("decC", {"cx": 19}, [{"dx": 19}, {"cx": 6}, {}]),
    ("incC", {"cx": 21}, [{"dx": 21}, {"cx": 8}, {"cx": 22}]),
    ("pushA", {"pushed": 500}, [{"pushed": 103}, {"pushed": 501}, {"pushed": 501}]),
    ("pushB", {"pushed": 103}, [{"pushed": 20}, {"pushed": 104}, {"pushed": 104}]),
    ("pushC", {"pushed": 20}, [{"pushed": 7}, {"pushed": 21}, {"pushed": 21}]),
    ("pushD", {"pushed": 7}, [{"pushed": -9}, {"pushed": 8}, {"pushed": 8}]),
    ("popA", {"ax": 300}, [{"bx": 300}, {"ax": 301}]),
    ("popB", {"bx": 300}, [{"cx": 300}, {"bx": 301}]),
    ("popC", {"cx": 300}, [{"dx": 300}, {"cx": 301}]),
    ("popD", {"dx": 300}, [{"ex": 300}, {"dx": 301}]),
    ("ret", {"ip": 300}, [PLAIN, {"ip": 301}]),
    ("movDC", {"dx": 20}, [{"ex": 20}, {}, {"dx": 21}, {"dx": 21}]),
    ("movBA", {"bx": 500}, [{"cx": 500}, {}, {"bx": 501}, {"bx": 501}]),
    ("jmpo", {"ip": 103}, [{"ip": 20}, {"ip": 104}]),
    ("jmpb", {"ip": 103}, [{"ip": 20}, {"ip": 104}]),
    ("call", {"pushed": 101}, [{"pushed": 102}]),
    ("adro", {}, [PLAIN]),
    ("jmpo nop0 incA nop1", {"ip": 104}, [PLAIN, PLAIN, {"ip": 105}]),
    ("jmpb nop1", {"ip": 100}, [PLAIN, PLAIN, {}]),
    (
        "call nop0 incA nop1",
        {"ip": 104, "pushed": 102},
        [{"ip": 105, "pushed": 102}, {"ip": 104, "pushed": 103}],
    ),
    (
        "adrf nop0 incA nop1",
        {"ax": 104, "cx": 1, "ip": 102},
        [
            {"bx": 104, "cx": 1, "ip": 102},
            {"ax": 104, "dx": 1, "ip": 102},
            *[PLAIN] * 2,
            {"ax": 105, "cx": 1, "ip": 102},
        ],
    ),
    ("mal", {"ax": 0}, [{"bx": 0}, {}, PLAIN, PLAIN, PLAIN]),
    ("divide", {}, [PLAIN] * 4),
    ("movii", {}, [PLAIN] * 5),
]
# The first flaw in a soup with one of these seeds.
PLUS, MINUS = 1, 3


@pytest.mark.parametrize(("code", "plain", "flawed"), EFFECTS, ids=[row[0] for row in EFFECTS])
def test_effects_and_flaws(device, code, plain, flawed):
    cell, soups = one_step(device, code + PADDING)
    assert changes(cell) == plain
    assert soups._soups.records["flaws"]["count"] == len(flawed)
    for opportunity, expected in enumerate(flawed):
        cell, _ = one_step(device, code + PADDING, opportunity, PLUS)
        assert changes(cell) == (plain if expected is PLAIN else expected), opportunity


def test_flaws_that_the_table_cannot_show(device):
    assert changes(one_step(device, "incA", 0, MINUS)[0]) == {"fx": 501}
    assert changes(one_step(device, "ifz", 2, PLUS, {"cx": -1})[0]) == {"cx": -1}
    assert changes(one_step(device, "ifz", 0, PLUS, {"dx": 0})[0]) == {"dx": 0}
    assert one_step(device, "mal" + PADDING, 4, PLUS)[0]["daughter_size"] == 21
    code = "movii incA incA shl zero"
    for opportunity, address, opcode in [(None, 500, 3), (1, 500, 0), (3, 501, 3), (4, 500, 4)]:
        memory = one_step(device, code, opportunity, PLUS)[1].memory()
        assert (memory[address], memory[200:].sum()) == (opcode, opcode)


def test_registers_wrap_and_set_the_flags(device):
    cell, _ = one_step(device, "incC", registers={"cx": 2**31 - 1})
    assert cell[["cx", "E", "S", "Z"]].tolist() == (-(2**31), False, True, False)
    assert one_step(device, "decC", registers={"cx": 1})[0][["S", "Z"]].tolist() == (False, True)
    assert one_step(device, "jmpo incA", registers={"bx": -(2**31)})[0]["ip"] == -(2**31) % 1000


def test_the_stack_is_a_ring_of_ten(device):
    cell = program(device, "incA pushA " * 11 + "popB " * 11).run(33).cells()[0]
    assert (cell["bx"], cell["sp"], cell["stack"].tolist()) == (11, 9, [11, *range(2, 11)])


def test_a_failure_keeps_s_and_z_and_an_empty_template_keeps_e(device):
    soups = program(device, "zero divide adrf call movii")
    for expected in [(0, 1, 0), (1, 1, 1), (1, 1, 2), (1, 1, 3), (1, 0, 4)]:
        assert soups.run(1).cells()[0][["E", "Z", "errors"]].tolist() == expected
    assert soups.cells()[0]["sp"] == 9


@pytest.mark.parametrize(("nops", "step"), [(126, 127), (127, -128), (255, 0), (300, 45)])
def test_the_step_past_a_template_is_a_signed_byte(device, nops, step):
    cell = program(device, "adrf" + " nop0" * nops + " incA").run(1).cells()[0]
    assert (cell["ip"], cell["E"]) == ((100 + step) % 1000, True)


def naive_search(code, ip, directions, limit):
    size, length = len(code), 0
    while code[(ip + 1 + length) % size] < 2:
        length += 1
    for k in range(limit):
        for direction, at in ("f", ip + length + 2 + k), ("b", ip - length - k):
            pairs = ((code[(at + i) % size], code[(ip + 1 + i) % size]) for i in range(length))
            if direction in directions and all(a ^ b == 1 for a, b in pairs):
                return (at + length) % size
    return None


def test_searches_agree_with_a_plain_loop(device):
    rng, cases = np.random.default_rng(1), []
    while len(cases) < 400:
        size, length = (int(rng.choice(n)) for n in ([9, 31, 33, 70, 500], [1, 2, 3, 4, 5, 7, 40]))
        if length + 2 > size:
            continue
        code = rng.choice([0, 1, 8], size, p=[0.35, 0.35, 0.3])
        template, op = rng.integers(0, 2, length), int(rng.choice([27, 28, 29]))
        code.put(rng.integers(size) + np.arange(length), 1 - template, mode="wrap")
        ip = int(rng.integers(size))
        code.put(ip + np.arange(length + 2), [op, *template, 8], mode="wrap")
        cases.append((code, ip, op, int(rng.choice([1, 5, 28, 29, 30, 59, 2000]))))

    sizes, limits = [len(code) for code, *_ in cases], [limit for *_, limit in cases]
    params = ONE_SLICE | {"SoupSize": sizes, "SearchLimit": 0, "AbsSearchLimit": limits}
    soups = Tierra(None, 1, params, [[Genome(code)] for code, *_ in cases], device)
    for index, (_, ip, _, _) in enumerate(cases):
        with first_cell(soups, index) as cell:
            cell["ip"] = ip
    soups.run(1)
    for index, (code, ip, op, limit) in enumerate(cases):
        cell, directions = soups.cells(index)[0], {27: "fb", 28: "b", 29: "f"}[op]
        assert (None if cell["E"] else cell["ax"]) == naive_search(code, ip, directions, limit)


def test_a_template_shorter_than_the_minimum_fails(device):
    assert one_step(device, "jmpo nop0 incA nop1", MinTemplSize=2)[0][["ip", "E"]].tolist() == (
        102,
        1,
    )


def test_a_loop_sees_a_nearer_match_once_it_is_written(device):
    code = "nop1 incC incC movii jmpb nop0 incA"
    soups = program(device, code, SearchLimit=50)
    assert soups.run(5 + 4 * 10).cells()[0]["cx"] == 22
    with first_cell(soups) as cell:
        cell["registers"][:2] = 101, 100  # the next movii copies the nop1 over the first incC
    assert soups.run(4 + 3 * 10).cells()[0]["cx"] == 22 + 2 + 10


@pytest.mark.parametrize(
    ("params", "writable"),
    [
        ({}, {"own", "daughter", "free"}),
        ({"MemModeProt": 5}, {"own", "daughter", "free", "another's"}),
        ({"MemModeFree": 2}, {"own", "daughter"}),
        ({"MemModeMine": 7}, {"free"}),
    ],
)
def test_write_protection(device, params, writable):
    for kind, address in {"own": 105, "daughter": 19, "free": 20, "another's": 113}.items():
        soups = program(device, "mal movii" + PADDING, ["0045aaa"], MalMode=0, **params)
        with first_cell(soups) as cell:
            cell["registers"][1:3] = 100, 20
        with first_cell(soups.run(1)) as cell:
            cell["registers"][0] = 2**32 + address - 3000
        cell = soups.run(1).cells()[0]
        assert (soups.memory()[address] == 30) == (not cell["E"]) == (kind in writable), kind
        assert cell["moved"] == (kind == "daughter" and kind in writable)
