"""Copies of the files that a job will read again, which its checkpoint carries."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
import numpy as np

from gpuca import checkpoint
from gpuca.errors import explaining_os_errors
from gpuca.output import hidden_beside
from gpuca.team import Team


class Inputs:
    """While the job runs they lie in a folder beside the checkpoint, for all its processes."""

    def __init__(self, beside: Path, team: Team) -> None:
        self._beside, self._team = beside, team
        self._folder = hidden_beside(Path(os.path.realpath(beside)), "inputs")
        self._names: list[str] = []
        if team.is_first:
            remove = partial(shutil.rmtree, self._folder, ignore_errors=True)
            remove()  # a killed job's
            click.get_current_context().call_on_close(remove)

    def copy_of(self, name: str) -> Path | None:
        return self._folder / str(self._names.index(name)) if name in self._names else None

    def keep(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        if name not in self._names:
            if self._team.is_first:
                with explaining_os_errors("write", self._beside):
                    self._folder.mkdir(exist_ok=True)
                    with (self._folder / str(len(self._names))).open("wb") as file:
                        write(file)
            self._names.append(name)
            self._team.each(None)

    def store(self, writer: checkpoint.Writer) -> None:
        if self._names:
            writer.facts["inputs"] = self._names
        for index in range(len(self._names) * self._team.is_first):
            with (self._folder / str(index)).open("rb") as file:
                for part, data in enumerate(iter(partial(file.read, checkpoint.PART_BYTES), b"")):
                    writer.add(f"inputs/{index}/{part}", np.frombuffer(data, np.uint8))

    def restore(self, reader: checkpoint.Reader) -> None:
        def write(folder: str, file: BinaryIO) -> None:
            for part in range(len(reader.names(folder))):
                file.write(reader.array(f"{folder}/{part}").data)

        for index, name in enumerate(reader.facts.get("inputs", ())):
            self.keep(name, partial(write, f"inputs/{index}"))
