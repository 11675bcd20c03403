"""The CUDA code with no card: on the emulation in tests/emulated_cuda, and beside the real CuPy."""

import ast
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys

import pytest

from tests import processes

pytestmark = pytest.mark.slow

EMULATION = processes.ROOT / "tests" / "emulated_cuda"

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="the emulation needs g++")
needs_cupy = pytest.mark.skipif(
    not any(each.name.startswith("cupy") for each in importlib.metadata.distributions()),
    reason="CuPy is not installed",
)


@pytest.fixture(scope="session")
def emulated(tmp_path_factory):
    """Options for `processes`."""
    cache = tmp_path_factory.mktemp("kernels")
    return {"first_on_path": EMULATION, "CUPY_CACHE_DIR": str(cache), "GPUCA_DEVICE": "cuda"}


def with_the_real_cupy(code):
    return processes.script(code, PYTHONPATH=str(processes.ROOT), PYTHONWARNINGS="error")


@needs_cupy
def test_the_real_cupy_lacks_nothing_but_a_driver():
    output = with_the_real_cupy("import gpuca; print(gpuca.list_devices()[0])")
    assert output.startswith(("cuda:0: ", "cuda does not work: cudaErrorInsufficientDriver"))


@needs_cupy
def test_the_real_cupy_has_every_name_that_is_used():
    source = (processes.ROOT / "gpuca/devices/cuda.py").read_text()
    used = {ast.unparse(n) for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Attribute)}
    names = [name for name in used if name.startswith(("cupy.", "runtime.")) and "(" not in name]
    names += [f"cupy.cuda.Stream.{each}_capture" for each in ("begin", "end")]
    assert len(names) > 25
    with_the_real_cupy(f"""
        import warnings
        warnings.simplefilter("ignore")
        import cupy
        from cupy.cuda import runtime
        for name in {names!r}:
            eval(name)
    """)


@needs_compiler
@pytest.mark.parametrize(
    ("file", "right", "wrong", "symptom"),
    [
        ("lanes.h", "__shfl_up_sync(~0u, up[i], 1)", "__shfl_up_sync(~0u, up[i], 2)", "1 failed"),
        ("words.h", "lop3<table>(a, b, c)", "lop3<table>(b, a, c)", "1 failed"),
        ("prelude.h", "((u32)__clzll(x))", "((u32)__clzll((u64)(x) << 64))", "shift exponent 64"),
    ],
    ids=["a shuffle", "assembly", "undefined behaviour"],
)
def test_a_fault_that_only_cuda_would_meet_is_found(file, right, wrong, symptom, tmp_path):
    for part in ("gpuca", "kernels", "tests"):
        shutil.copytree(processes.ROOT / part, tmp_path / part)
    source = (path := tmp_path / "kernels" / file).read_text()
    assert source.count(right) == 1
    path.write_text(source.replace(right, wrong))
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--capture=sys", "tests/devices/test_every_kernel.py"],
        cwd=tmp_path,
        env=os.environ
        | {"PYTHONPATH": str(EMULATION), "GPUCA_TEST_DEVICES": "cuda"}
        | {"CUPY_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "device cuda:0: Emulated" in result.stdout
    assert result.returncode != 0
    assert symptom in result.stdout + result.stderr


@needs_compiler
def test_a_small_board_takes_few_calls(emulated):
    output = processes.script(
        """
        import json, gpuca
        from cupy.cuda import _card
        life = gpuca.Life.random((3, 100), seed=1)
        gpuca.core.pacing.TARGET_SECONDS = 1e9
        for call in (life.step, life.populations):
            for _ in range(4):
                _card.tally.clear()
                call(1024)
            print(json.dumps(_card.tally))
        """,
        **emulated,
    )
    stepping, counting = map(json.loads, output.splitlines())
    assert stepping == {"launches": 1}
    # These include what it takes to count the first generation.
    assert counting["launches"] <= 5
    assert counting["copies"] <= 4


@needs_compiler
def test_blocks_in_cupys_pool_count_as_free(emulated):
    output = processes.script(
        """
        import gpuca
        from cupy.cuda import _card
        gpuca.Life([[1]])
        _card.pool.cached = _card.MEMORY - 1000
        print(gpuca.Life.random(1024, 1).population, _card.pool.cached)
        """,
        **emulated,
    )
    assert output.split() == [str(1024**2), "0"]


@needs_compiler
@pytest.mark.parametrize(
    ("capability", "nvrtc", "works"),
    [((6, 1), 13, False), ((7, 0), 13, False), ((7, 5), 13, True), ((6, 1), 12, True)],
)
def test_a_card_too_old_for_cuda_13_is_sent_to_12(capability, nvrtc, works, emulated):
    output = processes.script(
        f"""
        import cupy, gpuca
        card = cupy.cuda.runtime.getDeviceProperties(0)
        card["major"], card["minor"] = {capability}
        cupy.cuda.runtime.getDeviceProperties = lambda index: card
        cupy.cuda.nvrtc.getVersion = lambda: ({nvrtc}, 0)
        print(gpuca.list_devices()[0].remedy)
        """,
        **emulated,
    )
    assert output == "None\n" if works else "pip install '.[cuda12]'" in output


@needs_compiler
def test_a_small_job_goes_to_the_gpu_if_its_arrays_do(emulated):
    output = processes.script(
        """
        import cupy, gpuca
        life, row, soups = gpuca.Life([[1, 1]]), gpuca.ECA([1, 0]), gpuca.Tierra()
        print(life.device, row.device, soups.device)
        results = life.to_array(), row.history(1, on_device=True), soups.memory(on_device=True)
        results += (gpuca.Lyapunov().exponents(2, on_device=True),)
        print(all(isinstance(each, cupy.ndarray) for each in results), results[0].tolist())
        cells = results[0]
        given = gpuca.Life(cells), gpuca.Life([[0, 0]]).write(cells), gpuca.ECA(cells[0])
        print(*(each.device for each in given))
        """,
        **emulated | {"GPUCA_DEVICE": ""},
    )
    assert output.splitlines() == ["numpy numpy numpy", "True [[1, 1]]", "cuda:0 cuda:0 cuda:0"]
