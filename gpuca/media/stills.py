"""Picture files, in the format that their suffix names."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from gpuca.core.files import checked_suffix, replacing
from gpuca.core.team import Team
from gpuca.errors import InputError, explaining_os_errors
from gpuca.media import Header, Pixels, png, tiff

SUFFIXES = (".png", ".tif", ".tiff")


def write(path: Path, header: Header, strips: Iterable[Pixels], team: Team) -> None:
    is_png = checked_suffix("write", path, SUFFIXES) == ".png"
    if not team.is_first:
        deque(strips, maxlen=0)  # it still takes its share in making them
        return
    with replacing(path, team) as file:
        (png.write if is_png else tiff.write)(file, header, strips)


def read_description(path: Path) -> str:
    is_png = checked_suffix("read", path, SUFFIXES) == ".png"
    with explaining_os_errors("read", path), path.open("rb") as file:
        try:
            return (png.read_description if is_png else tiff.read_description)(file)
        except Exception as error:  # the libraries raise many kinds for a damaged file
            kind = "PNG" if is_png else "TIFF"
            raise InputError(f"cannot read {path}: it is not a whole {kind} file") from error
