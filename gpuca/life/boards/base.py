"""What every kind of board offers, on every device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from gpuca.bits import Grid
from gpuca.bits.grid import Window
from gpuca.bits.sparse import Numbers, Sparse
from gpuca.core.pacing import Pacer, Report
from gpuca.core.region import NOWHERE, Region
from gpuca.core.team import ALONE, Team
from gpuca.devices import Device
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology

Draw = Callable[[Grid, range], None]
"""Puts those rows of a start on an empty grid, from its first row on."""


class Board(ABC):
    device: Device
    topology: Topology
    rule: Rule
    team: Team = ALONE
    has_brief_passes = False
    """For a job with a checkpoint, which has to wait for a pass to end."""

    @property
    @abstractmethod
    def generation(self) -> int: ...

    @abstractmethod
    def population(self) -> int: ...

    @abstractmethod
    def live_box(self) -> Region: ...

    @abstractmethod
    def windows(self, region: Region) -> Iterator[Window]:
        """They do not overlap, and whatever no process has a window on is dead."""

    @abstractmethod
    def pieces(self, region: Region) -> Iterator[Sparse]:
        """A region's cells, in reading order."""

    @abstractmethod
    def put(self, cells: Sparse, cleared: Region = NOWHERE) -> None:
        """Clear a region, and then lay live cells over the board."""

    @abstractmethod
    def fill(self, shape: tuple[int, int], draw: Draw) -> None:
        """Start an empty board from cells of that shape, whose corner is the origin."""

    @abstractmethod
    def run_pass(self, most: int, pacer: Pacer, counts: Numbers | None) -> None:
        """Advance by 1 to `most` generations, adding each one's population to `counts`."""

    def put_all(self, pieces: Iterable[Sparse]) -> None:
        """A bounded board takes them one at a time; any other would have to grow for each."""
        for piece in pieces if self.topology.is_bounded else [Sparse.joined(pieces)]:
            self.put(piece)

    def copy_from(self, other: "Board") -> None:
        """Fill an empty board from one of its shape. Bounded, the cells can stay on the device."""
        width = self.topology.shape[1]

        def draw(grid: Grid, rows: range) -> None:
            for part, source, place in other.windows(Region(rows.start, 0, len(rows), width)):
                grid.copy_rows(source, range(place.top, place.bottom), part.top - rows.start, width)

        if self.topology.is_bounded and self.device.name == other.device.name:
            self.fill(self.topology.shape, draw)
        else:
            self.put_all(other.pieces(other.whole()))

    def whole(self) -> Region:
        return self.topology.around(NOWHERE if self.topology.is_bounded else self.live_box())

    def expect(self, generations: int) -> None:  # noqa: B027
        """Says what is coming, in case another device would suit it."""

    def tune(self) -> None:  # noqa: B027
        """Look for a faster launch shape, if the job so far has paid for that."""

    def busy_cells(self) -> int:
        """About how many a generation updates."""
        return self.topology.cells or 16 * self.population()  # at a usual density

    def advance(self, generations: int, progress: Report, counts: Numbers | None = None) -> None:
        """Run on, telling `progress` now and then how many of the generations are done."""
        self.expect(generations)
        pacer, start = self._pacer, self.generation
        pacer.resume()
        longest = self._brief_pass() if self.has_brief_passes else generations
        while (done := self.generation - start) < generations:
            # Only between passes, when `progress` is free to look at the board.
            pacer.now_and_then(partial(progress, done))
            self.tune()
            self.run_pass(
                min(generations - done, longest), pacer, None if counts is None else counts[done:]
            )
        self.device.wait()
        progress(generations)

    def _brief_pass(self) -> int:
        """Generations that take about half a second."""
        updates = self.device.brief_updates * self.team.size
        return min(self.team.each(max(updates // max(self.busy_cells(), 1), 1)))

    @cached_property
    def _pacer(self) -> Pacer:
        """Kept, since learning the pace again would take most of a short call."""
        return Pacer(self.device.wait, self.team)
