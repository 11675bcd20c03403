"""Colours, named views and paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gpuca import CapacityError, InputError, Lyapunov, Palette
from gpuca.lyapunov.setup import preset
from tests import naive

WHITE_ON_BLACK = Palette("white", "black", escaped="red")


def flat(rate, device, **style):
    return Lyapunov("C", fixed={"C": rate}, device=device).render(1, **style)[0, 0].tolist()


@pytest.mark.parametrize(
    ("palette", "most_stable"),
    [("ember", [255, 255, 255]), ("Gold", [12, 7, 4]), ("porcelain", [250, 246, 236])],
)
def test_superstable_is_the_most_stable_colour_and_escape_is_marked(device, palette, most_stable):
    assert flat(2, device, palette=palette) == most_stable
    assert flat(4.1, device, palette=palette) == [128, 128, 128]


def test_an_exponent_takes_the_stop_at_its_position(device):
    # At r = 2.5 the exponent is -ln 2, so at scale 1 its position is 1 - exp(-ln 2).
    assert flat(2.5, device, palette="ember", scale=1) == [0xD8, 0x34, 0x3C]
    # Halfway from black to white in Oklab is an eighth of the light.
    grey = flat(2.5, device, palette=Palette(["#000", "white"]), scale=1, depth=16)
    assert_allclose(naive.light(np.array(grey) / 65535), 1 / 8, atol=1e-4)


def test_samples_are_coloured_and_then_averaged_in_linear_light(device):
    fractal = Lyapunov("AB", (3, 4.2), (3, 4), device=device)
    exponents = fractal.exponents((60, 90))
    colours = np.stack([(exponents < 0) | np.isinf(exponents), *[exponents < 0] * 2], axis=-1)
    expected = colours.reshape(20, 3, 30, 3, 3).mean(axis=(1, 3))
    pixels = fractal.render(
        (20, 30), supersample=3, palette=WHITE_ON_BLACK, depth=16, precision="float64"
    )
    assert pixels.dtype == np.uint16
    assert_allclose(naive.light(pixels / 65535), expected, atol=1e-4)


def test_float32_looks_like_float64_and_devices_look_alike(device):
    """Chaotic samples differ, on the order of what a nudge to x0 does in float64, and unbiased."""
    ours = Lyapunov.named("zircon", device=device).render((32, 48)) / 1
    reference, nudged = (
        Lyapunov.named("zircon", x0=x0, device="numpy").render((32, 48), precision="float64") / 1
        for x0 in (0.5, 0.5 + 1e-7)
    )
    assert np.abs(ours - reference).mean() < 3 * np.abs(nudged - reference).mean()
    assert abs((ours - reference).mean()) < 0.5


def test_the_gpu_shape_draws_odd_widths(gpu_shaped):
    ours, reference = (
        Lyapunov(a=(2, 3.2), b=(2, 3.2), device=d).render((6, 7)) for d in (gpu_shaped, "numpy")
    )
    assert_allclose(ours / 1, reference, atol=1)


def test_the_founding_case(device):
    fractal = Lyapunov.named("founding", device=device)
    assert fractal.render(region=(511, 511, 1, 1)).tolist() == [[[0, 0, 0]]]
    assert fractal.render(region=(0, 0, 1, 1)).min() > 240
    assert preset("founding").sampling(4).shape == (512, 512)


def test_a_preview_has_the_posters_colours(device):
    fractal = Lyapunov(a=(2, 3), b=(2.5, 3.1), device=device)
    small, large = (fractal.render(side, supersample=1) for side in (5, 75))
    assert_allclose(small / 1, large[7::15, 7::15], atol=1)


@pytest.mark.parametrize(
    ("options", "width", "height"),
    [
        ({"paper": "A0"}, 14043, 9933),
        ({"paper": "a0", "bleed": 3}, 14114, 10004),
        ({"paper": "A1", "bleed": "0.3 cm", "orientation": "Portrait"}, 7087, 10004),
        ({"paper": "US Letter", "dpi": 100, "bleed": "1/8in"}, 1125, 875),
        ({"paper": "ARCH-D", "dpi": 10}, 360, 240),
        ({"paper": '24" x 36"', "dpi": 10}, 240, 360),
        ({"paper": "24x36 inches", "dpi": 10, "orientation": "landscape"}, 360, 240),
        ({"paper": "841\N{MULTIPLICATION SIGN}1189mm"}, 9933, 14043),
    ],
)
@pytest.mark.parametrize("view", ["standard", "zircon", "founding", "jellyfish"])
def test_paper_crops_within_the_ranges_and_keeps_the_proportions(view, options, width, height):
    frame = preset(view).changed(**options).sampling(4)
    assert frame.shape == (height, width)
    shares = {}
    for letter, shown, asked in [("A", frame.a, frame.view.a), ("B", frame.b, frame.view.b)]:
        assert min(asked) <= min(shown) < max(shown) <= max(asked)
        shares[letter] = (shown[1] - shown[0]) / (asked[1] - asked[0])
    across, up = (shares[letter] for letter in frame.view.axes)
    assert max(across, up) == 1
    assert frame.view.proportions * across / up == pytest.approx(width / height)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"paper": "A00"}, "not a paper size"),
        ({"paper": "50x70"}, "with its unit"),
        ({"paper": "A4", "shape": 8}, "not both"),
        ({"paper": "A4", "bleed": -1}, "bleed is a length"),
        ({"bleed": 3}, "belong to a paper size"),
        ({"paper": "A0", "dpi": 30000}, "at most"),
        ({"shape": (0, 4)}, "at least 1"),
        ({"palette": "rainbow"}, "ember, gold or porcelain"),
        ({"depth": 12}, "8 or 16"),
        ({"supersample": 17}, "at most 16"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Lyapunov(device="numpy").render(**options)


def test_an_array_that_cannot_fit_is_refused():
    with pytest.raises(CapacityError, match="unlike a file"):
        Lyapunov(device="numpy").exponents(2**18)


def test_stops_as_people_write_them():
    expected = Palette([(0, "000080"), (0.5, "FFCC44"), (1, "FFFFFF")])
    for stops in ("navy, #fc4, white", "0:navy .5 : ffcc44 1:#FFF", ["Navy", "#FFCC44", "white"]):
        assert Palette(stops) == expected
    for stops in ("", "0:navy, white", "1:navy, 0:white", "2:navy", "nevy"):
        with pytest.raises(InputError):
            Palette(stops)


def test_changing_a_view_keeps_the_rest():
    view = preset("jellyfish").changed(fixed={"C": 3, "D": 2}).view
    changed = view.changed(horizontal="A", fixed={"c": 1})
    assert (changed.proportions, changed.fixed) == (1, {"C": 1, "D": 2})
    assert view.changed(a=(1, 3), b=(2, 3)).proportions == 2


def test_progress_counts_pixels(device):
    done = []
    pixels = Lyapunov(device=device).render((30, 50), supersample=1, progress=done.append)
    assert_array_equal(done, sorted(done))
    assert done[-1] == pixels.size // 3
