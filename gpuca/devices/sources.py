"""Assembling the text that a runtime compiles."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

# A wheel holds the kernels inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
KERNELS = _PACKAGE / "kernels" if (_PACKAGE / "kernels").is_dir() else _PACKAGE.parent / "kernels"

# Otherwise the compiler might round two copies of one expression differently.
CUDA_OPTIONS = ("--fmad=false",)


def assemble(files: Sequence[str], constants: Mapping[str, int | str]) -> str:
    """The constants, the prelude and the files as one text.

    With no #include, the runtimes' caches notice a change to any part.
    """
    lines = [f"#define {name} {value}" for name, value in constants.items()]
    for file in ("prelude.h", *files):
        lines += [f'#line 1 "{file}"', (KERNELS / file).read_text(encoding="utf-8")]
    return "\n".join(lines)


@cache
def all_sources() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(KERNELS.rglob("*.*")))
