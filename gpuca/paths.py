"""What a path leads to.

Path.exists and its kin say "no" to every fault, such as a name that is too long or a folder that
may not be entered. These raise it, so that the user is told the true cause.
"""

import stat
from pathlib import Path


def _mode(path: Path) -> int:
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
