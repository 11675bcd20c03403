"""The public class."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuca import checkpoint
from gpuca.bits.exporting import Exported, cells_on
from gpuca.bits.stored import Window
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
from gpuca.eca import cycles, entropy, storing
from gpuca.eca.diagram import history_strips
from gpuca.eca.engine import BOUNDARIES
from gpuca.eca.populations import population_strips
from gpuca.eca.rows import Rows
from gpuca.eca.rule import refuse_a_table
from gpuca.eca.saving import Output
from gpuca.eca.start import RowsLike, Rules, Start
from gpuca.errors import CapacityError, InputError, advice
from gpuca.output import PathLike, as_path
from gpuca.pacing import Progress, reporting
from gpuca.quantities import format_bytes, one_of, whole_number
from gpuca.region import Region
from gpuca.scope import working
from gpuca.team import Communicator, Rounds, Team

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
        self._begin(Start.from_cells(cells, rule, boundary), device, comm, is_on_cuda(cells))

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
        return cls.from_start(Start.from_cells([1], rule, boundary, width), device, comm)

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
        with working(Team(comm)):
            start = Start.random(width, density, seed, starts, rule, boundary)
        return cls.from_start(start, device, comm)

    @classmethod
    def load(
        cls, path: PathLike, *, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        """From a checkpoint."""
        automaton = cls.__new__(cls)
        with working(team := Team(comm)), checkpoint.reading(as_path(path), storing.KIND) as reader:
            automaton._plan, automaton._seed = storing.stored_plan(reader), reader.facts["seed"]
            automaton._rows = storing.stored_rows(
                reader, automaton._plan, device_for_job(device), team
            )
        return automaton

    @classmethod
    def from_start(
        cls, start: Start, device: str | Device | None = None, comm: Communicator = None
    ) -> Self:
        automaton = cls.__new__(cls)
        automaton._begin(start, device, comm)
        return automaton

    def _begin(
        self, start: Start, device: str | Device | None, comm: Communicator, from_gpu: bool = False
    ) -> None:
        self._plan, self._seed = plan, _ = start.plan, start.seed
        with working(team := Team(comm)):
            rules, chosen = plan.rule_of_each_row(), device_for_job(device, not from_gpu)
        self._rows = Rows(chosen, rules, plan.boundary, plan.width, team=team)
        own, starts = self._rows.share, plan.starts
        for first in range(own.start // starts * starts, own.stop, starts):  # each rule's rows
            part = range(max(own.start - first, 0), min(own.stop - first, starts))
            start.fill(self._rows.grid, part, first + part.start - own.start)

    @property
    def rule(self) -> int | list[int]:
        return self._plan.rules.tolist()  # type: ignore[no-any-return]

    @property
    def boundary(self) -> str:
        return self._rows.boundary

    @property
    def seed(self) -> int | None:
        """The seed of a random start, given or drawn."""
        return self._seed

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
        return (*self._plan.batch_shape, self.width)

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
        return cells.reshape(*self._plan.batch_shape, -1)

    def to_array(self, columns: range | None = None) -> Array:
        """As `to_numpy`; but on CUDA, a CuPy array that is made there."""
        if (device := self._lender()) is None:
            return self.to_numpy(columns)
        region = self._rows.region(self._columns(0, columns, recorded=False))
        shape = (*self._plan.batch_shape, region.columns)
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
    ) -> Array:
        """Advance, and return the cells now and after each step, with time as the first axis.

        With `on_device`, on CUDA, they are a CuPy array.
        """
        columns = self._columns(generations := _count(generations), columns)
        if on_device and (device := self._lender()):
            rows, shape = (
                len(self._rows.rules),
                (generations + 1, *self._plan.batch_shape, len(columns)),
            )
            windows = (
                Window(Region(strip.first * rows, 0, *strip.region.shape), strip.grid, strip.region)
                for strip in self._rows.recorded(generations, columns, report=progress)
            )
            return cells_on(device, windows, Region(0, 0, shape[0] * rows, len(columns)), shape)
        strips = history_strips(self._rows, generations, columns, progress)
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
        strips = population_strips(self._rows, generations, columns, progress)
        return self._gathered((counts for counts, _ in strips), generations, np.int64)

    def densities(self, generations: int, progress: Progress = None) -> NDArray[np.float64]:
        """As `history`, for the share of the cells that are alive."""
        columns = self._columns(generations := _count(generations), None)
        strips = population_strips(self._rows, generations, columns, progress)
        return self._gathered((counts / cells for counts, cells in strips), generations, np.float64)

    def save_history(
        self,
        path: PathLike,
        generations: int,
        columns: range | None = None,
        scale: float | None = None,
        progress: Progress = None,
    ) -> None:
        """Advance, and stream the history to .png, .tif or .npy, or its densities to .csv.

        `scale` is a picture's pixels a cell, such as 4 or 1/16. A batch's picture is an atlas.
        """
        columns = self._columns(generations := _count(generations), columns)
        with working(self._rows.team):
            Output(path, self._plan, generations, columns, scale).write(self._rows, progress)

    def save(self, path: PathLike) -> None:
        """Write the rows as they are now to a checkpoint: .ckpt or .npz."""
        if (path := as_path(path)).suffix.lower() not in checkpoint.SUFFIXES:
            raise InputError(f"cannot write {path}: save writes .ckpt or .npz; see save_history")
        with working(self._rows.team), checkpoint.writing(path, storing.KIND) as writer:
            self.store(writer)

    def store(self, writer: checkpoint.Writer) -> None:
        """Put the rows in a checkpoint that is being written."""
        storing.store(writer, self._plan, self._seed, self._rows)

    def block_entropy(self, length: int = 8) -> Any:
        """The Shannon entropy, in bits, of the blocks of `length` cells in the row as it is now."""
        length = entropy.checked_length(length, self.width)
        return self._per_row(entropy.block_entropies(self._rows, length))

    def find_cycle(self, limit: int = cycles.USUAL_LIMIT, progress: Progress = None) -> Any:
        """The Cycle that the row falls into from now, or None. A batch gives lists of them.

        It finds any whose transient and steps are both within `limit`, and does not advance.
        `progress` is told how much is done, of twice `limit` for each row.
        """
        limit = whole_number(limit, "the limit", 1, 2**58)
        found: list[cycles.Cycle | None] = []

        rounds = Rounds(self._rows.team, reporting(progress))

        def report(searched: int) -> None:
            rounds.tell(len(found) * 2 * limit + searched)

        for row in range(len(self._rows.rules)):
            report(0)
            found.append(cycles.find_cycle(self._rows.copy(row), limit, report))
        rounds.finish(len(found) * 2 * limit)
        everyone = self._rows.team.joined(np.fromiter(found, object))
        return everyone.reshape(self._plan.batch_shape).tolist()

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the packed cells, and get buffers of their own."""
        words = self._rows.team.joined(self._rows.grid.read(self._rows.region()))
        device = name_to_keep(self._rows.device)
        return self._plan, self._seed, self._rows.all_rules, self.generation, words, device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._plan, self._seed, rules, generation, words, device = state
        boundary, width = self._plan.boundary, self._plan.width
        self._rows = Rows(device_for_job(device), rules, boundary, width, generation)
        self._rows.grid.write(self._rows.region(), words)

    def __repr__(self) -> str:
        rules = self._plan.rules
        return (
            f"<ECA {f'{rules.size} rules' if rules.ndim else f'rule {rules}'}, shape {self.shape}, "
            f"{self.boundary}, generation {self.generation}, on {self.device}>"
        )

    def _per_row(self, own: NDArray[Any]) -> Any:
        values = self._rows.team.joined(own)
        return values.reshape(self._plan.batch_shape) if self._plan.batch_shape else values.item()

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
        shape = (generations + 1, *self._plan.batch_shape, *last_axis)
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
        for strip in strips:
            result[top : top + len(strip)] = strip.reshape(-1, *shape[1:])
            top += len(strip)
        return result


def _count(generations: int) -> int:
    return whole_number(generations, "generations", 0, MOST_GENERATIONS)
