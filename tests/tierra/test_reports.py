"""Sweeps, their tables, and the report."""

import base64
import io
import json
from html.parser import HTMLParser

import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import gpuca
from gpuca import Genome, Tierra, sweep
from gpuca.cli import main
from tests.soups import ANCESTOR


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_a_sweep_crosses_values_with_replicates():
    assert sweep({"GenPerFlaw": [8, 32], "MalMode": range(2)}, 2) == {
        "GenPerFlaw": [8, 8, 8, 8, 32, 32, 32, 32],
        "MalMode": [0, 0, 1, 1, 0, 0, 1, 1],
    }


def test_one_command_sweeps_and_reports(command, kernel_device, tmp_path):
    result = command(
        "tierra --sweep GenPerFlaw=8,32 --sweep SoupSize=6k,9000 --soups 3 -i 2M --seed 1 --watch "
        f"--report -o out --json --device {kernel_device.name}"
    )
    summary, figures = json.loads(result.stdout), pd.read_csv("out/figures.csv")
    assert figures.groupby(["GenPerFlaw", "SoupSize", "M"])["seed"].nunique().tolist() == [3] * 8
    assert summary["varied"]["SoupSize"] == [6000] * 3 + [9000] * 3 + [6000] * 3 + [9000] * 3
    assert sum(summary["size_histogram"].values()) == sum(summary["stats"]["NumCells"])

    kinds = pd.read_csv("out/genotypes.csv")
    assert kinds.groupby("soup")["population"].sum().tolist() == summary["stats"]["NumCells"]
    assert kinds.groupby("id")["population"].sum().max() == summary["genotypes"][0]["population"]
    for soup, own in kinds.groupby("soup"):
        assert set(own["parent"].dropna()) <= set(own["id"])
        for row in own[own["extracted"] == 1].itertuples():
            genome = Genome.load(f"out/genebank/soup-{soup}/{row.name}.tie")
            letters = "".join("abcdefghijklmnopqrstuvwxyzABCDEF"[opcode] for opcode in genome.code)
            assert (genome.id, letters) == (row.id, row.code)

    page = Page(tmp_path / "out/report.html")
    assert all(link.startswith("data:") for link in page.links)
    pictures = [
        base64.b64decode(link.partition(",")[2]) for link in page.links if "png" in link[:20]
    ]
    assert [Image.open(io.BytesIO(each)).width for each in pictures] == [1650] * 5
    assert all(kind["id"] in page.text for kind in summary["genotypes"])


@pytest.mark.slow
def test_users_text_stays_text(tmp_path):
    name, words = "<script>alert(1)</script>", ["=1+1", "$\\x$ <b>\N{SNOWMAN}"]
    params = {"PhotonWord": words, "GeneBnker": 1, "SoupSize": 300}
    batch = Tierra(None, 1, params, [Genome(ANCESTOR.code, name)], "numpy").run(10**6)
    batch.save_report(tmp_path / "report.html", soup=1)
    page = Page(tmp_path / "report.html")
    assert not page.tags & {"script", "b"}
    assert all(text in page.text for text in (name, *words))
    batch.save(tmp_path / "figures.csv")
    batch.genebank.save(tmp_path / "genotypes.csv")
    for file in ("figures.csv", "genotypes.csv"):
        assert set(pd.read_csv(tmp_path / file)["PhotonWord"]) == {"'=1+1", words[1]}


@pytest.mark.parametrize("params", [{}, {"GeneBnker": 1}])
def test_a_report_before_the_first_million(params, tmp_path):
    Tierra(1, 1, params, device="numpy").save_report(tmp_path / "report.html")
    text = Page(tmp_path / "report.html").text
    assert ("none yet" in text, "self-replicator" in text) == (True, bool(params))


def test_a_leading_parasite_is_not_its_own_host(tmp_path):
    batch = Tierra(1, 1, {"GeneBnker": 2}, "0080aaa,0045aaa,0045aaa", "numpy")
    batch.save_report(tmp_path / "report.html")
    assert "0045aaa0parasite" in Page(tmp_path / "report.html").text


def test_the_genome_command(command):
    lines = command("genome 0080aaa 0045aaa --compare --device numpy").stdout.splitlines()
    assert (
        lines[0]
        == "0080aaa: self-replicator; first daughter in 827 instructions; EXs TCs TPs MFs MTd"
    )
    assert (lines[1][:17], lines[2]) == ("0045aaa: parasite", "--- 0080aaa")
    [result] = json.loads(command("genome 0045aaa --code --json --device numpy").stdout)["genomes"]
    assert (result["alone"]["first"], len(result["listing"].splitlines())) == (None, 45)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep GenPerFlaw", "GenPerFlaw=16,32"),
        ("--sweep GenPerFlow=1,2", "did you mean GenPerFlaw"),
        ("--sweep GenPerFlaw=1,x", "must be a number"),
        ("--sweep SoupSize=30,000", "commas separate values"),
        ("--sweep seed=1,2", "cannot be swept"),
        ("--sweep MalMode=1,2 --set MalMode=1", "also given a value"),
        ("--sweep MalMode=1,2 --soups 3M", "at most 4,194,304"),
        ("--report", "-o FOLDER"),
    ],
)
def test_bad_options(command, arguments, message):
    result = command(f"tierra -i 1 --device numpy {arguments}")
    assert (result.exit_code > 0, message in result.stderr) == (True, True), result.stderr


def test_a_report_that_cannot_be_drawn_is_refused_before_the_run(command, monkeypatch):
    monkeypatch.setattr("gpuca.tierra.report.find_spec", lambda name: None)
    assert "[report]" in command("tierra --report -o out --device numpy").stderr
    with pytest.raises(gpuca.InputError, match=r"\.html"):
        Tierra(device="numpy").save_report("report.pdf")
