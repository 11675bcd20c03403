"""Oddities of particular processors and runtimes."""

import os
import re
import shutil
import sysconfig
from pathlib import Path

POCL = "Portable Computing Language"
INTEL = "(Intel(R) OpenCL)"


def is_recent_zen() -> bool:
    """AMD's Zen 4 and 5 run two two-input instructions sooner than one with three inputs.

    OpenCL does not tell a CPU's family, so Linux is asked.
    """
    cpuinfo = Path("/proc/cpuinfo")
    if not cpuinfo.exists():
        return False
    with cpuinfo.open() as file:
        return bool(re.search(r"AuthenticAMD\s+cpu family\s*: 2[56]\b", file.read(256)))


def has_wide_addition(code: bytes) -> bool:
    """Whether some x86 machine code has a `vpaddd` of 512-bit registers."""
    return bool(re.search(rb"\x62\xf1.\x48\xfe", code, re.DOTALL))


def lacks_linker(platform: str) -> bool:
    """PoCL links CPU kernels with `ld`, and aborts the whole process if there is none."""
    uses_ld = platform == POCL and os.name == "posix"
    return uses_ld and not shutil.which("ld", path=os.environ.get("PATH", ""))


def register_intel_cpu_runtime() -> None:
    """The wheel of the `cpu` extra points the OpenCL loader at a path that does not exist."""
    library = Path(sysconfig.get_path("data")) / "lib" / "libintelocl.so"
    if library.exists():
        os.environ.setdefault("OCL_ICD_FILENAMES", str(library))
