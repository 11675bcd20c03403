"""Pattern files of every format."""

import gzip
import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuca
from gpuca import Life
from gpuca.life.files import macrocell, plain, runs
from tests import naive
from tests.processes import ROOT

CORPUS = ROOT.parent / "shared" / "life" / "corpus"
MANIFEST = CORPUS / "manifest.json"
ENTRIES = json.loads(MANIFEST.read_text())["patterns"] if MANIFEST.exists() else []
REFUSED = {"LtL": "Larger than Life", "W": "Wolfram", "K": "Klein", "T12,20+4": "shifted"}

# Each with the row and column of its corner.
GLIDERS = {
    "x = 3, y = 3\nbo$2bo$3o!\n": (0, 0),
    "#N g\n#CXRLE Pos=-7,2\nx = 3, y = 3\nbo$2bo$3o!\n": (2, -7),
    "!Name: g\nx = 3, y = 3\nbo$2bo$3o!\n": (0, 0),
    "x = 4, y = 3, rule = LifeHistory\nBA2B$D.CF$AEC!\n": (0, 0),
    "!Name: g\n!\n.O\n..O\nOOO\n": (0, 0),
    "!Name: g\n\n!more\n\n.O.\n..O \nOOO\n!last words\n": (1, 0),
    ".*\n..*\n***\n": (0, 0),
    " *\n  *\n***\n": (0, 0),
    "! g\n.*.\n..*\n***": (0, 0),
    "#C g\n.o\n..o\nooo\n": (0, 0),
    "#Life 1.05\n#D g\n#N\n#P -1 -1\n.*\n\n..*\n***\n": (-1, -1),
    "#Life 1.05\n#R 23/3\n#P 70 2\n***\n#P 71 0\n*\n.*\n#P 71 2\n*\n": (0, 70),
    "#Life 1.05\n#P\n.*\n..*\n***\n": (0, 0),
    "#Life 1.06\n1 1\n0 -1\n1 0\n\n-1 1\n0 1\n+1 1\n": (-1, -1),
    "1 0\n2 1\n0 2\n1 2\n2\t2": (0, 0),
    "[M2] (golly 2.0)\n#R B3/S23\n$$..*$...*$.***$$$$\n4 0 0 0 1\n": (3, 1),
    "[M2]\n#C g\n.*$..*$***$\n": (-3, -4),
    "[M2]\n#R LifeHistory\n1 2 1 0 4\n1 0 0 3 0\n1 5 1 0 0\n1 1 6 0 0\n2 1 2 3 4\n": (-1, -2),
    "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#D g\n#L .A$..\n#L C$AaBA\n": (0, 0),
}
SAVED_AS = {
    "plain": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "Latin-1": lambda text: text.replace(" g\n", " caf\xe9\n").encode("latin-1"),
    "indented": lambda text: ("  " + text.replace("\n", " \n  ")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def load(tmp_path):
    def load(content, *shape, **options):
        # The name says nothing, and is even wrong.
        path = tmp_path / "pattern.rle.gz"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Life.load(path, *shape, device="numpy", **options)

    return load


@pytest.mark.parametrize("text", GLIDERS)
def test_a_glider_in_every_format(load, text):
    for way, saved in SAVED_AS.items():
        life = load(saved(text))
        assert (life.rule, life.boundary, life.region[:2]) == ("B3/S23", "unbounded", GLIDERS[text])
        assert_array_equal(life.to_numpy(), naive.GLIDER, way)


@pytest.mark.parametrize("text", [".O\n..O\nOOO\n", "bo$2bo$3o!", "x = 99, y = 99\nbo$2bo$3o!"])
def test_a_pattern_with_no_place_goes_in_the_middle(load, text):
    assert load(text, 9).bounding_box == (3, 3, 3, 3)


@pytest.mark.parametrize("text", ["#rB36/S23\noo\n$!", "#Life 1.05\n#RB36/S23\n**", "#R 23/36\n**"])
def test_a_rule_in_a_comment(load, text):
    assert (load(text).rule, load(text).population) == ("B36/S23", 2)


def test_b0_needs_more_than_a_dead_border_along_a_strip(load):
    for rule, options in [("Life:P0,5", {"rule": "AntiLife"}), ("B0/S:T0,5", {"boundary": "dead"})]:
        with pytest.raises(gpuca.InputError, match="not dead under B0"):
            load(f"x = 1, y = 1, rule = {rule}\no!", **options)


@pytest.mark.parametrize(("rule", "message"), [("W22", "Wolfram"), ("AntiLife", "live background")])
def test_a_file_that_cannot_be_placed(rule, message, tmp_path):
    (tmp_path / "a.rle").write_text(f"x = 1, y = 1, rule = {rule}\no!")
    with pytest.raises(gpuca.InputError, match=message):
        Life([[0]], device="numpy").place(tmp_path / "a.rle")


def test_a_vast_drawing_is_refused_even_if_zipped(tmp_path):
    life = Life.load("glider", device="numpy").place("glider", 2 * 10**9, 2 * 10**9)
    with pytest.raises(gpuca.FileError, match="the disk has"):
        life.save(tmp_path / "far.cells.gz")


def test_many_states(load):
    life = load("x = 5, y = 1, rule = 2/2/256\nAX2pAyO!")
    assert life.to_numpy().tolist() == [[1, 24, 25, 25, 255]]
    life = load("#MCell 4.2\n#GAME Generations\n#RULE 2/2/60\n#BOARD 9x4\n#WRAP 1\n#L A.2aBbA")
    assert (life.boundary, life.shape) == ("torus", (4, 9))
    assert life.to_numpy()[2].tolist() == [0, 0, 1, 0, 26, 26, 49, 0, 0]


def test_arguments_choose_the_board(load):
    assert load("o!", rule="B36/S23:P4,6").shape == (6, 4)
    assert load("x = 1, y = 1, rule = B3/S23:T8,8\no!", boundary="unbounded").shape == (1, 1)
    assert load("x = 1, y = 1, rule = B3/S23:T0,0\no!").boundary == "unbounded"
    with pytest.raises(gpuca.InputError, match="has no size"):
        load("o!", 8, boundary="unbounded")


def test_a_file_comes_before_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "acorn").write_text("o!")
    assert Life.load("acorn", device="numpy").population == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("!g\n.O\n.?O\n", "line 3: '[?]' is not a symbol of .cells"),
        ("#Life 1.05\n#P 1\n*\n", "line 2 should read like #P"),
        ("#Life 1.05\n#P 1 1\n*\n*-\n", "line 4: '-'"),
        ("#Life 1.06\n0 1\n1\n", "line 3 should hold an x and a y"),
        ("#Life 1.06\n0 99999999999\n", "runs past"),
        ("[M2]\n*$\n4 1 0\n", "line 3 is not a macrocell node"),
        ("[M2]\n*$\n4 2 0 0 0\n", "node 2 is not made of earlier nodes"),
        ("[M2]\n*$\n5 1 0 0 0\n", "node 2 is not made of earlier nodes"),
        ("[M2]\n*$\n**$\n4 1 0 0 0\n", "cut off"),
        ("[M2]\n$$$$$$$$*\n", "more than 8 rows"),
        ("[M2]\n#G soon\n*$\n", "not a generation"),
        ("[M2]\n1 0 2 0 0\n", "state 2, but the rule B3/S23 has only 2 states"),
        ("[M2]\n#R B3/S2", "cut off"),
        ("[M2]\n.*$..", "cut off"),
        ("#MCell 4\n#RULE 345/2", "cut off"),
        ("x = 3, y = 3\nbo$2bo$", "cut off"),
        (".O\n . O\n", "line 2: ' '"),
        (f"#r b3{'o' * 500}\no!", "too long"),
        (f"#CXRLE Pos=0,{10**30}\no!", "does not fit on the plane"),
        ("#MCell 4\n#GAME Margolus\n#L A\n", "game 'Margolus'"),
        ("#MCell 4\n#BOARD big\n#L A\n", "#BOARD 100x80"),
        ("#MCell 4\n#L A$12\n", "cut off"),
        ("#MCell 4\n#BOARD 2x2\n#L 3A\n", "3x1 pattern .* 2x2 board"),
        ("x = 1, y = 1, rule = /2/3\nC!", "state 3, but the rule /2/3 has only 3"),
        ("x = 1, y = 1, rule = /2/256\nyP!", "at most 255"),
        ("x = 1, y = 1, rule = /2/256\np2A!", "two letters"),
        ("#CXRLE Pos=0,9999999999\nx = 1, y = 1\no!", "does not fit on the plane"),
        (gzip.compress(b"x = 1, y = 1\no!", mtime=0)[:-9], "damaged or cut off"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "picture cannot be read"),
        (b"BM\0\0\0\0", "not a pattern file"),
        ("Dear diary", "not part of any known kind"),
    ],
)
def test_bad_files_name_their_cause(load, content, message):
    with pytest.raises(gpuca.InputError, match=message):
        load(content)


