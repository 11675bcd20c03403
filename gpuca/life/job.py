"""A run of Life that can be stopped and resumed."""

import io
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from gpuca.bits.packing import Cells
from gpuca.core.files import PathLike, as_path, checked_suffix
from gpuca.core.pacing import Report, after
from gpuca.core.quantities import whole_number
from gpuca.core.region import NOWHERE, Region, RegionLike, ShapeLike
from gpuca.errors import InputError, OptionError, advice, explaining_os_errors, option
from gpuca.jobs import Job, Journal, Run, Stage, Task, Work, checkpoint, listed_paths
from gpuca.life.automaton import Life
from gpuca.life.files import output, sources
from gpuca.life.files.loader import load, to_place
from gpuca.life.files.recordings import USUAL_FPS, Film, PopulationTable
from gpuca.life.files.sources import Source
from gpuca.life.files.state import stored_setup
from gpuca.life.repeats import USUAL_LIMIT, Repeat
from gpuca.life.setup import Setup
from gpuca.life.topology import PLANE, checked_boundary, for_cells, rule_and_grid
from gpuca.media import animation, stills

_STANDARD_INPUT = "-"
_DEFAULT_SIDE = 1024
_MOST_COUNTED_CELLS = 1 << 20
_OVER_TIME = (".csv", *animation.SUFFIXES)
_OF_A_RANDOM_FILL = ("density", "seed", "margin")


class LifeResult(NamedTuple):
    board: Life
    generations: int
    """How many it has advanced in `seconds`, since it was started or resumed."""
    seconds: float
    outputs: list[Path]
    has_searched: bool
    repeat: Repeat | None
    neighbours: Cells | None


@dataclass(frozen=True, kw_only=True)
class LifeJob(Job[LifeResult]):
    """Life on a `pattern`, or else on a random fill. The fields are the options of `gpuca life`."""

    KIND = "life"

    pattern: PathLike | None = None
    """A file, a built-in name, a pattern's text, or "-" for standard input."""
    shape: ShapeLike | None = None
    rule: str | None = None
    boundary: str | None = None
    density: float | None = None
    seed: int | None = None
    margin: int | None = None
    placed: Sequence[tuple[PathLike, Mapping[str, Any]]] = ()
    """More patterns, each with the arguments of `Life.place`."""
    generations: int | None = None
    until_repeat: bool = False
    outputs: PathLike | Sequence[PathLike] = ()
    region: RegionLike = None
    scale: float | None = None
    every: int | None = None
    fps: float | None = None
    neighbours: bool = False

    def _work(self, run: Run) -> Work[LifeResult]:
        self._check_options()
        return _LifeWork(self, run)

    def _files(self) -> tuple[Sequence[PathLike], Sequence[PathLike | None]]:
        return listed_paths(self.outputs), [self.pattern]

    def _check_options(self) -> None:
        suffixes = {
            checked_suffix("write", output.unzipped(path), output.SUFFIXES + _OVER_TIME)
            for path in listed_paths(self.outputs)
        }
        for name, users in (
            ("scale", (*stills.SUFFIXES, *animation.SUFFIXES)),
            ("every", _OVER_TIME),
            ("fps", animation.SUFFIXES),
        ):
            if getattr(self, name) is not None and not suffixes & set(users):
                remedy = advice(command=f"add -o FILE{users[0]}")
                raise OptionError(f"{option(name)} is for {', '.join(users)}{remedy}")
        if self.region is not None and not (suffixes - {".csv"} or self.neighbours):
            remedy = advice(command="add -o FILE or --neighbours")
            raise OptionError(f"{option('region')} picks what to write or print{remedy}")
        for each in self.placed:
            is_pair = isinstance(each, list) and len(each) == 2 and isinstance(each[1], dict)
            if not is_pair or set(each[1]) - {"top", "left", "rotate", "flip"}:
                example = '[("glider", {"top": 5, "left": 9, "rotate": 90, "flip": "vertical"})]'
                raise InputError(f"placed is a list such as {example}, not {self.placed!r:.80}")
        for name in _OF_A_RANDOM_FILL if self.pattern is not None else ():
            if getattr(self, name) is not None:
                remedy = "leave out either it or the pattern"
                raise OptionError(f"{option(name)} is for a random fill; {remedy}")


