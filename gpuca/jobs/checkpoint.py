"""The container of a checkpoint: a zip archive of .npy arrays, and one JSON object.

docs/large-runs.md describes what each system puts in it.
"""

__lazy_modules__ = ["concurrent.futures"]

import io
import json
import os
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.core.files import FACTS, check_writable, is_file, replacing
from gpuca.core.team import Team
from gpuca.errors import Error, InputError, explaining_os_errors

FORMAT = 2
SUFFIXES = (".ckpt", ".npz")
PART_BYTES = 1 << 23
"""About how much one array holds, so that the host never holds much."""

_ZIP = b"PK\x03\x04"
_MOST_WAITING = 3
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, TokenError, SyntaxError)


class Writer:
    """While one array is fetched, a thread checksums the last, and another waits for the disk."""

    def __init__(self, file: BinaryIO, team: Team) -> None:
        """Only a team's first process keeps the arrays."""
        self.team = team
        self.facts: dict[str, Any] = {}
        self._file, self._closing = file, ExitStack()
        self._archive: zipfile.ZipFile | None = None
        if team.is_first:
            self._archive = self._closing.enter_context(zipfile.ZipFile(file, "w", compresslevel=1))
        self._disk = self._closing.enter_context(ThreadPoolExecutor(1))
        self._thread = self._closing.enter_context(ThreadPoolExecutor(1))
        self._waiting: deque[Future[None]] = deque()
        self._syncing: Future[None] | None = None

    def add(self, name: str, array: NDArray[Any], compress: bool = False) -> None:
        """The array must not change afterwards."""
        if self._archive is not None:
            self._waiting.append(self._thread.submit(self._write, name, array, compress))
            self._wait(_MOST_WAITING)

    def finish(self, kind: str) -> None:
        if self._archive is not None:
            self._wait(0)
            facts = {"format": FORMAT, "kind": kind, "arrays": len(self._archive.namelist())}
            # Named in this way it gets no date, so equal states give equal files.
            self._archive.writestr(zipfile.ZipInfo(FACTS), json.dumps(facts | self.facts))
            self._await_disk()

    def close(self) -> None:
        self._closing.close()

    def _wait(self, left: int) -> None:
        while len(self._waiting) > left:
            self._waiting.popleft().result()

    def _await_disk(self) -> None:
        """The system reports a failed write to only one fsync."""
        if self._syncing is not None:
            self._syncing.result()

    def _write(self, name: str, array: NDArray[Any], compress: bool) -> None:
        assert self._archive is not None
        self._archive.compression = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        array = np.asarray(array, order="C")
        with self._archive.open(f"{name}.npy", "w", force_zip64=array.nbytes >= 2**30) as member:
            np.lib.format.write_array_header_1_0(
                member, np.lib.format.header_data_from_array_1_0(array)
            )
            member.write(array.reshape(-1).view(np.uint8).data)
        if self._file.tell() > PART_BYTES and (self._syncing is None or self._syncing.done()):
            self._await_disk()
            self._syncing = self._disk.submit(os.fsync, self._file.fileno())


@contextmanager
def writing(path: Path, kind: str, team: Team, is_its_job: bool = False) -> Iterator[Writer]:
    """An earlier file stays whole until this one is on the disk."""
    check_writable(path, team)
    with (
        replacing(path, team, durable=True, is_its_job=is_its_job) as file,
        closing(Writer(file, team)) as writer,
    ):
        yield writer
        writer.finish(kind)
    team.each(None)  # no process goes on to read the file before it is there


def is_checkpoint(path: Path) -> bool:
    with explaining_os_errors("read", path):
        if not is_file(path):
            return False
        with path.open("rb") as file:
            return file.read(len(_ZIP)) == _ZIP


def is_some_other_zip(path: Path) -> bool:
    try:
        with explaining_os_errors("read", path), zipfile.ZipFile(path) as archive:
            return FACTS not in archive.namelist()
    except _FAULTS:
        return False


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.facts: dict[str, Any] = json.loads(archive.read(FACTS))

    def names(self, folder: str) -> list[str]:
        """Of the arrays in a folder, without the folder's own."""
        inside = (name for name in self._archive.namelist() if name.startswith(f"{folder}/"))
        return [name[len(folder) + 1 : -len(".npy")] for name in inside]

    def array(self, name: str) -> NDArray[Any]:
        """Its checksum is verified before any of it is used."""
        array: NDArray[Any] = np.load(io.BytesIO(self._archive.read(f"{name}.npy")))
        return array


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """Whatever is amiss in what the block reads is reported as damage."""
    with explaining_os_errors("read", path):
        try:
            yield
        except Error:
            raise
        except (*_FAULTS, LookupError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"the checkpoint {path} is damaged: {error}") from error


@contextmanager
def reading(path: Path, kind: str | None = None) -> Iterator[Reader]:
    with as_damage(path), path.open("rb") as file:
        if file.read(len(_ZIP)) != _ZIP:
            raise InputError(f"{path} is not a checkpoint")
        with zipfile.ZipFile(file) as archive:
            if FACTS not in archive.namelist():
                raise InputError(f"{path} is a zip archive, but is not a checkpoint or is damaged")
            facts = (reader := Reader(archive)).facts
            if facts["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {facts['format']}, from a newer gpuca; upgrade"
                )
            if kind not in (None, facts["kind"]):
                raise InputError(f"{path} is a checkpoint of {facts['kind']!r:.20}, not {kind!r}")
            if facts["arrays"] != len(archive.namelist()) - 1:
                raise zipfile.BadZipFile("arrays are missing")
            # No checksum covers the directory, but opening compares a name with its twin.
            for member in archive.infolist():
                archive.open(member).close()
            yield reader
