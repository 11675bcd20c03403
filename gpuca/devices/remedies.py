"""What a user can do about a device that does not work."""

_CUDA_EXTRA = (
    "pip install '.[cuda13]' in gpuca's folder "
    "(cuda12 for a driver older than 580, or a card older than the RTX 20 series)"
)
_OPENCL_DRIVER = (
    "install your GPU's OpenCL driver; for the CPU, sudo apt install pocl-opencl-icd, "
    "or without root pip install '.[cpu]' in gpuca's folder"
)


def remedy(runtime: str, error: BaseException) -> str:
    if "too old for CUDA 13" in str(error):
        return "pip uninstall cupy-cuda13x, and then pip install '.[cuda12]' in gpuca's folder"
    if str(error).startswith("the driver "):
        return "reinstall or remove that OpenCL driver; clinfo tests it"
    if "needs the linker" in str(error):
        return "sudo apt install binutils, or add ld's folder to PATH"
    if runtime == "opencl":
        return "pip install pyopencl" if isinstance(error, ImportError) else _OPENCL_DRIVER
    if "InsufficientDriver" in str(error) or "NoDevice" in str(error):
        return "on a machine with an NVIDIA GPU, install or update its driver; nvidia-smi tests it"
    if "InitializationError" in str(error):
        return 'CUDA cannot start after a fork: use multiprocessing.get_context("spawn")'
    return _CUDA_EXTRA
