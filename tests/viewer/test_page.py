"""The page, in headless Chromium, as a user would work it."""

import io
import re
import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

from gpuca import ECA, Life, Lyapunov, Tierra
from gpuca.cli import main
from tests import browsers
from tests.conftest import device_names

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("aiohttp")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not browsers.CHROMIUM, reason="Chromium is not installed"),
]
expect = playwright.expect
expect.set_options(timeout=30_000)

SIDE = 12


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as running:
        yield running


@pytest.fixture
def page(browser, tmp_path):
    """It shows an empty torus, and must end with no script error and no outside request."""
    (tmp_path / "empty.rle").write_text(f"x = 0, y = 0, rule = B3/S23:T{SIDE},{SIDE}\n!")
    faults = []
    with browsers.viewer("empty.rle", "--device", device_names()[0], folder=tmp_path) as address:
        context = browser.new_context(viewport={"width": 1000, "height": 760})
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, home = context.new_page(), address.partition("#")[0]
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.goto(address)
        expect(figure(page, "Generation")).to_have_text("0")
        yield page
        context.close()
    assert not faults


def figure(page, label):
    return page.locator(f"#figures dt:text-is('{label}') + dd")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def picture(page):
    return np.asarray(Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB"))


def until(look, expected):
    for _ in range(200):
        if np.array_equal(seen := look(), expected):
            return
    assert_array_equal(seen, expected)


def middles(page):
    """The pixel in the middle of each row and column of the board, which fills the stage."""
    box = page.locator("#stage").bounding_box()
    scale = min(box["height"], box["width"]) // SIDE
    offsets = (np.arange(SIDE) + 0.5 - SIDE / 2) * scale
    return (box["height"] / 2 + offsets).astype(int), (box["width"] / 2 + offsets).astype(int)


def cells_on_screen(page):
    rows, columns = middles(page)
    return picture(page)[np.ix_(rows - 20, columns - 20)][..., 1] > 128  # clear of the numbers


def point_at(page, y, x):
    rows, columns = middles(page)
    page.mouse.move(int(columns[x]), int(rows[y]) + page.locator("#stage").bounding_box()["y"])


def board(*cells):
    made = np.zeros((SIDE, SIDE), bool)
    made[*np.transpose(cells)] = True
    return made


def draw_a_blinker(page):
    page.get_by_label("Draw", exact=True).check()
    point_at(page, 5, 4)
    page.mouse.down()
    point_at(page, 5, 6)
    page.mouse.up()
    expect(figure(page, "Population")).to_have_text("3")


def test_a_drawn_blinker_oscillates_and_survives_a_reload(page):
    draw_a_blinker(page)
    across, upright = board((5, 4), (5, 5), (5, 6)), board((4, 5), (5, 5), (6, 5))
    for expected in (upright, across, upright):
        button(page, "Step").click()
        until(lambda: cells_on_screen(page), expected)
    page.reload()
    expect(figure(page, "Generation")).to_have_text("3")
    until(lambda: cells_on_screen(page), upright)
    page.get_by_label("Height").press("Enter")
    page.evaluate("location.hash = 'elsewhere'")
    until(lambda: cells_on_screen(page), upright)
    button(page, "Clear").click()
    expect(figure(page, "Population")).to_have_text("0")
    page.keyboard.press("Space")
    expect(button(page, "Stop")).to_be_visible()


def test_a_glider_crosses_the_torus_s_edge_but_not_a_dead_one(page):
    page.get_by_label("Built-in pattern").select_option("glider")
    page.get_by_label("Stamp").check()
    point_at(page, 9, 9)
    page.mouse.down()
    page.mouse.up()
    for _ in range(20):
        page.keyboard.press("n")
    until(lambda: cells_on_screen(page), board((1, 2), (2, 3), (3, 1), (3, 2), (3, 3)))
    page.locator("#life").get_by_label("Boundary").select_option("dead")
    for _ in range(60):
        button(page, "Step").dispatch_event("click")
    until(lambda: cells_on_screen(page), board((10, 10), (10, 11), (11, 10), (11, 11)))


def test_a_changed_rule_takes_effect_and_a_bad_one_does_not(page):
    draw_a_blinker(page)
    rule = page.get_by_label("Rule", exact=True)
    button(page, "Run").click()
    rule.fill("B9/S23")
    rule.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has 8 neighbours")
    expect(figure(page, "Generation")).not_to_have_text("0")
    expect(figure(page, "Population")).to_have_text("3")
    page.get_by_label("Speed").press("Home")
    expect(rule).to_have_value("B3/S23")
    button(page, "Survival with 2").click()
    expect(rule).to_have_value("B3/S3")
    expect(figure(page, "Population")).to_have_text("0")
    rule.fill("HighLife")
    rule.press("Enter")
    expect(button(page, "Birth with 6")).to_have_attribute("aria-pressed", "true")
    expect(button(page, "Stop")).to_be_visible()


def test_a_zoom_redraws_and_the_keyboard_draws(page):
    page.get_by_label("Draw", exact=True).check()
    page.locator("#stage").press("Enter")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Enter")
    expect(figure(page, "Population")).to_have_text("2")
    page.keyboard.press("f")
    until(lambda: cells_on_screen(page), board((6, 6), (6, 7)))

    page.get_by_label("Width").first.fill("4096")
    page.get_by_label("Height").fill("4096")
    button(page, "Random fill").click()

    def shades():
        return len(np.unique(picture(page)[100:300, 100:300, 1]))

    until(lambda: shades() > 10, True)  # blocks of many cells
    for _ in range(4):
        button(page, "Zoom in").click()
    until(shades, 2)  # single cells


def test_files_go_in_and_out_and_comments_stay_text(page, tmp_path):
    comment = "<img src=x onerror=alert(1)> Größe"
    (tmp_path / "ship.rle").write_text(f"#C {comment}\nx = 3, y = 3\nbo$2bo$3o!", "utf-8")
    (tmp_path / "bad.rle").write_text("x = 1, y = 1, rule = W30\no!")
    page.locator("#file").set_input_files(tmp_path / "ship.rle")
    expect(page.locator("#comments")).to_have_text(comment)
    page.locator("#file").set_input_files(tmp_path / "bad.rle")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^bad.rle: .*Wolfram", re.I))
    page.get_by_label("Width").first.fill("1e9")
    page.get_by_label("Height").fill("1e9")
    button(page, "Random fill").click()
    expect(page.get_by_role("alert")).to_contain_text("needs")
    button(page, "Step").click()
    with page.expect_download() as download:
        button(page, "Download RLE").click()
    saved = Life.load(download.value.path(), device="numpy")
    assert (saved.generation, saved.population, page.locator("img").count()) == (1, 5, 0)


def test_a_rule_s_cases_can_be_clicked_and_its_history_scrolls(page):
    page.get_by_role("link", name="Elementary").click()
    button(page, "Stop").click()
    page.locator("#eca").get_by_label("Width").fill("43")
    button(page, "Case 110").click()
    button(page, "Case 010").click()
    expect(page.get_by_label("Rule number")).to_have_value("90")
    expect(page.locator("#about-rule")).to_contain_text("Rule 90")
    history = ECA.single(43, rule=90, device="numpy").history(101)
    for latest in (100, 101):
        expect(figure(page, "Generation")).to_have_text(str(latest))
        shown = history[: latest + 1][-len(picture(page)[::16]) :]
        until(lambda: picture(page)[2::16, 8::16, 1] > 128, shown)
        button(page, "Step").click()


def test_a_fractal_is_refined_read_and_copied_as_a_poster(page, tmp_path):
    page.keyboard.press("3")
    page.get_by_label("Word").fill("aab")
    page.get_by_label("Word").press("Enter")
    page.get_by_label("Palette").select_option("ember")
    expect(page.locator("#command")).to_contain_text("ember")
    before = page.locator("#command").text_content()
    page.locator("#stage").press("+")
    expect(page.locator("#command")).not_to_have_text(before)
    button(page, "Copy the command").click()
    expect(button(page, "Copied")).to_be_visible()
    _, *words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    result = CliRunner().invoke(main, [*words, "--dpi", "2", "-o", str(tmp_path / "poster.png")])
    assert result.exit_code == 0, result.output
    poster = Lyapunov.load(tmp_path / "poster.png")
    assert (poster.view.word, poster.view.a) == ("AAB", (2.5, 3.5))
    expected = poster.render(picture(page).shape[:2], supersample=2, crop=False).astype(int)
    until(lambda: (abs(picture(page) - expected) > 2).mean() < 0.05, True)

    page.mouse.move(200, 500)
    expect(page.locator("#readout")).to_contain_text("exponent")
    a, b, exponent = map(float, page.locator("#readout").text_content().split()[1::2])
    point = Lyapunov("AAB", (a - 1e-9, a + 1e-9), (b - 1e-9, b + 1e-9), device="numpy")
    assert exponent == pytest.approx(point.exponents(1).item(), abs=0.01)


def test_a_soup_is_shown_and_a_cell_can_be_read(page):
    page.keyboard.press("4")
    button(page, "Stop").click()
    page.get_by_label("Seed").fill("1")
    button(page, "Start").click()
    for _ in range(2):
        button(page, "Step").click()
    page.get_by_label("Soup, 0 to 3").fill("2")
    page.get_by_label("Colour by").select_option("genotype")
    page.get_by_label("Soup, 0 to 3").press("Enter")
    batch = Tierra(4, 1, {"GeneBnker": 1}, device="numpy").run(20_000)
    expect(figure(page, "Instructions")).to_have_text("20,000")
    expect(figure(page, "Cells")).to_have_text(str(batch.stats()["NumCells"][2]))
    ancestors = batch.size_histogram(2)[80]
    expect(page.locator("#histogram [data-size^='80']")).to_have_attribute(
        "data-cells", str(ancestors)
    )
    y, x = np.argwhere(picture(page)[:-60].max(axis=2) > 150)[0].tolist()
    page.locator("#stage").click(position={"x": x + 1, "y": y + 1})
    expect(page.locator("#cell-name")).to_contain_text("Code of 00")
    expect(page.locator("#cell-code")).to_contain_text("divide")
