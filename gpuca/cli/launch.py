"""Being one of several processes that mpiexec or srun has started."""

import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import click

from gpuca.core.team import ALONE, Team

_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID")
_SECONDS_FOR_THE_FIRST = 1  # to speak, since it may have the same to say
_SECONDS_FOR_THE_LAUNCHER = 0.2  # to pass a message on
_FAILED = 1  # a message's tag


class Agreed(SystemExit):
    """Every process of a job has agreed to stop, on a signal."""


def _launched(names: tuple[str, ...]) -> int:
    return next((int(value) for name in names if (value := os.environ.get(name, "")).isdigit()), 0)


def _team() -> Team:
    is_off = os.environ.get("GPUCA_MPI", "").strip().lower() in ("0", "no", "off", "false")
    if (size := _launched(_SIZES)) < 2 or is_off:
        return ALONE
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        reason = f"mpi4py does not load ({error}); pip install '.[mpi]' in gpuca's folder"
    else:
        if MPI.COMM_WORLD.size == size:
            return Team(MPI.COMM_WORLD)
        reason = "mpi4py sees only one of them; use the launcher of the MPI that it loads"
    if _launched(_RANKS):
        time.sleep(_SECONDS_FOR_THE_FIRST)
        sys.exit(1)
    raise click.ClickException(
        f"this is one of {size} processes, but {reason}. If they are separate jobs, set GPUCA_MPI=0"
    )


@contextmanager
def as_one_job(context: click.Context) -> Iterator[None]:
    """Only the first process prints. An error in any ends them all, with one message."""
    context.obj = team = _team()
    try:
        with ExitStack() as stack:
            if not team.is_first:
                nowhere = stack.enter_context(Path(os.devnull).open("w"))
                stack.enter_context(redirect_stdout(nowhere))
                stack.enter_context(redirect_stderr(nowhere))
            yield
    except BaseException as error:
        if team.size == 1 or isinstance(error, Agreed) or getattr(error, "exit_code", 1) == 0:
            raise
        _abort(team, error)


def team_of(context: click.Context) -> Team:
    return context.find_object(Team) or ALONE


def _abort(team: Team, error: BaseException) -> None:
    """Of the processes that fail at about the same time, the first speaks, and ends the rest."""
    for later in range(team.rank + 1, team.size):
        team.comm.isend(None, later, _FAILED)
    if not team.is_first:
        time.sleep(_SECONDS_FOR_THE_FIRST)
        # Each probe moves only some of what has arrived.
        if any(team.comm.iprobe(tag=_FAILED) for _ in range(64)):
            time.sleep(60)
    status = getattr(error, "exit_code", None) or getattr(error, "code", None)
    if isinstance(error, click.ClickException):
        where = f" in process {team.rank}" * (not team.is_first)
        click.echo(f"Error{where}: {error.format_message()}", err=True)
    elif not isinstance(error, SystemExit | click.exceptions.Exit):
        traceback.print_exception(error)
    sys.stdout.flush()
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # MPI would add its own words
    time.sleep(_SECONDS_FOR_THE_LAUNCHER)
    team.comm.Abort(status if isinstance(status, int) else 1)


def refuse_a_team(command: str) -> None:
    if team_of(click.get_current_context()).size > 1:
        raise click.ClickException(f"`gpuca {command}` cannot be split among processes; start one")
