"""CUDA, through CuPy. Only CuPy's compiler and its thin wrappers of the runtime do gpuca's work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from gpuca.core.files import exists
from gpuca.devices.arrays import ON_CUDA, Array, is_on_cuda
from gpuca.devices.base import Buffer, Kernel, KernelDevice, Launch
from gpuca.devices.sources import CUDA_OPTIONS
from gpuca.errors import DeviceError

_DRIVER_RELEASE = Path("/proc/driver/nvidia/version")  # the runtime tells only its CUDA version
_LONGEST_PITCH = 2**31 - 1  # that a two-dimensional copy accepts
_OLDEST_FOR_NVRTC_13 = (7, 5)

_End = tuple[int, int]
"""An address, and the bytes from one row to the next."""


def find_devices() -> tuple[list[KernelDevice], list[Exception]]:
    return [CudaDevice(index) for index in range(cupy.cuda.runtime.getDeviceCount())], []


class CudaDevice(KernelDevice):
    runtime = "cuda"
    is_gpu = True
    group_size = 128
    runtime_errors = (RuntimeError, OSError, cupy.cuda.compiler.CompileException)

    def __init__(self, index: int) -> None:
        super().__init__()
        properties = cupy.cuda.runtime.getDeviceProperties(index)
        self.name = f"cuda:{index}"
        self.description = properties["name"].decode()
        self._index, self.dlpack_device = index, (ON_CUDA, index)
        self._multiprocessors: int = properties["multiProcessorCount"]
        self._capability: tuple[int, int] = properties["major"], properties["minor"]

    def memory(self) -> int:
        with self.in_use():
            free, _total = cupy.cuda.runtime.memGetInfo()
            return int(free + cupy.get_default_memory_pool().free_bytes())

    def sequence(self, launches: Sequence[Launch]) -> Callable[[], None]:
        """From its second use it is a graph, which takes one call however long it is."""
        one_by_one, graph, uses = super().sequence(launches), None, 0

        def queue() -> None:
            nonlocal graph, uses
            if (uses := uses + 1) == 1 or len(launches) == 1:
                return one_by_one()
            with self.in_use():
                graph = graph or _captured(launches)
                graph.launch(cupy.cuda.Stream.null)
            return None

        return queue

    def borrow(self, array: Array) -> Buffer | None:
        if not is_on_cuda(array) or array.device.id != self._index:
            return None
        with self.in_use():
            array = cupy.ascontiguousarray(array)
            cupy.cuda.get_current_stream().synchronize()  # kernels go on the default stream
        return Buffer(array.data, 1, array.nbytes)

    def lend(self, buffer: Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        with self.in_use():
            self._wait()
            return cupy.ndarray(shape, dtype, buffer.handle)

    @contextmanager
    def _selected(self) -> Iterator[None]:
        runtime = cupy.cuda.runtime
        # Going back to a device that was never opened would open it, in every process of a team.
        before = runtime.getDevice() if cupy.cuda.driver.ctxGetCurrent() else self._index
        runtime.setDevice(self._index)
        try:
            yield
        finally:
            runtime.setDevice(before)

    def _versions(self) -> str:
        driver, nvrtc = cupy.cuda.runtime.driverGetVersion(), cupy.cuda.nvrtc.getVersion()
        release = _DRIVER_RELEASE.read_text().splitlines()[0] if exists(_DRIVER_RELEASE) else ""
        return f"driver {driver} {release}, NVRTC {nvrtc}, CuPy {cupy.__version__}"

    def _allocate(self, size: int) -> Any:
        # Not from CuPy's pool, which would keep a dropped board from other users of the card.
        try:
            memory = cupy.cuda.Memory(size)
        except cupy.cuda.runtime.CUDARuntimeError:
            cupy.get_default_memory_pool().free_all_blocks()  # which `memory` counts as free
            memory = cupy.cuda.Memory(size)
        return cupy.cuda.MemoryPointer(memory, 0)

    def _clear(self, buffer: Buffer) -> None:
        cupy.cuda.runtime.memset(buffer.handle.ptr, 0, buffer.rows * buffer.pitch)

    def _copy(
        self, buffer: Buffer, array: NDArray[Any], top: int, offset: int, to_device: bool
    ) -> None:
        runtime, size = cupy.cuda.runtime, (array[0].nbytes, len(array))
        device, host = _end(buffer, top, offset), (array.ctypes.data, array[0].nbytes)
        if to_device:
            _copy_rows(device, host, *size, runtime.memcpyHostToDevice)
        else:
            _copy_rows(host, device, *size, runtime.memcpyDeviceToHost)

    def _duplicate(
        self, source: Buffer, target: Buffer, size: int, rows: int, top: int, offset: int
    ) -> None:
        kind = cupy.cuda.runtime.memcpyDeviceToDevice
        _copy_rows(_end(target, top, offset), _end(source, 0, 0), size, rows, kind)

    def _compile(self, source: str, kernels: Sequence[str]) -> list[Any]:
        if self._capability < _OLDEST_FOR_NVRTC_13 and cupy.cuda.nvrtc.getVersion()[0] >= 13:
            raise DeviceError("the card is too old for CUDA 13: sm_{}{}".format(*self._capability))
        module = cupy.RawModule(code=source, options=CUDA_OPTIONS)
        return [module.get_function(name) for name in kernels]

    def _group_limit(self, handle: Any) -> int:
        return int(handle.max_threads_per_block)

    def _resident_groups(self, handle: Any, group_size: int) -> int:
        occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        return self._multiprocessors * int(occupancy(handle.kernel.ptr, group_size, 0))

    def _launch(self, kernel: Kernel, groups: int, arguments: Sequence[Buffer | int]) -> None:
        # The copies use the default stream, whichever stream the caller has made current.
        _launch_on(cupy.cuda.Stream.null, kernel, groups, arguments)

    def _wait(self) -> None:
        cupy.cuda.Stream.null.synchronize()


def _launch_on(stream: Any, kernel: Kernel, groups: int, arguments: Sequence[Buffer | int]) -> None:
    values = tuple(a.handle if isinstance(a, Buffer) else np.uint64(a) for a in arguments)
    kernel.handle((groups,), (kernel.group_size,), values, stream=stream)


def _captured(launches: Sequence[Launch]) -> Any:
    stream = cupy.cuda.Stream(non_blocking=True)  # the default stream cannot be captured
    stream.begin_capture()
    try:
        for kernel, groups, arguments in launches:
            _launch_on(stream, kernel, groups, (0, *arguments))
    finally:
        graph = stream.end_capture()
    return graph


def _end(buffer: Buffer, top: int, offset: int) -> _End:
    return buffer.handle.ptr + top * buffer.pitch + offset, buffer.pitch


def _copy_rows(target: _End, source: _End, size: int, rows: int, kind: int) -> None:
    runtime, pitches = cupy.cuda.runtime, {target[1], source[1]}
    if rows == 1 or pitches == {size}:
        runtime.memcpy(target[0], source[0], size * rows, kind)
    elif max(pitches) <= _LONGEST_PITCH:
        runtime.memcpy2D(*target, *source, size, rows, kind)
    else:
        for y in range(rows):
            runtime.memcpy(target[0] + y * target[1], source[0] + y * source[1], size, kind)
