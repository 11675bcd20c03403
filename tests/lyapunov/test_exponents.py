"""Exponents, against closed forms and a plain loop."""

import math
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gpuca import DeviceError, InputError, Lyapunov
from gpuca.lyapunov import tiling
from gpuca.lyapunov.engines import Orbits, kernel
from gpuca.lyapunov.engines.kernel import KernelEngine
from gpuca.lyapunov.sampling import Sampling
from tests import naive

precisions = pytest.mark.parametrize("precision", ["float32", "float64"])
# A contracting orbit forgets rounding, so it stays within a few epsilons of the exact one. The
# logarithm magnifies that by 1/|1 - 2x|, which is in the hundreds on the orbits compared here.
TOLERANCE = {"float32": 2000 * 2.0**-23, "float64": 2000 * 2.0**-52}


def along(low, high, device, precision):
    rates = low + (high - low) * (np.arange(50) + 0.5) / 50
    return rates, Lyapunov("A", (low, high), device=device).exponents((1, 50), precision)[0]


def at(rate, device, precision="float64", **options):
    fractal = Lyapunov("C", fixed={"C": rate}, device=device, **options)
    return fractal.exponents(1, precision).item()


@precisions
@pytest.mark.parametrize(
    ("low", "high", "form"),
    [
        (0, 0.8, np.log),
        (1.2, 2.8, lambda r: np.log(abs(2 - r))),
        (3.1, 3.4, lambda r: np.log(abs(4 + 2 * r - r**2)) / 2),
    ],
)
def test_closed_forms(device, precision, low, high, form):
    rates, exponents = along(low, high, device, precision)
    assert exponents.dtype == precision
    assert_allclose(exponents, form(rates), rtol=0, atol=TOLERANCE[precision])


@precisions
def test_special_rates(device, precision):
    for rate in (1, 3, 1 + math.sqrt(6)):
        assert -0.005 < at(rate, device, precision) <= 0
    assert at(4, device, precision, x0=0.4) == pytest.approx(math.log(2), abs=0.002)
    floor = math.log(np.finfo(precision).epsneg)
    assert at(2, device, precision) == pytest.approx(floor + math.log(2), abs=0.7)
    assert floor < at(1 + math.sqrt(5), device, precision) < floor / 2 + 2.5
    assert at(4.001, device, precision) == math.inf


@precisions
def test_a_dying_orbit_has_the_mean_of_the_logarithms(device, precision):
    exponents = Lyapunov("AAB", (0, 0.4), (0, 4), iterations=999, device=device).exponents(
        (4, 4), precision
    )
    a, b = np.array([0.05, 0.15, 0.25, 0.35]), np.array([[3.5], [2.5], [1.5], [0.5]])
    assert_allclose(exponents, np.log(a * a * b) / 3, rtol=0, atol=TOLERANCE[precision])


@precisions
def test_an_orbit_that_escapes_and_then_dies_has_escaped(device, precision):
    assert np.isposinf(
        Lyapunov("AB", (4.4, 4.6), (0.01, 0.19), device=device).exponents(8, precision)
    ).all()


@precisions
def test_an_orbit_that_lands_on_0_stays_there(device, precision):
    fractal = Lyapunov("CAB", (0, 4), (3, 4), iterations=999, fixed={"C": 4}, device=device)
    expected = np.log(4 * np.array([[0.5, 1.5, 2.5, 3.5]]) * 3.5) / 3
    assert_allclose(fractal.exponents((1, 4), precision), expected, atol=TOLERANCE[precision])


def test_a_fixed_rate_of_4_is_drawn_in_float64(device):
    fractal = Lyapunov("AC", fixed={"C": 4}, device=device)
    assert_array_equal(fractal.render(8), fractal.render(8, precision="float64"))


def test_symmetries(device):
    def exponents(word, a=(2.1, 3.9), b=(2.5, 3.7), shape=(9, 14), **options):
        return Lyapunov(word, a, b, device=device, **options).exponents(shape)

    assert_array_equal(exponents("AB"), exponents("abAB"))
    swapped = exponents("BBA", a=(2.5, 3.7), b=(2.1, 3.9), horizontal="b")
    assert_array_equal(exponents("AAB"), swapped)
    upright, turned = exponents("AAB"), exponents("AAB", horizontal="b", shape=(14, 9))
    stable = upright < -0.05
    assert_allclose(turned[::-1, ::-1].T[stable], upright[stable], atol=1e-9)


def assert_matches_the_loop(ours, expected, precision):
    """Stable pixels, but for the few whose chaotic transients or basins depend on rounding."""
    stable = expected < -0.05
    assert stable.sum() > 50
    assert np.mean(abs(ours[stable] - expected[stable]) < TOLERANCE[precision]) > 0.9
    assert_array_equal(np.isinf(ours), np.isinf(expected))
    assert np.isfinite(ours[np.isfinite(expected)]).all()


@precisions
@pytest.mark.parametrize("seed", range(8))
def test_random_views_match_the_plain_loop(device, precision, seed):
    draw = random.Random(seed)
    word = "".join(draw.choices("AABBC", k=draw.choice([1, 2, 3, 5, 12, 31, 70]))) + "AB"
    a, b = ((draw.choice([0.2, 1.6, 2]), draw.uniform(3.3, 3.9))[:: draw.choice([1, -1])],) * 2
    steps = {"warmup": draw.randrange(300), "iterations": draw.randrange(1, 700)}
    x0, c, shape = draw.uniform(0.1, 0.9), draw.uniform(2, 3.5), (23, 37)
    fractal = Lyapunov(word, a, b, x0=x0, fixed={"c": c}, device=device, **steps)
    expected = naive.lyapunov(word, a, b, shape, x0=x0, C=c, **steps)
    assert_matches_the_loop(fractal.exponents(shape, precision), expected, precision)


