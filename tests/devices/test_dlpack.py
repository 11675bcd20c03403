"""Other libraries' arrays go in and out, and those on a GPU stay there."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuca import ECA, InputError, Life, Lyapunov, Tierra
from gpuca.devices.arrays import on_host
from tests import naive


@pytest.fixture
def cuda(kernel_device):
    """CuPy, and a device of it."""
    if kernel_device.runtime != "cuda":
        pytest.skip("concerns CUDA")
    return sys.modules["cupy"], kernel_device


@pytest.fixture
def crossed(cuda, monkeypatch):
    """Gives the bytes that have been copied to or from the host since it was last called."""
    (cupy, device), sizes = cuda, []
    copy = device._copy

    def counted_copy(buffer, array, *rest):
        sizes.append(array.nbytes)
        copy(buffer, array, *rest)

    def counted_on_host(array):
        sizes.append(array.nbytes * isinstance(array, cupy.ndarray))
        return on_host(array)

    device._copy = counted_copy
    for name, module in list(sys.modules.items()):
        if name.startswith("gpuca.") and vars(module).get("on_host") is on_host:
            monkeypatch.setattr(module, "on_host", counted_on_host)

    def since_last_call():
        total = sum(sizes)
        sizes.clear()
        return total

    return since_last_call


def test_crossings_are_counted(cuda, crossed):
    (cupy, device), cells = cuda, naive.soup((400, 701))
    Life(cells, device=device).to_numpy()
    assert crossed() > 2 * cells.size / 8
    Life(cupy.asarray(cells), device="numpy")
    assert crossed() >= cells.size / 8


@pytest.mark.parametrize("boundary", ["torus", "unbounded"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_life_stays_on_the_gpu(cuda, crossed, boundary, dtype):
    (cupy, device), cells = cuda, naive.soup((400, 701))
    life = Life(cupy.asarray(cells.astype(dtype).T).T, "23/3/4", boundary, device=device)
    expected = Life(cells, "23/3/4", boundary, device="numpy").step(3)
    results = life.step(3).to_array((1, 63, 9, 70)), cupy.from_dlpack(life)
    assert crossed() < cells.size / 8 / 2
    assert_array_equal(results[0].get(), expected.to_numpy((1, 63, 9, 70)))
    assert_array_equal(results[1].get(), expected.to_numpy())


def test_a_gpu_s_array_is_checked_and_written_anywhere(cuda):
    (cupy, device), patch = cuda, np.random.default_rng(1).integers(0, 4, (9, 130))
    for where in (device, "numpy"):
        life = Life.random((20, 300), seed=1, rule="23/3/4", device=where).step(4)
        expected = life.to_numpy()
        expected[3:12, 61:191] = patch
        assert_array_equal(life.write(cupy.asarray(patch), 3, 61).to_numpy(), expected)
        with pytest.raises(InputError, match="row 1, column 0 is 256"):
            life.write(cupy.asarray([[1], [256]]))
        assert_array_equal(life.to_numpy(), expected)


@pytest.mark.parametrize(("rotate", "flip"), [(0, None), (90, "vertical"), (270, "horizontal")])
def test_a_gpu_s_array_is_placed_there(cuda, crossed, rotate, flip):
    (cupy, device), patch = cuda, np.random.default_rng(1).integers(0, 4, (70, 130))
    ours, expected = (
        Life.random((140, 300), seed=1, rule="23/3/4", device=where).step(4)
        for where in (device, "numpy")
    )
    crossed()
    ours.place(cupy.asarray(patch), 3, 61, rotate=rotate, flip=flip)
    assert crossed() < 100
    assert_array_equal(ours, expected.place(patch, 3, 61, rotate=rotate, flip=flip))


def test_a_soup_s_memory_stays_on_the_gpu(cuda, crossed):
    _, device = cuda
    soups = Tierra(2, 1, {"SoupSize": 1000}, device=device).run(3000)
    crossed()
    memory = soups.memory(1, on_device=True)
    assert crossed() < 100
    assert_array_equal(memory.get(), soups.memory(1))


def test_histories_and_fractals_stay_on_the_gpu(cuda, crossed, monkeypatch):
    monkeypatch.setattr("gpuca.lyapunov.tiling._MOST_TABLE_ENTRIES", 300)  # many tiles
    (cupy, device), cells = cuda, naive.soup((3, 900))
    rows = ECA(cupy.asarray(cells), [30, 1], "unbounded", device=device)
    history, last = rows.history(20, on_device=True), rows.to_array(range(-3, 70))
    assert crossed() < 100
    expected = ECA(cells, [30, 1], "unbounded", device="numpy").history(20)
    assert_array_equal(history.get(), expected)
    assert_array_equal(last.get(), expected[-1, ..., 17:90])
    fractal = Lyapunov(warmup=9, iterations=20, device=device)
    for make in (fractal.exponents, lambda *a, **k: fractal.render(*a, supersample=1, **k)):
        assert_array_equal(make((90, 101), on_device=True).get(), make((90, 101)))


def test_an_array_with_only_dlpack_goes_in_and_out(device):
    class Bare:
        __dlpack__, __dlpack_device__ = (cells := naive.soup((5, 9))).__dlpack__, lambda _: (1, 0)

    for each in Life(Bare(), device=device), ECA(Bare(), device=device):
        assert_array_equal(np.from_dlpack(each, device="cpu"), Bare.cells)
