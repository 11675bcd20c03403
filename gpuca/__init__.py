"""Artificial life and chaos at GPU speed, on CUDA, OpenCL or NumPy."""

# Each is loaded when one of its names is first used.
__lazy_modules__ = [
    "gpuca.devices",
    "gpuca.eca",
    "gpuca.life",
    "gpuca.lyapunov",
    "gpuca.region",
    "gpuca.tierra",
]

from gpuca.devices import list_devices
from gpuca.eca import ECA, Cycle, ElementaryRule
from gpuca.errors import CapacityError, DeviceError, Error, FileError, InputError
from gpuca.life import Life, Repeat
from gpuca.lyapunov import Lyapunov, Palette
from gpuca.region import Region
from gpuca.tierra import Culture, Genome, Genotype, Tierra, culture, sweep
from gpuca.version import VERSION

__version__ = VERSION
__all__ = [
    "ECA",
    "CapacityError",
    "Culture",
    "Cycle",
    "DeviceError",
    "ElementaryRule",
    "Error",
    "FileError",
    "Genome",
    "Genotype",
    "InputError",
    "Life",
    "Lyapunov",
    "Palette",
    "Region",
    "Repeat",
    "Tierra",
    "culture",
    "list_devices",
    "sweep",
]
