"""What is kept from run to run: compiled kernels, and notes on each device.

A cache that cannot be written only costs time.
"""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from gpuca.devices.sources import all_sources
from gpuca.version import VERSION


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


class Notes:
    """They hold for one model of device, one driver and one version of gpuca.

    Each is a file of its own, so processes need no lock. One that is torn or missing is unknown.
    """

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._folder = notes_folder() / _digest(f"{identity} {VERSION} {all_sources()}")
        self._known: dict[str, Any] = {}
        self._trusts_files = True

    def start_afresh(self) -> None:
        """From now on, know only what this process finds."""
        self._known, self._trusts_files = {}, False

    def get(self, topic: str) -> Any:
        """None if nothing is known."""
        if topic not in self._known and self._trusts_files:
            self._known[topic] = None
            with suppress(OSError, ValueError, LookupError, TypeError):
                self._known[topic] = json.loads(self._path(topic).read_bytes())["value"]
        return self._known.get(topic)

    def put(self, topic: str, value: Any) -> None:
        self._known[topic] = value
        text = json.dumps({"device": self._identity, "topic": topic[:200], "value": value})
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(topic).write_text(text, encoding="ascii")

    def _path(self, topic: str) -> Path:
        return self._folder / f"{_digest(topic)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
