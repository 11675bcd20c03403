"""Patterns, genomes and colours as people really have them; and what is refused, with its cause."""

import csv
import gzip
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

from gpuca import ECA, Genome, InputError, Life, Lyapunov, Palette, Tierra
from gpuca.cli import main
from tests import naive, soups

R = np.array([[0, 1, 1], [1, 1, 0], [0, 1, 0]], np.uint8)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUCA_DEVICE", "numpy")


def said(arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options).output


@pytest.mark.parametrize(
    "text",
    [
        "b2o$2o$bo!",
        "x = 3, y = 3, rule = B3/S23 b2o$2o$bo!",
        "x=3,y=3,h=-4,v=2,rule=Life\nb2o$2o$bo!",
        "Look what I found!\n\nCode: Select all\n#C Small\nx = 3, y = 3\nb2o$2o$\nbo!\nNice, no?",
        "Ann wrote:\n> x = 3, y = 3, rule = B3/S23\n> b2o$2o$\n> bo!\n",
        "See [code]x = 3, y = 3\nb2o$2o$bo![/code]",
        "```\nx\N{NO-BREAK SPACE}= 3, y = 3\nb2o$2o$bo!\n```",
        "x = 3, y = 3\nb2o$2o$bo!\n#C [[ THEME 6 ZOOM 8 ]]",
        "x = 3, y = 3, rule = b3s23History\nBCE$2AD$.A!",
        "x = 3, y = 3, rule = B3/S23Super\nLpAK$2AD$.W!",
        "#Life 1.05\n#B unused\n#P 9 9\n**\n#E\n#P 0 0\n.**\n**\n.*\n",
        "0,1,1\r\n1,1,0\r\n0,1,0\r\n",
        "sep=;\n0,0;1,0;1,0\n1,0;1,0;0,0\n0,0;1,0;0,0\n",
        '"0","1","1"\n"1","1","0"\n"0","1","0"\n\n',
        "\t1\t1\n1\t1\t\n\t1\t\n",
        ",1,1\n1,1,\n,1,\n,,\n",
        "FALSE,TRUE,TRUE\nTRUE,TRUE,FALSE\nFALSE,TRUE,FALSE\n",
        ",0,1,2\n0,0,1,1\n1,1,1,0\n2,0,1,0\n",
        "0,1,2\n0,1,1\n1,1,0\n0,1,0\n",
        "My board of 5 cells,,\nleft,middle,right\n0,1,1\n1,1,0\n0,1,0\n",
        "```csv\n0,1,1\n1,1,0\n0,1,0\n```\n",
        "011\n110\n010\n",
        "[[0 1 1]\n [1 1 0]\n [0 1 0]]\n",
        "[[0, 1, 1],\n [1, 1, 0],\n [0, 1, 0]]\n",
        "[[0,1,1],[1,1,0],[0,1,0]]\n",
        "row,a,b,c\n0,0,1,1\n1,1,1,0\n2,0,1,0\n",
        "#A\n#B unused\n9 9\n#E\n1 0\n2 0\n0 1\n1 1\n1 2\n",
        'x = 3, y = 3\nb2o$2o$bo!\n[[ LABEL 0 0 4 "COPY AND PASTE THIS" ]]',
        "xp0_271",
    ],
)
def test_the_r_pentomino_in_every_dress(text):
    Path("pattern").write_text(text)
    for life in Life(text), Life.load("pattern"), Life.load(io.StringIO(text)):
        assert_array_equal(life, R)
        assert life.step(10).population == 11
    assert "population 11 " in said("life - -g 10", input=text)


