"""The public class."""

import io
import pickle
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.bits.exporting import Exported, cells_on
from gpuca.bits.packing import Cells
from gpuca.bits.patterns import ArrayPattern
from gpuca.bits.picture import Picture
from gpuca.bits.sparse import Sparse
from gpuca.checkpoint import Writer
from gpuca.devices import (
    UNDECIDED,
    Device,
    KernelDevice,
    device_for_job,
    lender,
    name_to_keep,
    open_device,
)
from gpuca.devices.arrays import Array, as_array, is_on_cuda, working_on
from gpuca.errors import InputError
from gpuca.interrupts import deferred_signals
from gpuca.life import changing, loading, looking, recording, repeats, storing
from gpuca.life.catalogue import PATTERNS
from gpuca.life.files import opening
from gpuca.life.files.opening import Source
from gpuca.life.movable import Movable
from gpuca.life.pattern import Pattern, turned_array
from gpuca.life.picture import grey_strips, pixels, visible
from gpuca.life.repeats import Repeat
from gpuca.life.saving import Output, as_rle
from gpuca.life.spellings import RuleLike
from gpuca.life.start import Start
from gpuca.life.world import REACH
from gpuca.media import png
from gpuca.output import PathLike
from gpuca.pacing import Progress, reporting
from gpuca.quantities import format_size, whole_number
from gpuca.region import NOWHERE, Region, RegionLike, ShapeLike
from gpuca.scope import working
from gpuca.team import Communicator, Team


