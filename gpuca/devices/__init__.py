"""Allocating, copying, compiling, launching and waiting. Nothing here knows an algorithm."""

from gpuca.devices.base import HOST, Buffer, Device, Kernel, KernelDevice, Launch, Program
from gpuca.devices.choice import (
    DeviceStatus,
    asked_for,
    lender,
    list_devices,
    named_device,
    open_device,
)
from gpuca.devices.host import check_host_room
from gpuca.devices.small_jobs import UNDECIDED, device_for_job, name_to_keep
from gpuca.devices.tuning import Tuner

__all__ = [
    "HOST",
    "UNDECIDED",
    "Buffer",
    "Device",
    "DeviceStatus",
    "Kernel",
    "KernelDevice",
    "Launch",
    "Program",
    "Tuner",
    "asked_for",
    "check_host_room",
    "device_for_job",
    "lender",
    "list_devices",
    "name_to_keep",
    "named_device",
    "open_device",
]
