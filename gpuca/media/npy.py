"""NumPy's own format."""

from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.errors import InputError


def read(source: Path | BinaryIO) -> NDArray[Any]:
    """A path is mapped, so that it need not fit in memory."""
    try:
        if isinstance(source, Path):
            return np.lib.format.open_memmap(source, "r")
        return np.lib.format.read_array(source)
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"this .npy file does not hold an array of cells: {error}") from error


def write(
    file: BinaryIO, shape: tuple[int, ...], dtype: DTypeLike, strips: Iterable[NDArray[Any]]
) -> None:
    """A strip at a time."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for strip in strips:
        file.write(strip.data)
