"""What is written, as other programs read it, and as gpuca reads it back."""

import io
import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin

from gpuca import FileError, InputError, Lyapunov, Palette
from gpuca.core.team import ALONE
from gpuca.lyapunov import tiling
from gpuca.lyapunov.files import Zoom
from gpuca.lyapunov.setup import preset
from gpuca.media import Header, deflating, stills, tiff
from tests.processes import ROOT

QUICK = {"warmup": 20, "iterations": 60}


@pytest.fixture
def fractal():
    return Lyapunov("AAB", (2.5, 4), (3, 4), device="numpy", **QUICK)


def description(path):
    return json.loads(stills.read_description(path))


def read_with_16_bits(path):
    if path.suffix != ".png":
        return tifffile.imread(path)
    with pytest.importorskip("av").open(path) as container:
        return next(container.decode()).to_ndarray(format="rgb48le")


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.TIFF"])
@pytest.mark.parametrize("depth", [8, 16])
def test_pictures_read_back(device, name, depth, tmp_path, monkeypatch):
    monkeypatch.setattr(deflating, "_BLOCK_BYTES", 2500)
    monkeypatch.setattr(tiling, "_CPU_STRIP_BYTES", 5000)
    fractal, path = Lyapunov(device=device, **QUICK), tmp_path / name
    options = {"paper": "A6", "dpi": 15, "bleed": 3, "depth": depth, "supersample": 2}
    fractal.save(path, **options)
    expected = fractal.render(**options)
    with Image.open(path) as image:
        assert_array_equal(image, expected >> (depth - 8))
        assert image.info["dpi"] == pytest.approx((15, 15), abs=0.02)
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        assert "sRGB" in ImageCms.getProfileName(profile)
    if depth == 16:
        assert_array_equal(read_with_16_bits(path), expected)
    assert_array_equal(Lyapunov.load(path, device=device).render(), expected)


@pytest.mark.parametrize("most", [10, 2**32])
def test_bigtiff_only_when_needed(fractal, most, tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "_MOST_CLASSIC_BYTES", most)
    fractal.save(tmp_path / "a.tif", 9)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.is_bigtiff == (most == 10)
        assert_array_equal(file.asarray(), fractal.render(9))


def test_exponents_go_to_npy(fractal, tmp_path):
    fractal.save(tmp_path / "a.npy", (7, 9))
    assert_array_equal(np.load(tmp_path / "a.npy"), fractal.exponents((7, 9)), strict=True)


def test_every_parameter_survives_a_redrawing(tmp_path):
    first, second = tmp_path / "first.png", tmp_path / "second.png"
    fractal = Lyapunov(
        "ABC", (3.9, 2.1), (3, 4), 7, 55, 0.3, fixed={"C": 3.3}, horizontal="b", device="numpy"
    )
    palette = Palette("red, blue", "black, green", "pink")
    fractal.save(first, (12, 24), palette=palette, scale=0.7, supersample=3, precision="float64")
    Lyapunov.load(first, device="numpy").save(second)
    with Image.open(first) as one, Image.open(second) as other:
        assert_array_equal(one, other)
    # The picture was twice as wide as high, and a square poster shows its middle half.
    Lyapunov.load(first, device="numpy").save(second, paper="1x1in", dpi=12)
    assert description(second)["drawn"]["b"] == [3.25, 3.75]
    assert description(second)["style"] == description(first)["style"]


def test_the_scale_is_fitted_as_published_and_again_for_a_new_view(tmp_path):
    path = tmp_path / "a.png"
    Lyapunov.named("Zircon Zity", device="numpy").save(path, 4)
    assert description(path)["style"]["scale"] == pytest.approx(0.226, rel=0.05)
    Lyapunov.load(path, word="AABAB", a=(2, 4), b=(2, 4), device="numpy").save(path)
    assert description(path)["style"]["scale"] == pytest.approx(0.586, rel=0.05)


@pytest.mark.parametrize("name", ["lyapunov-1.png", "lyapunov-1.tif"])
def test_format_1_opens(name):
    path = ROOT / "tests" / "stored" / name
    with Image.open(path) as image:
        assert np.abs(Lyapunov.load(path, device="numpy").render() / 1 - image).max() <= 1


@pytest.mark.parametrize("method", ["add_text", "add_itxt"])
def test_parameters_are_found_where_editors_leave_them(fractal, method, tmp_path):
    fractal.save(path := tmp_path / "a.png", (4, 6))
    info = PngImagePlugin.PngInfo()
    getattr(info, method)("Description", stills.read_description(path), zip=True)
    Image.new("RGB", (2, 2)).save(path)
    content = path.read_bytes()
    with path.open("wb") as file:
        file.write(content[:-12])
        PngImagePlugin.putchunk(file, *info.chunks[0][:2])
        file.write(content[-12:])
    assert Lyapunov.load(path, device="numpy").view == fractal.view


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "holds no Lyapunov parameters"),
        ('{"kind": "gpuca.lyapunov", "format": 2}', "newer gpuca"),
        ('{"kind": "gpuca.lyapunov", "format": 1}', "damaged"),
        ('{"kind": "gpuca.lyapunov", "for', "damaged"),
    ],
)
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_other_pictures_are_refused(text, message, name, tmp_path):
    path = tmp_path / name
    stills.write(
        path, Header((1, 1), True, description=text), [np.zeros((1, 1, 3), np.uint8)], ALONE
    )
    with pytest.raises(InputError, match=message):
        Lyapunov.load(path)
    path.write_bytes(path.read_bytes()[:12])
    with pytest.raises(InputError, match="not a whole"):
        Lyapunov.load(path)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy", "a.gif", "a.mp4"])