@pytest.mark.parametrize("options", [{}, {"fmt": "%d", "delimiter": ","}, {"header": "a soup"}])
@pytest.mark.parametrize("seed", range(3))
def test_a_grid_from_savetxt(options, seed):
    cells = np.pad(naive.soup((9, 40 + seed), seed), 1, constant_values=1)
    np.savetxt("a.txt", cells, **options)
    assert_array_equal(Life.load("a.txt"), cells)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1\n1 1\n1 0\n", "grid or coordinates"),
        ("#DIV/0!,1,1\n1,1,0\n", "line 1 has the spreadsheet error"),
        ("oops,1,1\n1,1,0\n", "'oops' to a number"),
        ("0,1,1\n1,1\n", "not a whole grid"),
        ("0,1,1\n1,0.5,0\n", "row 2, column 2 is 0.5"),
        ("x = 0, y = 0\n!\n#C [[ GRID PASTE 2o$2o! 3 3 ]]\n", "LifeViewer script"),
        ("#Life 1.05\n#B a\n**\n#E\n#P 0 0\n*\n#I :a 5 5\n", "includes another"),
        ("yl144_1_16_afb5f3db909e60548f086e22ee3353ac", "only the apgcode of"),
        (",0,1\n0,1,1\n1,1,0\n", "cells or row numbers"),
        ("row,a,b,c\n0,0,1,1\n1,1,1,0\n", "cells or row numbers"),
        ("x,y,state\n1,0,1\n0,1,1\n1,1,1\n", "coordinates or crosses"),
        ("###,1,1\n1,1,0\n", "spreadsheet error"),
        ("1\n\n1\n1\n", "so few columns"),
        ("#A\n#I glider 5 5\n2 3\n2 4\n", "includes another"),
        ('x = 0, y = 0\n!\n[[ LABEL 0 0 4 "a [b]" PASTE 3o! 5 5 ]]', "LifeViewer script"),
        ("> x = 1, y = 1\n> o!\nMine:\nx = 2, y = 1\n2o!\n", "line 4 starts a second"),
        ("xs6_33", "the code has 4"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Life(text)


@pytest.mark.parametrize(
    ("code", "population", "period"),
    [("xs4_33", 4, 1), ("xq4_153", 5, 4), ("xp15_4r4z4r4", 12, 15), ("xs8_33y133", 8, 1)],
)
def test_apgcodes(code, population, period):
    assert (Life(code).population, Life(code).find_repeat(99)[:2]) == (population, (0, period))
    assert Life("xs8_33y133").shape == (2, 9)


def test_rle_comes_back_as_text_with_its_comments():
    life = Life("#N Mine\nx = 3, y = 1, rule = LeapLife\n3o!").step()
    again = Life(life.to_rle())
    assert (again.rule, again.generation, again.region) == ("B2n3/S23-q", 1, life.region)
    for name in "a.rle", "a.cells", "a.mc", "a.ckpt":
        life.save(name)
        assert Life.load(name).comments == again.comments == "Mine"
    assert Path("a.rle").read_text() == life.to_rle()
    assert Life(R).place("o!", 2, 2).population == 6


def test_a_zipped_pattern():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mine/r.rle", "b2o$2o$bo!")
        archive.writestr("__MACOSX/mine/._r.rle", "\0")
    with Path("a.zip").open("rb") as file:
        assert_array_equal([Life.load("a.zip"), Life(file)], [R, R])
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("other.rle", "o!")
    with pytest.raises(InputError, match=r"mine/r\.rle.*other\.rle"):
        Life.load("a.zip")


def test_a_small_file_of_millions_of_lines_is_refused_unread():
    Path("a.rle.gz").write_bytes(gzip.compress(b"x=\n" * 10**6))
    with pytest.raises(InputError, match="over 524,288 lines"):
        Life.load("a.rle.gz")


@pytest.mark.parametrize(
    ("dead", "live", "margin", "side"),
    [
        ("white", "black", 0, 1),
        ("black", "lime", 1, 1),
        ((0, 0, 0, 0), "black", 0, 1),
        ("white", "navy", 2, 7),
    ],
)
def test_a_picture_of_a_board(dead, live, margin, side):
    mask = Image.fromarray(np.pad(R, margin).repeat(side, 0).repeat(side, 1).astype(bool))
    (picture := Image.new("RGBA", mask.size, dead)).paste(live, mask=mask)
    picture.save("a.png")
    assert_array_equal(Life.load("a.png"), R)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_our_own_pictures(name):
    for cells in R, np.ones((2, 2)):
        Life(cells).save(name)
        assert_array_equal(Life.load(name), cells)
    Life(np.ones((8, 8))).save(name, scale=1 / 2)
    with pytest.raises(InputError, match="reduced"):
        Life.load(name)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (R * 255, "either colour"),
        (np.full((9, 9), 255), "one colour"),
        (np.pad(R.repeat(10, 0).repeat(10, 1) * 255, 1), "seems to be magnified"),
        (R * 99 + np.eye(3), "two colours"),
        (np.pad(np.full((2, 2), 255), 2), "1 pixel wide or 2"),
    ],
)
def test_a_picture_that_leaves_a_doubt(pixels, cause):
    Image.fromarray(pixels.astype(np.uint8)).save("a.png")
    with pytest.raises(InputError, match=cause):
        Life.load("a.png")


