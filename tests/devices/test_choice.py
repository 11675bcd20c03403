"""Choosing a device, and devices that are missing, broken, small or slow."""

import importlib.util
import json
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuca
from gpuca import Life
from gpuca.core import pacing
from gpuca.devices import KernelDevice, choice, host, open_device
from gpuca.devices.sources import KERNELS
from tests import naive, processes

pytestmark = pytest.mark.on_a_device
needs_pyopencl = pytest.mark.skipif(not importlib.util.find_spec("pyopencl"), reason="no pyopencl")

CUPY_WITHOUT_DRIVER = """
from types import SimpleNamespace as Space
def no_driver():
    raise RuntimeError("cudaErrorInsufficientDriver: CUDA driver version is insufficient")
cuda = Space(runtime=Space(getDeviceCount=no_driver), compiler=Space(CompileException=Exception))
"""


@pytest.mark.parametrize(
    ("cupy", "problem", "remedy"),
    [
        ("raise ImportError('libcuda.so.1: no such file')", "libcuda.so.1", "pip install"),
        (CUPY_WITHOUT_DRIVER, "InsufficientDriver", "nvidia-smi"),
    ],
    ids=["import fails", "no driver"],
)
def test_a_broken_cupy_is_passed_over_with_its_reason(cupy, problem, remedy, tmp_path):
    (tmp_path / "cupy.py").write_text(cupy)
    (tmp_path / "pyopencl.py").write_text("raise ImportError('No module named pyopencl')")
    options = {"first_on_path": tmp_path}

    listed = json.loads(processes.python("-m", "gpuca", "devices", "--json", **options).stdout)
    cuda, opencl, _numpy = listed["devices"]
    assert problem in cuda["problem"]
    assert remedy in cuda["remedy"]
    assert (opencl["remedy"], listed["automatic"]) == ("pip install pyopencl", "numpy")

    automatic = processes.python("-m", "gpuca", "life", "--size", "16000", "--json", **options)
    assert json.loads(automatic.stdout)["device"] == "numpy"
    assert problem in automatic.stderr
    by_name = processes.python("-m", "gpuca", "life", "--device", "cuda", **options)
    assert by_name.returncode == 1
    assert problem in by_name.stderr
    assert "Traceback" not in by_name.stderr


@needs_pyopencl
def test_no_opencl_platform():
    output = processes.script("""
        import pyopencl, gpuca
        def no_platform():
            raise pyopencl.LogicError("clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR")
        pyopencl.get_platforms = no_platform
        print([d.name for d in gpuca.list_devices() if "opencl" in d.name and not d.problem])
        try:
            gpuca.Life([[1]], device="opencl")
        except gpuca.DeviceError as error:
            print(error)
    """)
    assert re.match(r"\[\]\n.*PLATFORM_NOT_FOUND_KHR\n.*apt install pocl-opencl-icd", output)


def test_pocl_without_a_linker_does_not_abort_the_process(kernel_device, tmp_path):
    if kernel_device.is_gpu or "Portable Computing Language" not in kernel_device.description:
        pytest.skip("concerns PoCL")
    options = {"PATH": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path)}
    result = processes.python("-m", "gpuca", "life", "--device", kernel_device.name, **options)
    assert result.returncode == 1
    assert "apt install binutils" in result.stderr


def offer_only(monkeypatch, *devices):
    absent = choice.DeviceStatus("absent", "", "not in this test", "")

    def find(runtime):
        found = [device for device in devices if device.runtime == runtime]
        return found, [] if found else [absent], os.getpid()

    monkeypatch.setattr(choice, "_find", find)


def test_a_device_that_cannot_build_is_passed_over(kernel_device, monkeypatch):
    compile_source = kernel_device._compile
    kernel_device._compile = lambda source, names: compile_source("#error unknown CPU\n", names)
    offer_only(monkeypatch, kernel_device)
    assert open_device().name == "numpy"
    with pytest.raises(gpuca.DeviceError, match="unknown CPU"):
        open_device(kernel_device.runtime)


def test_a_device_that_runs_nothing_is_passed_over(kernel_device, monkeypatch):
    kernel_device._launch = lambda kernel, groups, arguments: None
    offer_only(monkeypatch, kernel_device)
    assert open_device().name == "numpy"
    with pytest.raises(gpuca.DeviceError, match="wrong answer"):
        open_device(kernel_device.runtime)


def test_cuda_comes_first_and_then_a_gpu(monkeypatch):
    class Stub:
        def __init__(self, name, is_gpu):
            self.name, self.runtime, self.is_gpu = name, name.split(":")[0], is_gpu
            self.description, self.has_float64, self.vector = "", True, 1

    offer_only(monkeypatch, Stub("opencl:0", False), Stub("opencl:1", True), Stub("cuda:0", True))
    monkeypatch.setattr(choice, "_try_out", lambda device: choice.DeviceStatus(device.name, ""))
    assert [d.name for d in gpuca.list_devices()] == ["cuda:0", "opencl:1", "opencl:0", "numpy"]
    assert (open_device().name, open_device(" OpenCL ").name) == ("cuda:0", "opencl:1")
    with pytest.raises(gpuca.DeviceError, match="no device cuda:1; this machine has cuda:0"):
        open_device("cuda:1")


