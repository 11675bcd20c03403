"""A batch as one HTML page, which needs nothing else to show."""

from importlib.util import find_spec

from gpuca.core.files import PathLike, as_path, check_writable, checked_suffix
from gpuca.core.team import Team
from gpuca.errors import InputError


def check_report(path: PathLike, team: Team) -> None:
    """Refuse now a report that could not be written after a long run."""
    checked_suffix("write", as_path(path), (".html", ".htm"))
    if not find_spec("matplotlib"):
        raise InputError("a report needs Matplotlib: pip install '.[report]' in gpuca's folder")
    check_writable(as_path(path), team)
