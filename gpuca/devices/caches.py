"""Where compiled kernels and notes are kept. A cache that cannot be written only costs time."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path


def notes_folder() -> Path:
    return Path(os.environ.get("GPUCA_CACHE_DIR") or _user_cache() / "gpuca")


def avoid_unwritable_caches(runtime: str) -> None:
    """Call it before the runtime starts, since each fails outright if it cannot keep a kernel."""
    if runtime == "cuda":
        _redirect("CUPY_CACHE_DIR", _home() / ".cupy" / "kernel_cache")
        return
    # Unless this is set, pyopencl meets any fault in its cache with a KeyError.
    os.environ.setdefault("PYOPENCL_CACHE_FAILURE_FATAL", "")
    _redirect("POCL_CACHE_DIR", _user_cache() / "pocl")
    if not all(_is_writable(_user_cache() / name) for name in ("pyopencl", "pytools")):
        os.environ["PYOPENCL_NO_CACHE"] = "1"


def _redirect(variable: str, usual: Path) -> None:
    if not _is_writable(Path(os.environ.get(variable) or usual)):
        os.environ[variable] = _passing_folder()


def _is_writable(folder: Path) -> bool:
    """By trying, since permissions do not tell of a full disk or a spent quota."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
            file.write(b"0")
    except OSError:
        return False
    return True


@cache
def _passing_folder() -> str:
    folder, process = tempfile.mkdtemp(prefix="gpuca-"), os.getpid()
    # A forked child inherits the handler, while its parent still needs the folder.
    atexit.register(lambda: os.getpid() == process and shutil.rmtree(folder, ignore_errors=True))
    return folder


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or _home() / ".cache")


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111, since Path.home() raises if there is none
