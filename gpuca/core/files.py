"""Looking at paths, and writing a file whole or not at all."""

import itertools
import json
import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from gpuca.core.quantities import either, format_bytes
from gpuca.core.team import Team
from gpuca.errors import InputError, explaining_os_errors

PathLike = str | os.PathLike[str]

_LONGEST_NAME = 240  # bytes, which leaves room for a suffix

_IN_USE = "another job is writing that file"

FACTS = "gpuca.json"
"""The member of a checkpoint that is not an array."""


def _mode(path: Path) -> int:
    """Path.exists says "no" to every fault, such as too long a name. This raises the true cause."""
    try:
        return path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return 0


def exists(path: Path) -> bool:
    return _mode(path) != 0


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"a file is given by its path, not by {path!r:.80}")
    return Path(os.path.expanduser(path))  # noqa: PTH111, since Path's raises for unknown users


def checked_suffix(action: str, path: Path, suffixes: Sequence[str]) -> str:
    if (suffix := path.suffix.lower()) not in suffixes:
        raise InputError(f"cannot {action} {path}: the name must end in {either(suffixes)}")
    return suffix


def check_writable(path: Path, team: Team, size: int = 0) -> None:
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
        if team.is_first and is_being_written(target):
            raise OSError(_IN_USE)
        if size > (free := shutil.disk_usage(folder).free):
            raise OSError(f"it needs {format_bytes(size)}, and the disk has {format_bytes(free)}")


def hidden_beside(target: Path, suffix: str) -> Path:
    """Always the same name, so that whatever a killed process leaves is found by the next."""
    name = os.fsencode(target.name)
    if len(name) > _LONGEST_NAME:
        name = b"%08x" % zlib.crc32(name)
    return target.with_name(f".{os.fsdecode(name)}.{suffix}")


def is_being_written(target: Path) -> bool:
    """Not if what is there was left by a process that has gone."""
    try:
        with hidden_beside(target, "part").open("r+b") as file:
            return not _lock(file)
    except OSError:
        return False


@contextmanager
def replacing(
    path: Path, team: Team, durable: bool = False, is_its_job: bool = False
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error.

    A `durable` one is on the disk by then. Only its own job may replace an unfinished checkpoint.
    What a process writes is dropped, unless it is the first of its team.
    """
    if not team.is_first:
        with Path(os.devnull).open("wb") as nowhere:
            yield nowhere
        return
    target = Path(os.path.realpath(path))
    partial = hidden_beside(target, "part")
    with explaining_os_errors("write", path), ExitStack() as stack:
        if (existed := exists(target)) and not is_its_job:
            finished_job_in(path)
        if is_being_written(target):
            raise OSError(_IN_USE)
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            _lock(file)
            own = os.fstat(file.fileno())
            stack.callback(lambda: partial.unlink() if _is_still(partial, own) else None)
            if existed:
                shutil.copymode(target, partial)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if not _is_still(partial, own):
            raise OSError(_IN_USE)
        if exists(target) and not existed:
            names = (target.with_stem(f"{target.stem}-{n}") for n in itertools.count(2))
            partial.replace(other := next(name for name in names if not exists(name)))
            raise OSError(f"another file has taken that name meanwhile, so this is {other.name}")
        partial.replace(target)


def _lock(file: BinaryIO) -> bool:
    """Until it is closed. False only if another holds it, since not every system has locks."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return not isinstance(error, BlockingIOError)
    return True


def _is_still(path: Path, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.stat(), file)
    except FileNotFoundError:
        return False


def finished_job_in(path: Path) -> dict[str, Any] | None:
    """The checkpoint's facts, if it has a job. An unfinished one is refused."""
    if not path.is_file():  # opening a pipe would wait for ever
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            facts: dict[str, Any] = json.loads(archive.read(FACTS))
        is_finished = facts["job"]["finished"]
    except (
        OSError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ):
        return None
    if not is_finished:
        raise InputError(f"{path} holds an unfinished job; `gpuca resume {path}`, or delete it")
    return facts


@contextmanager
def claiming(path: Path, as_folder: bool = False) -> Iterator[None]:
    """Keeps a second job away. The system drops the lock of a process that is killed."""
    import filelock  # which a job with nothing to claim need not wait for

    target = Path(os.path.realpath(path))
    lock = hidden_beside(target / "gpuca" if as_folder else target, "lock")
    with explaining_os_errors("write", path):
        if not is_folder(lock.parent):  # which filelock would make
            raise OSError(f"there is no folder {lock.parent}; create it first")
        try:
            held = filelock.FileLock(lock, blocking=False).acquire()
        except filelock.Timeout:
            raise InputError(f"{path} is in use by a job that is still running") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
