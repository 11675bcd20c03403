"""A run of elementary automata that can be stopped and resumed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Cells
from gpuca.core.files import PathLike, as_path
from gpuca.core.pacing import Report
from gpuca.core.quantities import whole_number
from gpuca.core.region import Region, RegionLike
from gpuca.core.team import ALONE, Team
from gpuca.eca.analysis import USUAL_LIMIT, Cycle, checked_length, checked_limit
from gpuca.eca.automaton import ECA, MOST_GENERATIONS
from gpuca.eca.files import Output
from gpuca.eca.rows import columns_at
from gpuca.eca.rule import refuse_a_table
from gpuca.eca.setup import WIDEST, Setup, holds_rows
from gpuca.errors import InputError, OptionError, advice, explaining_os_errors, option
from gpuca.jobs import Job, Journal, Run, Stage, Task, Work, checkpoint, listed_paths
from gpuca.jobs.inputs import Inputs
from gpuca.media import npy, stills

_GENERATIONS, _ATLAS_GENERATIONS = 32, 77
_Recorder = Callable[[Report, Journal], None]


class ECAResult(NamedTuple):
    rows: ECA
    updates: int
    """Of cells, in the `seconds` of its last run."""
    seconds: float
    outputs: list[Path]
    history: Cells | None
    column: Cells | None
    block_entropy: Any
    cycles: list[Cycle | None] | None
    """One for each row: all the starts of the first rule, then of the next."""


@dataclass(frozen=True, kw_only=True)
class ECAJob(Job[ECAResult]):
    """One rule or a list of them. The fields are the options of `gpuca eca`."""

    KIND = "eca"

    rule: int | Sequence[int] = 30
    width: int | None = None
    generations: int | None = None
    boundary: str = "torus"
    start: PathLike | Sequence[str] = ()
    """One of "single", "random", a .npy file or a row such as "01011100"; or a list of rows."""
    density: float | None = None
    seed: int | None = None
    starts: int | None = None
    outputs: PathLike | Sequence[PathLike] = ()
    region: RegionLike = None
    scale: float | None = None
    history: bool = False
    """Whether the result is to hold it."""
    column: int | str | None = None
    """A number or "centre". It is in the result, unless there are outputs to hold it."""
    entropy: int | None = None
    cycle: bool = False
    limit: int | None = None

    def history_shape(self) -> tuple[int, ...]:
        """That of the part which is recorded: generations, any axes of the batch, and columns."""
        setup = self._setup(self.seed or 0, ALONE, None)
        region, columns = self._recorded(setup)
        return region.rows, *setup.batch_shape, len(columns)

    def _work(self, run: Run) -> Work[ECAResult]:
        outputs = listed_paths(self.outputs)
        has_picture = any(path.suffix.lower() in stills.SUFFIXES for path in outputs)
        if self.scale is not None and not has_picture:
            remedy = advice(command="add -o FILE.png")
            raise OptionError(f"{option('scale')} is for a picture{remedy}")
        if self.column is not None and (self.region is not None or self.history):
            raise OptionError(f"{option('column')} does not go with a region or a whole history")
        if self.region is not None and not (outputs or self.history):
            remedy = advice(command="add -o FILE or --print")
            raise OptionError(f"{option('region')} picks what to write or print{remedy}")
        if self.limit is not None and not self.cycle:
            raise OptionError(f"{option('limit')} is for {option('cycle')}")
        if run.resumed is None:
            refuse_a_table(self.rule)
        return _ECAWork(self, run)

    def _files(self) -> tuple[Sequence[PathLike], Sequence[PathLike | None]]:
        return listed_paths(self.outputs), []

    @property
    def _generations(self) -> int:
        usual = _ATLAS_GENERATIONS if np.ndim(self.rule) else _GENERATIONS
        given = usual if self.generations is None else self.generations
        return whole_number(given, "generations", 0, MOST_GENERATIONS)

    def _recorded(self, setup: Setup) -> tuple[Region, range]:
        """The region of the whole history, and the columns as the rows number them."""
        covered = columns_at(setup.width, setup.boundary, self._generations)
        region = Region.within((self._generations + 1, len(covered)), self.region, "history")
        if self.column is None:
            return region, covered[region.left : region.right]
        is_centre = self.column in ("centre", "center")
        x = setup.width // 2 if is_centre else whole_number(self.column, "the column", -(2**63))
        if x not in covered:
            raise InputError(f"there is no column {x}; they run from {covered[0]} to {covered[-1]}")
        return region, range(x, x + 1)

    def _setup(self, seed: int | None, team: Team, inputs: Inputs | None) -> Setup:
        rule, boundary, width = self.rule, self.boundary, self.width
        given = [name for name in ("density", "seed", "starts") if getattr(self, name) is not None]
        typed = (
            [str(each) for each in self.start]
            if isinstance(self.start, list | tuple)
            else [str(self.start)]
        )
        typed = typed or ["random" if given else "single"]
        kind = typed[0].strip().lower() if len(typed) == 1 else "rows"
        if given and kind != "random":
            remedy = f"leave out either it or {option('start')}"
            raise OptionError(f"{option(given[0])} is for a random start; {remedy}")
        if width is None and kind in ("single", "random"):
            grows = kind == "single" and str(boundary).strip().lower() == "unbounded"
            if (width := 1 if grows else 2 * self._generations + 1) > WIDEST:
                remedy = f"give a {option('width')}"
                raise OptionError(f"no row is wide enough for so many generations; {remedy}")
        if kind == "random":
            density = 0.5 if self.density is None else self.density
            return Setup.random(width or 0, density, seed, self.starts, rule, boundary, team)
        if kind == "single":
            return Setup.from_cells([1], rule, boundary, width)
        if kind.endswith(".npy"):
            cells = _rows_in(inputs.copy_of(typed[0]) if inputs else typed[0])
            if inputs:  # only now, so that a fault names the original
                inputs.keep(typed[0])
                cells = _rows_in(inputs.copy_of(typed[0]))
            return Setup.from_cells(cells, rule, boundary, width)
        if len(typed) == 1 and not kind[:1].isdigit() and kind.isascii():
            raise OptionError(
                f"{option('start')} takes single, random, a .npy file or a row such as 01011100, "
                f"not {typed[0]!r}"
            )
        return Setup.from_cells(typed[0] if len(typed) == 1 else typed, rule, boundary, width)


@dataclass
class _Settled:
    seed: int | None = None
    cycles: list[Any] | None = None


class _ECAWork(Work[ECAResult]):
    """Each output takes a run of its own, so that no history is ever stored for another."""

    def __init__(self, job: ECAJob, run: Run) -> None:
        self._job, self._run, self._settled = job, run, run.settled(_Settled)
        seed = job.seed if self._settled.seed is None else self._settled.seed
        self._setup = setup = job._setup(seed, run.team, run.inputs)
        self._settled.seed, self._generations = setup.seed, job._generations
        self._region, self._columns = job._recorded(setup)
        self._outputs, self._count = listed_paths(job.outputs), math.prod(setup.batch_shape)
        widest = len(columns_at(setup.width, setup.boundary, self._generations))
        self._mean_cells = self._count * (setup.width + widest) // 2
        if job.entropy is not None:
            checked_length(job.entropy, widest)
        self._limit = checked_limit(USUAL_LIMIT if job.limit is None else job.limit)
        for path in self._outputs:
            Output(path, setup, self._region.rows - 1, self._columns, job.scale, run.team)

        keeps = job.history or (job.column is not None and not self._outputs)
        recorders: list[_Recorder | None] = [partial(self._write, path) for path in self._outputs]
        recorders += [self._keep] if keeps else [] if recorders else [None]
        runs = [Stage(self._begin, partial(self._advance, each)) for each in recorders]
        self.stages = runs + [Stage(self._begin_search, self._search)] * job.cycle

        self._history: Cells | None = None
        self._updates, self._seconds = 0, 0.0
        self._rows = self._opened(run.resumed)
        if run.resumed and keeps and run.first_stage >= len(runs):
            with checkpoint.reading(run.resumed) as reader:
                self._history = reader.array("history")
        run.monitor.working_on(self._rows.device)
        self._is_fresh = True

    def _opened(self, source: Path | None) -> ECA:
        device, comm = self._run.device, self._run.team.comm
        if source is None:
            return ECA.from_setup(self._setup, device, comm).prepare(self._generations)
        rows = ECA.load(source, device=device, comm=comm)
        return rows.prepare(self._generations - rows.generation)

    def _begin(self, _source: Path | None) -> Task:
        if not self._is_fresh:
            del self._rows  # the last run's rows make way for these
            self._rows = self._opened(None)
        self._is_fresh = False
        return Task(self._generations, "generations", self._mean_cells, "cell updates")

    def _advance(self, record: _Recorder | None, report: Report, journal: Journal) -> None:
        def tell(_done: int) -> None:
            report(rows.generation)

        rows, started = self._rows, perf_counter()
        self._updates = self._mean_cells * (self._generations - rows.generation)
        if record is not None:
            rows.step(max(self._region.top - rows.generation, 0), tell)
            record(tell, journal)
        rows.step(self._generations - rows.generation, tell)
        self._seconds = perf_counter() - started

    def _write(self, path: Path, report: Report, journal: Journal) -> None:
        if self._run.should_write(path):
            part = self._region.rows - 1, self._columns, self._job.scale
            self._rows.save_history(path, *part, report, journal=journal)

    def _keep(self, report: Report, journal: Journal) -> None:
        part = self._region.rows - 1, self._columns
        self._history = self._rows.history(*part, report, journal=journal)

    def _begin_search(self, _source: Path | None) -> Task:
        total = 2 * self._limit * self._count
        return Task(total, "generations searched", self._setup.width, "cells")

    def _search(self, report: Report, _journal: Journal) -> None:
        rows = ECA.from_setup(self._setup, self._run.device, self._run.team.comm)
        self._settled.cycles = _flattened(rows.find_cycle(self._limit, report))

    def store(self, writer: checkpoint.Writer) -> None:
        self._rows.store(writer)
        if self._history is not None:
            writer.add("history", self._history, compress=True)

    def conclude(self) -> ECAResult:
        job, history, cycles = self._job, self._history, self._settled.cycles
        return ECAResult(
            self._rows,
            self._updates,
            self._seconds,
            self._outputs,
            history if job.column is None else None,
            None if job.column is None or history is None else history[..., 0],
            None if job.entropy is None else self._rows.block_entropy(job.entropy),
            cycles and [each and Cycle(*each) for each in cycles],
        )


def _flattened(cycles: Any) -> list[Cycle | None]:
    if not isinstance(cycles, list):
        return [cycles]
    return [cycle for each in cycles for cycle in _flattened(each)]


def _rows_in(name: str | Path) -> NDArray[Any]:
    with explaining_os_errors("read", path := as_path(name)):
        cells = npy.read(path)
    if not holds_rows(cells):
        raise InputError(f"{path} holds {cells.dtype} of shape {cells.shape}, not rows of cells")
    return cells