def test_the_environment_chooses_unless_the_caller_does(device, monkeypatch):
    monkeypatch.setenv("GPUCA_DEVICE", device)
    assert Life([[1]]).device == device
    monkeypatch.setenv("GPUCA_DEVICE", "nonsense")
    assert Life([[1]], device=device).device == device
    with pytest.raises(gpuca.InputError, match="GPUCA_DEVICE"):
        Life([[1]])


def test_only_the_header_of_reals_names_a_floating_point_type():
    """A stray double, or a literal such as 0.5, would not compile on a device without float64."""
    for path in set(KERNELS.rglob("*.*")) - {KERNELS / "reals.h"}:
        code = re.sub("//.*", "", path.read_text())
        assert not re.search(r"\b(double\d*|float)\b|fp64|\b\d+\.\d", code), path.name


def test_a_board_that_cannot_fit_is_refused(device):
    with pytest.raises(gpuca.CapacityError, match=r"16777216x16777216 board needs 64 TiB"):
        Life.random(2**24, device=device)


def test_a_row_past_the_cap_on_one_buffer_is_refused_before_allocating(kernel_device):
    kernel_device.memory, kernel_device.largest_buffer = lambda: 1 << 30, lambda: 1 << 20
    kernel_device._allocate = lambda size: pytest.fail("allocated")
    with pytest.raises(gpuca.CapacityError, match=r"buffer of 2 MiB.*caps one buffer at 1 MiB"):
        Life.random((2, 1 << 23), device=kernel_device)


@pytest.mark.parametrize("limit", [256, 64, 5, 1])
@pytest.mark.slow
def test_any_limit_on_the_size_of_a_group(gpu_shaped, limit):
    if gpu_shaped.runtime == "cuda":
        pytest.skip("CUDA always allows the size that a kernel was compiled for")
    gpu_shaped.group_size = 256
    gpu_shaped._group_limit = lambda handle: limit
    life = Life.random((40, 700), seed=1, device=gpu_shaped)
    expected = naive.life(life.to_numpy(), 9)
    assert life.step(9).population == expected.sum()
    assert_array_equal(life.to_numpy(), expected)
    kernels = [kernel for program in gpu_shaped._programs.values() for kernel in program.values()]
    assert max(kernel.group_size for kernel in kernels) <= limit


@pytest.mark.large
def test_launches_on_a_slow_device_stay_short(kernel_device, monkeypatch):
    """The clock is simulated: a million steps of this board take two minutes."""
    now, queued, waits, reports = [0.0], [0.0], [], []
    launch, wait = kernel_device._launch, kernel_device._wait
    life = Life([[0] * 256, [1, 1, 1] + [0] * 253, *[[0] * 256] * 3], device=kernel_device)
    step_kernel, all_groups = (
        life._board.engine.kernels.program["life_pass"],
        life._board.engine.plan.groups,
    )

    def slow_launch(kernel, groups, arguments):
        if kernel is step_kernel:
            queued[0] += 1.2e-4 * arguments[-1] * groups / all_groups
        launch(kernel, groups, arguments)

    def slow_wait():
        wait()
        waits.append(queued[0])
        now[0], queued[0] = now[0] + queued[0], 0.0

    def slow_callback(done):
        reports.append(done)
        now[0] += 1

    kernel_device.sequence = partial(KernelDevice.sequence, kernel_device)  # not as a graph
    kernel_device._launch, kernel_device._wait = slow_launch, slow_wait
    monkeypatch.setattr(pacing, "perf_counter", lambda: now[0])
    life.step(1_000_001, slow_callback)
    now[0] -= len(reports)
    assert now[0] == pytest.approx(120, rel=0.01)
    assert max(waits) < 1
    assert 500 < len(reports) <= len(waits) < 2000
    assert_array_equal(life.to_numpy((0, 0, 3, 3)), naive.drawn(".o.", ".o.", ".o."))


