"""What a user can do about a device that does not work."""

import os
from pathlib import Path

_CUDA_EXTRA = "pip install '.[cuda13]' in gpuca's folder (cuda12 for a driver older than 580)"
_OPENCL_DRIVER = (
    "install your GPU's OpenCL driver; for the CPU, sudo apt install pocl-opencl-icd, "
    "or without root pip install '.[cpu]' in gpuca's folder"
)


def remedy(runtime: str, error: BaseException) -> str:
    if not isinstance(error, ImportError) and (advice := _unwritable_cache(runtime)):
        return advice
    if "needs the linker" in str(error):
        return "sudo apt install binutils, or add ld's folder to PATH"
    if runtime == "opencl":
        return "pip install pyopencl" if isinstance(error, ImportError) else _OPENCL_DRIVER
    if "InsufficientDriver" in str(error) or "NoDevice" in str(error):
        return "on a machine with an NVIDIA GPU, install or update its driver; nvidia-smi tests it"
    if "InitializationError" in str(error):
        return 'CUDA cannot start after a fork: use multiprocessing.get_context("spawn")'
    return _CUDA_EXTRA


def _unwritable_cache(runtime: str) -> str | None:
    variable, default = (
        ("CUPY_CACHE_DIR", "~/.cupy") if runtime == "cuda" else ("XDG_CACHE_HOME", "~/.cache")
    )
    cache = Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()  # noqa: PTH111
    nearest = next(folder for folder in (cache, *cache.parents) if os.access(folder, os.F_OK))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return None
    return f"the kernel cache {cache} cannot be written: export {variable}=$(mktemp -d)"
