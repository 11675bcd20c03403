"""Every kernel in its GPU shape, on boards small enough for Oclgrind and compute-sanitizer."""

import re

from numpy.testing import assert_array_equal

from gpuca import Life
from gpuca.devices import Kernel
from gpuca.devices.choice import _try_out
from gpuca.devices.sources import KERNELS
from tests import naive


def test_every_kernel(gpu_shaped, monkeypatch):
    launched, launch = [], Kernel.launch
    monkeypatch.setattr(Kernel, "launch", lambda k, *args: (launched.append(k), launch(k, *args)))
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

    source = "".join(path.read_text() for path in KERNELS.glob("*.cl"))
    programs = gpu_shaped._programs.values()
    ran = {name for program in programs for name, kernel in program.items() if kernel in launched}
    assert ran == set(re.findall(r"^KERNEL (\w+)", source, re.MULTILINE))