def test_a_pass_that_is_too_long_is_cut_into_launches(kernel_device, monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_ALLOWANCE", 1)
    monkeypatch.setattr(pacing, "TARGET_SECONDS", 1e-12)
    kernel_device._resident_groups = lambda handle, group_size: 1
    life, reference = (
        Life.random((20, 200_001), seed=1, device=d) for d in (kernel_device, "numpy")
    )
    launched, launch = [], kernel_device._launch
    kernel_device._launch = lambda kernel, *rest: (launched.append(kernel), launch(kernel, *rest))
    life.step(3)
    assert (
        launched.count(life._board.engine.kernels.program["life_pass"])
        == life._board.engine.plan.groups
        > 1
    )
    assert life.population == reference.step(3).population
    assert_array_equal(life.to_numpy(), reference.to_numpy())


@pytest.mark.parametrize("width", [1000, 1024])
def test_progress_may_look_at_the_board(device, width, monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_ALLOWANCE", 1)
    monkeypatch.setattr(pacing, "TARGET_SECONDS", 1e-12)
    life, seen = Life.random((300, width), seed=1, device=device), {}
    reference = Life(life.to_numpy(), device="numpy")
    life.step(300, lambda done: seen.update({done: life.to_numpy()}))
    assert len(seen) > 2
    for done, cells in seen.items():
        assert_array_equal(cells, reference.step(done - reference.generation).to_numpy())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_many_calls(device):
    output = processes.script(f"""
        import gpuca
        life = gpuca.Life.random((200, 1000), seed=1, device={device!r})
        for calls in (200, 2000):
            for _ in range(calls):
                life.step().population
            print(open("/proc/self/statm").read().split()[1])
    """)
    pages_before, pages_after = map(int, output.split())
    assert pages_after - pages_before < 1000  # a board a call would be 12,000


def test_a_jobs_memory_limit_is_respected(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/memory.max").write_text("1048576\n")
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "membership").write_text("0::/job/step\n")
    monkeypatch.setattr(host, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(host, "_CONTROL_GROUPS", tmp_path)
    assert host.host_memory.__wrapped__() == 1048576


@pytest.mark.parametrize("boundary", ["torus", "dead"])
def test_ctrl_c_leaves_a_whole_board(device, boundary):
    output = processes.script(f"""
        import os, signal, threading, gpuca
        def board():
            return gpuca.Life.random((500, 1001), seed=1, boundary={boundary!r}, device={device!r})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        life = board().step()
        threading.Timer(0.2, os.kill, (os.getpid(), {signal.SIGINT.value})).start()
        try:
            life.step(10**12)
        except KeyboardInterrupt:
            again = board().step(life.generation)
            print(life.population == again.population, (life.to_numpy() == again.to_numpy()).all())
    """)
    assert output == "True True\n"


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_forking(device):
    output = processes.script(f"""
        import multiprocessing, gpuca
        def run():
            try:
                print(gpuca.Life([[1, 1]] * 2, boundary="dead", device={device!r}).population)
            except gpuca.DeviceError as error:
                print("spawn" if "spawn" in str(error) else error)
        def fork():
            child = multiprocessing.get_context("fork").Process(target=run)
            child.start()
            child.join()
        fork(), run(), fork()
    """)
    assert output.split() == ["4", "4", "4" if device == "numpy" else "spawn"]


def test_boards_run_in_threads(device):
    def run(seed):
        life = Life(naive.soup((30 + seed, 100), seed), device=device)
        for _ in range(50):
            life.step()
        return life.to_numpy()

    with ThreadPoolExecutor(4) as pool:
        for seed, result in enumerate(pool.map(run, range(8))):
            assert_array_equal(result, naive.life(naive.soup((30 + seed, 100), seed), 50))


def test_a_large_buffer_is_cleared_in_pieces(kernel_device, monkeypatch):
    if kernel_device.runtime != "opencl":
        pytest.skip("CUDA clears any size at once")
    monkeypatch.setattr("gpuca.devices.opencl._LONGEST_FILL", 256)
    for _ in range(9):  # the memory is likely to come back dirty
        kernel_device.read(
            buffer := kernel_device.allocate(1, 1000), seen := np.ones((1, 1000), "B")
        )
        assert not seen.any()
        kernel_device.write(buffer, seen + 1)


@needs_pyopencl
def test_one_broken_opencl_driver_hides_no_other(kernel_device):
    if kernel_device.runtime != "opencl":
        pytest.skip("concerns OpenCL")
    output = processes.script(f"""
        import gpuca, pyopencl
        class Broken:
            name = "Acme"
            def get_devices(self):
                raise pyopencl.RuntimeError("clGetDeviceIDs failed: OUT_OF_HOST_MEMORY")
        platforms = pyopencl.get_platforms
        pyopencl.get_platforms = lambda: [Broken(), *platforms()]
        print(gpuca.Life([[1]], device={kernel_device.name!r}).device, *gpuca.list_devices())
    """)
    assert output.startswith(kernel_device.name)
    assert re.search("'Acme' failed: .*OUT_OF_HOST_MEMORY\n.*reinstall or remove", output)


@pytest.mark.parametrize(("lanes", "faster"), [(8, "Intel"), (16, "Portable")])
@pytest.mark.parametrize("order", [1, -1])
def test_the_faster_runtime_for_the_cpu_is_chosen(lanes, faster, order, monkeypatch):
    intel, pocl = cpus = [choice.Device(), choice.Device()]
    intel.description, pocl.description = "Zen (Intel(R) OpenCL)", f"Zen ({choice.POCL})"
    intel.runtime = pocl.runtime = "opencl"
    intel.vector = pocl.vector = lanes
    offer_only(monkeypatch, *cpus[::order])
    monkeypatch.setattr(choice, "_try_out", lambda device: choice.DeviceStatus("", ""))
    assert faster in open_device().description
    assert open_device("opencl:0") is cpus[::order][0]
