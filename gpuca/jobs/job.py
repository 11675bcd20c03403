"""The description of a job, from which it is started or resumed."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from gpuca.core.files import PathLike, as_path, exists, finished_job_in
from gpuca.core.pacing import Progress
from gpuca.core.quantities import real_number
from gpuca.core.team import Communicator, Team
from gpuca.errors import InputError, OptionError, advice, option
from gpuca.jobs.run import USUAL_SECONDS, JobRecord, Run
from gpuca.jobs.stages import Monitor, Work


@dataclass(frozen=True, kw_only=True)
class Job[Result](ABC):
    """Work that is described beforehand, and so can be stopped and resumed."""

    KIND: ClassVar[str]

    def run(
        self,
        checkpoint: PathLike | None = None,
        *,
        checkpoint_every: float | None = None,
        device: str | None = None,
        comm: Communicator = None,
        progress: Progress | Monitor = None,
    ) -> Result:
        """Do the job. `progress` is told now and then how much of the present stage is done.

        With a `checkpoint`, the job is saved in that file every `checkpoint_every` seconds (600 by
        default). Ctrl-C or SIGTERM saves it too, and raises `Stopped`. `gpuca.resume` goes on.
        """
        if checkpoint is None and checkpoint_every is not None:
            raise OptionError(
                f"{option('checkpoint_every')} needs a file, given with {option('checkpoint')}"
            )
        seconds = USUAL_SECONDS if checkpoint_every is None else checkpoint_every
        seconds = real_number(seconds, option("checkpoint_every"), 0, math.inf)
        record = JobRecord(self.description(), getattr(device, "name", device), seconds)
        path = None if checkpoint is None else as_path(checkpoint)
        return self.carry_out(record, path, False, record.device, Team(comm), as_monitor(progress))

    def description(self) -> dict[str, Any]:
        """Its fields, as a checkpoint holds them. They are the arguments that make it again."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        usual = vars(type(self)())
        for name, value in given.items():
            if isinstance(usual[name], bool) and not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} is True or False, not {value!r:.60}")
        fields: dict[str, Any] = json.loads(json.dumps(usual | given, default=_plain))
        return fields

    @classmethod
    def carry_out(
        cls,
        record: JobRecord,
        path: Path | None,
        is_resumed: bool,
        device: str | None,
        team: Team,
        monitor: Monitor,
    ) -> Result:
        """Always from the record, so that a job does the same whether or not it is resumed."""
        job = cls(**record.description)
        _check_shared(team, (cls.KIND, record.description, path, record.checkpoint_every))
        monitor.remarks = record.remarks | monitor.remarks
        if not is_resumed:
            record.remarks = monitor.remarks
        with ExitStack() as ending:
            run = Run(cls.KIND, record, path, is_resumed, device, team, monitor, ending)
            job._check_files(path)
            if path is not None and not is_resumed:
                job._check_replaces_nothing(path)
            team.each(None)  # all have looked before the first one writes
            return run.carry_out(job._work(run))

    @abstractmethod
    def _work(self, run: Run) -> Work[Result]:
        """All that can be checked is checked here, before anything large is allocated."""

    @abstractmethod
    def _files(self) -> tuple[Sequence[PathLike], Sequence[PathLike | None]]:
        """Those that it writes, and any others that it names."""

    def _check_files(self, path: Path | None) -> None:
        named = [[each for each in names if each is not None] for names in self._files()]
        if "" in named[0] + named[1]:  # as from an unset variable, and it would mean this folder
            raise InputError("the name of a file or a folder is empty")
        outputs, others = (list(map(as_path, names)) for names in named)
        for each in outputs + others:
            if path and os.path.realpath(path) == os.path.realpath(each):
                raise InputError(
                    f"{option('checkpoint')} would replace {each}; choose another name"
                )
        for each in outputs:
            finished_job_in(each)

    def _check_replaces_nothing(self, path: Path) -> None:
        if (earlier := finished_job_in(path)) is None:
            if exists(path) and path.stat().st_size:
                raise InputError(
                    f"{path} exists, and is not a job's checkpoint; choose another name"
                )
            return
        own = self.description()
        draws_a_seed = earlier.get("seed") is not None and own.get("seed") is None
        if draws_a_seed or earlier["job"].get("description") != own:
            raise InputError(
                f"{path} holds the end of another job, or of one from an earlier version; choose "
                "another name, or delete it"
            )


def listed_paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    return [as_path(each) for each in (paths if isinstance(paths, list | tuple) else [paths])]  # type: ignore[arg-type]


def as_monitor(progress: Progress | Monitor) -> Monitor:
    return progress if isinstance(progress, Monitor) else Monitor(progress)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping | range):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if hasattr(value, "as_json"):
        return value.as_json()
    raise InputError(f"a job is described by numbers, texts, paths and lists, not by {value!r:.60}")


def _check_shared(team: Team, job: object) -> None:
    if team.size > 1 and len(set(team.each(repr((job, Path.cwd()))))) > 1:
        raise InputError(
            "the processes differ in their arguments or folders, so they cannot share one job"
            + advice(command="if they are separate jobs, set GPUCA_MPI=0")
        )
