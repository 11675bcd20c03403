"""PNG, written a strip at a time, which imaging libraries do not offer."""

import struct
import zlib
from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.media import Header, Pixels
from gpuca.media.colour import srgb_profile
from gpuca.media.deflating import compressor, encoded_blocks, subtract_left

LONGEST_SIDE = 2**31 - 1

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2
_NO_FILTER, _SUB_FILTER = 0, 1
_ZLIB_HEADER, _EMPTY_LAST_BLOCK = b"\x78\x01", b"\x03\x00"
_INCHES_A_METRE = 1 / 0.0254


def write(file: BinaryIO, header: Header, strips: Iterable[Pixels]) -> None:
    """From strips of whole rows."""
    (rows, columns), kind = header.shape, _RGB if header.in_colour else _GREY
    file.write(_SIGNATURE)
    _chunk(file, b"IHDR", struct.pack(">IIBBBBB", columns, rows, header.depth, kind, 0, 0, 0))
    if header.in_colour:
        _chunk(file, b"iCCP", b"sRGB\0\0" + zlib.compress(srgb_profile()))
    if header.dpi:
        a_metre = round(header.dpi * _INCHES_A_METRE)
        _chunk(file, b"pHYs", struct.pack(">IIB", a_metre, a_metre, 1))
    if header.description:
        _chunk(file, b"tEXt", b"Description\0" + header.description.encode("ascii"))

    # Blocks deflated apart join into one stream, if each ends on a byte and none is marked last.
    checksum = zlib.adler32(b"")
    _chunk(file, b"IDAT", _ZLIB_HEADER)
    for filtered, deflated in encoded_blocks(header, strips, partial(_encode, header)):
        checksum = zlib.adler32(filtered.data, checksum)
        _chunk(file, b"IDAT", deflated)
    _chunk(file, b"IDAT", _EMPTY_LAST_BLOCK + struct.pack(">I", checksum))
    _chunk(file, b"IEND", b"")


def read_description(file: BinaryIO) -> str:
    # Editors may move text after the pixels, where Image.open reaches only by decoding them all.
    from PIL.PngImagePlugin import PngStream

    if file.read(len(_SIGNATURE)) != _SIGNATURE:
        raise ValueError("not a PNG")
    stream = PngStream(file)
    while "Description" not in stream.im_text and (chunk := stream.read())[0] != b"IEND":
        kind, start, length = chunk
        if kind in (b"tEXt", b"zTXt", b"iTXt"):
            stream.call(kind, start, length)
        file.seek(start + length + 4)
    return str(stream.im_text.get("Description", ""))


def _encode(header: Header, block: Pixels) -> tuple[NDArray[np.uint8], bytes]:
    rows = block.astype(block.dtype.newbyteorder(">"), order="C", copy=False).view(np.uint8)
    filtered = np.empty((len(rows), 1 + header.row_bytes), np.uint8)
    if header.in_colour:
        filtered[:, 0] = _SUB_FILTER
        subtract_left(rows, header.row_bytes // header.shape[1], out=filtered[:, 1:])
    else:
        filtered[:, 0], filtered[:, 1:] = _NO_FILTER, rows
    deflate = compressor(header, -zlib.MAX_WBITS)
    return filtered, deflate.compress(filtered.data) + deflate.flush(zlib.Z_SYNC_FLUSH)


def _chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
