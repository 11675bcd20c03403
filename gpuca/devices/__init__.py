"""Allocating, copying, compiling, launching and waiting. Nothing here knows an algorithm."""

from gpuca.devices.base import HOST, Buffer, Device, Kernel, KernelDevice, Program
from gpuca.devices.choice import DeviceStatus, list_devices, open_device, passed_over

__all__ = [
    "HOST",
    "Buffer",
    "Device",
    "DeviceStatus",
    "Kernel",
    "KernelDevice",
    "Program",
    "list_devices",
    "open_device",
    "passed_over",
]
