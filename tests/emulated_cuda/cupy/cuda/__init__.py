"""Memory, streams and graphs. Work is done as soon as it is queued."""

from contextlib import nullcontext
from typing import ClassVar

import numpy as np

from cupy.cuda import _card, compiler, driver, nvrtc, runtime

__all__ = ["compiler", "driver", "nvrtc", "runtime"]

_ALIGNMENT = 256


class Device(nullcontext):
    compute_capability = "90"
    attributes: ClassVar = {"MultiProcessorCount": 2, "ClockRate": 1_000_000}

    def __init__(self, device):
        super().__init__()
        self.id = device

    def use(self):
        runtime.setDevice(self.id)


class _Borrowed:
    def __init__(self, array):
        self._octets = np.asarray(array).reshape(-1).view(np.uint8)
        self.ptr, self.size = self._octets.ctypes.data, array.nbytes
        _card.allocations[id(self)] = self


class Memory(_Borrowed):
    def __init__(self, size):
        if size > _card.free_bytes():
            raise runtime.CUDARuntimeError("cudaErrorMemoryAllocation: out of memory")
        _card.tally["allocations"] += 1
        dirty = np.full(size + _ALIGNMENT, 0xAA, np.uint8)
        super().__init__(dirty[-dirty.ctypes.data % _ALIGNMENT :][:size])


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr = mem, mem.ptr + offset


class Graph:
    def __init__(self, launches):
        self._launches = launches

    def launch(self, stream=None):
        stream._queue(lambda: [launch() for launch in self._launches])


class Stream:
    null = None

    def __init__(self, non_blocking=False):
        self._captured = None

    def synchronize(self):
        assert self._captured is None

    def begin_capture(self):
        assert self is not Stream.null, "the default stream cannot be captured"
        self._captured = []

    def end_capture(self):
        graph, self._captured = Graph(self._captured), None
        return graph

    def _queue(self, work):
        if self._captured is not None:
            self._captured.append(work)
        else:
            assert self is Stream.null, "copies do not wait for any other stream"
            _card.tally["launches"] += 1
            work()


Stream.null = Stream()


def get_current_stream():
    return Stream.null