@pytest.mark.parametrize("name", ["a.cells", "a.mc", "a.rle", "a.tie"])
def test_no_file_of_ours_loads_as_another_when_it_is_cut_off(name):
    genome = Genome(range(32), genetic=range(2, 29))
    life = Life("b2o$2o$bo!", "B36/S23").place("glider", 11, 3).step()

    def loaded():
        if name == "a.tie":
            return Genome.load(name).code
        board = Life.load(name)
        return board.rule, board.generation, board.region, board.to_numpy().tolist()

    (genome if name == "a.tie" else life).save(name)
    whole, expected, wrong = Path(name).read_bytes(), loaded(), []
    for length in range(2, len(whole)):  # a lone ! is the empty pattern
        Path(name).write_bytes(whole[:length])
        try:
            wrong += [whole[:length]] * (loaded() != expected)
        except InputError:
            continue
    assert wrong == []


def test_a_genome_edited_by_hand_is_not_taken_for_a_cut_one():
    soups.ANCESTOR.save("a.tie")
    lines = Path("a.tie").read_text().splitlines(keepends=True)
    Path("a.tie").write_text("".join(lines[:-9] + lines[-8:]))
    assert len(Genome.load("a.tie")) == 79


def test_a_name_means_one_genome_and_code_reads_back():
    params = "--set SoupSize=2000 --set GenPerDivMut=2 --set GenPerFlaw=2 --set SavMinNum=2"
    said(f"tierra -i 600k --seed 1 --genebank {params} -o out")
    with Path("out/genotypes.csv").open() as file:
        rows = list(csv.DictReader(file))
    name_of = {row["id"]: row["name"] for row in rows}
    assert len(set(name_of.values())) == len(rows) > 30
    assert any(row["population"] == row["extracted"] == "0" for row in rows)
    for row in rows:
        genes = range(start := int(row["gene_offset"]), start + int(row["gene_length"]))
        assert Genome(row["code"], genetic=genes).id == row["id"]
        if row["extracted"] == "1":
            header = Path(f"out/genebank/soup-0/{row['name']}.tie").read_text()
            assert f"parent genotype: {name_of.get(row['parent'], '0666god')}\n" in header
    first = json.loads(Path("out/run.json").read_text())["inoculum"][0]
    assert Genome(first["code"]).code == soups.ANCESTOR.code


def test_a_genome_with_comments():
    text = "nop1  ; a mark, then\n# count\nincA, incB\n"
    assert Genome(text).code == Genome(text.splitlines()).code == bytes([1, 8, 9])
    assert Genome(soups.ANCESTOR.disassemble()).code == soups.ANCESTOR.code


@pytest.mark.parametrize("text", ["hyperparasite", "incAincBincC", "1 nop0 nop1"])
def test_a_word_is_not_taken_for_code(text):
    with pytest.raises(InputError, match="no instruction"):
        Genome(text)


