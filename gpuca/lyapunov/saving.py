"""One picture, or its exponents, to a file."""

import math
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gpuca.devices import Device
from gpuca.lyapunov.picture import Picture
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.tiling import Tiling, device_for
from gpuca.media import npy, stills
from gpuca.output import check_writable, checked_suffix, replacing
from gpuca.pacing import Progress
from gpuca.region import RegionLike

Facts = dict[str, Any]


class Output(Protocol):
    """Files to be written. Making one checks all that can be checked beforehand."""

    pixel_count: int
    device: Device

    def write(self, progress: Progress) -> list[Facts]:
        """Returns what each file shows."""


def still(path: Path, recipe: Recipe, device: Device | None) -> Output:
    is_npy = checked_suffix("write", path, (*stills.SUFFIXES, ".npy")) == ".npy"
    return (_ExponentFile if is_npy else _PictureFile)(path, recipe, device)


def exponent_tiling(recipe: Recipe, device: Device | None, region: RegionLike = None) -> Tiling:
    precision = "float32" if recipe.style.precision == "float32" else "float64"
    frame = recipe.frame(side=1)
    return Tiling(frame, precision, device_for(device, frame, precision), region)


class _PictureFile:
    def __init__(self, path: Path, recipe: Recipe, device: Device | None) -> None:
        self._path, self._picture = path, Picture(recipe, device)
        self.pixel_count, self.device = self._picture.pixel_count, self._picture.device
        check_writable(path)

    def write(self, progress: Progress) -> list[Facts]:
        self._picture.write(self._path, progress)
        return [{"file": str(self._path), **self._picture.facts()}]


class _ExponentFile:
    def __init__(self, path: Path, recipe: Recipe, device: Device | None) -> None:
        self._path, self._tiling = path, exponent_tiling(recipe, device)
        self.pixel_count, self.device = math.prod(self._tiling.frame.shape), self._tiling.device
        check_writable(path, self.pixel_count * np.dtype(self._tiling.precision).itemsize)

    def write(self, progress: Progress) -> list[Facts]:
        tiling = self._tiling
        with replacing(self._path) as file:
            npy.write(file, tiling.frame.shape, tiling.precision, tiling.exponent_strips(progress))
        return [{"file": str(self._path), **tiling.facts()}]
