"""Reading Tierra's text files, and saying where one is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuca.errors import InputError, explaining_os_errors


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    # Only comments may hold other characters than ASCII, so their encoding is immaterial.
    with (
        explaining_os_errors("read", path),
        path.open(encoding="utf-8-sig", errors="replace") as file,
    ):
        for number, line in enumerate(file, 1):
            if "\0" in line:
                raise InputError(f"{path} is not plain text; unpack it, or save it as UTF-8")
            if stripped := line.strip():
                yield number, stripped


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from error
