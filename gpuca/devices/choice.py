"""Finding devices, choosing one that works, and saying what to do about one that does not."""

__lazy_modules__ = ["logging"]

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np

from gpuca.core.team import ALONE, Team
from gpuca.devices.arrays import imported
from gpuca.devices.base import HOST, Device, KernelDevice, check_not_forked
from gpuca.devices.cache import avoid_unwritable_caches
from gpuca.devices.quirks import INTEL, POCL, register_intel_cpu_runtime
from gpuca.errors import DeviceError, InputError

_RUNTIMES = ("cuda", "opencl")


@dataclass(frozen=True)
class DeviceStatus:
    """One device, or a runtime that has none. `problem` is None if it works."""

    name: str
    description: str
    problem: str | None = None
    remedy: str | None = None

    def __str__(self) -> str:
        if self.problem is None:
            return f"{self.name}: {self.description}"
        return f"{self.name} does not work: {self.problem}\nTo fix it: {self.remedy}"


def list_devices() -> list[DeviceStatus]:
    """Every device, best first, with the reason for each one that does not work."""
    return [status for status, _device in _candidates(None)]


def open_device(
    name: str | Device | None = None, team: Team = ALONE, needs_float64: bool = False
) -> Device:
    """The device that `name` or else GPUCA_DEVICE asks for, or else the best that works.

    The processes of a team that share a host take its GPUs in turn.
    """
    turn = team.rank_on_host
    if isinstance(name, Device):
        return name
    failures: list[DeviceStatus] = []
    for status, device in _candidates(asked_for(name), turn):
        if device is None:
            failures.append(status)
        elif device.has_float64 or not needs_float64:
            for failure in failures if asked_for(name) is None else []:
                _mention(failure)
            return device
    raise DeviceError("\n".join(map(str, failures)))


def named_device(name: str | Device | None, team: Team) -> Device | None:
    """As `open_device`; but None if the choice is left to gpuca."""
    is_named = isinstance(name, Device) or asked_for(name) is not None
    return open_device(name, team) if is_named else None


def best_cpu() -> KernelDevice | None:
    """OpenCL on the CPU, for work too narrow to fill a GPU."""
    devices = (device for _status, device in _candidates_of("opencl", None, gpus_too=False))
    return next((device for device in devices if isinstance(device, KernelDevice)), None)


@cache
def _mention(failure: DeviceStatus) -> None:
    """Once, since the next best device may be a hundred times slower."""
    reason = str(failure.problem).splitlines()[0]
    if "No module named" not in str(failure.problem):
        log = logging.getLogger("gpuca")
        log.warning("Passed over %s: %s (see `gpuca devices`)", failure.name, reason)


def asked_for(name: str | None) -> str | None:
    return name if name is not None else os.environ.get("GPUCA_DEVICE", "").strip() or None


def _candidates(name: str | None, turn: int = 0) -> Iterator[tuple[DeviceStatus, Device | None]]:
    """The devices that `name` could mean, best first. A device is tried only when reached."""
    runtime, index = _parse(name) if name is not None else (None, None)
    for each in _RUNTIMES:
        if runtime in (None, each):
            yield from _candidates_of(each, index, turn)
    if runtime in (None, "numpy"):
        yield DeviceStatus(HOST.name, HOST.description), HOST


