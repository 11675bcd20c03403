"""RLE, .npy and PNG."""

import shutil
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import gpuca
from gpuca import Life
from gpuca.life.files import rle, runs
from tests import naive


@pytest.fixture
def load(tmp_path):
    def load(content, shape=None, **options):
        path = tmp_path / "pattern.rle"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Life.load(path, shape, device="numpy", **options)

    return load


@pytest.mark.parametrize(
    "content",
    [
        "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n",
        "x=3, y=3, rule=B3/S23\nbo$2bo$3o!",
        "x = 3, y = 3\r\nbo$2bo$3o!\r\n",
        "#N Glider\rx = 3, y = 3\rbo$2bo$3o!\r",
        "\ufeffx = 3, y = 3\nbo$2bo$3o!",
        b"#C caf\xe9!\nx = 3, y = 3\nbo$2bo$3o!",
        "\n\n   X = 3 , Y = 3 , Rule = 23/3 \n\n\tBO$ 2BO$ 3O !",
        "x = 3, y = 3, rule = Life\nbo$bbo$ooo! and 2 words after",
        "x = 3, y = 3\nbob$2\nbo$3o",
        "x = 3, y = 3\nbo$\n#C a remark! 3o\n2bo$3o!",
        "x = 3, y = 3\n.A$2.A$3A!",
        "x = 3, y = 3\nbx$2by$ozo!",
        "#P 5 5\nx = 1, y = 1\nbo$2bo$3o!",
        "x = 0, y = 0\nbo$2bo$3o!",
        "x = 300, y = 300\nbo$2bo$3o!",
        "#CXRLE Pos=5000,-5000\nx = 3, y = 3\nbo$2bo$3o!",
        "bo$2bo$3o!",
        pytest.param(f"#C {'o' * 9000}\nx = 3, y = 3\nbo${' ' * 9000}2bo$3o!", id="long lines"),
    ],
)
def test_a_glider_as_people_save_it(load, content):
    life = load(content, 9)
    assert_array_equal(naive.cropped(life.to_numpy()), naive.GLIDER)
    assert (life.rule, life.boundary, life.generation) == ("B3/S23", "torus", 0)


def test_a_count_applies_to_the_end_of_a_row(load):
    assert load("x = 1, y = 4\no3$o!", (4, 1)).to_numpy().ravel().tolist() == [1, 0, 0, 1]


def test_the_file_sets_the_board_unless_told_otherwise(load):
    content = "#C first\n#CXRLE Pos=-5,-2 Gen=12\nx = 1, y = 1, rule = b36/s23:P10,6\no!"
    life = load(content)
    assert (life.shape, life.rule, life.boundary, life.generation) == (
        (6, 10),
        "B36/S23",
        "dead",
        12,
    )
    assert np.argwhere(life.to_numpy()).tolist() == [[1, 0]]
    life = load(content, 20, rule="B2/S", boundary="torus")
    assert (life.shape, life.rule, life.boundary) == ((20, 20), "B2/S", "torus")
    assert np.argwhere(life.to_numpy()).tolist() == [[8, 5]]
    assert load("x = 1, y = 1, rule = Unknown\no!", 4, rule="B2/S").rule == "B2/S"
    assert load("#r 23/36\nx = 1, y = 1\no!", 4).rule == "B36/S23"


def test_a_pattern_is_centred_as_golly_does(load):
    assert np.argwhere(load("x = 3, y = 1, rule = B3/S23:T8\no!").to_numpy()).tolist() == [[4, 3]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no pattern in this file"),
        ("#C only a comment\n", "no pattern in this file"),
        ("x = 1, y = 1\no!".encode("utf-16"), "UTF-8"),
        ("x = 3, y = three\no!", "line 1 should read like"),
        ("x = 3, y = 3\nbo$\n2bq$3o!", "line 3: 'q'"),
        ("x = 3, y = 3\n.A$2.B!", "state 2, but the rule B3/S23 has only 2 states"),
        ("x = 3, y = 3\nbo$2b", "cut off"),
        ("x = 3, y = 3\nbo$2bo$3", "cut off"),
        ("x = 3, y = 3\n", "cut off"),
        ("#CXRLE Pos=0,0\nx = 3, y = 3\nbo$2bo$o", "cut off"),
        ("x = 3, y = 3, z = 3\nbo$2bo$3o!", "line 1 should read like"),
        (b"\x93NUMPY\x01\x00\x06\x00{'a':\n", "does not hold an array"),
        ("x = 3, y = 3\n99999999999999999999999o!", "runs past"),
        ("x = 3, y = 3\n9000000000$o!", "runs past"),
        ("x = 3, y = 3\n1000000000o!", "1000000000x1 pattern .* 8x8 board"),
        ("x = 3, y = 3\n9o$o!", "9x2 pattern .* 8x8 board"),
        ("#CXRLE Pos=3,0\nx = 2, y = 1, rule = B3/S23:T8,8\n2o!", "where the file puts it"),
        ("#CXRLE Gen=-1\nx = 1, y = 1\no!", "not a generation"),
        ("x = 1, y = 1, rule = WireWorld\no!", "'WireWorld' is a rule table"),
        ("x = 1, y = 1, rule = B3/S23:K8*,8\no!", r"grid ':K8\*,8'"),
        ("x = 1, y = 1, rule = B3/S23:T8+1,8\no!", "grid ':T8"),
        ("x = 1, y = 1, rule = B03/S23:P8,8\no!", ":P grid"),
        (b"\x93NUMPY\x01\x00broken", "does not hold an array"),
    ],
)
def test_bad_files_name_their_cause(load, content, message):
    with pytest.raises(gpuca.InputError, match=message):
        load(content, 8)


