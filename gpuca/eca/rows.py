"""A batch of rows on a device: stepping them, and recording their history in strips."""

import copy
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits import Grid
from gpuca.core.pacing import Pacer, Progress, Report, reporting
from gpuca.core.region import Region
from gpuca.core.team import ALONE, Team
from gpuca.devices import UNDECIDED, Device, KernelDevice
from gpuca.eca.engines import QUAD, Engine, Pass, Span, whole_quads
from gpuca.eca.engines.fallback import NumpyEngine
from gpuca.eca.engines.kernel import KernelEngine
from gpuca.jobs import Journal

PACKED_STRIP_CELLS = 1 << 27

# What NumPy takes, roughly: for a generation, for a row in it, and to step or to record a cell.
_SECONDS_A_GENERATION, _SECONDS_A_ROW = 4e-6, 2e-8
_SECONDS_A_STEP, _SECONDS_A_RECORD = 3e-11, 3e-10
# A long row is made where it is likely to end up.
_LIKELY_GENERATIONS = 300


class State(NamedTuple):
    """Replaced in one assignment, so that an interrupt leaves the rows whole."""

    current: Grid
    spare: Grid
    generation: int


class Excerpt(NamedTuple):
    """Generations `first` to `first + generations` of a recording. The next overwrites it.

    Row y of the batch at the excerpt's generation t is row t * rows + y of the region.
    """

    grid: Grid
    region: Region
    first: int
    generations: int


