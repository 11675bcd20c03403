"""From a board to a file, in the format that its suffix names."""

import math
from typing import BinaryIO

import numpy as np

from gpuca.bits import Grid
from gpuca.bits.packing import column_mask
from gpuca.bits.picture import Picture
from gpuca.errors import InputError
from gpuca.life import golly, rle_writer
from gpuca.life.picture import write_png
from gpuca.life.rle_reader import Header
from gpuca.life.world import World
from gpuca.media import npy
from gpuca.output import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.region import STRIP_CELLS, Region, RegionLike


class Output:
    """A file to be written. Making one checks all that can be checked beforehand."""

    def __init__(self, path: PathLike, world: World, region: RegionLike, scale: float | None):
        self._path = as_path(path)
        self._format = checked_suffix("write", self._path, (".rle", ".npy", ".png"))
        check_writable(self._path)
        self._world = world
        self._region = Region.within(world.shape, region)
        self._whole = self._region.shape == world.shape
        if self._format == ".png":
            self._picture = Picture.scaled(self._region, scale)
        elif self._format == ".npy":
            check_writable(self._path, math.prod(self._region.shape))
        elif 0 in world.rule.birth and not (self._whole and world.wraps):
            raise InputError(
                f"cannot write {path}: RLE can hold a B0 rule only on a whole torus; use .npy"
            )

    def write(self, grid: Grid, generation: int) -> None:
        with replacing(self._path) as file:
            if self._format == ".png":
                write_png(file, self._picture, grid)
            elif self._format == ".npy":
                npy.write(
                    file, self._region.shape, np.uint8, map(grid.cells, self._region.strips())
                )
            else:
                self._write_rle(file, grid, generation)

    def _write_rle(self, file: BinaryIO, grid: Grid, generation: int) -> None:
        world, region = self._world, self._region
        rule = f"{world.rule}{golly.grid_suffix(world) if self._whole else ''}"
        position = region.top - world.shape[0] // 2, region.left - world.shape[1] // 2
        strips = (grid.packed(strip) for strip in region.strips(STRIP_CELLS // 4))
        if golly.is_inverted(world.rule, generation):
            strips = (words ^ column_mask(region) for words in strips)
        rle_writer.write(file, Header(region.shape, rule, position, generation), strips)