def test_a_torus_with_no_grid_needs_a_size(load):
    with pytest.raises(gpuca.InputError, match=r"36x9 pattern .* shape="):
        load(naive.GUN_RLE, boundary="torus")


def test_a_missing_file(tmp_path):
    with pytest.raises(gpuca.FileError, match=r"cannot read .*nothing\.rle"):
        Life.load(tmp_path / "nothing.rle", 8)


def test_damaged_files_load_or_are_refused(load):
    rng = np.random.default_rng(1)
    refused = 0
    for _ in range(400):
        data = bytearray(naive.GUN_RLE.encode())
        for place in rng.integers(len(data), size=2):
            data[place] = rng.choice(list(b"019bo$!#x=,:\n \xff"))
        try:
            assert load(bytes(data), 200).shape == (200, 200)
        except gpuca.InputError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_reading_does_not_depend_on_where_chunks_end(load, chunk, monkeypatch, tmp_path):
    monkeypatch.setattr(runs, "_CHUNK", chunk)
    cells = naive.soup((40, 400), density=0.01)
    Life(cells, device="numpy").save(tmp_path / "out.rle")
    text = (tmp_path / "out.rle").read_text().replace("\n", "\n#C 12o$!\n")
    assert_array_equal(load(text).to_numpy(), cells)


