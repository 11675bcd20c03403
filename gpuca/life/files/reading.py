"""Opening a pattern file, and telling its format from its content."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from gpuca.devices import check_host_room
from gpuca.errors import InputError
from gpuca.life.files import NUMBER, Header, macrocell_reader, mcell, plain, rle_reader, values_of
from gpuca.life.pattern import Pattern
from gpuca.quantities import format_bytes

_GZIP = b"\x1f\x8b"
# A gzip file may unpack to this many times its size, or to this many bytes if that is more.
_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 1 << 25
_COPIES = 4  # of the text, at most, while it is parsed
_BYTES_A_LINE = 200  # more, in any format but RLE
_FIRST_DATA = re.compile(r"(?:\s++|[#!].*+)*+(.{0,200})")
_COMMENT = re.compile(r"^[ \t]*(?:#[CcDNO](?![A-Za-z]{2})|!) ?(.*\S)", re.MULTILINE)
_SEARCHED_FOR_COMMENTS = 1 << 14  # characters


def read_text(file: io.BufferedReader, path: Path) -> str:
    check_host_room(f"reading {path}", _COPIES * path.stat().st_size)
    source: BinaryIO = _unpacked(file.read(), path) if file.peek().startswith(_GZIP) else file
    # Only comments may hold other characters than ASCII, so their encoding is immaterial.
    with io.TextIOWrapper(source, "utf-8-sig", errors="replace") as text:
        if "\0" in (start := text.read(4096)):
            raise InputError("this is not a pattern file; if it is text, save it as UTF-8")
        return start + text.read()


def _unpacked(packed: bytes, path: Path) -> BinaryIO:
    most = max(_MOST_GROWTH * len(packed), _ALWAYS_UNPACKED)
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            size = file.seek(most + 1)  # this keeps nothing, and stops at the end
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"this gzip file is damaged or cut off: {error}") from error
    if size > most:
        raise InputError(
            f"this gzip file unpacks to over {format_bytes(most)}, more than {_MOST_GROWTH} times "
            "its size; if that is right, unpack it first"
        )
    check_host_room(f"reading {path}", _COPIES * size)
    return io.BytesIO(gzip.decompress(packed))


def comments(text: str) -> str:
    return "\n".join(_COMMENT.findall(text, 0, _SEARCHED_FOR_COMMENTS))


def parse(text: str, states_under: Callable[[Header], int]) -> tuple[Header, Pattern]:
    """`states_under` says how many states to expect of a file with that header."""
    first = _FIRST_DATA.match(text)
    assert first is not None
    comments, data = text[: first.start(1)], first[1].strip()
    if reader := _reader_of_lines(text, comments, data):
        check_host_room("reading so many lines", _BYTES_A_LINE * text.count("\n"))
        return reader(text)
    if comments.lstrip().startswith("!"):
        text = comments.replace("!", "#") + text[len(comments) :]
    return rle_reader.read(text, states_under)


def _reader_of_lines(
    text: str, comments: str, data: str
) -> Callable[[str], tuple[Header, Pattern]] | None:
    """For any format but RLE. `data` is the first line after the opening `comments`."""
    if data.startswith("[M2]"):
        return macrocell_reader.read
    if values_of("#(?i:MCell)", comments):
        return mcell.read
    version = "".join(values_of("#(?i:Life)", comments)[:1])
    if re.fullmatch(rf"{NUMBER}[\s,]+{NUMBER}", data) or (version == "1.06" and "=" not in data):
        return plain.read_life_106
    if comments.lstrip().startswith("!"):
        return None if "=" in data else plain.read_cells
    is_drawn = re.fullmatch(f"[ .{plain.ALIVE}]+", data)
    if set(data) == {"o"} and ("$" in text or text.rstrip().endswith("!")):
        return None
    if (is_drawn and values_of("#[PR]", comments)) or (
        version == "1.05" and (is_drawn or not data)
    ):
        return plain.read_life_105
    return plain.read_cells if is_drawn else None