def test_a_soup_in_with_no_count_keeps_every_genome():
    Path("soup_in").write_text("PingDatLog = 0\nGenebankPath = gb/\ncenter\n0080aaa\n0045aaa\n")
    assert [genome.name for _, genome in Tierra.load("soup_in").inoculum()] == [
        "0080aaa",
        "0045aaa",
    ]


def test_a_map_of_another_set_is_called_that():
    Path("opcode.map").write_text(
        '{0, 1, "nop0", nop, pnop, "", "", {0}}\n{1, 1, "surf", a, b, "", "", {0}}'
    )
    with pytest.raises(InputError, match="no instruction 'surf'; gpuca runs only"):
        Tierra(params={"GenebankPath": "."})


@pytest.mark.parametrize(
    ("params", "figure"),
    [
        ({"GenPerFlaw": 1e-4}, "CumFlaws"),
        ({"GenPerMovMut": 1e-4}, "CumMovMut"),
        ({"GenPerBkgMut": 1e-4}, "CumCosmic"),
        ({"GenPerBkgMut": 1, "SoupSize": 300}, "CumCosmic"),
    ],
)
def test_the_highest_rates_are_not_taken_for_none(device, params, figure):
    ours, reference = (Tierra(1, 1, params, device=d).run(3000) for d in (device, "numpy"))
    assert ours.stats()[figure][0] > 3
    soups.assert_same_state(ours, reference)


def test_a_change_that_could_have_no_effect_is_refused():
    batch = Tierra(2, 1, {"GenPerFlaw": [1, 2]})
    for mapping in batch.params, batch.varied:
        with pytest.raises(InputError, match="fixed"):
            mapping["GenPerFlaw"] = 1
    with pytest.raises(AttributeError, match="no effect"):
        Lyapunov().word = "AAB"
    for array in batch.params["GeneBnker"], batch.seeds:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    assert Tierra(params=pickle.loads(pickle.dumps(batch.params)) | {"MalMode": 2}).varied


@pytest.mark.parametrize(
    "table", [[0, 0, 0, 1, 1, 1, 1, 0], np.array([0, 0, 0, 1, 1, 1, 1, 0], bool), "00011110"]
)
def test_a_table_is_not_taken_for_rules(table):
    with pytest.raises(InputError, match="30 if it runs from 111 down to 000, and 120"):
        ECA.random(149, rule=table)
    assert "is 6 if it runs from 111" in said("eca 00000110")


def test_one_cell_with_no_width_has_room_to_grow():
    assert ECA.single(rule=30).column(5).tolist() == [1, 1, 0, 1, 1, 1]
    with pytest.raises(InputError, match="needs a width"):
        ECA.single(boundary="torus")


def test_colours_as_tuples():
    expected = Palette("FF0000, 000080", "000000", "FFFFFF")
    assert Palette([(255, 0, 0), (0, 0, 128)], (0, 0, 0), (1.0, 1.0, 1.0)) == expected
    assert Palette([(0, (255, 0, 0)), (1, "navy")], escaped="white") == expected
    assert Palette(np.array([[1, 0, 0, 1], [0, 0, 0.502, 1]]), escaped="white") == expected
    for colour, cause in [
        ((1, 0, 0), "ambiguous"),
        ((256, 0, 0), "0 to 255"),
        ((9, 9, 9, 9), "opaque"),
    ]:
        with pytest.raises(InputError, match=cause):
            Palette([colour])


def test_advice_suits_its_reader():
    assert "--generations" not in said("life r-pentomino --until-repeat -g 50")
    assert "--generations" in said("life r-pentomino --size 99 --until-repeat -g 50")
    assert said("life acorn --size 2").endswith("; give a larger --size\n")
    with pytest.raises(InputError, match=r"; give a larger shape=$"):
        Life.load("acorn", 2)
    assert ".ckpt" in said("life --size 9 --rule B03/S23 --boundary dead -o a.rle")
