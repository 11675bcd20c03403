"""The public class."""

import io
import pickle
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuca.bits.arrays import ArrayPattern, Exported, cells_on
from gpuca.bits.packing import Cells
from gpuca.bits.scaling import Scaling
from gpuca.bits.sparse import Sparse
from gpuca.core.files import PathLike
from gpuca.core.pacing import Progress, reporting
from gpuca.core.quantities import format_size, whole_number
from gpuca.core.region import NOWHERE, Region, RegionLike, ShapeLike
from gpuca.core.signals import deferred_signals
from gpuca.core.team import Communicator, Team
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
from gpuca.jobs import Journal
from gpuca.jobs.checkpoint import Writer
from gpuca.life import arrays, repeats
from gpuca.life.boards.movable import MovableBoard
from gpuca.life.files import recordings, sources, state
from gpuca.life.files.catalogue import PATTERNS
from gpuca.life.files.loader import load, to_place
from gpuca.life.files.output import Output, as_rle
from gpuca.life.files.recordings import Film, PopulationTable
from gpuca.life.files.sources import Source
from gpuca.life.pattern import Pattern, turned_array
from gpuca.life.picture import grey_strips, pixels, visible
from gpuca.life.repeats import Repeat
from gpuca.life.rules.notation import RuleLike
from gpuca.life.setup import Setup, changed
from gpuca.life.topology import REACH, Topology
from gpuca.media import png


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
        if sources.is_source(cells):
            setup = load(cells, None, rule, boundary)
        else:
            given = "B3/S23" if rule is None else rule, "torus" if boundary is None else boundary
            setup = Setup.from_array(cast(ArrayLike, cells), *given)
        self._begin(setup, device, comm, is_on_cuda(cells))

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
        setup = Setup.random(shape, density, seed, margin, rule, boundary, Team(comm))
        return cls.from_setup(setup, device, comm)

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
        return cls.from_setup(load(path, shape, rule, boundary), device, comm)

    @classmethod
    def from_setup(
        cls, setup: Setup, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        life = cls.__new__(cls)
        life._begin(setup, device, comm)
        return life

    @staticmethod
    def patterns() -> dict[str, list[str]]:
        """The names of the built-in patterns, by kind."""
        return {kind: list(patterns) for kind, patterns in PATTERNS.items()}

    def _begin(
        self,
        setup: Setup,
        device: str | Device | None,
        comm: Communicator = None,
        from_gpu: bool = False,
    ) -> None:
        self.seed, self.comments, team = setup.seed, setup.comments, Team(comm)
        self._board = setup.on(device_for_job(device, team, can_wait=not from_gpu), team)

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
        setup = changed(self._board, rule, boundary, shape)
        setup = replace(setup, comments=self.comments)
        return self.from_setup(setup, self._board.device, self._board.team.comm)

    @property
    def topology(self) -> Topology:
        """Its size and its edges."""
        return self._board.topology

    @property
    def limits(self) -> Region:
        """Everywhere that a cell can be."""
        return self.topology.limits

    @property
    def region(self) -> Region:
        """The whole of a bounded board. Along an open axis, just the part with live cells."""
        return self._board.whole()

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns) of `region`."""
        return self.region.shape

    @property
    def bounding_box(self) -> Region:
        """The smallest region that holds every live cell, or (0, 0, 0, 0) if there is none."""
        return self._board.live_box()

    @property
    def rule(self) -> str:
        return str(self._board.rule)

    @property
    def rule_table(self) -> list[list[int]] | None:
        """The next state by state and neighbour count; None if their places matter too."""
        return self._board.rule.table()

    @property
    def states(self) -> int:
        return self._board.rule.states

    @property
    def boundary(self) -> str:
        return self.topology.boundary.name

    @property
    def device(self) -> str:
        return self._board.device.name

    @property
    def generation(self) -> int:
        return self._board.generation

    @property
    def population(self) -> int:
        """Dying cells count."""
        return self._board.population()

    def prepare(self, generations: int) -> Self:
        """Move now to the device that a run that long would take, as before timing it."""
        self._board.expect(whole_number(generations, "generations"))
        return self

    def step(self, generations: int = 1, progress: Progress = None) -> Self:
        """Advance the board, and return it.

        `progress` is told several times a second how many of the generations are done, and may
        look at the board. If it raises, or on Ctrl-C, the board is left whole at `generation`.
        """
        self._board.advance(whole_number(generations, "generations"), reporting(progress))
        return self

    def find_repeat(
        self, limit: int = repeats.USUAL_LIMIT, progress: Progress = None
    ) -> Repeat | None:
        """What `step_until_repeat` would return, without advancing."""
        return repeats.find_repeat(self._board, whole_number(limit, "limit"), reporting(progress))

    def step_until_repeat(
        self, limit: int = repeats.USUAL_LIMIT, progress: Progress = None
    ) -> Repeat | None:
        """Advance until the board is one that it has been before, or else by `limit` generations.

        Along an open axis, a board that has only moved counts as the same.
        """
        limit, report = whole_number(limit, "limit"), reporting(progress)
        repeat = self.find_repeat(limit, report)
        generations = repeat.first + repeat.period - self.generation if repeat else limit
        self._board.advance(generations, lambda _: report(generations))
        return repeat

    def populations(self, generations: int, progress: Progress = None) -> NDArray[np.int64]:
        """Advance, and return the population of every generation, the present one first."""
        generations = whole_number(generations, "generations")
        return recordings.populations(self._board, generations, reporting(progress))

    def save_populations(
        self,
        path: PathLike,
        generations: int,
        every: int = 1,
        progress: Progress = None,
        *,
        journal: Journal | None = None,
    ) -> None:
        """Advance, and write the populations as .csv. A job gives its `journal`."""
        table = PopulationTable(path, generations, every, self._board.team)
        table.write(self._board, reporting(progress), journal or Journal())

    def save_animation(
        self,
        path: PathLike,
        generations: int,
        every: int = 1,
        region: RegionLike = None,
        scale: float | None = None,
        fps: float = recordings.USUAL_FPS,
        progress: Progress = None,
        *,
        journal: Journal | None = None,
    ) -> None:
        """Advance, and write .gif or .mp4. On the plane it shows all that the pattern reaches."""
        film = Film(path, self.topology, generations, every, region, scale, fps, self._board.team)
        film.write(self._board, reporting(progress), journal or Journal())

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
        if sources.is_source(pattern):
            name = sources.name_of(pattern)
            cells = to_place(pattern, self.topology, self._board.rule)[0]
        elif isinstance(pattern, Life):
            name, cells = "that board", Pattern.from_board(pattern._board)
        else:
            name, cells = "that array", Pattern.from_array(cast(ArrayLike, pattern), self.states)
        moved = self._positioned(cells.turned(rotate, flip), top, left, name)
        if (
            self.topology.is_bounded
            and self._shares_a_gpu_with(pattern)
            and all(moved.extent.shape)
        ):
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
        if not self.topology.is_bounded:
            return self._edit(Sparse.joined(moved.pieces()), moved.extent)
        array.check()
        with deferred_signals():
            for part, grid, place in self._board.windows(moved.extent):
                own = part.moved(-moved.extent.top, -moved.extent.left)
                array.draw(grid, place.top - own.top, place.left - own.left, own)
        return self

    def clear(self, region: RegionLike = None) -> Self:
        return self._edit(Sparse.joined([]), self._region(region))

    def _edit(self, cells: Sparse, cleared: Region = NOWHERE) -> Self:
        with deferred_signals():
            self._board.put(cells, NOWHERE if cleared.is_empty else cleared)
        return self

    def _positioned(self, pattern: Pattern, top: int, left: int, name: str) -> Pattern:
        moved = pattern.moved(whole_number(top, "top", -REACH), whole_number(left, "left", -REACH))
        if not self.topology.limits.holds(moved.extent):
            raise InputError(
                f"the {format_size(moved.extent.shape)} pattern does not fit on {self.topology} at "
                f"x={left}, y={top}"
            )
        moved.check(self.topology, self._board.rule, name)
        return moved

    def to_numpy(self, region: RegionLike = None) -> Cells:
        """The cells' states, as uint8."""
        return arrays.cells(self._board, self._region(region))

    def to_rle(self, region: RegionLike = None) -> str:
        """The text that `save` would put in a .rle file."""
        return as_rle(self._board, region, self.comments)

    def to_array(self, region: RegionLike = None) -> Array:
        """As `to_numpy`; but on CUDA, a CuPy array that is made there."""
        if (device := self._lender()) is None:
            return self.to_numpy(region)
        region = self._region(region)
        return cells_on(device, self._board.windows(region), region, region.shape)

    def _lender(self) -> KernelDevice | None:
        if self._board.device is UNDECIDED and (gpu := lender(open_device(), self._board.team)):
            cast(MovableBoard, self._board).move_to(gpu)
        return lender(self._board.device, self._board.team)

    def neighbour_counts(self, region: RegionLike = None) -> Cells:
        """How many of each cell's neighbours are in state 1, as uint8."""
        return arrays.neighbour_counts(self._board, self._region(region))

    def block_counts(self, block: int, region: RegionLike = None) -> NDArray[np.int64]:
        """The population of each square of `block` cells a side, counted on the device."""
        block = whole_number(block, "block", 1)
        return arrays.block_counts(self._board, self._region(region), block)

    def render(self, region: RegionLike = None, scale: float | None = None) -> Cells:
        """The grey pixels that `save` would put in a .png, reduced on the device."""
        return pixels(Scaling.scaled(visible(self._region(region)), scale), self._board)

    def save(self, path: PathLike, region: RegionLike = None, scale: float | None = None) -> None:
        """Write .rle, .cells, .mc, .npy, .png, .tif or .ckpt. Only a whole file replaces another.

        `scale` is a picture's pixels a cell, such as 4 or 1/16. By default it suits a screen.
        """
        output = Output(path, self.topology, self._board.rule, region, scale, self._board.team)
        output.write(self._board, self.seed, self.comments)

    def store(self, writer: Writer) -> None:
        """Put the board in a checkpoint that is being written."""
        state.store(writer, self._board, self.seed, self.comments)

    def _region(self, given: RegionLike) -> Region:
        if given is NOWHERE:  # the bounding box of an empty board
            return NOWHERE
        return self.region if given is None else self.topology.region(given)

    def __copy__(self, _memo: object = None) -> Self:
        if self._board.team.size > 1:
            return cast(Self, pickle.loads(pickle.dumps(self)))
        twin = self.changed()
        twin.seed = self.seed
        return twin

    __deepcopy__ = __copy__

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickles hold the packed cells, and get buffers of their own."""
        pieces = list(self._board.pieces(self.region))
        device = name_to_keep(self._board.device)
        facts = self.generation, self.seed, self.comments
        return self.topology, self._board.rule, pieces, *facts, device

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        topology, rule, pieces, *facts, device = pickled
        self._begin(Setup(topology, rule, lambda board: board.put_all(pieces), *facts), device)

    def __repr__(self) -> str:
        size = "" if self.topology.is_plane else f"{format_size(self.topology.sides)} "
        return (
            f"<Life {size}{self.boundary}, {self.rule}, generation {self.generation}, "
            f"on {self.device}>"
        )

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        png.write(file, *grey_strips(Scaling.fitted(visible(self.region), 512, 1024), self._board))
        return file.getvalue()
