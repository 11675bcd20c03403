"""Jobs that can be saved, stopped and resumed, and the checkpoints that hold them."""

from gpuca.jobs.job import Job, listed_paths
from gpuca.jobs.journal import Journal
from gpuca.jobs.run import JobRecord, Run
from gpuca.jobs.stages import Monitor, Stage, Stopped, Task, Work

__all__ = [
    "Job",
    "JobRecord",
    "Journal",
    "Monitor",
    "Run",
    "Stage",
    "Stopped",
    "Task",
    "Work",
    "listed_paths",
]