def test_damaged_files_load_or_are_refused(load):
    rng, refused, tried = np.random.default_rng(1), 0, 0
    for text in GLIDERS:
        damaged = [text[:stop].encode() for stop in range(len(text))]
        for _ in range(60):
            damaged.append(data := bytearray(text.encode()))
            for place in rng.integers(len(data), size=2):
                data[place] = rng.choice(list(b"0149bopA.*$!#-x=,:\n \xff"))
        for data in damaged:
            try:
                assert load(bytes(data)).population < 10_000
            except gpuca.InputError:
                refused += 1
        tried += len(damaged)
    assert tried / 4 < refused < tried


def solid_macrocell(level):
    nodes = (f"{each} {f'{each - 3} ' * 4}\n" for each in range(4, level + 1))
    return f"[M2]\n{'********$' * 8}\n{''.join(nodes)}".encode()


def dusty_macrocell():
    """A million lone cells, whose words would fit but whose tiles would not."""
    children = [f"{n - 3} " + (f"{n - 3} " if n > 8 else "0 ") * 3 for n in range(4, 19)]
    return ("[M2]\n*$\n" + "".join(f"{n} {each}\n" for n, each in enumerate(children, 4))).encode()


@pytest.mark.slow
def test_huge_patterns_are_refused_under_a_cap_on_memory(tmp_path):
    files = {
        "run": (b"x = 1, y = 1\n4000000000o!", "4000000000x1 pattern .* needs"),
        "runs": (b"x = 1, y = 1\n" + b"9000000o$" * 9000 + b"!", "9000000x9000 pattern .* needs"),
        "grid": (b"x = 1, y = 1, rule = Life:T9,9\n999999999o!", "999999999x1 .* 9x9 board"),
        "board": (b"x = 1, y = 1, rule = Life:T999999999\no!", "999999999 board needs"),
        "tree": (solid_macrocell(30), "1073741824x1073741824 pattern .* needs"),
        "dust": (dusty_macrocell(), "pattern .* needs"),
        "lines": (b"#Life 1.05\n" + b".\n" * 6_000_000, "so many lines needs"),
        "deep": (solid_macrocell(70), "runs past"),
        "bomb": (gzip.compress(b"bo" * 2**24, mtime=0) * 200, "unpacks to over"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    program = f"""
import re, resource, tracemalloc, gpuca
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
tracemalloc.start()
for name, message in { {name: message for name, (_, message) in files.items()} }.items():
    try:
        gpuca.Life.load("{tmp_path}/" + name, device="numpy")
    except gpuca.Error as error:
        print(re.search(message, str(error)) and name or error)
print(tracemalloc.get_traced_memory()[1] < 50e6)
"""
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert result.stdout.splitlines() == [*files, "True"], result.stderr


@pytest.mark.parametrize("seed", range(40))
def test_writing_and_reading_give_the_same_board(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    for module, size in [(runs, "_CHUNK"), (plain, "_CHUNK")]:
        monkeypatch.setattr(module, size, int(rng.integers(40, 3000)))
    monkeypatch.setattr(macrocell, "_LEAVES_A_PIECE", 50)
    rows, columns = shape = rng.choice([1, 2, 9, 64, 65, 300], 2)
    rule = rng.choice(["B36/S23", "B2-a/S12", "B03/S23", "B0124/S1358", "/2/3", "3/2/200H"])
    grids = ["", f":T{columns},{rows}", f":T0,{rows}"] + [f":P{columns},0"] * ("B0" not in rule)
    states = Life([[0]], rule, device="numpy").states
    cells = naive.soup(shape, rng, rng.choice([0.003, 0.5, 0.999]))
    cells *= rng.integers(1, states, (rows, rng.choice([1, columns])), np.uint8)
    life = Life(cells, rule + rng.choice(grids), "unbounded", device="numpy").step(seed % 3)
    if life.boundary == "unbounded":
        life.write([[1]], *rng.integers(-700, 700, 2))
    for suffix in ("rle", "mc", "rle.gz", "mc.gz", *["cells"] * (states == 2)):
        life.save(path := tmp_path / f"board.{suffix}")
        again = Life.load(path, device="numpy")
        assert (repr(again), again.region) == (repr(life), life.region), suffix
        assert_array_equal(again.to_numpy(), life.to_numpy(), suffix)
    lines = (tmp_path / "board.rle").read_text().splitlines()
    assert max(map(len, lines)) <= 70


def test_cells_files_hold_two_states(tmp_path):
    with pytest.raises(gpuca.InputError, match="only two states"):
        Life([[1]], "/2/3", device="numpy").save(tmp_path / "out.cells")


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_the_corpus(device, entry):
    path, kinds = CORPUS / entry["file"], (entry["family"], entry["topology"], entry["topology"][0])
    if refusal := next((REFUSED[kind] for kind in kinds if kind in REFUSED), None):
        with pytest.raises(gpuca.InputError, match=refusal):
            Life.load(path, device=device)
        return
    life = Life.load(path, device=device)
    assert life.rule == entry["rule"].partition(":")[0]
    for generations, expected in [(0, entry["gen0"]), (100, entry["gen100"])]:
        cells = life.step(generations).to_numpy(life.bounding_box)
        assert expected == {
            "population": life.population,
            "width": cells.shape[1],
            "height": cells.shape[0],
            "sha256": hashlib.sha256(cells.tobytes()).hexdigest(),
        }
