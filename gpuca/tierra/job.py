"""A run of Tierra that can be stopped and resumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gpuca.core.files import PathLike, as_path
from gpuca.core.pacing import Report, after
from gpuca.core.quantities import whole_number
from gpuca.core.team import Communicator
from gpuca.errors import InputError, OptionError, advice, option
from gpuca.jobs import Job, Journal, Run, Stage, Stopped, Task, Work, checkpoint
from gpuca.jobs.job import listed_paths
from gpuca.tierra.batch import Tierra
from gpuca.tierra.genebank.tables import Genotype
from gpuca.tierra.results import ResultsFolder, overview, summary_of
from gpuca.tierra.runtime import FOR_EVER
from gpuca.tierra.settings import sweep
from gpuca.tierra.settings.parameters import WATCHES
from gpuca.tierra.state import MILLION


class TierraResult(NamedTuple):
    soups: Tierra
    leaders: list[Genotype]
    """The commonest genotypes, if there is a genebank."""
    summary: dict[str, Any]
    """What run.json holds."""
    outputs: list[Path]


@dataclass(frozen=True, kw_only=True)
class TierraJob(Job[TierraResult]):
    """Soups from a `soup_in`, or else stock ones. The fields are the options of `gpuca tierra`."""

    KIND = "tierra"

    soup_in: PathLike | None = None
    soups: int | None = None
    """How many; in a sweep, for each case."""
    instructions: int | None = None
    """For each soup. With none, they run until the parameter `alive`."""
    seed: int | Sequence[int] | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    sweep: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    inoculum: str | Sequence[str | int] | None = None
    genebank: bool = False
    watch: bool = False
    report: bool = False
    output: PathLike | None = None
    """A folder."""
    replace: bool = False

    def _work(self, run: Run) -> Work[TierraResult]:
        for name in "report", "replace":
            if getattr(self, name) and self.output is None:
                raise OptionError(f"{option(name)} needs a folder{advice(command='add -o FOLDER')}")
        return _TierraWork(self, run)

    def _files(self) -> tuple[Sequence[PathLike], Sequence[PathLike | None]]:
        return [], [self.soup_in, self.output]

    def _soups(self, device: str | None, comm: Communicator) -> Tierra:
        soups, params = self.soups, dict(self.params)
        params |= {"GeneBnker": 1} if self.genebank or self.report else {}
        params |= dict.fromkeys(WATCHES, 1) if self.watch else {}
        if twice := set(params) & set(self.sweep):
            raise OptionError(f"{min(twice)} is swept, and is also given a value elsewhere")
        if self.sweep:
            soups, params = None, params | sweep(self.sweep, 1 if soups is None else soups)
        arguments = soups, self.seed, params, self.inoculum, device
        if self.soup_in is None:
            return Tierra(*arguments, comm=comm)
        return Tierra.load(self.soup_in, *arguments, comm=comm)


@dataclass
class _Settled:
    firsts: list[int] | None = None
    """Each soup's clock when the job began."""
    found: int | None = None
    """The checksum of the results that it was told to replace."""
    writes: bool = True
    """Whether it may have written results. An endless job does so whenever it stops."""


class _TierraWork(Work[TierraResult]):
    def __init__(self, job: TierraJob, run: Run) -> None:
        self._job, self._run, self._settled = job, run, (settled := run.settled(_Settled))
        self._batch = batch = (
            Tierra.load(run.resumed, device=run.device, comm=run.team.comm)
            if run.resumed
            else job._soups(run.device, run.team.comm)
        )
        alive, by_generation = batch.params["alive"].max(), batch.params["AliveGen"].any()
        self._is_endless = job.instructions is None and not alive
        if self._is_endless and not (
            job.output or run.is_kept or run.monitor.takes_partial_results
        ):
            raise InputError(
                "alive is 0, which is for ever; give instructions=, or an output to keep"
            )
        settled.writes = settled.writes if run.resumed else self._is_endless
        self._folder: ResultsFolder | None = None
        if job.output is not None and run.should_write(path := as_path(job.output)):
            self._folder = ResultsFolder(path, batch, job.report, run)
            self._check_no_other_run(self._folder)
        self.has_last_files = self._folder is not None
        if self._is_endless:
            cause = f"alive is 0 and no {option('instructions')} is given"
            run.monitor.note(f"Running until Ctrl-C, since {cause}.")
        total = None if self._is_endless or by_generation else int(alive) * MILLION
        if job.instructions is not None:
            total = whole_number(job.instructions, "the number of instructions", 0, FOR_EVER)
        run.monitor.working_on(batch.prepare(FOR_EVER if total is None else total).device)
        self._clocks, self._started = batch.stats()["InstExe"], perf_counter()
        settled.firsts = settled.firsts or self._clocks.tolist()
        task = Task(total, "instructions", len(batch), "in all", partial(overview, batch))
        self.stages = [Stage(lambda _: task, self._advance, self._end)]

    def _check_no_other_run(self, folder: ResultsFolder) -> None:
        """`replace` covers only what was there when the job began."""
        run, settled = self._run, self._settled
        found = run.team.from_one(folder.checksum)
        if run.resumed is None and self._job.replace:
            settled.found = found
        if found is None or (run.resumed and settled.writes and folder.is_from_earlier()):
            return
        if found != settled.found:
            remedy = (
                "move them away" if run.resumed else f"choose another, or add {option('replace')}"
            )
            raise InputError(f"the folder {folder.path} holds another run's results; {remedy}")
        run.monitor.note(f"This run will replace the results in {folder.path}.")

    def _advance(self, report: Report, _journal: Journal) -> None:
        firsts, more = np.array(self._settled.firsts), self._job.instructions
        until: Any = FOR_EVER if self._is_endless else None if more is None else firsts + int(more)
        self._batch.run(progress=after(int((self._clocks - firsts).mean()), report), until=until)

    def _end(self) -> None:
        self._settled.writes = True

    def store(self, writer: checkpoint.Writer) -> None:
        self._batch.store(writer)

    def conclude(self, is_partial: bool = False) -> TierraResult:
        batch, seconds = self._batch, perf_counter() - self._started
        leaders = batch.genebank.genotypes() if batch.params["GeneBnker"].any() else []
        summary = summary_of(batch, int(self._clocks.sum()), seconds)
        summary |= {"genotypes": [each.as_json() for each in leaders]} if leaders else {}
        if self._folder is not None:
            self._folder.write(summary, is_partial)
        return TierraResult(batch, leaders, summary, listed_paths(self._job.output or []))

    def cut_short(self, error: BaseException) -> None:
        if not isinstance(error, Stopped) and self._run.team.size > 1:
            return  # the others are still running
        if self._is_endless and isinstance(error, KeyboardInterrupt | SystemExit):
            self._run.monitor.partial_result(self.conclude())
        elif not (self._run.is_kept and isinstance(error, Stopped)):
            self._run.monitor.partial_result(self.conclude(is_partial=True))
