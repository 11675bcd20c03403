"""How much of the host's memory, and how many of its cores, this process may use."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gpuca.core.quantities import format_bytes
from gpuca.errors import CapacityError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


@cache
def host_memory() -> int:
    """The least of the machine's memory, `ulimit -v`, and a container's or batch job's limit."""
    if sys.platform == "win32":  # it refuses what it cannot back, where others kill the process
        return sys.maxsize
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_control_group_limits()]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    return min(limits)


def check_host_room(what: str, size: int) -> None:
    """For memory that a job needs on the host, whichever device it runs on."""
    if size > host_memory():
        raise CapacityError(
            f"{what} needs {format_bytes(size)}, but this computer has only "
            f"{format_bytes(host_memory())}; ask for less"
        )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _control_group_limits() -> Iterator[int]:
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    for group in (Path(line.removeprefix("0::/")) for line in lines if line.startswith("0::/")):
        for folder in (group, *group.parents):
            file = _CONTROL_GROUPS / folder / "memory.max"
            if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                yield int(limit)
