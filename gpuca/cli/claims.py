"""Keeping a second job away from a file or a folder that one is using."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from gpuca import paths
from gpuca.errors import InputError, explaining_os_errors
from gpuca.output import hidden_beside
from gpuca.scope import scope


def claim(path: Path, is_folder: bool = False) -> None:
    """Until the command ends. The system drops the lock of a process that is killed."""
    if scope().team.is_first:
        target = Path(os.path.realpath(path))
        lock = hidden_beside(target / "gpuca" if is_folder else target, "lock")
        click.get_current_context().with_resource(_holding(lock, path))


@contextmanager
def _holding(lock: Path, claimed: Path) -> Iterator[None]:
    import filelock  # which a command with nothing to claim need not wait for

    with explaining_os_errors("write", claimed):
        if not paths.is_folder(lock.parent):  # which filelock would make
            raise OSError(f"there is no folder {lock.parent}; create it first")
        try:
            held = filelock.FileLock(lock, blocking=False).acquire()
        except filelock.Timeout:
            raise InputError(f"{claimed} is in use by a job that is still running") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
