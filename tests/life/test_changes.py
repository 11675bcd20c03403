"""Another rule or other edges for the same cells, and what a board says of itself."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import InputError, Life
from gpuca.life.rules.notation import NAMES


@pytest.mark.parametrize("boundary", ["torus", "dead", "unbounded"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("Life", "HighLife"), ("Life", "345/2/4"), ("345/2/4", "Life"), ("345/2/4", "23/3/4")],
)
@pytest.mark.slow
def test_a_changed_board_runs_as_a_new_one_would(device, old, new, boundary):
    life = Life.random((33, 150), seed=1, rule=old, device=device).step(3)
    cells, changed = life.to_numpy(), life.changed(rule=new, boundary=boundary)
    kept = cells if changed.states == life.states else cells == 1
    expected = Life(kept, new, boundary, device="numpy").step(9)
    assert (changed.step(9).generation, changed.region) == (12, expected.region)
    assert_array_equal(changed.to_numpy(), expected.to_numpy())
    assert_array_equal(life.to_numpy(), cells)


def test_cells_are_centred_only_if_they_must_move(device):
    plane = Life([[0]], boundary="unbounded", device=device).place("glider", 2, 20)
    assert plane.changed(shape=30).bounding_box == (2, 20, 3, 3)
    assert plane.changed(shape=9, boundary="dead").bounding_box == (3, 3, 3, 3)
    with pytest.raises(InputError, match="3x3 pattern does not fit"):
        plane.changed(shape=2)
    with pytest.raises(InputError, match="torus board needs a shape"):
        plane.changed(boundary="torus")


def test_a_rule_s_table_is_that_rule():
    for rule in [*NAMES, "B2/S34H", "B13/S02V"]:
        life = Life([[0]], rule, device="numpy")
        if rule in ("Just Friends", "tlife"):
            assert life.rule_table is None
        else:
            assert life.changed(rule=life.rule_table).rule == life.rule


@pytest.mark.parametrize("block", [2, 7, 50])
def test_pixels_show_each_block_s_density(device, block):
    life = Life.random((101, 333), 0.1, 1, device=device)
    ones = Life(np.ones(life.shape), device="numpy")
    density = life.block_counts(block) / ones.block_counts(block)
    expected = np.where(density > 0, np.round(48 + 207 * np.sqrt(density)), 0)
    assert_array_equal(life.render(scale=1 / block), expected)


@pytest.mark.parametrize(
    "text",
    ["#CXRLE Pos=0,0\n#N One\r\n#C two, too\nx = 1, y = 1\no!", "!One\n!\n!two, too\nO\n"],
)
def test_comments_are_kept(text, tmp_path):
    (tmp_path / "a").write_text(text)
    life = Life.load(tmp_path / "a", device="numpy")
    assert copy.copy(life.changed(rule="Seeds")).comments == "One\ntwo, too"
