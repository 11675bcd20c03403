"""Cells packed one to a bit: storing, seeding and counting them, and logic on them."""

from gpuca.bits.device_grid import DeviceGrid
from gpuca.bits.grid import Grid
from gpuca.bits.host_grid import HostGrid

__all__ = ["DeviceGrid", "Grid", "HostGrid"]