@precisions
@pytest.mark.parametrize(("word", "ends"), [("AABAB", (2, 4)), ("ABB" * 90 + "A", (1, 4.6))])
def test_the_gpu_shape_matches_the_plain_loop(gpu_shaped, precision, word, ends):
    ours = Lyapunov(word, ends, ends, device=gpu_shaped).exponents((21, 19), precision)
    assert_matches_the_loop(ours, naive.lyapunov(word, ends, ends, (21, 19)), precision)


@precisions
@pytest.mark.parametrize("ends", [(3.9, 4), (3.999, 3.999997)])
def test_chaotic_pixels_agree_statistically(device, precision, ends):
    ours = Lyapunov("AB", ends, ends, device=device).exponents(64, precision)
    expected = naive.lyapunov("AB", ends, ends, (64, 64))
    quantiles = [0.1, 0.25, 0.5, 0.75, 0.9]
    assert_allclose(np.quantile(ours, quantiles), np.quantile(expected, quantiles), atol=0.005)
    assert np.isfinite(ours).all()


@precisions
@pytest.mark.parametrize("ends", [(2, 4), (0, 4.3)])
def test_tiled_equals_untiled(device, precision, ends, monkeypatch):
    fractal = Lyapunov("AABAB", ends, ends, device=device)
    style = {"supersample": 2, "precision": precision, "depth": 16}
    exponents, pixels = fractal.exponents((41, 67), precision), fractal.render((41, 67), **style)
    for top, left, rows, columns in [(40, 66, 1, 1), (3, 50, 9, 17)]:
        region, part = (top, left, rows, columns), np.s_[top : top + rows, left : left + columns]
        assert_array_equal(fractal.exponents((41, 67), precision, region=region), exponents[part])
        assert_array_equal(fractal.render((41, 67), region=region, **style), pixels[part])
    for name in ("_CPU_STRIP_BYTES", "_GPU_STRIP_BYTES"):
        monkeypatch.setattr(tiling, name, 6000)
    monkeypatch.setattr(tiling, "_MOST_TABLE_ENTRIES", 400)
    assert_array_equal(fractal.exponents((41, 67), precision), exponents)
    assert_array_equal(fractal.render((41, 67), **style), pixels)


def test_early_exit_changes_no_bit(kernel_device):
    frame = Sampling.of(Lyapunov(device="numpy").view, (40, 40))
    orbits = Orbits.of(frame, "float32")
    tables = [orbits.table(axis, range(40)) for axis in (frame.across, frame.down)]
    engines = (KernelEngine(kernel_device, orbits, exits_early) for exits_early in (True, False))
    assert_array_equal(*(engine.exponents(*tables, lambda share: None) for engine in engines))


@pytest.mark.parametrize("is_gpu_shaped", [False, True])
@pytest.mark.slow
def test_a_long_pixel_takes_many_launches_and_has_the_same_bits(
    kernel_device, is_gpu_shaped, request, monkeypatch
):
    device = request.getfixturevalue("gpu_shaped") if is_gpu_shaped else kernel_device
    # The middle pixel is superstable, so it runs twice.
    fractal = Lyapunov("AB", (1.5, 2.5), (0.1, 3.9), 211, 1003, device=device)
    chaos = fractal.changed(a=(3.2, 3.99))

    def results():
        pictures = [each.render((5, 41), supersample=2) for each in (fractal, chaos)]
        return [*pictures, *(each.exponents((5, 41), "float32") for each in (fractal, chaos))]

    whole, launched, launch = results(), [], device._launch
    monkeypatch.setattr(kernel, "_MOST_STEPS", {"float32": 100})
    monkeypatch.setattr(kernel, "_TIMES_AS_MANY_ON_A_CPU", 1)
    for paused, expected in zip(results(), whole, strict=True):
        assert_array_equal(paused, expected)
    device._launch = lambda *arguments: (launched.append(1), launch(*arguments))
    fractal.changed(a=(3.9, 3.91), b=(3.9, 3.91)).exponents(1, "float32")
    assert len(launched) >= 1214 // (100 + 48)  # it pauses between laps of 48


def test_pictures_change_to_float64_when_zoomed(kernel_device):
    deep = Lyapunov("AB", (3.83, 3.8301), (3.83, 3.8301), device=kernel_device)
    assert_array_equal(deep.render(16), deep.render(16, precision="float64"))
    kernel_device.has_float64 = False
    assert Lyapunov(device=kernel_device).render(16).any()
    for needs_float64 in (deep.render, Lyapunov(device=kernel_device).exponents):
        with pytest.raises(DeviceError, match="needs float64"):
            needs_float64(16)


def test_a_zoom_past_the_precision_is_refused():
    with pytest.raises(InputError, match="finer than float64"):
        Lyapunov(a=(3.8, 3.8 + 1e-13), device="numpy").render(512)
    with pytest.raises(InputError, match=r"finer than float32.*use float64"):
        Lyapunov(a=(3.8, 3.8001), device="numpy").render(512, precision="float32")
    assert Lyapunov(a=(3.8, 3.8 + 1e-13), device="numpy").render(2).shape == (2, 2, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"word": ""}, "made of A and B"),
        ({"word": "AB1"}, "cannot hold '1'"),
        ({"word": "ABC"}, "letter C in the word has no value"),
        ({"a": (3, 3)}, "is empty"),
        ({"b": (math.nan, 3)}, "each end of b"),
        ({"b": 3}, "b is a range"),
        ({"iterations": 0}, "iterations must be at least 1"),
        ({"x0": 1}, "x0"),
        ({"fixed": {"A": 3}}, "C to Z"),
    ],
)
def test_bad_views_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Lyapunov(**arguments, device="numpy")
