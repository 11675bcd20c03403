"""Tests that take `device` run on every device that works.

GPUCA_TEST_DEVICES, such as "cuda" or "opencl,numpy", narrows that; then one that is missing
fails the run.
"""

import copy
import os
import shutil
import signal
import tempfile
from functools import cache, partial

import pytest

import gpuca
from gpuca.devices import KernelDevice, open_device


@cache
def device_names():
    if asked := os.environ.get("GPUCA_TEST_DEVICES"):
        return [open_device(name).name for name in asked.split(",")]
    return [status.name for status in gpuca.list_devices() if status.problem is None]


def pytest_configure(config):
    """Notes on devices start blank, and are not the user's. Workers inherit the folder."""
    # A shell starts a background job with Ctrl-C ignored, and a test would wait for it for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not hasattr(config, "workerinput"):
        os.environ["GPUCA_CACHE_DIR"] = folder = tempfile.mkdtemp()
        config.add_cleanup(partial(shutil.rmtree, folder))


def pytest_report_header():
    return [f"device {name}: {open_device(name).description}" for name in device_names()]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", device_names())
    if "kernel_device" in metafunc.fixturenames:
        names = [name for name in device_names() if name != "numpy"]
        metafunc.parametrize("kernel_device", names, indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is marked with its device. Those with none go first, since they fail soonest."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        for fixture in {"device", "kernel_device"} & set(item.fixturenames):
            item.add_marker(pytest.mark.on_a_device(name=given.get(fixture)))
    items.sort(key=lambda item: item.get_closest_marker("on_a_device") is not None)


@pytest.fixture
def kernel_device(request) -> KernelDevice:
    """A private copy of a CUDA or OpenCL device, which a test may alter."""
    original = open_device(request.param)
    original.wait()
    device = copy.copy(original)
    device._programs = {}
    device.check_once = lambda *arguments: None  # a test may well have broken it
    return device


@pytest.fixture
def gpu_shaped(kernel_device):
    """A device that runs every kernel as a GPU does: scalar words, and real work-groups."""
    if not kernel_device.is_gpu:
        kernel_device.is_gpu, kernel_device.vector, kernel_device.group_size = True, 1, 32
    return kernel_device


@pytest.fixture(autouse=True)
def _no_device_in_environment(monkeypatch):
    monkeypatch.delenv("GPUCA_DEVICE", raising=False)
