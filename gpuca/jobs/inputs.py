"""Copies of the files that a job will read again, which its checkpoint carries."""

import hashlib
import os
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpuca.core.files import as_path, hidden_beside, is_file
from gpuca.core.team import Team
from gpuca.errors import InputError, explaining_os_errors
from gpuca.jobs import checkpoint


class Inputs:
    """While the job runs they lie in a folder beside the checkpoint, for all its processes."""

    def __init__(self, beside: Path | None, team: Team, digests: Mapping[str, str]) -> None:
        """With no checkpoint, nothing is kept. Format 1 holds only the `digests` of its inputs."""
        self._beside, self._team, self._digests = beside, team, digests
        self._copies: dict[str, Path] = {}
        self.close()  # what a killed job has left

    def copy_of[Name: str | Path](self, name: Name) -> Path | Name:
        """The name itself, unless it has been kept."""
        return self._copies.get(str(name), name)

    def keep(self, name: str | Path, content: bytes | None = None) -> None:
        """What is not a file, such as a built-in pattern, needs no keeping."""
        if self._beside is None or str(name) in self._copies:
            return
        if content is not None:
            self._copy(str(name), lambda copy: copy.write(content))
        elif is_file(path := as_path(name)):
            with explaining_os_errors("read", path), path.open("rb") as file:
                if digest := self._digests.get(str(path)):
                    if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                        raise InputError(f"{path} has changed since the job began; put it back")
                    file.seek(0)
                self._copy(str(name), partial(shutil.copyfileobj, file))

    def store(self, writer: checkpoint.Writer) -> None:
        writer.facts["inputs"] = list(self._copies)
        for index, copy in enumerate(self._copies.values() if self._team.is_first else ()):
            with copy.open("rb") as file:
                for part, data in enumerate(iter(partial(file.read, checkpoint.PART_BYTES), b"")):
                    writer.add(f"inputs/{index}/{part}", np.frombuffer(data, np.uint8))

    def restore(self, reader: checkpoint.Reader) -> None:
        def write(folder: str, file: BinaryIO) -> None:
            for part in range(len(reader.names(folder))):
                file.write(reader.array(f"{folder}/{part}").data)

        for index, name in enumerate(reader.facts.get("inputs", ())):
            self._copy(name, partial(write, f"inputs/{index}"))

    def close(self) -> None:
        if self._beside is not None and self._team.is_first:
            shutil.rmtree(_folder_beside(self._beside), ignore_errors=True)

    def _copy(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        assert self._beside is not None
        copy = _folder_beside(self._beside) / str(len(self._copies))
        if self._team.is_first:
            with explaining_os_errors("write", self._beside):
                copy.parent.mkdir(exist_ok=True)
                with copy.open("wb") as file:
                    write(file)
        self._copies[name] = copy
        self._team.each(None)


def _folder_beside(path: Path) -> Path:
    return hidden_beside(Path(os.path.realpath(path)), "inputs")
