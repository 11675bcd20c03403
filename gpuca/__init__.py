"""Artificial life and chaos at GPU speed, on CUDA, OpenCL or NumPy."""

# Each is loaded when one of its names is first used.
__lazy_modules__ = [
    "gpuca.core.region",
    "gpuca.devices",
    "gpuca.eca",
    "gpuca.jobs",
    "gpuca.life",
    "gpuca.lyapunov",
    "gpuca.systems",
    "gpuca.tierra",
]

from gpuca.core.region import Region
from gpuca.devices import list_devices
from gpuca.eca import ECA, Cycle, ECAJob, ElementaryRule
from gpuca.errors import CapacityError, DeviceError, Error, FileError, InputError
from gpuca.jobs import Monitor, Stopped
from gpuca.life import Life, LifeJob, Repeat
from gpuca.lyapunov import Lyapunov, LyapunovJob, Palette
from gpuca.systems import resume
from gpuca.tierra import Culture, Genome, Genotype, Tierra, TierraJob, culture, sweep
from gpuca.version import VERSION

__version__ = VERSION
__all__ = [
    "ECA",
    "CapacityError",
    "Culture",
    "Cycle",
    "DeviceError",
    "ECAJob",
    "ElementaryRule",
    "Error",
    "FileError",
    "Genome",
    "Genotype",
    "InputError",
    "Life",
    "LifeJob",
    "Lyapunov",
    "LyapunovJob",
    "Monitor",
    "Palette",
    "Region",
    "Repeat",
    "Stopped",
    "Tierra",
    "TierraJob",
    "culture",
    "list_devices",
    "resume",
    "sweep",
]
