"""Other libraries' arrays, which come in through DLPack and may be on a GPU."""

import importlib
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any
"""NumPy's, or CuPy's."""

# DLPack's kinds of device.
ON_HOST, ON_CUDA, _MANAGED = 1, 2, 13


def _kind(array: object) -> int:
    return array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else ON_HOST


def is_on_cuda(array: object) -> bool:
    return _kind(array) in (ON_CUDA, _MANAGED)


def as_array(given: Any) -> Array:
    """One on a CUDA device stays there."""
    if is_on_cuda(given):
        # Whatever is still to be written to it comes before the current stream's later work.
        return imported("cupy").from_dlpack(given)
    if hasattr(given, "__dlpack__") and (
        _kind(given) != ON_HOST or not hasattr(given, "__array__")
    ):
        return np.from_dlpack(given, device="cpu")
    return np.asarray(given)


def on_host(array: Array) -> NDArray[Any]:
    copy: NDArray[Any] = array.get() if is_on_cuda(array) else array
    return copy


def working_on(array: Array) -> AbstractContextManager[Any]:
    """CuPy computes on its current device, wherever the array is."""
    context: AbstractContextManager[Any] = array.device if is_on_cuda(array) else nullcontext()
    return context


def imported(module: str) -> Any:
    """Where warnings are errors, CuPy's use of old NumPy names would cost the GPU."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return importlib.import_module(module)