@dataclass
class _Settled:
    seed: int | None = None
    first: int | None = None
    """The generation at which the job began."""
    end: int = 0
    repeat: Sequence[Any] | None = None


class _LifeWork(Work[LifeResult]):
    """A search for a repeat comes first. Each file that follows the run takes a run of its own."""

    def __init__(self, job: LifeJob, run: Run) -> None:
        self._job, self._run, self._settled = job, run, run.settled(_Settled)
        usual = USUAL_LIMIT * job.until_repeat
        self._limit = whole_number(
            usual if job.generations is None else job.generations, "generations"
        )
        self._every = 1 if job.every is None else job.every
        self._view = job.region, job.scale, USUAL_FPS if job.fps is None else job.fps
        self._outputs = listed_paths(job.outputs)
        self._over_time = [path for path in self._outputs if path.suffix.lower() in _OVER_TIME]
        self._last_files = [path for path in self._outputs if path not in self._over_time]
        self.has_last_files = bool(self._last_files)
        runs: list[Callable[[Report, Journal], None]] = [self._search] * job.until_repeat
        runs += [partial(self._record, path) for path in self._over_time]
        runs += [] if self._over_time else [self._step]
        self.stages = [Stage(self._begin, each) for each in runs]

        self._life = self._opened(stored_setup(run.resumed)) if run.resumed else self._first_board()
        run.monitor.working_on(self._life.prepare(0 if job.until_repeat else self._limit).device)
        self._started, self._start = perf_counter(), self._life.generation
        if self._settled.first is None:
            self._settled.seed, self._settled.first = self._life.seed, self._start
            self._settled.end = self._start + self._limit
        self._first = self._settled.first

    def _opened(self, setup: Setup) -> Life:
        setup = replace(setup, has_brief_passes=self._run.is_kept)
        return Life.from_setup(setup, self._run.device, self._run.team.comm)

    def _first_board(self) -> Life:
        job, inputs, setup = self._job, self._run.inputs, self._first_setup
        placed = [(inputs.copy_of(str(name)), where) for name, where in job.placed]
        self._check(setup, [] if job.rule else [name for name, _ in placed])
        life, is_needed_again = self._opened(setup), len(self._over_time) > 1
        for name, where in placed:
            life.place(name, **where)
        if is_needed_again:
            if job.pattern and _is_a_stream(inputs.copy_of(str(job.pattern))):
                inputs.keep(str(job.pattern), self._piped)
            for each in filter(None, [job.pattern, *(name for name, _ in job.placed)]):
                if sources.path_of(each):
                    inputs.keep(str(each))
        # A large file's pattern may take more memory than its board.
        if not is_needed_again or (job.pattern and self._run.is_kept):
            del self._first_setup
        return life

    @cached_property
    def _first_setup(self) -> Setup:
        job = self._job
        if job.pattern is not None:
            source: Source = self._run.inputs.copy_of(str(job.pattern))
            if _is_a_stream(name := str(source)):
                source = io.BytesIO(self._piped)
                source.name = "standard input" if name == _STANDARD_INPUT else name
            return load(source, job.shape, job.rule, job.boundary)
        rule = "Life" if job.rule is None else job.rule
        grid = rule_and_grid(rule)[1]
        if grid and job.boundary is not None and checked_boundary(job.boundary) != grid.boundary:
            raise OptionError(f"the rule names a grid, which {option('boundary')} contradicts")
        rows, columns = (side or _DEFAULT_SIDE for side in (grid or PLANE).sides)
        shape = (rows, columns) if job.shape is None else job.shape
        fill = {
            name: value for name in _OF_A_RANDOM_FILL if (value := getattr(job, name)) is not None
        }
        is_blank = job.placed and not fill
        usual = "unbounded" if is_blank and job.shape is None else "torus"
        boundary = usual if job.boundary is None else job.boundary
        if is_blank:
            return Setup(*for_cells(shape, rule, boundary), lambda _: None)
        fill |= {} if self._settled.seed is None else {"seed": self._settled.seed}
        return Setup.random(shape, **fill, rule=rule, boundary=boundary, team=self._run.team)

    @cached_property
    def _piped(self) -> bytes:
        return self._run.team.from_one(partial(_read_once, str(self._job.pattern)))

    def _check(self, setup: Setup, placed: list[Path | str]) -> None:
        """All that can be refused before the board is allocated."""
        job, topology, team = self._job, setup.topology, self._run.team
        for path in self._last_files:
            output.Output(path, topology, setup.rule, job.region, job.scale, team)
        for path in self._over_time:
            if path.suffix.lower() == ".csv":
                PopulationTable(path, self._limit, self._every, team)
            else:
                Film(path, topology, self._limit, self._every, *self._view, team)
        for name in placed:
            if (own := to_place(name, topology, setup.rule)[1]) not in (None, setup.rule):
                remedy = f"choose with {option('rule')}"
                raise OptionError(f"{name} is for {own}, not {setup.rule}; {remedy}")
        if job.neighbours:
            _check_countable(
                topology.region(job.region) if job.region else topology.around(NOWHERE)
            )

    @property
    def _total(self) -> int:
        return self._settled.end - self._first

    def _begin(self, source: Path | None) -> Task:
        if source is None and self._life.generation != self._first:
            del self._life  # or two boards would need room at once
            self._life = self._first_board()
        if cells := self._life.topology.cells:
            return Task(self._total, "generations", cells, "cell updates")
        return Task(self._total, "generations", 1, "generations")

    def _search(self, report: Report, _journal: Journal) -> None:
        if repeat := self._life.find_repeat(self._limit, report):
            self._settled.repeat, self._settled.end = repeat, repeat.first + repeat.period

    def _step(self, report: Report, _journal: Journal) -> None:
        done = self._life.generation - self._first
        self._life.step(self._total - done, after(done, report))

    def _record(self, path: Path, report: Report, journal: Journal) -> None:
        life, total, every = self._life, self._total, self._every
        if path.suffix.lower() == ".csv":
            life.save_populations(path, total, every, report, journal=journal)
        else:
            life.save_animation(path, total, every, *self._view, report, journal=journal)

    def store(self, writer: checkpoint.Writer) -> None:
        self._life.store(writer)

    def conclude(self) -> LifeResult:
        job, life, seconds = self._job, self._life, perf_counter() - self._started
        for path in filter(self._run.should_write, self._last_files):
            life.save(path, job.region, job.scale)
        found = self._settled.repeat
        return LifeResult(
            life,
            life.generation - self._start,
            seconds,
            self._outputs,
            job.until_repeat,
            Repeat(found[0], found[1], tuple(found[2])) if found else None,
            self._neighbours if job.neighbours else None,
        )

    @property
    def _neighbours(self) -> Cells:
        given = self._job.region
        _check_countable(self._life.topology.region(given) if given else self._life.region)
        return self._life.neighbour_counts(given)


def _is_a_stream(name: str | Path) -> bool:
    if name == _STANDARD_INPUT:
        return True
    with explaining_os_errors("read", name):
        path = sources.path_of(name)
    return path is not None and (path.is_fifo() or path.is_char_device())


def _read_once(name: str) -> bytes:
    if name == _STANDARD_INPUT and not sys.stdin:
        raise InputError("standard input is closed")
    with explaining_os_errors("read", name):
        return sys.stdin.buffer.read() if name == _STANDARD_INPUT else as_path(name).read_bytes()


def _check_countable(region: Region) -> None:
    if math.prod(region.shape) > _MOST_COUNTED_CELLS:
        raise InputError(
            f"{option('neighbours')} gives at most {_MOST_COUNTED_CELLS:,} cells; choose them "
            f"with {option('region')}"
        )
