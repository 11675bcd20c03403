"""Allocating, copying, compiling, launching and waiting. Nothing here knows an algorithm."""

from gpuca.devices.base import HOST, Buffer, Device, Kernel, KernelDevice, Launch, Program
from gpuca.devices.choice import DeviceStatus, lender, list_devices, open_device
from gpuca.devices.host_memory import check_host_room

__all__ = [
    "HOST",
    "Buffer",
    "Device",
    "DeviceStatus",
    "Kernel",
    "KernelDevice",
    "Launch",
    "Program",
    "check_host_room",
    "lender",
    "list_devices",
    "open_device",
]