class Rows:
    """Columns are numbered from the start's first cell, so unbounded rows reach negative ones."""

    def __init__(
        self,
        device: Device,
        rules: NDArray[np.uint8],
        boundary: str,
        width: int,
        generation: int = 0,
        team: Team = ALONE,
    ) -> None:
        """The rows are empty. `width` is what they had at generation 0.

        Of a team's rows, `rules` and `grid` hold only this process's `share`.
        """
        self.team, self.all_rules = team, rules
        self.share = team.share(len(rules), "rows")
        rules = rules[self.share.start : self.share.stop]
        self.rules, self.boundary, self.start_width = rules, boundary, width
        self._may_specialise, self._expected = True, (0, 0)
        if device is UNDECIDED:
            seconds = self._numpy_seconds(_LIKELY_GENERATIONS, generation)
            device = UNDECIDED.choice("ECA", seconds)
        self._open(device, generation)

    def _open(self, device: Device, generation: int) -> None:
        self.device, self._pacer = device, Pacer(device.wait, self.team)
        self._check_room(generation)
        self._engine: Engine = (
            KernelEngine(device, self.rules, self.boundary, self._pacer)
            if isinstance(device, KernelDevice)
            else NumpyEngine(self.rules, self.boundary, self._pacer)
        )
        size = len(self.rules), self._stored(generation).stop
        self._state = State(self._engine.grid(*size), self._engine.grid(*size), generation)

    def move_to(self, device: Device) -> None:
        if device.name == self.device.name:
            self.device = device
            return
        moved = copy.copy(self)
        moved._open(device, self.generation)
        moved.grid.write(self.region(), self.grid.read(self.region()))
        moved._engine.expect(*self._expected)
        vars(self).update(vars(moved))

    def expect(self, generations: int, recorded: int = 0) -> None:
        """Move to the device that suits that much more work, with `recorded` columns kept."""
        if self.device is UNDECIDED:
            seconds = self._numpy_seconds(generations, self.generation + generations, recorded)
            self.move_to(UNDECIDED.choice("ECA", seconds))

    def _numpy_seconds(self, generations: int, widest_at: int, recorded: int = 0) -> float:
        a_row = len(self.columns(widest_at)) * _SECONDS_A_STEP + recorded * _SECONDS_A_RECORD
        return generations * (_SECONDS_A_GENERATION + len(self.rules) * (_SECONDS_A_ROW + a_row))

    @property
    def generation(self) -> int:
        return self._state.generation

    @property
    def grid(self) -> Grid:
        return self._state.current

    def columns(self, generation: int | None = None) -> range:
        return columns_at(
            self.start_width, self.boundary, self.generation if generation is None else generation
        )

    def region(self, columns: range | None = None) -> Region:
        """Where those columns are in `grid`."""
        columns = self.columns() if columns is None else columns
        left = columns.start + self._origin(self.generation)
        return Region(0, left, len(self.rules), len(columns))

    def copy(self, row: int = 0) -> "Rows":
        """One row, for a search. No kernel is compiled for its rule."""
        rule = self.rules[row : row + 1]
        twin = Rows(self.device, rule, self.boundary, self.start_width, self.generation)
        twin._may_specialise = False
        for tile in twin.region().tiles(PACKED_STRIP_CELLS):
            twin.grid.write(tile, self.grid.read(tile._replace(top=row)))
        return twin

    def advance(self, generations: int, report: Progress = None) -> None:
        start, report = self.generation, reporting(report)
        self._prepare(generations, generations)
        while left := start + generations - self.generation:
            self.expect(0)
            depth = self._engine.best_depth(self.region().right, records=False)
            self._step(min(left, *self.team.each(depth)))
            self._report(report, start)
        self.device.wait()
        if generations:
            report(generations)

    def recorded(
        self,
        generations: int,
        columns: range,
        cells: int = PACKED_STRIP_CELLS,
        report: Progress = None,
        given: int = 0,
        is_kept: bool = False,
    ) -> Iterator[Excerpt]:
        """Advance, giving those columns now and after each step, about `cells` at a time.

        A recording that `is_kept` in a checkpoint may have `given` generations already.
        """
        report = reporting(report)
        if given > generations:
            return
        rows, start = len(self.rules), self.generation - given
        end = start + generations
        # Beside recording most of a row, stepping it costs next to nothing.
        left = generations - given
        self._prepare(left, left * (8 * len(columns) < len(self.columns(end))), len(columns))
        left = self.region(columns).left % QUAD
        right = left + len(columns)
        tallest = min(cells // (rows * whole_quads(right)), generations + 1)
        if is_kept:  # a checkpoint waits for a strip to end
            tallest = min(tallest, self.device.brief_updates // (rows * len(self.columns(end))))
        tallest, between_strips = (
            max(min(self.team.each(tallest)), 1),
            is_kept or self.team.size > 1,
        )
        self.device.check_room("one generation of that history", rows * whole_quads(right) // 8)
        excerpt, engine = Span(self._engine.grid(tallest * rows, right), left, right), self._engine
        for first in range(given, generations + 1, tallest):
            height, done = min(tallest, generations + 1 - first), 0
            while done < height:
                self.expect(0)
                if engine is not self._engine:  # the rows have moved
                    excerpt, engine = (
                        excerpt._replace(grid=self._copy_of(excerpt.grid)),
                        self._engine,
                    )
                stepping = self._engine.best_depth(self.region().right, records=False)
                depth = min(height - done, stepping, self._engine.best_depth(right, records=True))
                aligned = self.region(columns).left - left
                self._run(Pass(self._span(), self.generation, depth, aligned, excerpt, done * rows))
                if steps := min(depth, end - self.generation):
                    self._step(steps)
                if not between_strips:
                    self._report(report, start)
                done += depth
            yield Excerpt(excerpt.grid, Region(0, left, height * rows, len(columns)), first, height)
            if between_strips or first + height > generations:
                report(self.generation - start)

    def kept(
        self,
        generations: int,
        columns: range,
        make: Callable[[Excerpt], NDArray[Any]],
        cells: int,
        report: Progress,
        journal: Journal,
    ) -> Iterator[NDArray[Any]]:
        """What `make` gives for each excerpt, by generation and row, for the whole team's rows."""
        entry, given = journal.entry("history"), 0
        for piece in entry.again():
            given += len(piece)
            yield piece
        for excerpt in self.recorded(generations, columns, cells, report, given, journal.is_kept):
            yield entry.add(self.team.joined(make(excerpt), axis=1))

    def _prepare(self, generations: int, costly_generations: int, recorded: int = 0) -> None:
        self.expect(generations, recorded)
        end = self.generation + generations
        if self._stored(end).stop > self._state.spare.shape[1]:
            self._check_room(end)
        if self._may_specialise:
            self._expected = len(self.columns(end)), costly_generations
            self._engine.expect(*self._expected)

    def _run(self, work: Pass) -> None:
        start = perf_counter()
        self._engine.run(work)
        if self.device is UNDECIDED:
            UNDECIDED.spend("ECA", perf_counter() - start)

    def _copy_of(self, grid: Grid) -> Grid:
        """On the present device."""
        twin, whole = self._engine.grid(*grid.shape), Region(0, 0, *grid.shape)
        twin.write(whole, grid.read(whole))
        return twin

    def _step(self, depth: int) -> None:
        current, spare, now = self._state
        stored = self._stored(now + depth)
        if stored.stop > spare.shape[1]:
            # An eighth to spare, so that a growing row is seldom given a new grid.
            spare = self._engine.grid(len(self.rules), stored.stop + min(stored.stop // 8, 1 << 24))
        first = self._origin(now) - self._origin(now + depth)
        self._run(Pass(self._span(), now, depth, first, Span(spare, stored.start, stored.stop)))
        self._state = State(spare, current, now + depth)

    def _report(self, report: Report, start: int) -> None:
        self._pacer.now_and_then(lambda: report(self.generation - start))

    def _origin(self, generation: int) -> int:
        """Where column 0 is stored. A growing row moves by whole quads."""
        return whole_quads(-self.columns(generation).start)

    def _stored(self, generation: int) -> range:
        columns, origin = self.columns(generation), self._origin(generation)
        return range(columns.start + origin, columns.stop + origin)

    def _span(self) -> Span:
        stored = self._stored(self.generation)
        return Span(self.grid, stored.start, stored.stop)

    def _check_room(self, generation: int) -> None:
        rows, cells = len(self.rules), self._stored(generation).stop
        what = f"{'a row' if rows == 1 else f'a batch of {rows:,} rows'} of {cells:,} cells"
        self.device.check_room(what, rows * whole_quads(cells) // 8, 2)


def columns_at(start_width: int, boundary: str, generation: int) -> range:
    growth = generation if boundary == "unbounded" else 0
    return range(-growth, start_width + growth)
