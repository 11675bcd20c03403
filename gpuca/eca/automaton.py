"""The public class."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca.bits.arrays import Exported, cells_on
from gpuca.bits.grid import Window
from gpuca.core.files import PathLike, as_path
from gpuca.core.pacing import Progress, reporting
from gpuca.core.quantities import format_bytes, one_of, whole_number
from gpuca.core.region import Region
from gpuca.core.team import ALONE, Communicator, Rounds, Team
from gpuca.devices import (
    HOST,
    UNDECIDED,
    Device,
    KernelDevice,
    check_host_room,
    device_for_job,
    lender,
    name_to_keep,
    open_device,
)
from gpuca.devices.arrays import Array, is_on_cuda
from gpuca.eca import analysis, files
from gpuca.eca.engines import BOUNDARIES
from gpuca.eca.files import Output
from gpuca.eca.history import history_strips, population_strips
from gpuca.eca.rows import Rows
from gpuca.eca.rule import refuse_a_table
from gpuca.eca.setup import RowsLike, Rules, Setup
from gpuca.errors import CapacityError, InputError, advice
from gpuca.jobs import Journal, checkpoint

MOST_GENERATIONS = 2**60


class ECA(Exported):
    """A row of an elementary cellular automaton, or a batch of rows, kept on a device.

    `cells` is a row of 0 and 1, or text such as "01011100". With a list of rules, a list of rows,
    or both, every rule runs on every row, and results have an axis for each list.
    `boundary` is "torus", "dead", "fixed" or "unbounded". Column 0 is the start's first cell.
    With `comm`, an MPI communicator, its processes share the rows and must all make each call.
    """

    def __init__(
        self,
        cells: RowsLike,
        rule: Rules = 30,
        boundary: str = "torus",
        *,
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> None:
        refuse_a_table(rule)
        self._begin(Setup.from_cells(cells, rule, boundary), device, comm, is_on_cuda(cells))

    @classmethod
    def single(
        cls,
        width: int | None = None,
        *,
        rule: Rules = 30,
        boundary: str | None = None,
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> Self:
        """One live cell, in column width // 2 of a ring; or, with no width, on an endless row."""
        refuse_a_table(rule)
        boundary = boundary or ("unbounded" if width is None else "torus")
        if width is None and one_of(boundary, "the boundary", BOUNDARIES) != "unbounded":
            raise InputError(f"a row with a {boundary} boundary needs a width")
        return cls.from_setup(Setup.from_cells([1], rule, boundary, width), device, comm)

    @classmethod
    def random(
        cls,
        width: int,
        density: float = 0.5,
        seed: int | None = None,
        *,
        starts: int | None = None,
        rule: Rules = 30,
        boundary: str = "torus",
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> Self:
        """A random row, or a batch of `starts`, the same on every device. See `seed`."""
        refuse_a_table(rule)
        setup = Setup.random(width, density, seed, starts, rule, boundary, Team(comm))
        return cls.from_setup(setup, device, comm)

    @classmethod
    def load(
        cls, path: PathLike, *, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        """From a checkpoint."""
        automaton, team = cls.__new__(cls), Team(comm)
        with checkpoint.reading(as_path(path), files.KIND) as reader:
            automaton._setup = setup = files.stored_setup(reader)
            automaton._rows = files.stored_rows(reader, setup, device_for_job(device, team), team)
        return automaton

    @classmethod
    def from_setup(
        cls, setup: Setup, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        automaton = cls.__new__(cls)
        automaton._begin(setup, device, comm)
        return automaton

    def _begin(
        self, setup: Setup, device: str | Device | None, comm: Communicator, from_gpu: bool = False
    ) -> None:
        self._setup, team = setup.without_cells(), Team(comm)
        rules, chosen = setup.rule_of_each_row(), device_for_job(device, team, not from_gpu)
        self._rows = Rows(chosen, rules, setup.boundary, setup.width, team=team)
        own, starts = self._rows.share, setup.starts
        for first in range(own.start // starts * starts, own.stop, starts):  # each rule's rows
            part = range(max(own.start - first, 0), min(own.stop - first, starts))
            setup.fill(self._rows.grid, part, first + part.start - own.start)

    @property
    def rule(self) -> int | list[int]:
        return self._setup.rules.tolist()  # type: ignore[no-any-return]

    @property
    def boundary(self) -> str:
        return self._rows.boundary

    @property
    def seed(self) -> int | None:
        """The seed of a random start, given or drawn."""
        return self._setup.seed

    @property
    def device(self) -> str:
        return self._rows.device.name

    @property
    def generation(self) -> int:
        return self._rows.generation

    @property
    def columns(self) -> range:
        """Those that the row covers. An unbounded row gains one a step on each side."""
        return self._rows.columns()

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `to_numpy`: the batch's axes, then the width."""
        return (*self._setup.batch_shape, self.width)

    @property
    def population(self) -> Any:
        """An int or, for a batch, an array."""
        return self._per_row(self._rows.grid.row_counts(self._rows.region()))

    def prepare(self, generations: int) -> Self:
        """Move now to the device that a run that long would take, as before timing it."""
        self._rows.expect(_count(generations))
        return self

    def step(self, generations: int = 1, progress: Progress = None) -> Self:
        """Advance, keeping no history.

        `progress` is told several times a second how many of the generations are done. If it
        raises, or on Ctrl-C, the rows are left whole at `generation`.
        """
        self._rows.advance(_count(generations), progress)
        return self

    def to_numpy(self, columns: range | None = None) -> NDArray[np.uint8]:
        """The cells, as uint8."""
        region = self._rows.region(self._columns(0, columns, recorded=False))
        check_host_room("an array of those cells", 2 * len(self._rows.all_rules) * region.columns)
        cells = self._rows.team.joined(self._rows.grid.cells(region))
        return cells.reshape(*self._setup.batch_shape, -1)

    def to_array(self, columns: range | None = None) -> Array:
        """As `to_numpy`; but on CUDA, a CuPy array that is made there."""
        if (device := self._lender()) is None:
            return self.to_numpy(columns)
        region = self._rows.region(self._columns(0, columns, recorded=False))
        shape = (*self._setup.batch_shape, region.columns)
        return cells_on(device, [Window(region, self._rows.grid, region)], region, shape)

    def _lender(self) -> KernelDevice | None:
        if self._rows.device is UNDECIDED and (gpu := lender(open_device(), self._rows.team)):
            self._rows.move_to(gpu)
        return lender(self._rows.device, self._rows.team)

    def history(
        self,
        generations: int,
        columns: range | None = None,
        progress: Progress = None,
        *,
        on_device: bool = False,
        journal: Journal | None = None,
    ) -> Array:
        """Advance, and return the cells now and after each step, with time as the first axis.

        With `on_device`, on CUDA, they are a CuPy array. A job gives its `journal`.
        """
        columns = self._columns(generations := _count(generations), columns)
        if on_device and (device := self._lender()):
            rows, shape = (
                len(self._rows.rules),
                (generations + 1, *self._setup.batch_shape, len(columns)),
            )
            windows = (
                Window(
                    Region(excerpt.first * rows, 0, *excerpt.region.shape),
                    excerpt.grid,
                    excerpt.region,
                )
                for excerpt in self._rows.recorded(generations, columns, report=progress)
            )
            return cells_on(device, windows, Region(0, 0, shape[0] * rows, len(columns)), shape)
        strips = history_strips(self._rows, generations, columns, progress, journal or Journal())
        return self._gathered(strips, generations, np.uint8, len(columns))

    def column(
        self, generations: int, x: int | None = None, progress: Progress = None
    ) -> NDArray[np.uint8]:
        """As `history`, for one column: by default the start's centre."""
        x = self._rows.start_width // 2 if x is None else whole_number(x, "x", -(2**63))
        cells: NDArray[np.uint8] = self.history(generations, range(x, x + 1), progress)[..., 0]
        return cells

    def populations(self, generations: int, progress: Progress = None) -> NDArray[np.int64]:
        """As `history`, for the number of live cells."""
        columns = self._columns(generations := _count(generations), None)
        strips = population_strips(self._rows, generations, columns, progress, Journal())
        return self._gathered((counts for counts, _ in strips), generations, np.int64)

    def densities(self, generations: int, progress: Progress = None) -> NDArray[np.float64]:
        """As `history`, for the share of the cells that are alive."""
        columns = self._columns(generations := _count(generations), None)
        strips = population_strips(self._rows, generations, columns, progress, Journal())
        return self._gathered((counts / cells for counts, cells in strips), generations, np.float64)

    def save_history(
        self,
        path: PathLike,
        generations: int,
        columns: range | None = None,
        scale: float | None = None,
        progress: Progress = None,
        *,
        journal: Journal | None = None,
    ) -> None:
        """Advance, and stream the history to .png, .tif or .npy, or its densities to .csv.

        `scale` is a picture's pixels a cell, such as 4 or 1/16. A batch's picture is an atlas.
        """
        columns = self._columns(generations := _count(generations), columns)
        output = Output(path, self._setup, generations, columns, scale, self._rows.team)
        output.write(self._rows, progress, journal or Journal())

    def save(self, path: PathLike) -> None:
        """Write the rows as they are now to a checkpoint: .ckpt or .npz."""
        if (path := as_path(path)).suffix.lower() not in checkpoint.SUFFIXES:
            raise InputError(f"cannot write {path}: save writes .ckpt or .npz; see save_history")
        with checkpoint.writing(path, files.KIND, self._rows.team) as writer:
            self.store(writer)

    def store(self, writer: checkpoint.Writer) -> None:
        """Put the rows in a checkpoint that is being written."""
        files.store(writer, self._setup, self._rows)

    def block_entropy(self, length: int = 8) -> Any:
        """The Shannon entropy, in bits, of the blocks of `length` cells in the row as it is now."""
        length = analysis.checked_length(length, self.width)
        return self._per_row(analysis.block_entropies(self._rows, length))

    def find_cycle(self, limit: int = analysis.USUAL_LIMIT, progress: Progress = None) -> Any:
        """The Cycle that the row falls into from now, or None. A batch gives lists of them.

        It finds any whose transient and steps are both within `limit`, and does not advance.
        `progress` is told how much is done, of twice `limit` for each row.
        """
        limit = analysis.checked_limit(limit)
        found: list[analysis.Cycle | None] = []

        rounds = Rounds(self._rows.team, reporting(progress))

        def report(searched: int) -> None:
            rounds.tell(len(found) * 2 * limit + searched)

        for row in range(len(self._rows.rules)):
            report(0)
            found.append(analysis.find_cycle(self._rows.copy(row), limit, report))
        rounds.finish(len(found) * 2 * limit)
        everyone = self._rows.team.joined(np.fromiter(found, object))
        return everyone.reshape(self._setup.batch_shape).tolist()

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the packed cells, and get buffers of their own."""
        words = self._rows.team.joined(self._rows.grid.read(self._rows.region()))
        device = name_to_keep(self._rows.device)
        return self._setup, self._rows.all_rules, self.generation, words, device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._setup, rules, generation, words, device = state
        boundary, width = self._setup.boundary, self._setup.width
        self._rows = Rows(device_for_job(device, ALONE), rules, boundary, width, generation)
        self._rows.grid.write(self._rows.region(), words)

    def __repr__(self) -> str:
        rules = self._setup.rules
        return (
            f"<ECA {f'{rules.size} rules' if rules.ndim else f'rule {rules}'}, shape {self.shape}, "
            f"{self.boundary}, generation {self.generation}, on {self.device}>"
        )

    def _per_row(self, own: NDArray[Any]) -> Any:
        values = self._rows.team.joined(own)
        return values.reshape(self._setup.batch_shape) if self._setup.batch_shape else values.item()

    def _columns(self, generations: int, columns: range | None, recorded: bool = True) -> range:
        """By default, those after that many more generations. A recording may show background."""
        covered = self._rows.columns(self.generation + generations)
        if columns is None:
            return covered
        if not isinstance(columns, range) or columns.step != 1 or columns.start >= columns.stop:
            raise InputError(f"columns must be a range such as range(100, 200), not {columns!r}")
        for edge in columns.start, columns.stop:
            whole_number(edge, "a column", -(2**61), 2**61)
        outside = columns.start < covered.start or columns.stop > covered.stop
        if outside and not (recorded and self.boundary == "unbounded"):
            raise InputError(
                f"columns {columns.start:,} to {columns.stop - 1:,} are not all in the row, which "
                f"runs from {covered.start:,} to {covered.stop - 1:,}"
            )
        return columns

    def _gathered(
        self, strips: Iterable[NDArray[Any]], generations: int, dtype: DTypeLike, *last_axis: int
    ) -> NDArray[Any]:
        shape = (generations + 1, *self._setup.batch_shape, *last_axis)
        # The rest of the memory is for the strips, and for whatever is done with the result.
        if (size := math.prod(shape) * np.dtype(dtype).itemsize) > (room := HOST.memory() // 2):
            raise CapacityError(
                f"that history needs {format_bytes(size)}, and the limit here is "
                f"{format_bytes(room)}"
                + advice(
                    python="save_history streams it to a picture or a file, `columns` and `column` "
                    "keep a part of it, and `step` keeps none",
                    command="write it to a file with -o",
                )
            )
        result, top = np.empty(shape, dtype), 0
        for excerpt in strips:
            result[top : top + len(excerpt)] = excerpt.reshape(-1, *shape[1:])
            top += len(excerpt)
        return result


def _count(generations: int) -> int:
    return whole_number(generations, "generations", 0, MOST_GENERATIONS)
