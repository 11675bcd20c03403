"""Artificial life and chaos at GPU speed, on CUDA, OpenCL or NumPy."""

from gpuca.bits import Region
from gpuca.devices import list_devices
from gpuca.errors import CapacityError, DeviceError, Error, FileError, InputError
from gpuca.life import Life

__version__ = "0.1.0"
__all__ = [
    "CapacityError",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "Life",
    "Region",
    "list_devices",
]
