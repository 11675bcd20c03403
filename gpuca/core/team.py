"""The processes that share a job. Every one of them makes the same calls, in the same order."""

from collections.abc import Callable, Iterator
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.errors import InputError

_LONGEST_MESSAGE = 1 << 30  # bytes; most MPI libraries fail at 2 GiB

RowNumbers = NDArray[np.int64]

Communicator = Any
"""One of mpi4py's, or None for this process alone."""


class Team:
    def __init__(self, comm: Communicator = None) -> None:
        if comm is not None and not hasattr(comm, "Iallreduce"):
            raise InputError(
                f"comm must be a communicator such as MPI.COMM_WORLD, not {comm!r:.60}"
            )
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        self.comm: Communicator = comm if self.size > 1 else None

    @property
    def is_first(self) -> bool:
        """The first alone writes files and prints."""
        return self.rank == 0

    @cached_property
    def rank_on_host(self) -> int:
        if self.comm is None:
            return 0
        from mpi4py import MPI

        hosts = self.each(MPI.Get_processor_name())
        return hosts[: self.rank].count(hosts[self.rank])

    @cached_property
    def _objects(self) -> Communicator:
        """The same processes. This wrapper of mpi4py's sends objects of any size."""
        from mpi4py.util import pkl5

        return pkl5.Intracomm(self.comm)

    def shares(self, count: int, noun: str) -> list[range]:
        """Consecutive and nearly equal, one for each process."""
        if count < self.size:
            raise InputError(
                f"{count:,} {noun} cannot be split among {self.size:,} processes; start fewer"
            )
        return [
            range(count * i // self.size, count * (i + 1) // self.size) for i in range(self.size)
        ]

    def share(self, count: int, noun: str) -> range:
        """This process's."""
        return self.shares(count, noun)[self.rank]

    def each[T](self, value: T) -> list[T]:
        return [value] if self.comm is None else list(self._objects.allgather(value))

    def to_first[T](self, value: T) -> list[T]:
        """As `each`, but the others get an empty list."""
        return [value] if self.comm is None else list(self._objects.gather(value) or [])

    def from_one[T](self, make: Callable[[], T], rank: int = 0) -> T:
        """What `make` gives in that process."""
        if self.comm is None:
            return make()
        value: T = self._objects.bcast(make() if rank == self.rank else None, rank)
        return value

    def joined(self, array: NDArray[Any], axis: int = 0) -> NDArray[Any]:
        return array if self.comm is None else np.concatenate(self.each(array), axis)

    def total(self, array: NDArray[Any]) -> NDArray[Any]:
        return self.start_total(array).result()

    def start_total(self, array: NDArray[Any]) -> "Total":
        return Total(self.comm, array)

    def pass_on(self, array: NDArray[Any], to: int, source: int) -> NDArray[Any]:
        """Send an array to one process, and get one of the same shape from another."""
        if self.comm is None:
            return array
        received = np.empty_like(sent := np.ascontiguousarray(array))
        for outgoing, incoming in _messages(sent, received):
            self.comm.Sendrecv(outgoing, to, recvbuf=incoming, source=source)
        return received


def _messages(sent: NDArray[Any], received: NDArray[Any]) -> Iterator[tuple[NDArray[Any], ...]]:
    """Matching pieces of two contiguous arrays."""
    most = _LONGEST_MESSAGE // sent.itemsize
    for first in range(0, sent.size, most):
        yield tuple(each.reshape(-1)[first : first + most] for each in (sent, received))


class Total:
    """A sum over the processes, which is under way while they work on."""

    def __init__(self, comm: Communicator, array: NDArray[Any]) -> None:
        self._sum, self._requests = array, []
        if comm is not None:
            self._own, self._sum = np.ascontiguousarray(array), np.empty(array.shape, array.dtype)
            self._requests = [comm.Iallreduce(*ends) for ends in _messages(self._own, self._sum)]

    @property
    def is_ready(self) -> bool:
        # Each test moves the sum on by only one of its steps.
        return all(any(request.Test() for _ in range(64)) for request in self._requests)

    def result(self) -> NDArray[Any]:
        for request in self._requests:
            request.Wait()
        return self._sum


class Rounds:
    """Progress for processes that work apart: all make the same reports, and none waits for it."""

    def __init__(self, team: Team, report: Callable[[int], object]) -> None:
        self._team, self._report = team, report
        self._pending: Total | None = None

    def tell(self, done: int) -> None:
        """`report` gets the sum of what all have done."""
        if self._team.comm is None:
            self._report(done)
        elif self._pending is None or self._pending.is_ready:
            self._next(done, is_finished=False)

    def finish(self, done: int) -> None:
        while self._team.comm is not None and not self._next(done, is_finished=True):
            pass

    def _next(self, done: int, is_finished: bool) -> bool:
        if self._pending is not None:
            total, finished = self._pending.result().tolist()
            self._report(int(total))
            if finished == self._team.size:
                return True
        self._pending = self._team.start_total(np.array([done, is_finished], float))
        return False


class Shares:
    """Deals out bands of rows by how fast each process has been, so that all finish together.

    Dealing in turn spreads the costly parts of a picture evenly.
    """

    def __init__(self, team: Team, band_rows: int) -> None:
        self._team, self._band_rows = team, band_rows
        self._speeds, self._since = np.ones(team.size), perf_counter()

    def joined(
        self,
        rows: RowNumbers,
        compute: Callable[[RowNumbers, Callable[[int], object]], NDArray[Any]],
        nothing: NDArray[Any],
        report: Callable[[int], object],
    ) -> NDArray[Any]:
        """`report` is told the sum of what each `compute` says it has done, in pixels.

        A process's time includes whatever else it has done since the last call.
        """
        if self._team.size == 1:
            return compute(rows, report)
        owners, rounds = self._owners(len(rows)), Rounds(self._team, report)
        part = compute(own, rounds.tell) if len(own := rows[owners == self._team.rank]) else nothing
        taken = perf_counter() - self._since
        rounds.finish(part.shape[0] * part.shape[1])
        parts, seconds = zip(*self._team.each((part, taken)), strict=True)
        measured = np.maximum([len(each) for each in parts], self._band_rows) / np.array(seconds)
        self._speeds = self._speeds / self._speeds.sum() + measured / measured.sum()
        self._since = perf_counter()
        whole = np.empty((len(rows), *part.shape[1:]), part.dtype)
        for rank, theirs in enumerate(parts):
            whole[owners == rank] = theirs
        return whole

    def _owners(self, rows: int) -> RowNumbers:
        bands = -(-rows // self._band_rows)
        ends = (self._speeds.cumsum() / self._speeds.sum() * bands).round().astype(int)
        counts = np.diff(ends, prepend=0)
        turns = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
        ranks = np.arange(len(counts)).repeat(counts)
        owners: RowNumbers = ranks[turns.argsort(kind="stable")].repeat(self._band_rows)[:rows]
        return owners


ALONE = Team()
