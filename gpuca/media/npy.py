"""NumPy's own format, written a strip at a time."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray


def write(
    file: BinaryIO, shape: tuple[int, ...], dtype: DTypeLike, strips: Iterable[NDArray[Any]]
) -> None:
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for strip in strips:
        file.write(strip.data)
