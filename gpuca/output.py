"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gpuca.errors import InputError, explaining_os_errors
from gpuca.paths import exists, is_file, is_folder
from gpuca.quantities import either, format_bytes
from gpuca.scope import scope

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"a file is given by its path, not by {path!r:.80}")
    return Path(os.path.expanduser(path))  # noqa: PTH111, since Path's raises for unknown users


def checked_suffix(action: str, path: Path, suffixes: Sequence[str]) -> str:
    if (suffix := path.suffix.lower()) not in suffixes:
        raise InputError(f"cannot {action} {path}: the name must end in {either(suffixes)}")
    return suffix


def check_writable(path: Path, size: int = 0) -> None:
    """Refuse now a file of `size` bytes that could not be written after a long run."""
    with explaining_os_errors("write", path):
        target = Path(os.path.realpath(path))
        folder = target.parent
        if not is_folder(folder):
            raise OSError(f"there is no folder {folder}; create it first")
        if exists(target) and not is_file(target):
            raise OSError("a folder or a special file has that name")
        if not os.access(folder, os.W_OK) or (exists(target) and not os.access(target, os.W_OK)):
            raise OSError("permission denied")
        if size > (free := shutil.disk_usage(folder).free):
            raise OSError(f"it needs {format_bytes(size)}, and the disk has {format_bytes(free)}")


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error.

    A `durable` one is on the disk by then, and reuses whatever a killed process left half written.
    """
    if not scope().team.is_first:
        with Path(os.devnull).open("wb") as nowhere:
            yield nowhere
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(
        f".{target.name if durable else f'gpuca-{secrets.token_hex(6)}'}.part"
    )
    with explaining_os_errors("write", path):
        try:
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                if exists(target):
                    shutil.copymode(target, partial)
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
