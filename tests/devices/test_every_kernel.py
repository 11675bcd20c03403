"""Every kernel in its GPU shape, on boards small enough for Oclgrind and compute-sanitizer."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gpuca import ECA, Life, Lyapunov, Region, Tierra
from gpuca.bits import DeviceGrid
from gpuca.devices.choice import _try_out
from gpuca.devices.sources import KERNELS
from gpuca.lyapunov.engines.kernel import _MOST_STEPS
from gpuca.tierra.settings.parameters import WATCHES
from tests import naive, soups


@pytest.mark.every_kernel
@pytest.mark.slow
def test_every_kernel(gpu_shaped, monkeypatch):
    launched, launch = [], gpu_shaped._launch
    gpu_shaped._launch = lambda kernel, *rest: (launched.append(kernel), launch(kernel, *rest))
    gpu_shaped._resident_groups = lambda handle, group_size: 2

    assert _try_out(gpu_shaped).problem is None
    for shape, boundary in [((1, 1), "torus"), ((9, 300), "torus"), ((7, 128), "dead")]:
        life, reference = (
            Life.random(shape, 0.4, 1, boundary=boundary, device=d) for d in (gpu_shaped, "numpy")
        )
        expected = naive.life(reference.to_numpy(), 11, boundary=boundary)
        assert life.step(11).population == expected.sum()
        assert_array_equal(life.to_numpy(), expected)
        assert_array_equal(life.block_counts(5), reference.step(11).block_counts(5))

    ours, reference = (
        Life.random((5, 9), 0.4, 1, rule="2-a/2i3/3", boundary="unbounded", device=d).step(3)
        for d in (gpu_shaped, "numpy")
    )
    assert_array_equal(*(life.place("glider", 90, -9).populations(3) for life in (ours, reference)))
    assert_array_equal(ours.to_numpy(), reference.to_numpy())

    monkeypatch.setattr("gpuca.lyapunov.picture._LARGEST_SURVEY", 2)
    for low, precision, depth in [(2.1, "float32", 8), (0.3, "float64", 16)]:  # both forms
        ours, reference = (
            Lyapunov("AB", (low, 2.9), (2.2, 2.8), 3, 50, device=d) for d in (gpu_shaped, "numpy")
        )
        assert_allclose(*(f.exponents((5, 3), precision) for f in (ours, reference)), atol=1e-3)
        style = {"supersample": 2, "precision": precision, "depth": depth}
        assert_allclose(*(f.render((5, 3), **style) / 1 for f in (ours, reference)), atol=1)

    monkeypatch.setitem(_MOST_STEPS, "float64", 20)  # so that it pauses
    assert_allclose(*(f.render((5, 3), **style) / 1 for f in (ours, reference)), atol=1)

    for width, boundary in [(5, "torus"), (150, "fixed"), (40, "unbounded"), (33_000, "dead")]:
        rules = 30 if width > 1000 else [1, 110]
        ours, reference = (
            ECA.random(width, 0.5, 1, rule=rules, boundary=boundary, device=d)
            for d in (gpu_shaped, "numpy")
        )
        assert_array_equal(ours.step(3).history(2), reference.step(3).history(2))

    rng = np.random.default_rng(1)
    params, inocula = zip(*(soups.random_settings(rng) for _ in range(14)), strict=True)
    params = [each | dict.fromkeys(WATCHES, i % 2) for i, each in enumerate(params)]
    ours, reference = (Tierra(14, 1, params, inocula, d).run(6000) for d in (gpu_shaped, "numpy"))
    soups.assert_same_state(ours, reference)
    assert ours.stats()["Deaths"].sum() > 20

    grid, region = DeviceGrid(gpu_shaped, (4, 130), 3, layers=2), Region(1, 60, 2, 70)
    states, buffer = rng.integers(0, 3, region.shape, np.uint8), gpu_shaped.allocate(2, 70)
    gpu_shaped.borrow = gpu_shaped.buffer_from
    grid.write_cells(region, states)
    grid.unpack_into(buffer, region, 0, 70)
    gpu_shaped.read(buffer, unpacked := np.empty_like(states))
    assert_array_equal([grid.cells(region), unpacked], [states, states])

    source = "".join(path.read_text() for path in KERNELS.rglob("*.cl"))
    programs = gpu_shaped._programs.values()
    ran = {name for program in programs for name, kernel in program.items() if kernel in launched}
    assert ran == set(re.findall(r"^KERNEL (\w+)", source, re.MULTILINE))
