"""Deflated sRGB or grey TIFF, written a strip at a time."""

import zlib
from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import numpy as np

from gpuca.media import Header, Pixels
from gpuca.media.colour import srgb_profile
from gpuca.media.deflating import block_rows, compressor, encoded_blocks, subtract_left

# A classic TIFF ends at 4 GiB. The margin is for its tags, and for pixels that deflate enlarges.
_MOST_CLASSIC_BYTES = 2**32 - 2**25


def write(file: BinaryIO, header: Header, strips: Iterable[Pixels]) -> None:
    """From strips of whole rows."""
    from tifffile import TiffWriter

    is_big = header.shape[0] * header.row_bytes > _MOST_CLASSIC_BYTES
    with TiffWriter(file, bigtiff=is_big) as tiff:
        tiff.write(
            encoded_blocks(header, strips, partial(_encode, header)),
            shape=(*header.shape, 3) if header.in_colour else header.shape,
            dtype=f"uint{header.depth}",
            photometric="rgb" if header.in_colour else "minisblack",
            planarconfig="contig" if header.in_colour else None,
            rowsperstrip=block_rows(header),
            compression="adobe_deflate",
            predictor="horizontal",
            resolution=(header.dpi, header.dpi) if header.dpi else None,
            iccprofile=srgb_profile() if header.in_colour else None,
            description=header.description,
            software="gpuca",
            metadata=None,
        )


def read_description(file: BinaryIO) -> str:
    from tifffile import TiffFile

    with TiffFile(file) as tiff:
        return tiff.pages.first.description


def _encode(header: Header, block: Pixels) -> bytes:
    differences = subtract_left(block, header.channels, out=np.empty(block.shape, block.dtype))
    deflate = compressor(header, zlib.MAX_WBITS)
    return deflate.compress(differences.data) + deflate.flush()
