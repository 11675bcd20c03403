"""From a path, a name, some text or an open file to the bytes of a pattern."""

import gzip
import io
import os
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, TypeGuard

from gpuca.core.files import PathLike, as_path, exists, is_folder
from gpuca.core.quantities import format_bytes
from gpuca.devices import check_host_room
from gpuca.errors import FileError, InputError, advice
from gpuca.life.files import apgcode
from gpuca.life.files.catalogue import built_in

Source = PathLike | IO[Any]

COPIES = 4
"""Of a file's content, at most, while it is parsed."""

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
# A file may unpack to this many times its size, or to this many bytes if that is more.
_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 1 << 25
# Some formats take microseconds a line, so it may have a line for each of its bytes, or this many.
_ALWAYS_LINES = 1 << 19
_LONGEST_NAME = 255


def is_source(given: object) -> TypeGuard[Source]:
    return isinstance(given, str | os.PathLike) or hasattr(given, "read")


def path_of(source: Source) -> Path | None:
    """None unless it means a file. A file comes before anything else of the same name."""
    if hasattr(source, "read"):
        return None
    text = str(source)
    if "\n" in text or (len(text) > _LONGEST_NAME and _typed(text)):
        return None
    path = as_path(source)
    return None if _typed(text) and (is_folder(path) or not exists(path)) else path


def name_of(source: Source) -> str:
    """For messages."""
    if hasattr(source, "read"):
        return name if isinstance(name := getattr(source, "name", None), str) else "that file"
    is_short = "\n" not in (text := str(source)) and (len(text) <= 60 or not _typed(text))
    return text if is_short else "that text"


def opened(source: Source) -> BinaryIO:
    """It can seek, and is unpacked."""
    if (path := path_of(source)) is None:
        content = source.read() if hasattr(source, "read") else _typed(str(source))
        data = content.encode(errors="replace") if isinstance(content, str) else content
        file: BinaryIO = io.BytesIO(data)
    elif not exists(path) and str(path) == path.stem:
        listed = "`gpuca life --patterns` lists them"
        raise FileError(
            f"cannot read {path}: no file or built-in pattern has that name"
            + advice(python="Life.patterns() lists them", command=listed)
        )
    elif not (file := path.open("rb")).seekable():
        with file:
            file = io.BytesIO(file.read())
    if not start_of(file).startswith((_GZIP, _ZIP)):
        return file
    with file:
        try:
            return _unpacked(file)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(
                f"this {_kind_of(file)} file is damaged or cut off: {error}"
            ) from error


def start_of(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    return start


def size_of(file: BinaryIO) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def _typed(text: str) -> str:
    """The content of a file that the text stands for; empty if it can only be a file's name."""
    if known := built_in(text):
        return known
    is_rle = text.rstrip().endswith("!") or text.replace(" ", "").lower().startswith("x=")
    return text if is_rle or "\n" in text or apgcode.is_one(text) else ""


def _unpacked(packed: BinaryIO) -> BinaryIO:
    size = size_of(packed)
    most_bytes, most_lines = max(_MOST_GROWTH * size, _ALWAYS_UNPACKED), max(size, _ALWAYS_LINES)
    kind, unpacked, lines = _kind_of(packed), 0, 0
    with gzip.open(packed) if kind == "gzip" else _only_member(packed) as file:
        while part := file.read(1 << 20):  # nothing is kept until all is known to fit
            unpacked, lines = unpacked + len(part), lines + max(map(part.count, b"\n\r"))
            if unpacked > most_bytes or lines > most_lines:
                limit = f"{most_lines:,} lines" if lines > most_lines else format_bytes(most_bytes)
                raise InputError(
                    f"this {kind} file unpacks to over {limit}, far more than its size suggests; "
                    "if that is right, unpack it first"
                )
        check_host_room("reading that file", COPIES * unpacked)
        file.seek(0)
        return io.BytesIO(file.read())


def _kind_of(packed: BinaryIO) -> str:
    return "gzip" if start_of(packed).startswith(_GZIP) else "zip"


def _only_member(packed: BinaryIO) -> IO[bytes]:
    """Folders do not count, nor do the hidden files that some systems add."""
    archive = zipfile.ZipFile(packed)
    files = [each for each in archive.namelist() if not each.endswith("/")]
    names = [each for each in files if not PurePosixPath(each).name.startswith(".")]
    if "gpuca.json" in names:
        raise InputError("a checkpoint is read only from its own file, by name")
    if len(names) != 1:
        raise InputError(
            f"this zip file is not a checkpoint, and holds {len(names)} files, {names!r:.300}; "
            "unpack the one that you want"
        )
    return archive.open(names[0])
