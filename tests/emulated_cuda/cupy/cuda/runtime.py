"""Each copy checks that its ends are where it says they are."""

import ctypes

from cupy.cuda import _card

memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice = 1, 2, 3


class CUDARuntimeError(RuntimeError):
    pass


def getDeviceCount():
    return 1


def getDeviceProperties(device):
    return {"name": b"Emulated CUDA", "multiProcessorCount": 2, "major": 9, "minor": 0}


def driverGetVersion():
    return 13000


def getDevice():
    return 0


def setDevice(device):
    assert device == 0


def memGetInfo():
    return _card.free_bytes(), _card.MEMORY


def memset(ptr, value, size):
    _card.check_allocated(ptr, size)
    ctypes.memset(ptr, value, size)


def memcpy(dst, src, size, kind):
    memcpy2D(dst, size, src, size, size, 1, kind)


def memcpy2D(dst, dpitch, src, spitch, width, height, kind):
    assert width <= min(dpitch, spitch)
    if kind != memcpyDeviceToHost:
        _card.check_allocated(dst, dpitch * (height - 1) + width)
    if kind != memcpyHostToDevice:
        _card.check_allocated(src, spitch * (height - 1) + width)
    if kind != memcpyDeviceToDevice:
        _card.tally["copies"] += 1
    for y in range(height):
        ctypes.memmove(dst + y * dpitch, src + y * spitch, width)
