"""A device proves itself once, and one that gives wrong results is refused."""

import random

import pytest

import gpuca
from gpuca.devices import base, cache
from gpuca.devices.quirks import INTEL
from tests import processes

JOBS = {
    "Life": lambda device: gpuca.Life([[1]], device=device).step(),
    "the plane": lambda device: gpuca.Life([[1]], boundary="unbounded", device=device).step(),
    "populations": lambda device: gpuca.Life([[1]], device=device).populations(1),
    "ECA": lambda device: gpuca.ECA([1], device=device).step(),
    "history": lambda device: gpuca.ECA([1], device=device).history(1),
    "Lyapunov": lambda device: gpuca.Lyapunov(device=device).exponents(1),
    "Tierra": lambda device: gpuca.Tierra(device=device).run(1),
}
# What a faulty compiler might make of one line.
FAULTS = {
    "Life": ("left[r] = first.centre", "left[r] = second.centre"),
    "the plane": ("1 + below / TILE_ROWS", "below / TILE_ROWS"),
    "populations": ("8 * eights", "7 * eights"),
    "ECA": ("if (depth % 2)", "if (0)"),
    "history": ("steps--, target += rows * target_pitch", "steps--"),
    "Lyapunov": ("(real)LN2, sum)", "(real)1, sum)"),
    "Tierra": ("cell->offspring++", "cell->offspring--"),
}


@pytest.fixture
def new_device(kernel_device, tmp_path, monkeypatch):
    """One that gpuca has never met."""
    monkeypatch.setenv("GPUCA_CACHE_DIR", str(tmp_path))
    del kernel_device.check_once
    meet_again(kernel_device)
    return kernel_device


def meet_again(device):
    """As in another process."""
    vars(device).pop("notes", None)


def launches_of(job, device):
    launched, launch = [], type(device)._launch
    device._launch = lambda *arguments: (launched.append(1), launch(device, *arguments))
    job(device)
    return len(launched)


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.slow
def test_a_wrong_result_is_an_error_that_names_the_device(new_device, name, monkeypatch):
    assemble = base.assemble
    monkeypatch.setattr(base, "assemble", lambda *given: assemble(*given).replace(*FAULTS[name]))
    for _ in range(2):
        with pytest.raises(gpuca.DeviceError, match=f"device {new_device.name} .* wrong result"):
            JOBS[name](new_device)


@pytest.mark.parametrize("name", JOBS)
def test_a_pass_is_remembered(new_device, name):
    first = launches_of(JOBS[name], new_device)
    meet_again(new_device)
    assert launches_of(JOBS[name], new_device) < first


def test_a_sound_device_passes_with_any_orbits(new_device):
    rng = random.Random(1)
    for _ in range(12):
        word = "".join(rng.choices("ABC", k=rng.choice([1, 2, 5, 13, 40, 300])))
        view = {"a": rng.choice([(0, 4), (2, 3.9), (3, 5)]), "fixed": {"C": 3.7}}
        steps = {"warmup": rng.choice([0, 1, 77]), "iterations": rng.choice([1, 2, 50, 4000, 9000])}
        new_device.notes.start_afresh()
        fractal = gpuca.Lyapunov(word, **view, **steps, device=new_device)
        assert fractal.exponents(1, rng.choice(["float32", "float64"])).shape == (1, 1)


@pytest.mark.parametrize("change", ["driver", "version", "kernels", "torn note"])
def test_it_is_checked_again_after_a_change(new_device, change, tmp_path, monkeypatch):
    first = launches_of(JOBS["Life"], new_device)
    meet_again(new_device)
    if change == "driver":
        new_device._versions = lambda: "a later one"
    elif change == "version":
        monkeypatch.setattr(cache, "VERSION", "99")
    elif change == "kernels":
        monkeypatch.setattr(cache, "all_sources", lambda: "edited")
    else:
        (note,) = tmp_path.rglob("*.json")
        note.write_text(note.read_text()[:20])
    assert launches_of(JOBS["Life"], new_device) == first


def test_caches_that_cannot_be_written_cost_no_device(kernel_device, tmp_path):
    # Nobody can make a folder inside a file, not even root.
    (tmp_path / "file").touch()
    names = "HOME", "XDG_CACHE_HOME", "CUPY_CACHE_DIR", "POCL_CACHE_DIR", "GPUCA_CACHE_DIR"
    output = processes.script(
        f"""
        import gpuca
        block = gpuca.Life([[1, 1]] * 2, boundary="dead", device={kernel_device.name!r})
        print(block.step().population)
        """,
        TMPDIR=str(tmp_path),
        **dict.fromkeys(names, str(tmp_path / "file" / "cache")),
    )
    assert output == "4\n"
    assert not list(tmp_path.glob("gpuca*"))


def test_a_damaged_kernel_cache_costs_no_device(kernel_device, tmp_path):
    if INTEL not in kernel_device.description:
        pytest.skip("concerns pyopencl's cache, which PoCL does not use")
    code = f"import gpuca; print(gpuca.ECA([1], device={kernel_device.name!r}).population)"
    processes.script(code, XDG_CACHE_HOME=str(tmp_path))
    binaries = list(tmp_path.rglob("binary"))
    assert binaries
    for path in binaries:
        path.write_bytes(b"torn")
    assert processes.script(code, XDG_CACHE_HOME=str(tmp_path)) == "1\n"


@pytest.mark.parametrize(("target", "has_it"), [("skx", True), ("core-avx2", False)])
def test_intels_compiler_is_given_avx512_only_if_it_has_it(kernel_device, target, has_it):
    """Nothing is run, so this CPU need not have it. Life's kernel must compile either way."""
    if INTEL not in kernel_device.description:
        pytest.skip("concerns Intel's runtime")
    output = processes.script(
        f"""
        from gpuca.devices import choice
        from gpuca.life.engines import bands
        from gpuca.life.topology import for_cells
        device = next(d for d in choice._find("opencl")[0] if d.name == {kernel_device.name!r})
        device.vector = 16
        constants = bands.CPU_SHAPE.constants(*for_cells(4096, "B3/S23", "torus"))
        device.build(bands.FILES, ["life_pass"], constants)
        print(device.traits["HIDES_AVX512"])
        """,
        CL_CONFIG_CPU_TARGET_ARCH=target,
        PYOPENCL_NO_CACHE="1",
    )
    assert int(output) == has_it
