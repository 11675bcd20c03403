"""The output that a stage has made so far, kept in pieces so that a checkpoint can hold it.

Each output has an entry under a name of its own. Its maker first gives again the pieces that it
made before an interruption, and then goes on.
"""

import posixpath
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import explaining_os_errors
from gpuca.jobs import checkpoint

Piece = NDArray[Any]

_MOST_JOINED = 4096


class Entry:
    def __init__(self, keep: Callable[[Piece], None], earlier: Iterator[Piece]) -> None:
        self._keep, self._earlier = keep, earlier
        self._loose: list[Piece] = []
        self._loose_rows = 0

    def again(self) -> Iterator[Piece]:
        return map(self.add, self._earlier)

    def add(self, piece: Piece) -> Piece:
        self._keep(piece)
        return piece

    def add_rows(self, rows: Piece) -> Piece:
        """For many small pieces, which may come back joined end to end."""
        self._loose.append(rows)
        self._loose_rows += len(rows)
        if self._loose_rows >= _MOST_JOINED:
            self.join_rows()
        return rows

    def join_rows(self) -> None:
        if self._loose:
            self.add(np.concatenate(self._loose))
            self._loose, self._loose_rows = [], 0


class Journal:
    def __init__(self, beside: Path | None = None, is_keeper: bool = True) -> None:
        """New pieces wait in a nameless file `beside` a checkpoint, in one process of a team."""
        self.is_kept, self._beside = beside is not None, beside if is_keeper else None
        self.carried: dict[str, Piece] = {}
        """Whatever else the makers need in order to go on."""
        self._entries: dict[str, Entry] = {}
        self._places: dict[str, list[int]] = defaultdict(list)
        self._earlier: Callable[[str], Iterator[Piece]] = lambda _: iter(())
        self._file: IO[bytes] | None = None
        self._reading = ExitStack()

    def entry(self, name: str) -> Entry:
        entry = Entry(partial(self._keep, name), self._earlier(name))
        if self._beside is not None:
            assert name not in self._entries
            self._entries[name] = entry
        return entry

    def first_generation(self, now: int) -> int:
        """Of a recording, which may have begun before an interruption."""
        return int(self.carried.setdefault("start", np.array(str(now))).item())

    def _keep(self, name: str, piece: Piece) -> None:
        if self._beside is not None:
            with explaining_os_errors("write", self._beside):
                self._file = self._file or tempfile.TemporaryFile(dir=self._beside.parent)  # noqa: SIM115
                place = self._file.seek(0, 2)
                np.save(self._file, piece)
                self._file.flush()
            self._places[name].append(place)

    def store(self, writer: checkpoint.Writer, compress: bool) -> None:
        for name, array in self.carried.items():
            writer.add(f"carried/{name}", array.copy())
        for name, entry in self._entries.items():
            entry.join_rows()
            for index, place in enumerate(self._places[name]):
                assert self._file is not None
                self._file.seek(place)
                writer.add(f"journal/{name}/{index}", np.load(self._file), compress)

    def restore(self, path: Path) -> None:
        """Pieces are read as they are wanted, so the file stays open until the last has been."""
        reader = self._reading.enter_context(checkpoint.reading(path))
        with checkpoint.as_damage(path):
            self.carried = {n: reader.array(f"carried/{n}") for n in reader.names("carried")}
        unread = Counter(name.rpartition("/")[0] for name in reader.names("journal"))

        def earlier(name: str) -> Iterator[Piece]:
            for index in range(unread[name]):
                with checkpoint.as_damage(path):
                    piece = reader.array(posixpath.join("journal", name, str(index)))
                if index + 1 == unread[name]:
                    del unread[name]
                if not unread:
                    self._reading.close()
                yield piece

        # Format 1 has no names. Its pieces are in the order in which their makers ask for them.
        nameless = earlier("") if "" in unread else None
        self._earlier = lambda name: nameless or earlier(name)
        if not unread:
            self._reading.close()

    def close(self) -> None:
        self._reading.close()
        if self._file is not None:
            with suppress(OSError):  # a write that failed, and was reported, is tried again here
                self._file.close()
