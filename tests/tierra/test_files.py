"""soup_in, .tie and opcode.map files, and the command."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import gpuca
from gpuca import Genome, Tierra
from gpuca.cli import main
from gpuca.tierra.genomes.instructions import SET_0
from tests import processes
from tests.soups import ANCESTOR, NO_CHANCE, REFERENCE, assert_same_history, needs_reference

SOUP_IN = """# a comment
SoupSize = 3000  in instructions
GenebankPath = bank/ where genomes are
MalMode = 1 0 = first fit
DistFreq = -.3
GeneBnker = 1
NumCells = 3

space 100
0005abc
0080aaa
"""
TIE = """format: 3
genotype: 0005abc  genetic: 0,99  parent genotype: 0666god
; CODE is below

CODE

track 0:
nop1    ; 000 1f   0 only the mnemonic counts
if_cz
; a comment
mov_iab ; 000 1a   2
or1
divide
"""


def opcode_map(order=range(32)):
    return "".join(
        f'  {{0, 1, "{each.mnemonic}", f, g, "{each.registers}", "{each.flags}"}}, /* "x" */\n'
        for each in (SET_0.instructions[i] for i in order)
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bank").mkdir()
    (tmp_path / "soup_in").write_text(SOUP_IN)
    (tmp_path / "bank/mine.tie").write_text(TIE)
    (tmp_path / "bank/opcode.map").write_text(opcode_map())
    return tmp_path


def load(folder, **options):
    return Tierra.load(folder / "soup_in", **{"seed": 1, "device": "numpy"} | options)


def test_a_soup_in_with_its_own_genebank(folder):
    soups = load(folder)
    assert [(at, genome.name) for at, genome in soups.inoculum()] == [
        (100, "0005abc"),
        (105, "0080aaa"),
    ]
    assert soups.inoculum()[0][1].mnemonics == ["nop1", "ifz", "movii", "not0", "divide"]
    assert soups.memory()[100:185].tobytes() == bytes([1, 5, 26, 2, 31]) + ANCESTOR.code


def test_omitted_lines_take_the_built_in_defaults_and_arguments_override(folder):
    params = load(folder, params={"SoupSize": 500}).params
    names = "SoupSize MalMode GenPerMovMut SizDepSlice EjectRate GenPerCroSeg alive LazyTol"
    assert [params[name][0] for name in names.split()] == [500, 1, 8, 1, 50, 64, 500, 5]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").rstrip().encode(),
        lambda text: text.replace(" = ", "=").replace("comment", "comm\xe9nt").encode("latin-1"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n ").replace("3000", "3e3").encode(),
    ],
)
def test_files_as_people_save_them(folder, save):
    clean = load(folder).run(2000)
    for path in folder / "soup_in", *(folder / "bank").iterdir():
        path.write_bytes(save(path.read_text()).replace(b"ac\ta", b"ac a"))
    assert_same_history(load(folder).run(2000), 0, clean, 0)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("soup_in", "MalMode", "MallMode", "line 4: .* 'MallMode'; did you mean MalMode"),
        ("soup_in", "MalMode", "malmode", "line 4: .* did you mean MalMode"),
        ("soup_in", "3000", "3.000", "line 2: SoupSize must be a whole number"),
        ("soup_in", "MalMode = 1", "MalMode = 9", "line 4: MalMode must be at most 6"),
        ("soup_in", "MalMode = 1 0 =", "MalMode 1", "line 4: expected `Name = value`"),
        ("soup_in", "GeneBnker = 1", "new_soup = 0", "line 6: new_soup = 0 resumes"),
        ("soup_in", "GeneBnker = 1", "IMapFile = other.map", "cannot read .*other.map"),
        ("soup_in", "NumCells = 3", "NumCells = 4", "NumCells is 4, .* has 3 lines"),
        ("soup_in", "GeneBnker = 1", "GenPerFlaw = .7", "line 6: Tierra would read .* as 0"),
        ("soup_in", "bank/", "x" * 5000, "name too long"),
        ("soup_in", "NumCells = 3", "NumCells = 1", "NumCells is 1"),
        ("soup_in", "space 100", "space many", "line 9: a gap is written like"),
        ("soup_in", "0005abc", "0005abd", "line 10: cannot find the genome '0005abd'"),
        ("soup_in", "3000", "150", "line 11: 0080aaa does not fit"),
        ("soup_in", "0080aaa\n", "0080aaa\nseed = 4", "line 12: seed comes after the inoculum"),
        ("soup_in", "# a", "#\0", "is not plain text"),
        ("bank/mine.tie", "or1", "movdi", "mine.tie, line 12: there is no instruction 'movdi'"),
        ("bank/mine.tie", "\nCODE", "", "has no line that says CODE"),
        ("bank/mine.tie", "or1", "data ; 000 05", "line 13: data lines go before or after"),
        ("bank/mine.tie", "divide", "data ; 000 3f", "line 13: a data line needs a value"),
        ("bank/opcode.map", '"shl"', '"rollu"', "line 4: there is no instruction 'rollu'"),
        ("bank/opcode.map", '"cab", ""', '"cab", "H"', "line 7: subCAB has .* flags 'H'"),
        ("bank/opcode.map", '1, "ret"', '2, "ret"', "line 24: ret has cost 2"),
        ("bank/opcode.map", '"ret"', '"call"', "line 24: call is listed twice"),
        ("bank/opcode.map", '{0, 1, "ret"', "/*", "has no entry for ret"),
    ],
)
def test_faults_are_named(folder, file, old, new, message):
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(gpuca.Error, match=message):
        load(folder)


def test_data_lies_outside_the_genetic_region(tmp_path):
    (tmp_path / "a.tie").write_text("CODE\ndata ; 000 1f 0\nincA\nincB\ndata ; 000 02 3\n")
    genome = Genome.load(tmp_path / "a.tie")
    assert (genome.name, list(genome.code), genome.genetic) == ("a", [31, 8, 9, 2], range(1, 3))
    cell = Tierra(inoculum=tmp_path / "a.tie", device="numpy").cells()[0]
    assert cell[["size", "gene_offset", "gene_length"]].tolist() == (4, 1, 2)


def test_two_files_that_claim_one_name(folder):
    (folder / "bank/other.tie").write_text(TIE + "incA\n")
    with pytest.raises(
        gpuca.InputError, match=r"mine.tie and other.tie .* each says it is 0005abc"
    ):
        load(folder)
    (folder / "bank/other.tie").rename(folder / "bank/0005abc.tie")
    assert len(load(folder).inoculum()[0][1]) == 6


def test_a_reordered_map_renumbers_the_opcodes_that_mutations_see(folder, device):
    order = [0, 1, *range(31, 1, -1)]
    (folder / "bank/opcode.map").write_text(opcode_map(order))
    params = NO_CHANCE | {"GenebankPath": folder / "bank"}
    ours, stock = (Tierra(1, 1, each, device=device).run(5000) for each in (params, NO_CHANCE))
    assert np.array_equal(np.take(order, ours.memory()), stock.memory())

    params |= {"GenPerBkgMut": 0.1, "MutBitProp": 1, "SoupSize": 200_000}
    flipped = Tierra(1, 1, params, device=device).run(800)
    assert set(flipped.memory()[1000:100_000]) == {0, 1, 2, 4, 8, 16}


@needs_reference
def test_tierras_own_files():
    stock, ours = Tierra.load(REFERENCE / "data/soup_in", device="numpy"), Tierra(device="numpy")
    differing = [name for name, value in ours.params.items() if value != stock.params[name]]
    assert differing == ["GenebankPath"]
    assert stock.inoculum() == ours.inoculum()
    assert Genome.load(REFERENCE / "data/gb0/0045aaa.tie") == Genome.load("0045aaa")
    for path in (REFERENCE / "data/gb0").glob("*.tie"):
        assert len(Genome.load(path)) == int(path.name[:4])
    for other_set in ("si1", "si2", "si3"):
        with pytest.raises(gpuca.InputError, match=r"line \d+: .*only Tierra's instruction set 0"):
            Tierra.load(REFERENCE / "data" / other_set, device="numpy")


def command(*arguments):
    return CliRunner().invoke(main, ["tierra", *map(str, arguments)])


def test_the_command_gives_what_the_class_does(folder, kernel_device):
    out = folder / "new/results"
    options = "--soups 3 --instructions 2M --seed 4 --set GenPerFlaw=16 --json --device"
    result = command(folder / "soup_in", "-o", out, *options.split(), kernel_device.name)
    summary = json.loads(result.stdout)
    soups = load(folder, soups=3, seed=4, params={"GenPerFlaw": 16}, device=kernel_device)
    soups.run(2e6).save(folder / "expected.csv")
    assert summary["stats"] == {name: values.tolist() for name, values in soups.stats().items()}
    assert (out / "figures.csv").read_text() == (folder / "expected.csv").read_text()
    assert json.loads((out / "run.json").read_text()) == summary


def test_an_error_in_mid_run_keeps_the_figures(tmp_path, monkeypatch):
    def run_out_of_memory(batch, **_):
        run(batch, 1000)
        raise MemoryError

    run = Tierra.run
    monkeypatch.setattr(Tierra, "run", run_out_of_memory)
    result = command("--set", "SoupSize=2k", "-o", tmp_path, "--device", "numpy")
    assert "out of memory" in result.stderr
    kept = json.loads((tmp_path / "partial-run.json").read_text())
    assert (kept["instructions"], kept["params"]["SoupSize"]) == (1000, 2000)


def test_the_command_reports_frozen_soups(kernel_device):
    options = "--soup-seeds 5,6 --inoculum center,0045aaa --set DropDead=0 -i 9M --device"
    printed = command(*options.split(), kernel_device.name).stdout
    assert "2 soups, 1,000,000 instructions" in printed
    assert "Frozen, having dropped dead: 2 of 2 (soup 0, 1)" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set GenPerFlaw", "NAME=VALUE"),
        ("--set Flaw=1", "no parameter 'Flaw'"),
        ("--seed 1 --soup-seeds 1,2", "either --seed or --soup-seeds"),
        ("--soups 0", "at least 1"),
        ("missing", "cannot read missing"),
    ],
)
def test_bad_commands_write_nothing(tmp_path, options, message):
    result = command(*options.split(), "-i", 1, "-o", tmp_path / "out", "--device", "numpy")
    assert result.exit_code
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "number", "written"),
    [([], signal.SIGINT, "run.json"), (["-i", "1G"], signal.SIGTERM, "partial-run.json")],
)
def test_an_interrupted_run_keeps_its_figures(tmp_path, options, number, written):
    (tmp_path / "run.json").write_text("earlier")
    script = "from gpuca.cli import main, terminal as t; t._SECONDS_BETWEEN_LOG_LINES = 0; main()"
    arguments = [sys.executable, "-c", script, "tierra", *options, "-o", tmp_path, "--replace"]
    environment = processes.environment(GPUCA_DEVICE="numpy")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=environment) as process:
        next(line for line in process.stderr if "NumCells" in line)
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert json.loads((tmp_path / written).read_text())["instructions"] > 0
    assert ((tmp_path / "run.json").read_text() == "earlier") == (written != "run.json")
