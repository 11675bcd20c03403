"""Cells packed one to a bit: storing, seeding and counting them, and logic on them."""

__lazy_modules__ = ["gpuca.bits.scaling"]

from gpuca.bits.device_grid import DeviceGrid
from gpuca.bits.grid import Grid
from gpuca.bits.host_grid import HostGrid
from gpuca.bits.scaling import brightness

__all__ = ["DeviceGrid", "Grid", "HostGrid", "brightness"]
