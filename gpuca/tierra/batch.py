"""The public class."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpuca import checkpoint
from gpuca.devices import UNDECIDED, Device, lender, name_to_keep, named_device, open_device
from gpuca.devices.arrays import Array
from gpuca.errors import InputError
from gpuca.output import PathLike, as_path, checked_suffix
from gpuca.pacing import Progress, reporting
from gpuca.quantities import counted, exactly, whole_number
from gpuca.scope import scope, working
from gpuca.team import ALONE, Communicator, Team
from gpuca.tierra import placing, storing
from gpuca.tierra.genebank import Genebank
from gpuca.tierra.genome import Genome
from gpuca.tierra.inspection import cells_of, genome_at, memory_of, memory_on
from gpuca.tierra.parameters import STOCK, Given, ReadOnly, is_list
from gpuca.tierra.report import check_report
from gpuca.tierra.runner import Runner, Snapshot
from gpuca.tierra.saving import write_figures
from gpuca.tierra.setup import Seed, Setup
from gpuca.tierra.shared_runner import SharedRunner
from gpuca.tierra.soup_in import read_soup_in
from gpuca.tierra.state import CELL, MILLION, RUNNING

FOR_EVER = 2**62

_STATUS = np.array(["running", "dropped dead", "starved"])


class Tierra:
    """A batch of independent Tierra soups.

    `seed`, any value in `params`, `params` itself and `inoculum` may each be a list with one
    entry a soup. `soups` is then their length unless given, and otherwise 1.
    With `comm`, an MPI communicator, its processes share the soups and must all make each call.
    """

    def __init__(
        self,
        soups: int | None = None,
        seed: Seed = None,
        params: Given | None = None,
        inoculum: object = None,
        device: str | Device | None = None,
        *,
        comm: Communicator = None,
    ) -> None:
        with working(Team(comm)):
            self._start(Setup.checked(soups, seed, params, inoculum, STOCK), device, Runner)

    @classmethod
    def load(
        cls,
        path: PathLike,
        soups: int | None = None,
        seed: Seed = None,
        params: Given | None = None,
        inoculum: object = None,
        device: str | Device | None = None,
        *,
        comm: Communicator = None,
    ) -> Self:
        """Go on from a checkpoint; or start from a soup_in, which the other arguments override."""
        batch = cls.__new__(cls)
        with working(Team(comm)):
            if not checkpoint.is_checkpoint(path := as_path(path)):
                file = read_soup_in(path)
                inoculum = file.inoculum if inoculum is None else inoculum
                batch._start(
                    Setup.checked(soups, seed, params, inoculum, file.values), device, Runner
                )
            elif params or any(each is not None for each in (soups, seed, inoculum)):
                raise InputError(f"{path} is a checkpoint, whose soups and parameters are fixed")
            else:
                with checkpoint.reading(path, storing.KIND) as reader:
                    batch._restore(reader, device)
        return batch

    def _start(
        self, setup: Setup, device: str | Device | None, make: Callable[[Setup, Device], Runner]
    ) -> None:
        team = scope().team
        own = setup.part(team.share(len(setup), "soups"))
        named = named_device(device)
        chosen, self._may_learn = (
            named or placing.first_device(len(own)),
            not named and team.size == 1,
        )
        self._setup, self._runner = setup, SharedRunner(setup, team, make(own, chosen))

    @property
    def _device(self) -> Device:
        return self._runner.own.device

    def _move_to(self, device: Device) -> None:
        runner = self._runner
        if device.name == runner.own.device.name:
            runner.own.device = device
        else:
            runner.replace(Runner(self._setup, device, runner.own.snapshot()))

    def _restore(self, reader: checkpoint.Reader, device: str | Device | None) -> None:
        setup = storing.stored_setup(reader)
        share = scope().team.share(len(setup), "soups")
        self._start(setup, device, partial(storing.stored_runner, reader, share))

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the soups, and get buffers of their own."""
        runner = self._runner
        bodies = [runner.read(soup) for soup in range(len(self))]
        return (
            self._setup,
            name_to_keep(self._device),
            deepcopy(Snapshot(runner.records, runner.figures.of_each_soup(), bodies)),
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        setup, device, snapshot = state
        with working(ALONE):
            self._start(setup, device, partial(Runner, snapshot=snapshot))

    def __len__(self) -> int:
        return len(self._setup)

    def __repr__(self) -> str:
        return (
            f"<Tierra: {counted(len(self), 'soup')}, up to {self._runner.clocks.max():,} "
            f"instructions, on {self.device}>"
        )

    @property
    def device(self) -> str:
        return self._device.name

    @property
    def seed(self) -> int | None:
        """The batch's seed, given or drawn; None if each soup was given its own."""
        return self._setup.seed

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """Each soup's own seed. `seed=[seeds[i]]` runs soup i again by itself."""
        return np.broadcast_to(self._setup.seeds, len(self))  # which cannot be written to

    @property
    def params(self) -> Mapping[str, NDArray[Any]]:
        """Every parameter that has an effect, with one value a soup."""
        return ReadOnly(self._setup.parameters)

    @property
    def varied(self) -> Mapping[str, NDArray[Any]]:
        """Those of `params` that differ between soups."""
        return ReadOnly(self._setup.varied)

    @property
    def genebank(self) -> Genebank:
        """The genotypes of a batch that was started with GeneBnker, or with any Watch parameter."""
        return Genebank(self._setup, self._runner)

    @property
    def frozen(self) -> NDArray[np.bool_]:
        """Which soups will run no more. `status` says why."""
        frozen: NDArray[np.bool_] = self._runner.records["ending"] != RUNNING
        return frozen

    @property
    def status(self) -> NDArray[np.str_]:
        """For each soup, "running", "dropped dead" (see DropDead) or "starved" of slices."""
        status: NDArray[np.str_] = _STATUS[self._runner.records["ending"]]
        return status

    def prepare(self, instructions: int) -> Self:
        """Move now to the device that a run that long would take, as before timing it."""
        each = whole_number(instructions, "the number of instructions", 0, 2 * FOR_EVER)
        if self._device is UNDECIDED and not self._runner.is_running:
            self._move_to(placing.device_for(len(self), len(self) * each))
        return self

    def run(
        self,
        instructions: int | None = None,
        progress: Progress = None,
        *,
        until: int | Sequence[int] | None = None,
    ) -> Self:
        """Run exactly that many more instructions in each soup; with no count, until `alive`.

        `progress` is told now and then how many have been run, on average. If it raises, or on
        Ctrl-C, every soup is left whole, though some may be ahead. `until`, a count from the
        start, brings them level; it may also be a list with one count a soup.
        """
        report = reporting(progress)
        before, generations = self._runner.clocks.copy(), np.full(len(self), np.inf)
        if instructions is not None and until is not None:
            raise InputError("give either a number of instructions or `until`")
        if until is not None:
            given = (
                exactly(len(self), until, "until has one count a soup")
                if is_list(until)
                else [until]
            )
            goals = np.broadcast_to(
                [whole_number(n, "until", 0, FOR_EVER) for n in given], len(self)
            )
        elif instructions is not None:
            goals = before + whole_number(instructions, "the number of instructions", 0, FOR_EVER)
        elif (alive := self._setup.parameters["alive"]).all():
            by_generation = self._setup.parameters["AliveGen"] == 1
            goals = np.where(by_generation, FOR_EVER, alive * MILLION)
            generations[by_generation] = alive[by_generation]
        else:
            raise InputError("alive is 0, which is for ever; give a number of instructions to run")

        self.prepare(int(np.maximum(goals - before, 0).mean()))
        self._runner.run(goals, generations, lambda done: report(done // len(self)))
        if self._device is UNDECIDED:
            placing.count_on_numpy(int((self._runner.clocks - before).sum()))
        elif self._may_learn:
            placing.learn_from(self._device)
        return self

    def stats(self) -> dict[str, NDArray[Any]]:
        """Tierra's figures now, under its own names, with one value a soup."""
        return self._runner.figures.latest()

    def history(self) -> dict[str, NDArray[Any]]:
        """The figures at each million instructions, shaped (soups, millions).

        Marks that a soup has not reached are masked.
        """
        return self._runner.figures.history()

    def memory(self, soup: int = 0, *, on_device: bool = False) -> Array:
        """The opcode at each address of a soup. With `on_device`, on CUDA, as a CuPy array."""
        if on_device and self._device is UNDECIDED and (gpu := lender(open_device(), ALONE)):
            memory = memory_of(*self._state(soup))
            return gpu.lend(gpu.buffer_from(memory), memory.shape, memory.dtype)
        if on_device and (device := lender(self._device, self._runner.team)):
            index = self._setup.index(soup)
            arena = self._runner.own.waves.bring_in(index).arena
            return memory_on(device, self._runner.records[index], arena)
        return memory_of(*self._state(soup))

    def cells(self, soup: int = 0) -> NDArray[np.void]:
        """A soup's living cells as a structured array, in the slicer's order."""
        return cells_of(*self._state(soup))

    def genome_at(self, address: int, soup: int = 0) -> Genome | None:
        """The code, as it is now, of the cell that has that address."""
        return genome_at(*self._state(soup), whole_number(address, "the address"))

    def size_histogram(self, soup: int | None = None) -> dict[int, int]:
        """Living cells by size, in one soup or in all."""
        cells: Counter[int] = Counter()
        for each in range(len(self)) if soup is None else [self._setup.index(soup)]:
            cells.update(self._runner.read(each, "cells").view(CELL)["size"].tolist())
        return {size: cells[size] for size in sorted(cells) if size}

    def memory_histogram(self, soup: int | None = None) -> dict[int, int]:
        """The addresses that they take, likewise."""
        return {size: size * cells for size, cells in self.size_histogram(soup).items()}

    def inoculum(self, soup: int = 0) -> list[tuple[int, Genome]]:
        """The genomes that a soup started with, each after its address."""
        return list(self._setup.starts[self._setup.start_of[self._setup.index(soup)]].placed)

    def save(self, path: PathLike) -> None:
        """Write the history as .csv, with a row for each soup and million; or a checkpoint."""
        suffix = checked_suffix("write", path := as_path(path), [".csv", *checkpoint.SUFFIXES])
        with working(self._runner.team):
            if suffix == ".csv":
                write_figures(path, self._setup, self._runner.figures)
            else:
                with checkpoint.writing(path, storing.KIND) as writer:
                    self.store(writer)

    def store(self, writer: checkpoint.Writer) -> None:
        """Put the soups in a checkpoint that is being written."""
        storing.store(writer, self._setup, self._runner)

    def save_report(self, path: PathLike, soup: int = 0) -> None:
        """Write one HTML page about the run so far, with a map of one soup's memory."""
        check_report(path)
        from gpuca.tierra.report.page import write_report  # Matplotlib is an extra

        with working(self._runner.team):
            write_report(as_path(path), self, self._setup.index(soup))

    def _state(self, soup: int) -> tuple[np.void, NDArray[np.uint8]]:
        index = self._setup.index(soup)
        return self._runner.records[index], self._runner.read(index)
