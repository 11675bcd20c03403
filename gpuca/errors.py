"""Everything that gpuca raises. Each message names the cause and, where it can, the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

AUDIENCE = ContextVar("audience", default="python")
"""Who will read a message: "python" for a programmer, or else "command" or "viewer"."""


class Error(Exception):
    """The base of all gpuca's errors."""


class InputError(Error, ValueError):
    """An argument, or the content of a file, is not valid."""


class OptionError(InputError):
    """Options of a job do not go together."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class DeviceError(Error, RuntimeError):
    """A device is missing or does not work."""


class CapacityError(Error, MemoryError):
    """A job is too large for the memory at hand."""


def advice(**by_audience: str) -> str:
    """A message's last clause, if it has one that its reader can act on."""
    return f"; {text}" if (text := by_audience.get(AUDIENCE.get())) else ""


def option(name: str) -> str:
    """An option of a job, as the reader of a message would type it."""
    return f"--{name.replace('_', '-')}" if AUDIENCE.get() == "command" else f"{name}="


@contextmanager
def speaking_to(audience: str) -> Iterator[None]:
    token = AUDIENCE.set(audience)
    try:
        yield
    finally:
        AUDIENCE.reset(token)


@contextmanager
def explaining_os_errors(action: str, path: Path | str) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot {action} {path}: {error.strerror or error}") from error
