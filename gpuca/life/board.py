"""The public class."""

import io
import math
from collections.abc import Callable
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.bits import Grid
from gpuca.bits.packing import Cells
from gpuca.bits.picture import Picture
from gpuca.devices import HOST, Device, KernelDevice, open_device
from gpuca.life import loading
from gpuca.life.engine import Engine
from gpuca.life.kernel_engine import KernelEngine
from gpuca.life.numpy_engine import NumpyEngine
from gpuca.life.picture import write_png
from gpuca.life.saving import Output
from gpuca.life.start import Start
from gpuca.life.world import World
from gpuca.output import PathLike
from gpuca.quantities import ceil_div, check_progress, format_size, whole_number
from gpuca.region import Region, RegionLike, ShapeLike


class Life:
    """A bounded board of a two-state B/S rule, kept on a device.

    `cells` is a 2-D array of 0 and 1. `boundary` is "torus" or "dead". `device` is "cuda",
    "cuda:1", "opencl", "opencl:0" or "numpy"; None takes GPUCA_DEVICE, or the best that works.
    A region is (top, left, rows, columns), and None is the whole board.
    """

    seed: int | None
    """The seed of a random board."""

    def __init__(
        self,
        cells: ArrayLike,
        rule: str = "B3/S23",
        boundary: str = "torus",
        *,
        device: str | Device | None = None,
    ) -> None:
        self._begin(Start.from_array(cells, rule, boundary), device)

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        density: float = 0.5,
        seed: int | None = None,
        *,
        margin: int = 0,
        rule: str = "B3/S23",
        boundary: str = "torus",
        device: str | Device | None = None,
    ) -> Self:
        """A random board, made on the device, with `margin` dead cells along every edge.

        A seed gives the same board on every device. With none, one is drawn and kept in `seed`.
        """
        return cls.from_start(Start.random(shape, density, seed, margin, rule, boundary), device)

    @classmethod
    def load(
        cls,
        path: PathLike,
        shape: ShapeLike | None = None,
        *,
        rule: str | None = None,
        boundary: str | None = None,
        device: str | Device | None = None,
    ) -> Self:
        """A board from an RLE or .npy file. Arguments override what the file says.

        An RLE file that names no grid needs a `shape`, in the middle of which it is placed.
        """
        return cls.from_start(loading.load(path, shape, rule, boundary), device)

    @classmethod
    def from_start(cls, start: Start, device: str | Device | None = None) -> Self:
        life = cls.__new__(cls)
        life._begin(start, device)
        return life

    def _begin(self, start: Start, name: str | Device | None) -> None:
        self._world, self.seed = start.world, start.seed
        device = open_device(name)
        self._engine: Engine[Any]
        if isinstance(device, KernelDevice):
            self._engine = KernelEngine(device, start.world, start.generation)
        else:
            self._engine = NumpyEngine(start.world, start.generation)
        start.fill(self._grid())

    def _grid(self) -> Grid:
        grid: Grid = self._engine.grid()
        return grid

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns)"""
        return self._world.shape

    @property
    def rule(self) -> str:
        return str(self._world.rule)

    @property
    def boundary(self) -> str:
        return self._world.boundary

    @property
    def device(self) -> str:
        return self._engine.device.name

    @property
    def generation(self) -> int:
        return self._engine.state.generation

    @property
    def population(self) -> int:
        return self._engine.population()

    def step(self, generations: int = 1, progress: Callable[[int], None] | None = None) -> Self:
        """Advance the board, and return it.

        `progress` is told several times a second how many of the generations are done, and may
        look at the board. If it raises, or on Ctrl-C, the board is left whole at `generation`.
        """
        check_progress(progress)
        self._engine.advance(whole_number(generations, "generations"), progress or (lambda _: None))
        return self

    def to_numpy(self, region: RegionLike = None) -> Cells:
        """The cells, as uint8."""
        region = Region.within(self.shape, region)
        _check_array(region.shape, 1)
        return self._grid().cells(region)

    def neighbour_counts(self, region: RegionLike = None) -> Cells:
        """How many of each cell's eight neighbours are alive, as uint8."""
        region = Region.within(self.shape, region)
        _check_array(region.shape, 1)
        counts = np.zeros(region.shape, np.uint8)
        for strip in region.strips():
            around = self._with_surround(strip)
            part = counts[strip.top - region.top : strip.bottom - region.top]
            for y, x in product(range(3), repeat=2):
                if (y, x) != (1, 1):
                    part += around[y : y + strip.rows, x : x + strip.columns]
        return counts

    def block_counts(self, block: int, region: RegionLike = None) -> NDArray[np.int64]:
        """The population of each square of `block` cells a side, counted on the device."""
        region, block = Region.within(self.shape, region), whole_number(block, "block", 1)
        _check_array((ceil_div(region.rows, block), ceil_div(region.columns, block)), 12)
        return self._grid().block_counts(region, min(block, max(region.shape)))

    def save(self, path: PathLike, region: RegionLike = None, scale: float | None = None) -> None:
        """Write .rle, .npy or .png. An earlier file is replaced only by a complete one.

        `scale` is a picture's pixels a cell, such as 4 or 1/16. By default it suits a screen.
        """
        Output(path, self._world, region, scale).write(self._grid(), self.generation)

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the packed cells, and get buffers of their own."""
        words = self._grid().read(Region(0, 0, *self.shape))
        return self.shape, self.rule, self.boundary, words, self.generation, self.seed, self.device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, rule, boundary, words, generation, seed, device = state
        world, whole = World.checked(shape, rule, boundary), Region(0, 0, *shape)
        self._begin(Start(world, lambda grid: grid.write(whole, words), generation, seed), device)

    def __repr__(self) -> str:
        return (
            f"<Life {format_size(self.shape)} {self.boundary}, {self.rule}, "
            f"generation {self.generation}, on {self.device}>"
        )

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        write_png(file, Picture.fitted(Region(0, 0, *self.shape), 512, 1024), self._grid())
        return file.getvalue()

    def _with_surround(self, region: Region) -> Cells:
        """A region's cells, and the ring of cells around it."""
        around = np.zeros((region.rows + 2, region.columns + 2), np.uint8)
        height, width = self.shape
        rows = ((0, region.top - 1, 1), (1, region.top, region.rows), (-1, region.bottom, 1))
        columns = ((0, region.left - 1, 1), (1, region.left, region.columns), (-1, region.right, 1))
        for (y, top, tall), (x, left, wide) in product(rows, columns):
            if self._world.wraps or (0 <= top < height and 0 <= left < width):
                part = Region(top % height, left % width, tall, wide)
                around[y:, x:][:tall, :wide] = self._grid().cells(part)
        return around


def _check_array(shape: tuple[int, int], item_bytes: int) -> None:
    HOST.check_room(f"an array of {format_size(shape)} items", math.prod(shape) * item_bytes)
