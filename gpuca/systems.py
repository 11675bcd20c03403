"""What is done for whichever system a file is of, or for all four."""

import contextlib
import importlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gpuca.core.files import PathLike, as_path
from gpuca.core.pacing import Progress
from gpuca.core.team import Communicator, Team
from gpuca.core.timing import Measurement
from gpuca.devices import Device, KernelDevice
from gpuca.errors import InputError, advice, explaining_os_errors
from gpuca.jobs import Job, JobRecord, Monitor
from gpuca.jobs.checkpoint import is_checkpoint, reading
from gpuca.jobs.job import as_monitor
from gpuca.jobs.run import place_of

SYSTEMS = {"life": "LifeJob", "eca": "ECAJob", "lyapunov": "LyapunovJob", "tierra": "TierraJob"}
"""Each one's package, which is loaded only when it is needed, and its kind of job."""

Migration = Callable[[list[str], JobRecord], None]
"""Completes the record of a job in format 1 from its command line."""


def system_of(path: PathLike) -> str | None:
    """That of a checkpoint; None for any other file."""
    if not is_checkpoint(path := as_path(path)):
        return None
    with reading(path) as reader:
        return _kind(reader.facts)


def _kind(facts: dict[str, Any]) -> str:
    if (kind := facts["kind"]) not in SYSTEMS:
        raise KeyError(kind)
    return str(kind)


def resume(
    checkpoint: PathLike,
    *,
    device: str | None = None,
    comm: Communicator = None,
    progress: Progress | Monitor = None,
    migrate: Migration | None = None,
) -> Any:
    """Finish the job in a checkpoint, and return what its `run` would have.

    Until then, the current folder is the one in which the job began.
    """
    path, monitor = Path(os.path.realpath(as_path(checkpoint))), as_monitor(progress)
    with reading(path) as reader:
        kind, stored = _kind(reader.facts), reader.facts.get("job")
        if stored is None:
            remedy = advice(command=f"run it on with `gpuca {kind}`", python="open it with `load`")
            raise InputError(f"{checkpoint} holds a state but no job{remedy}")
        job: type[Job[Any]] = getattr(importlib.import_module(f"gpuca.{kind}"), SYSTEMS[kind])
        is_format_1 = reader.facts["format"] == 1
        record, arguments = (
            JobRecord.from_format_1(stored) if is_format_1 else (JobRecord(**stored), [])
        )
        if not is_format_1:
            job(**record.description)  # so that an unknown field counts as damage
        elif migrate is None:
            raise InputError(f"{checkpoint} holds a command line; run `gpuca resume {checkpoint}`")
    folder, had_finished = path.parent / record.folder, record.finished
    if had_finished:
        monitor.note("This job had already finished.")
    if record.place != place_of(path):
        monitor.note(f"{checkpoint} has been moved, so the job goes on in this folder.")
        folder = Path.cwd()
    with ExitStack() as stack:
        with explaining_os_errors("enter the job's folder", folder):
            stack.enter_context(contextlib.chdir(folder))
        if migrate and is_format_1:
            migrate(arguments, record)
        result = job.carry_out(record, path, True, device or record.device, Team(comm), monitor)
        for name in dict.fromkeys(result.outputs) if had_finished else ():
            if not name.exists():
                monitor.note(f"{name} is gone, and only a new run can make it again.")
        return result


def measure(
    device: Device, seconds: float, board: tuple[int, int] | None, is_small: bool, tune: bool
) -> Iterator[Measurement]:
    """Check each kernel against NumPy and time it, perhaps after finding its fastest shape."""
    from gpuca.eca import bench as eca
    from gpuca.life import bench as life
    from gpuca.lyapunov import bench as lyapunov
    from gpuca.tierra import bench as tierra

    if tune and isinstance(device, KernelDevice):
        device.notes.start_afresh()
        device.tunes_at_once = True
    yield from life.measure(device, board or ((128, 512) if is_small else None), seconds)
    for system in eca, lyapunov, tierra:
        yield from system.measure(device, seconds, is_small)
