"""Whether a file that is about to be replaced is a job's checkpoint, of any format."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from gpuca.errors import InputError

FACTS = "gpuca.json"
"""The member of a checkpoint that is not an array."""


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
