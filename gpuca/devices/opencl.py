"""OpenCL, through pyopencl."""

import os
import warnings
import weakref
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from gpuca.devices.base import Buffer, Kernel, KernelDevice
from gpuca.devices.quirks import INTEL, has_wide_addition, is_recent_zen, lacks_linker
from gpuca.errors import DeviceError

_GPU_GROUP_SIZE = 64
# OpenCL cannot say how many work-items a compute unit holds at once; this is a usual figure.
_GPU_ITEMS_PER_UNIT = 512
_LONGEST_FILL = 1 << 30  # NVIDIA's driver hangs on 2 GiB
_LARGE_BUFFER, _PAGE = 1 << 20, 4096
_WIDE_ADDITION = "__kernel void add(__global uint16 *p) { p[0] += p[1]; }"


def find_devices() -> tuple[list[KernelDevice], list[Exception]]:
    """Those that can be listed, and the fault of each driver that cannot list its own."""
    found: list[KernelDevice] = []
    faults: list[Exception] = []
    for platform in cl.get_platforms():
        try:
            for device in platform.get_devices():
                found.append(OpenCLDevice(len(found), device))
        except cl.Error as error:
            faults.append(DeviceError(f"the driver {_name_of(platform)} failed: {error}"))
    return found, faults


def _name_of(platform: cl.Platform) -> str:
    try:
        return repr(platform.name)
    except cl.Error:
        return "of one platform"


def _finish_with(_block: NDArray[np.uint8], queue: cl.CommandQueue, process: int) -> None:
    """Keeps a dropped buffer's memory until the kernels that were queued on it have run."""
    if process == os.getpid():
        queue.finish()


class OpenCLDevice(KernelDevice):
    runtime = "opencl"
    runtime_errors = (cl.Error, OSError, MemoryError)

    def __init__(self, index: int, device: cl.Device) -> None:
        super().__init__()
        self.name = f"opencl:{index}"
        self.description = f"{device.name.strip()} ({device.platform.name})"
        self.is_gpu = bool(device.type & cl.device_type.GPU)
        self.has_float64 = "cl_khr_fp64" in device.extensions.split()
        self._device = device
        self._typed: set[cl.Kernel] = set()
        if self.is_gpu:
            self.group_size = min(_GPU_GROUP_SIZE, device.max_work_group_size)
        else:
            self.group_size = 1
            self.vector = min(max(device.native_vector_width_int, 4), 16)

    @cached_property
    def traits(self) -> Mapping[str, int]:
        if self.is_gpu:
            return {}
        is_intels = INTEL in self.description
        return {
            "TWO_INPUT_LOGIC_IS_CHEAPER": int(is_recent_zen()),
            "HIDES_X86": int(is_intels),
            "HIDES_AVX512": int(is_intels and self.vector == 16 and self._compiles_for_avx512()),
        }

    def _compiles_for_avx512(self) -> bool:
        """By looking, since the compiler aborts the process on an instruction that it lacks."""
        topic = f"AVX-512 {os.environ.get('CL_CONFIG_CPU_TARGET_ARCH')}"
        if self.notes.get(topic) is None:
            with self.in_use():
                program: Any = self._built(_WIDE_ADDITION, cache_dir=False)
                self.notes.put(topic, has_wide_addition(program.binaries[0]))
        return bool(self.notes.get(topic))

    @cached_property
    def _context(self) -> cl.Context:
        return cl.Context([self._device])

    @cached_property
    def _queue(self) -> cl.CommandQueue:
        return cl.CommandQueue(self._context)

    def memory(self) -> int:
        size = self._device.global_mem_size
        return size if self.is_gpu else min(size, super().memory())

    def largest_buffer(self) -> int:
        return self._device.max_mem_alloc_size

    def _selected(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def _versions(self) -> str:
        device = self._device
        driver = f"{device.platform.version}, driver {device.driver_version}"
        # Virtual machines give very different processors one name.
        return f"{device.native_vector_width_int} lanes, {driver}, pyopencl {cl.VERSION_TEXT}"

    def _allocate(self, size: int) -> Any:
        size += -size % 4
        if self.is_gpu or size < _LARGE_BUFFER:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        # NumPy asks for huge pages, which are touched for the first time several times faster.
        block = np.empty(size + _PAGE, np.uint8)
        memory = block[-block.ctypes.data % _PAGE :][:size]
        weakref.finalize(memory, _finish_with, block, self._queue, self._process)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=memory)

    def _clear(self, buffer: Buffer) -> None:
        handle, size = buffer.handle, buffer.rows * buffer.pitch
        size += -size % 4  # it is filled a word at a time
        zero = np.zeros(1, np.uint32)
        cl.enqueue_fill_buffer(self._queue, handle, zero, 0, min(size, _LONGEST_FILL))
        for first in range(_LONGEST_FILL, size, _LONGEST_FILL):
            self._move(handle, 0, handle, first, min(size - first, _LONGEST_FILL))

    def _copy(
        self, buffer: Buffer, array: NDArray[Any], top: int, offset: int, to_device: bool
    ) -> None:
        ends = (buffer.handle, array) if to_device else (array, buffer.handle)
        cl.enqueue_copy(  # type: ignore[call-overload]
            self._queue,
            *ends,
            buffer_origin=(offset, top),
            host_origin=(0, 0),
            region=(array[0].nbytes, len(array)),
            buffer_pitches=(buffer.pitch,),
        )

    def _duplicate(
        self, source: Buffer, target: Buffer, size: int, rows: int, top: int, offset: int
    ) -> None:
        for y in range(rows):
            self._move(
                source.handle,
                y * source.pitch,
                target.handle,
                (top + y) * target.pitch + offset,
                size,
            )

    def _move(self, source: Any, start: int, target: Any, to: int, size: int) -> None:
        cl.enqueue_copy(
            self._queue, target, source, byte_count=size, src_offset=start, dst_offset=to
        )

    def _compile(self, source: str, kernels: Sequence[str]) -> list[Any]:
        if not self.is_gpu and lacks_linker(self._device.platform.name):
            raise DeviceError("PoCL needs the linker ld, which is not on the PATH")
        program = self._built(source)
        return [cl.Kernel(program, name) for name in kernels]

    def _built(self, source: str, **options: Any) -> cl.Program:
        with warnings.catch_warnings():
            # Some drivers write a log for every build, and a damaged cache only costs time.
            warnings.simplefilter("ignore", UserWarning)
            program: cl.Program = cl.Program(self._context, source).build(["-w"], **options)
        return program

    def _group_limit(self, handle: Any) -> int:
        return int(
            handle.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self._device)
        )

    def _resident_groups(self, handle: Any, group_size: int) -> int:
        per_unit = max(1, _GPU_ITEMS_PER_UNIT // group_size) if self.is_gpu else 1
        return self._device.max_compute_units * per_unit

    def _launch(self, kernel: Kernel, groups: int, arguments: Sequence[Buffer | int]) -> None:
        if kernel.handle not in self._typed:
            # Told the types once, pyopencl launches several times faster.
            types = [None if isinstance(a, Buffer) else np.uint64 for a in arguments]
            kernel.handle.set_scalar_arg_dtypes(types)
            self._typed.add(kernel.handle)
        values = [a.handle if isinstance(a, Buffer) else a for a in arguments]
        kernel.handle(self._queue, (groups * kernel.group_size,), (kernel.group_size,), *values)

    def _wait(self) -> None:
        self._queue.finish()