class Life(Exported):
    """A board of Life or a related rule, kept on a device.

    `cells` is a 2-D array of states, which by default is a torus under B3/S23; or anything that
    `load` takes. `boundary` is "torus", "dead" or "unbounded". `device` is
    "cuda", "cuda:1", "opencl", "opencl:0" or "numpy"; None takes GPUCA_DEVICE, or what suits
    the job. A region is (top, left, rows, columns), and None is the board's own `region`.
    With `comm`, an MPI communicator, its processes share the board and must all make each call.
    """

    seed: int | None
    """The seed of a random board."""
    comments: str
    """Those at the start of the file that it was loaded from."""

    def __init__(
        self,
        cells: ArrayLike | Source,
        rule: RuleLike | None = None,
        boundary: str | None = None,
        *,
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> None:
        if opening.is_source(cells):
            start = loading.load(cells, None, rule, boundary)
        else:
            given = "B3/S23" if rule is None else rule, "torus" if boundary is None else boundary
            start = Start.from_array(cast(ArrayLike, cells), *given)
        self._begin(start, device, comm, is_on_cuda(cells))

    @classmethod
    def random(
        cls,
        shape: ShapeLike,
        density: float = 0.5,
        seed: int | None = None,
        *,
        margin: int = 0,
        rule: RuleLike = "B3/S23",
        boundary: str = "torus",
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> Self:
        """A random board, made on the device, with `margin` dead cells along every edge.

        A seed gives the same board on every device. With none, one is drawn and kept in `seed`.
        """
        with working(Team(comm)):
            start = Start.random(shape, density, seed, margin, rule, boundary)
        return cls.from_start(start, device, comm)

    @classmethod
    def load(
        cls,
        path: Source,
        shape: ShapeLike | None = None,
        *,
        rule: RuleLike | None = None,
        boundary: str | None = None,
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> Self:
        """A board from a file, which may be open; a pattern's text; an apgcode; or a built-in name.

        Arguments override what a pattern file says.

        A pattern that names no grid goes on the unbounded plane, or in the middle of a `shape`.
        """
        return cls.from_start(loading.load(path, shape, rule, boundary), device, comm)

    @classmethod
    def from_start(
        cls, start: Start, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        life = cls.__new__(cls)
        life._begin(start, device, comm)
        return life

    @staticmethod
    def patterns() -> dict[str, list[str]]:
        """The names of the built-in patterns, by kind."""
        return {kind: list(patterns) for kind, patterns in PATTERNS.items()}

    def _begin(
        self,
        start: Start,
        device: str | Device | None,
        comm: Communicator = None,
        from_gpu: bool = False,
    ) -> None:
        self._world, self.seed, self.comments = start.world, start.seed, start.comments
        with working(team := Team(comm)):
            self._engine = start.on(device_for_job(device, can_wait=not from_gpu), team)

    def changed(
        self,
        *,
        rule: RuleLike | None = None,
        boundary: str | None = None,
        shape: ShapeLike | None = None,
    ) -> Self:
        """A new board with the same cells and generation.

        The cells are centred if they would not fit where they are. Dying ones are dropped if the
        number of states changes.
        """
        start = changing.changed(self._engine, rule, boundary, shape)
        start = replace(start, comments=self.comments)
        return self.from_start(start, self._engine.device, self._engine.team.comm)

    @property
    def limits(self) -> Region:
        """Everywhere that a cell can be."""
        return self._world.limits

    @property
    def region(self) -> Region:
        """The whole of a bounded board. Along an open axis, just the part with live cells."""
        return self._engine.whole()

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns) of `region`."""
        return self.region.shape

    @property
    def bounding_box(self) -> Region:
        """The smallest region that holds every live cell, or (0, 0, 0, 0) if there is none."""
        return self._engine.live_box()

    @property
    def rule(self) -> str:
        return str(self._world.rule)

    @property
    def rule_table(self) -> list[list[int]] | None:
        """The next state by state and neighbour count; None if their places matter too."""
        return self._world.rule.table()

    @property
    def states(self) -> int:
        return self._world.rule.states

    @property
    def boundary(self) -> str:
        return self._world.boundary

    @property
    def device(self) -> str:
        return self._engine.device.name

    @property
    def generation(self) -> int:
        return self._engine.generation

    @property
    def population(self) -> int:
        """Dying cells count."""
        return self._engine.population()

    def prepare(self, generations: int) -> Self:
        """Move now to the device that a run that long would take, as before timing it."""
        self._engine.expect(whole_number(generations, "generations"))
        return self

    def step(self, generations: int = 1, progress: Progress = None) -> Self:
        """Advance the board, and return it.

        `progress` is told several times a second how many of the generations are done, and may
        look at the board. If it raises, or on Ctrl-C, the board is left whole at `generation`.
        """
        self._engine.advance(whole_number(generations, "generations"), reporting(progress))
        return self

    def find_repeat(
        self, limit: int = repeats.USUAL_LIMIT, progress: Progress = None
    ) -> Repeat | None:
        """What `step_until_repeat` would return, without advancing."""
        return repeats.find_repeat(self._engine, whole_number(limit, "limit"), reporting(progress))

    def step_until_repeat(
        self, limit: int = repeats.USUAL_LIMIT, progress: Progress = None
    ) -> Repeat | None:
        """Advance until the board is one that it has been before, or else by `limit` generations.

        Along an open axis, a board that has only moved counts as the same.
        """
        limit, report = whole_number(limit, "limit"), reporting(progress)
        repeat = self.find_repeat(limit, report)
        generations = repeat.first + repeat.period - self.generation if repeat else limit
        self._engine.advance(generations, lambda _: report(generations))
        return repeat

    def populations(self, generations: int, progress: Progress = None) -> NDArray[np.int64]:
        """Advance, and return the population of every generation, the present one first."""
        generations = whole_number(generations, "generations")
        return recording.populations(self._engine, generations, reporting(progress))

    def save_populations(
        self, path: PathLike, generations: int, every: int = 1, progress: Progress = None
    ) -> None:
        """Advance, and write the populations as .csv."""
        with working(self._engine.team):
            recording.Table(path, generations, every).write(self._engine, reporting(progress))

    def save_animation(
        self,
        path: PathLike,
        generations: int,
        every: int = 1,
        region: RegionLike = None,
        scale: float | None = None,
        fps: float = recording.USUAL_FPS,
        progress: Progress = None,
    ) -> None:
        """Advance, and write .gif or .mp4. On the plane it shows all that the pattern reaches."""
        film = recording.Film(path, self._world, generations, every, region, scale, fps)
        with working(self._engine.team):
            film.write(self._engine, reporting(progress))

    def place(
        self,
        pattern: "Source | ArrayLike | Life",
        top: int = 0,
        left: int = 0,
        *,
        rotate: int = 0,
        flip: str | None = None,
    ) -> Self:
        """Add the live cells of a file, a built-in pattern, an array or a board; return this one.

        They are flipped ("horizontal" or "vertical"), then turned clockwise by `rotate` degrees.
        """
        if opening.is_source(pattern):
            name, cells = opening.name_of(pattern), loading.to_place(pattern, self._world)[0]
        elif isinstance(pattern, Life):
            name, cells = "that board", Pattern.from_board(pattern._engine)
        else:
            name, cells = "that array", Pattern.from_array(cast(ArrayLike, pattern), self.states)
        moved = self._positioned(cells.turned(rotate, flip), top, left, name)
        if self._world.is_bounded and self._shares_a_gpu_with(pattern) and all(moved.extent.shape):
            with working_on(added := turned_array(as_array(pattern), rotate, flip)):
                return self.write(added + self.to_array(moved.extent) * (added == 0), top, left)
        return self._edit(Sparse.joined(moved.pieces()))

    def _shares_a_gpu_with(self, array: Any) -> bool:
        is_array = not isinstance(array, Life) and is_on_cuda(array)
        return is_array and array.__dlpack_device__() == self.__dlpack_device__()

    def write(self, cells: ArrayLike, top: int = 0, left: int = 0) -> Self:
        """Replace a region with an array, dead cells included, and return the board."""
        if is_on_cuda(cells):
            self._lender()  # which moves a small board to the GPU
        array = ArrayPattern(cells, self.states)
        moved = self._positioned(Pattern(array.extent, array.pieces), top, left, "that array")
        if not self._world.is_bounded:
            return self._edit(Sparse.joined(moved.pieces()), moved.extent)
        array.check()
        with deferred_signals():
            for part, grid, place in self._engine.windows(moved.extent):
                own = part.moved(-moved.extent.top, -moved.extent.left)
                array.draw(grid, place.top - own.top, place.left - own.left, own)
        return self

    def clear(self, region: RegionLike = None) -> Self:
        return self._edit(Sparse.joined([]), self._region(region))

    def _edit(self, cells: Sparse, cleared: Region = NOWHERE) -> Self:
        with deferred_signals():
            self._engine.put(cells, NOWHERE if cleared.is_empty else cleared)
        return self

    def _positioned(self, pattern: Pattern, top: int, left: int, name: str) -> Pattern:
        moved = pattern.moved(whole_number(top, "top", -REACH), whole_number(left, "left", -REACH))
        if not self._world.limits.holds(moved.extent):
            raise InputError(
                f"the {format_size(moved.extent.shape)} pattern does not fit on {self._world} at "
                f"x={left}, y={top}"
            )
        moved.check(self._world, name)
        return moved

    def to_numpy(self, region: RegionLike = None) -> Cells:
        """The cells' states, as uint8."""
        return looking.cells(self._engine, self._region(region))

    def to_rle(self, region: RegionLike = None) -> str:
        """The text that `save` would put in a .rle file."""
        return as_rle(self._engine, region, self.comments)

    def to_array(self, region: RegionLike = None) -> Array:
        """As `to_numpy`; but on CUDA, a CuPy array that is made there."""
        if (device := self._lender()) is None:
            return self.to_numpy(region)
        region = self._region(region)
        return cells_on(device, self._engine.windows(region), region, region.shape)

    def _lender(self) -> KernelDevice | None:
        if self._engine.device is UNDECIDED and (gpu := lender(open_device(), self._engine.team)):
            cast(Movable, self._engine).move_to(gpu)
        return lender(self._engine.device, self._engine.team)

    def neighbour_counts(self, region: RegionLike = None) -> Cells:
        """How many of each cell's neighbours are in state 1, as uint8."""
        return looking.neighbour_counts(self._engine, self._region(region))

    def block_counts(self, block: int, region: RegionLike = None) -> NDArray[np.int64]:
        """The population of each square of `block` cells a side, counted on the device."""
        block = whole_number(block, "block", 1)
        return looking.block_counts(self._engine, self._region(region), block)

    def render(self, region: RegionLike = None, scale: float | None = None) -> Cells:
        """The grey pixels that `save` would put in a .png, reduced on the device."""
        return pixels(Picture.scaled(visible(self._region(region)), scale), self._engine)

    def save(self, path: PathLike, region: RegionLike = None, scale: float | None = None) -> None:
        """Write .rle, .cells, .mc, .npy, .png, .tif or .ckpt. Only a whole file replaces another.

        `scale` is a picture's pixels a cell, such as 4 or 1/16. By default it suits a screen.
        """
        with working(self._engine.team):
            Output(path, self._world, region, scale).write(self._engine, self.seed, self.comments)

    def store(self, writer: Writer) -> None:
        """Put the board in a checkpoint that is being written."""
        storing.store(writer, self._engine, self.seed, self.comments)

    def _region(self, given: RegionLike) -> Region:
        if given is NOWHERE:  # the bounding box of an empty board
            return NOWHERE
        return self.region if given is None else self._world.region(given)

    def __copy__(self, _memo: object = None) -> Self:
        if self._engine.team.size > 1:
            return cast(Self, pickle.loads(pickle.dumps(self)))
        twin = self.changed()
        twin.seed = self.seed
        return twin

    __deepcopy__ = __copy__

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickles hold the packed cells, and get buffers of their own."""
        pieces = list(self._engine.pieces(self.region))
        device = name_to_keep(self._engine.device)
        return self._world, pieces, self.generation, self.seed, self.comments, device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        world, pieces, *facts, device = state
        self._begin(Start(world, lambda board: board.put_all(pieces), *facts), device)

    def __repr__(self) -> str:
        size = "" if self._world.is_plane else f"{format_size(self._world.shape)} "
        return (
            f"<Life {size}{self.boundary}, {self.rule}, generation {self.generation}, "
            f"on {self.device}>"
        )

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        png.write(file, *grey_strips(Picture.fitted(visible(self.region), 512, 1024), self._engine))
        return file.getvalue()
