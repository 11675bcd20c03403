"""CUDA, through CuPy. Only CuPy's compiler and its thin wrappers of the runtime are used."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from gpuca.devices.base import Buffer, Kernel, KernelDevice

_LONGEST_PITCH = 2**31 - 1  # that a two-dimensional copy accepts


def find_devices() -> list[KernelDevice]:
    return [CudaDevice(index) for index in range(cupy.cuda.runtime.getDeviceCount())]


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
        self._index = index
        self._multiprocessors: int = properties["multiProcessorCount"]

    def memory(self) -> int:
        with self.in_use():
            free, _total = cupy.cuda.runtime.memGetInfo()
        return int(free)

    def _selected(self) -> AbstractContextManager[Any]:
        return cupy.cuda.Device(self._index)  # type: ignore[no-any-return]

    def _allocate(self, size: int) -> Any:
        # Not from CuPy's pool, which would keep a dropped board from other users of the card.
        memory = cupy.cuda.Memory(size)
        cupy.cuda.runtime.memset(memory.ptr, 0, size)
        return cupy.cuda.MemoryPointer(memory, 0)

    def _copy(
        self, buffer: Buffer, array: NDArray[Any], top: int, offset: int, to_device: bool
    ) -> None:
        runtime = cupy.cuda.runtime
        rows, row_bytes = len(array), array[0].nbytes
        host, device = array.ctypes.data, buffer.handle.ptr + top * buffer.pitch + offset
        ends = [(device, buffer.pitch), (host, row_bytes)]
        (target, target_pitch), (source, source_pitch) = ends if to_device else ends[::-1]
        kind = runtime.memcpyHostToDevice if to_device else runtime.memcpyDeviceToHost
        if row_bytes == buffer.pitch:
            runtime.memcpy(target, source, array.nbytes, kind)
        elif buffer.pitch <= _LONGEST_PITCH:
            runtime.memcpy2D(target, target_pitch, source, source_pitch, row_bytes, rows, kind)
        else:
            for y in range(rows):
                runtime.memcpy(
                    target + y * target_pitch, source + y * source_pitch, row_bytes, kind
                )

    def _duplicate(self, source: Buffer, target: Buffer, size: int) -> None:
        runtime = cupy.cuda.runtime
        runtime.memcpy(target.handle.ptr, source.handle.ptr, size, runtime.memcpyDeviceToDevice)

    def _compile(self, source: str, kernels: Sequence[str]) -> list[Any]:
        module = cupy.RawModule(code=source)
        return [module.get_function(name) for name in kernels]

    def _group_limit(self, handle: Any) -> int:
        return int(handle.max_threads_per_block)

    def _resident_groups(self, handle: Any, group_size: int) -> int:
        occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        return self._multiprocessors * int(occupancy(handle.kernel.ptr, group_size, 0))

    def _launch(self, kernel: Kernel, groups: int, arguments: Sequence[Buffer | int]) -> None:
        values = tuple(a.handle if isinstance(a, Buffer) else np.uint64(a) for a in arguments)
        # The copies use the default stream, whichever stream the caller has made current.
        kernel.handle((groups,), (kernel.group_size,), values, stream=cupy.cuda.Stream.null)

    def _wait(self) -> None:
        cupy.cuda.Stream.null.synchronize()