@pytest.mark.parametrize("seed", range(12))
def test_rle_keeps_the_whole_board(device, seed, tmp_path):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 64, 65, 200, 1300], 2).tolist()
    cells = naive.soup(shape, rng, [0, 0.0005, 0.1, 0.5, 0.995, 1][seed % 6])
    life = Life(cells, "B36/S23", ["torus", "dead"][seed // 6], device=device)
    path = tmp_path / "board.rle"
    for generations in (0, 3):
        life.step(generations).save(path)
        assert_array_equal(naive.parse_rle(path.read_text()), life.to_numpy())
        assert max(map(len, path.read_text().splitlines())) <= 70
        again = Life.load(path, device=device)
        assert repr(again) == repr(life)
        assert_array_equal(again.to_numpy(), life.to_numpy())


@pytest.mark.parametrize(
    ("rule", "generation", "inverted"),
    [("B03/S23", 0, False), ("B03/S23", 1, True), ("B03/S238", 0, True), ("B03/S238", 1, True)],
)
def test_b0_files_hold_differences_from_the_background(rule, generation, inverted, tmp_path):
    life = Life(naive.soup((9, 70)), rule, device="numpy").step(generation)
    path = tmp_path / "board.rle"
    life.save(path)
    assert_array_equal(naive.parse_rle(path.read_text()), life.to_numpy() ^ inverted)
    assert_array_equal(Life.load(path, device="numpy").to_numpy(), life.to_numpy())


def test_a_b0_file_with_no_grid_gives_gollys_answer(load, tmp_path):
    """This rule is Life with its states swapped, which Golly shows as Life."""
    life = load("x = 3, y = 3, rule = B0123478/S01234678\nbo$2bo$3o!", 64).step(100)
    life.save(tmp_path / "out.rle")
    assert_array_equal(
        naive.cropped(naive.parse_rle((tmp_path / "out.rle").read_text())), naive.GLIDER
    )


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_huge_row_on_one_line_is_handled_in_pieces(tmp_path):
    life, path = Life.random((2, 2**22 + 9), seed=1, device="numpy"), tmp_path / "wide.rle"
    assert peak_bytes(lambda: life.save(path)) < 50e6
    *header, body = path.read_text().split("\n", 2)
    path.write_text("\n".join([*header, body.replace("\n", "")]))
    assert peak_bytes(lambda: Life.load(path, device="numpy")) < 80e6
    assert_array_equal(Life.load(path, device="numpy").to_numpy(), life.to_numpy())


def test_a_region_is_saved_with_its_place(device, tmp_path):
    cells, region = naive.soup((50, 200)), (3, 61, 20, 100)
    life = Life(cells, device=device)
    life.save(tmp_path / "part.npy", region)
    assert_array_equal(np.load(tmp_path / "part.npy"), cells[3:23, 61:161], strict=True)
    life.save(tmp_path / "part.RLE", region)
    again = Life.load(tmp_path / "part.RLE", cells.shape, device=device)
    assert_array_equal(again.to_numpy(), np.pad(cells[3:23, 61:161], ((3, 27), (61, 39))))


def test_npy_files_load(device, tmp_path):
    cells = naive.soup((10, 70))
    np.save(tmp_path / "board.npy", cells.astype(bool))
    assert_array_equal(Life.load(tmp_path / "board.npy", device=device).to_numpy(), cells)
    larger = Life.load(tmp_path / "board.npy", (20, 80), device=device)
    assert_array_equal(larger.to_numpy(), np.pad(cells, 5))


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "board.npy", np.array([[None]]))
    with pytest.raises(gpuca.InputError, match="does not hold an array"):
        Life.load(tmp_path / "board.npy")


def picture(life, path, **options):
    life.save(path / "board.png", **options)
    with Image.open(path / "board.png") as image:
        return np.asarray(image)


def test_pictures_of_cells(device, tmp_path):
    cells = naive.soup((700, 900))
    life = Life(cells, device=device)
    assert_array_equal(picture(life, tmp_path), cells * 255)
    magnified = picture(life, tmp_path, region=(5, 70, 20, 30), scale=3)
    assert_array_equal(magnified, np.kron(cells[5:25, 70:100], np.full((3, 3), 255)))


def test_reduced_pictures_show_density_and_lose_no_cell(device, tmp_path):
    cells = np.zeros((70, 130), np.uint8)
    cells[:32, :32] = cells[:8, 32:64] = cells[40, 100] = cells[64:, 128:] = 1
    expected = [[255, 152, 0, 0, 0], [0, 0, 0, 54, 0], [0, 0, 0, 0, 255]]
    assert picture(Life(cells, device=device), tmp_path, scale=1 / 32).tolist() == expected


def test_a_large_board_is_reduced_to_suit_a_screen(device, tmp_path):
    life = Life.random((3000, 9001), density=0.01, seed=1, device=device)
    pixels = picture(life, tmp_path)
    assert pixels.shape == (600, 1801)
    assert_array_equal(pixels > 0, life.block_counts(5) > 0)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("board.gif", {}, r"\.rle, \.cells, \.mc, \.npy, \.png, \.tif, \.tiff, \.ckpt or"),
        ("missing/board.npy", {}, "no folder"),
        ("folder.png", {}, "a folder or a special file"),
        ("old.png", {"scale": 0.3}, "1/16"),
        ("old.png", {"scale": 0}, "1/16"),
        ("old.png", {"region": (0, 0, 9, 9)}, "outside"),
        ("old.rle", {}, "B0 rule only on a whole torus"),
    ],
)
def test_a_refused_save_spares_the_earlier_file(name, options, message, tmp_path):
    (tmp_path / "folder.png").mkdir()
    earlier = [tmp_path / "old.png", tmp_path / "old.rle"]
    for path in earlier:
        path.write_text("earlier")
    life = Life.random(8, rule="B0/S", boundary="dead", device="numpy")
    with pytest.raises(gpuca.Error, match=message):
        life.save(tmp_path / name, **options)
    assert [path.read_text() for path in earlier] == ["earlier"] * 2


def test_an_array_too_large_for_the_disk_is_refused(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1024)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(gpuca.FileError, match="needs 4 KiB, and the disk has 1 KiB"):
        Life.random(64, device="numpy").save(tmp_path / "board.npy")


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left on device"), gpuca.FileError), (KeyboardInterrupt(), None)],
)
def test_a_failed_save_spares_the_earlier_file(fault, raised, tmp_path, monkeypatch):
    def fail(*_):
        raise fault

    monkeypatch.setattr(rle, "_text", fail)
    (tmp_path / "board.rle").write_text("earlier")
    with pytest.raises(raised or KeyboardInterrupt):
        Life(naive.GLIDER, device="numpy").save(tmp_path / "board.rle")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_saving_follows_a_link_and_keeps_permissions(tmp_path):
    target, link = tmp_path / "target.npy", tmp_path / "link.npy"
    target.touch(0o600)
    link.symlink_to(target)
    Life(naive.GLIDER, device="numpy").save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert_array_equal(np.load(target), naive.GLIDER)