def _parse(name: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(cuda|opencl)(?::([0-9]{1,9}))?|numpy", str(name).strip().lower())
    if match is None:
        raise InputError(
            f"there is no device called {name!r}; a name, as in GPUCA_DEVICE, is cuda, cuda:N, "
            "opencl, opencl:N or numpy, and `gpuca devices` lists them"
        )
    return match[1] or "numpy", int(match[2]) if match[2] else None


def _candidates_of(
    runtime: str, index: int | None, turn: int = 0, gpus_too: bool = True
) -> Iterator[tuple[DeviceStatus, Device | None]]:
    found, failures, process = _find(runtime)
    if index is None or not found:
        yield from ((failure, None) for failure in failures)
    if not found:
        return
    check_not_forked(process, runtime)
    if index is not None and index >= len(found):
        names = ", ".join(device.name for device in found)
        raise DeviceError(f"there is no device {runtime}:{index}; this machine has {names}")
    gpus = [device for device in found if device.is_gpu and gpus_too]
    cpus = sorted((device for device in found if not device.is_gpu), key=_is_slower)
    first = turn % max(len(gpus), 1)
    in_order = [*gpus[first:], *gpus[:first], *cpus]
    for device in in_order if index is None else [found[index]]:
        status = _try_out(device)
        yield status, None if status.problem else device


def _is_slower(cpu: KernelDevice) -> bool:
    """Intel's runtime is the faster with AVX2, and PoCL with AVX-512; see docs/performance.md."""
    return (POCL if cpu.vector == 16 else INTEL) not in cpu.description


@cache
def _find(runtime: str) -> tuple[list[KernelDevice], list[DeviceStatus], int]:
    """A runtime's devices, why it has no more, and the process that started it."""
    try:
        avoid_unwritable_caches(runtime)
        if runtime == "opencl":
            register_intel_cpu_runtime()
        devices, faults = imported(f"gpuca.devices.{runtime}").find_devices()
        if not devices and not faults:
            raise DeviceError("it lists no device")
    except Exception as error:  # broken installations raise anything; the status keeps the reason
        devices, faults = [], [error]
    return devices, [_failure(runtime, "", runtime, fault) for fault in faults], os.getpid()


@cache
def _try_out(device: KernelDevice) -> DeviceStatus:
    """Some runtimes list a device and then fail every build, or run nothing."""
    squares = np.arange(100, dtype=np.uint64).reshape(1, -1)
    expected = squares**2
    try:
        buffer = device.buffer_from(squares)
        device.build(["probe.cl"], ["square"])["square"].spread(squares.size, buffer)
        device.read(buffer, squares)
        if not np.array_equal(squares, expected):
            raise DeviceError("a test kernel gave the wrong answer")
    except Exception as error:
        return _failure(device.name, device.description, device.runtime, error)
    return DeviceStatus(device.name, device.description)


def _failure(name: str, description: str, runtime: str, error: Exception) -> DeviceStatus:
    problem = str(error.__cause__ if isinstance(error, DeviceError) and error.__cause__ else error)
    return DeviceStatus(name, description, problem.strip() or repr(error), remedy(runtime, error))


def lender(device: Device, team: Team) -> KernelDevice | None:
    """The device, if results can be left on it. A team's have to be gathered through the host."""
    lends = isinstance(device, KernelDevice) and device.dlpack_device != HOST.dlpack_device
    return cast(KernelDevice, device) if lends and team.size == 1 else None


_CUDA_EXTRA = (
    "pip install '.[cuda13]' in gpuca's folder "
    "(cuda12 for a driver older than 580, or a card older than the RTX 20 series)"
)
_OPENCL_DRIVER = (
    "install your GPU's OpenCL driver; for the CPU, sudo apt install pocl-opencl-icd, "
    "or without root pip install '.[cpu]' in gpuca's folder"
)


def remedy(runtime: str, error: BaseException) -> str:
    if "too old for CUDA 13" in str(error):
        return "pip uninstall cupy-cuda13x, and then pip install '.[cuda12]' in gpuca's folder"
    if str(error).startswith("the driver "):
        return "reinstall or remove that OpenCL driver; clinfo tests it"
    if "needs the linker" in str(error):
        return "sudo apt install binutils, or add ld's folder to PATH"
    if runtime == "opencl":
        return "pip install pyopencl" if isinstance(error, ImportError) else _OPENCL_DRIVER
    if "InsufficientDriver" in str(error) or "NoDevice" in str(error):
        return "on a machine with an NVIDIA GPU, install or update its driver; nvidia-smi tests it"
    if "InitializationError" in str(error):
        return 'CUDA cannot start after a fork: use multiprocessing.get_context("spawn")'
    return _CUDA_EXTRA
