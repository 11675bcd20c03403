"""CUDA's dialect, compiled by g++. Undefined behaviour ends the process, and says where it was."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

_HEADERS = [Path(__file__).parents[2] / name for name in ("built_ins.h", "warps.h")]
_COMMAND = [
    *("g++", "-std=c++20", "-O1", "-march=native", "-shared", "-fPIC", "-w", "-Werror=narrowing"),
    *("-fsanitize=undefined", "-fno-sanitize-recover=all"),
    "-U_FORTIFY_SOURCE",  # which forbids jumps between stacks
    "-fno-gnu-unique",  # so that each program has statics of its own
]
_IN_GCC = {"--fmad=false": "-ffp-contract=off"}
_LAUNCHER = """
extern "C" const char *launch_{0}(unsigned blocks, unsigned size, u64 *arguments, unsigned count)
{{
    return emulation::launch({0}, blocks, size, arguments, count);
}}
"""

# As CuPy does, it needs its cache from the start.
_CACHE = Path(os.environ.get("CUPY_CACHE_DIR") or Path.home() / ".cupy" / "kernel_cache")
_CACHE.mkdir(parents=True, exist_ok=True)


class CompileException(Exception):
    pass


def _as_call(assembly):
    """One PTX instruction, as a call of the function of its name."""
    name, order, operands = assembly.groups()
    values = re.findall(r"\((\w+)\)", operands)
    arguments = [values[int(index)] for index in re.findall(r"%(\d)", order)]
    return f"{name.replace('.', '_')}({', '.join(arguments)});"


def _compiled(code, options):
    """The path of a library with a function launch_NAME for each kernel."""
    group_size = re.findall(r"#define GROUP_SIZE \d+\n", code)
    launchers = map(_LAUNCHER.format, re.findall(r"^KERNEL (\w+)", code, re.MULTILINE))
    code = re.sub(r'\basm\("(\S+) (.*?)" (.*)\);', _as_call, code)
    source = "".join([*group_size, *(path.read_text() for path in _HEADERS), code, *launchers])
    command = [*_COMMAND, *(_IN_GCC[option] for option in options)]
    library = _CACHE / f"{hashlib.sha256(f'{command}{source}'.encode()).hexdigest()}.so"
    if not library.exists():
        unfinished = library.with_suffix(f".{os.getpid()}")
        command += ["-x", "c++", "-", "-o", unfinished]
        result = subprocess.run(command, input=source, text=True, capture_output=True)
        if result.returncode:
            raise CompileException(result.stderr)
        unfinished.replace(library)
    return str(library)
