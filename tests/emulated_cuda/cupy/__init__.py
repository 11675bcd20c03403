"""As much of CuPy as gpuca uses, for one emulated card in the host's memory.

Put the folder above on PYTHONPATH, and `cuda:0` is this. Kernels are compiled from their CUDA
dialect as host C++, under UBSan. It vouches for gpuca's own code, and says nothing about a card's
speed, its compiler or its driver.
"""

import ctypes
import runpy

import numpy as np

from cupy import cuda
from cupy.cuda import _card, compiler

__version__ = "emulated"


class ndarray(np.ndarray):
    device = cuda.Device(0)

    def __new__(cls, shape, dtype, memptr):
        return super().__new__(cls, shape, dtype, memptr.mem._octets)

    def __dlpack_device__(self):
        return 2, 0

    @property
    def data(self):
        return cuda.MemoryPointer(cuda._Borrowed(self), 0)

    def get(self):
        return np.array(self)


def asarray(given):
    return np.array(given).view(ndarray)


def ascontiguousarray(array):
    return np.ascontiguousarray(array).view(ndarray)


def from_dlpack(given):
    return np.from_dlpack(given).view(ndarray)


def get_default_memory_pool():
    return _card.pool


class RawModule:
    def __init__(self, *, code=None, path=None, options=()):
        """In place of a binary, `path` is a Python file of functions."""
        self._path = path
        self._library = None if path else ctypes.PyDLL(compiler._compiled(code, options))

    def get_function(self, name):
        if self._path:
            function = runpy.run_path(self._path)[name]
            return lambda grid, block, args: function(grid, block, *args)
        return RawKernel(self._library[f"launch_{name}"])


class RawKernel:
    max_threads_per_block = 1024
    ptr = 0

    def __init__(self, function):
        self._function, function.restype = function, ctypes.c_char_p

    @property
    def kernel(self):
        return self

    def __call__(self, grid, block, args, stream=None):
        assert isinstance(args, tuple)
        assert all(isinstance(a, cuda.MemoryPointer | np.uint64) for a in args)
        # As on a card, a captured launch keeps no memory alive.
        addresses = [a.ptr for a in args if isinstance(a, cuda.MemoryPointer)]
        values = (ctypes.c_uint64 * len(args))(*(int(getattr(a, "ptr", a)) for a in args))

        def run():
            for address in addresses:
                _card.check_allocated(address, 1)
            if fault := self._function(
                int(np.prod(grid)), int(np.prod(block)), values, len(values)
            ):
                raise cuda.runtime.CUDARuntimeError(fault.decode())

        (stream or cuda.Stream.null)._queue(run)