def test_an_interrupted_render_spares_the_earlier_file(fractal, name, tmp_path):
    def interrupt(done):
        if done >= 256:
            raise KeyboardInterrupt

    if name == "a.mp4":
        pytest.importorskip("av")
    (path := tmp_path / name).write_text("earlier")
    is_zoom = path.suffix in (".gif", ".mp4")
    save, options = (fractal.save_zoom, {"zoom": 2}) if is_zoom else (fractal.save, {})
    with pytest.raises(KeyboardInterrupt):
        save(path, 16, progress=interrupt, **options)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


def test_refusals_come_before_any_work(fractal, tmp_path, monkeypatch):
    monkeypatch.setattr(tiling.Tiling, "_engine", lambda self: pytest.fail("began"))
    with pytest.raises(FileError, match="no folder"):
        fractal.save(tmp_path / "missing" / "a.png")
    with pytest.raises(InputError, match="must end in"):
        fractal.save(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="letter X"):
        fractal.save_sheet(tmp_path / "a.png", words=["AB", "AX"])
    for options, message in [
        ({"zoom": 1e15}, "finer than float64"),
        ({"zoom": 2, "towards": (1, 3.5)}, "within the view"),
    ]:
        with pytest.raises(InputError, match=message):
            fractal.save_zoom(tmp_path / "a.gif", **options)
    with pytest.raises(InputError, match="must be even"):
        fractal.save_zoom(tmp_path / "a.mp4", 15, zoom=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("shape", [(20, 30), (2, 600)])
def test_a_sheet_and_its_files(fractal, shape, tmp_path):
    fractal.save_sheet(tmp_path / "all.png", shape, words=["aab", "AB"], supersample=1)
    assert {path.name for path in tmp_path.iterdir()} == {"all.png", "all-AAB.png", "all-AB.png"}
    with Image.open(tmp_path / "all-AAB.png") as one, Image.open(tmp_path / "all.png") as sheet:
        assert_array_equal(one, fractal.render(shape, supersample=1))
        thumbnail = fractal.render((shape[0], min(shape[1], 512)), supersample=1)
        assert thumbnail[1].tobytes() in sheet.tobytes()


def test_a_zoom_ends_on_its_target_and_never_leaves_the_view(fractal, tmp_path):
    setup = preset("founding").changed(paper="A6", dpi=10)
    for towards, middle in [((3, 0.5), (3, 0.5)), ((4, 0), (3.98, 0.02 * 41 / 58))]:
        zoom = Zoom(tmp_path / "a.gif", setup, fractal._place, 100, towards)
        for frame in map(zoom._frame, np.linspace(0, 1, 20)):
            assert -1e-12 < min(*frame.a, *frame.b) < max(*frame.a, *frame.b) < 4 + 1e-12
        assert (np.mean(frame.a), np.mean(frame.b)) == pytest.approx(middle)
        assert frame.a[1] - frame.a[0] == pytest.approx(0.04)


def test_a_gif_shares_one_palette_and_one_scale(device, tmp_path):
    fractal = Lyapunov("AB", (2.4, 3), (2.3, 2.9), device=device, **QUICK)
    fractal.save_zoom(tmp_path / "a.gif", 33, zoom=1e6, frames=5, fps=20, supersample=1)
    with Image.open(tmp_path / "a.gif") as image:
        assert (image.info["duration"], image.info["loop"]) == (50, 0)
        frames = np.array([each.convert("RGB") for each in ImageSequence.Iterator(image)])
    assert len(frames) == 5
    assert len(np.unique(frames.reshape(-1, 3), axis=0)) <= 256
    assert (frames[:, 16, 16] == frames[0, 16, 16]).all()
    assert (frames[0, 0, 0] != frames[-1, 0, 0]).any()


def test_an_mp4_is_bt709_and_keeps_its_colours(tmp_path):
    av = pytest.importorskip("av")
    fractal = Lyapunov("C", fixed={"C": 2.5}, device="numpy", **QUICK)
    fractal.save_zoom(tmp_path / "a.mp4", (16, 32), zoom=2, frames=4, palette="ember", scale=1)
    with av.open(tmp_path / "a.mp4") as container:
        codec, frames = container.streams.video[0].codec_context, list(container.decode())
        assert (codec.colorspace, codec.color_primaries, codec.color_trc) == (1, 1, 1)
    assert [(frame.height, frame.width) for frame in frames] == [(16, 32)] * 4
    decoded = frames[2].reformat(format="rgb24", src_colorspace="ITU709").to_ndarray()
    assert np.abs(decoded / 1 - [0xD8, 0x34, 0x3C]).max() <= 3
