"""The public class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpuca.core.files import PathLike, as_path, checked_suffix
from gpuca.core.pacing import Progress, reporting
from gpuca.core.quantities import counted, exactly, whole_number
from gpuca.core.team import ALONE, Communicator, Team
from gpuca.devices import Device, name_to_keep
from gpuca.devices.arrays import Array
from gpuca.errors import InputError
from gpuca.jobs import checkpoint
from gpuca.tierra.files import state, write_figures
from gpuca.tierra.genebank import Genebank
from gpuca.tierra.genomes import Genome
from gpuca.tierra.report import check_report
from gpuca.tierra.runtime import FOR_EVER, Soups
from gpuca.tierra.runtime.cells import cells_of, genome_at
from gpuca.tierra.runtime.runner import Runner, Snapshot
from gpuca.tierra.settings import Seed, Setup
from gpuca.tierra.settings.parameters import STOCK, Given, ReadOnly, is_list
from gpuca.tierra.settings.soup_in import read_soup_in
from gpuca.tierra.state import CELL, MILLION, RUNNING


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
        team = Team(comm)
        self._soups = Soups(Setup.checked(soups, seed, params, inoculum, STOCK, team), device, team)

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
        batch, team = cls.__new__(cls), Team(comm)
        if not checkpoint.is_checkpoint(path := as_path(path)):
            file = read_soup_in(path)
            inoculum = file.inoculum if inoculum is None else inoculum
            setup = Setup.checked(soups, seed, params, inoculum, file.values, team)
            batch._soups = Soups(setup, device, team)
        elif params or any(each is not None for each in (soups, seed, inoculum)):
            raise InputError(f"{path} is a checkpoint, whose soups and parameters are fixed")
        else:
            with checkpoint.reading(path, state.KIND) as reader:
                setup = state.stored_setup(reader)
                make = partial(state.stored_runner, reader, team.share(len(setup), "soups"))
                batch._soups = Soups(setup, device, team, make)
        return batch

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the soups, and get buffers of their own."""
        soups = self._soups
        bodies = [soups.read(soup) for soup in range(len(self))]
        return (
            self._setup,
            name_to_keep(self._soups.device),
            deepcopy(Snapshot(soups.records, soups.figures.of_each_soup(), bodies)),
        )

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        setup, device, snapshot = pickled
        self._soups = Soups(setup, device, ALONE, partial(Runner, snapshot=snapshot))

    @property
    def _setup(self) -> Setup:
        return self._soups.setup

    def __len__(self) -> int:
        return len(self._setup)

    def __repr__(self) -> str:
        return (
            f"<Tierra: {counted(len(self), 'soup')}, up to {self._soups.clocks.max():,} "
            f"instructions, on {self.device}>"
        )

    @property
    def device(self) -> str:
        return self._soups.device.name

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
        return Genebank(self._soups)

    @property
    def frozen(self) -> NDArray[np.bool_]:
        """Which soups will run no more. `status` says why."""
        frozen: NDArray[np.bool_] = self._soups.records["ending"] != RUNNING
        return frozen

    @property
    def status(self) -> NDArray[np.str_]:
        """For each soup, "running", "dropped dead" (see DropDead) or "starved" of slices."""
        return self._soups.status

    def prepare(self, instructions: int) -> Self:
        """Move now to the device that a run that long would take, as before timing it."""
        each = whole_number(instructions, "the number of instructions", 0, 2 * FOR_EVER)
        self._soups.prepare(each)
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
        before, generations = self._soups.clocks.copy(), np.full(len(self), np.inf)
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

        self._soups.run(goals, generations, lambda done: report(done // len(self)))
        return self

    def stats(self) -> dict[str, NDArray[Any]]:
        """Tierra's figures now, under its own names, with one value a soup."""
        return self._soups.figures.latest()

    def history(self) -> dict[str, NDArray[Any]]:
        """The figures at each million instructions, shaped (soups, millions).

        Marks that a soup has not reached are masked.
        """
        return self._soups.figures.history()

    def memory(self, soup: int = 0, *, on_device: bool = False) -> Array:
        """The opcode at each address of a soup. With `on_device`, on CUDA, as a CuPy array."""
        return self._soups.memory(soup, on_device)

    def cells(self, soup: int = 0) -> NDArray[np.void]:
        """A soup's living cells as a structured array, in the slicer's order."""
        return cells_of(*self._soups.state(soup))

    def genome_at(self, address: int, soup: int = 0) -> Genome | None:
        """The code, as it is now, of the cell that has that address."""
        return genome_at(*self._soups.state(soup), whole_number(address, "the address"))

    def size_histogram(self, soup: int | None = None) -> dict[int, int]:
        """Living cells by size, in one soup or in all."""
        cells: Counter[int] = Counter()
        for each in range(len(self)) if soup is None else [self._setup.index(soup)]:
            cells.update(self._soups.read(each, "cells").view(CELL)["size"].tolist())
        return {size: cells[size] for size in sorted(cells) if size}

    def memory_histogram(self, soup: int | None = None) -> dict[int, int]:
        """The addresses that they take, likewise."""
        return {size: size * cells for size, cells in self.size_histogram(soup).items()}

    def inoculum(self, soup: int = 0) -> list[tuple[int, Genome]]:
        """The genomes that a soup started with, each after its address."""
        return list(self._setup.inoculum(soup))

    def save(self, path: PathLike) -> None:
        """Write the history as .csv, with a row for each soup and million; or a checkpoint."""
        suffix = checked_suffix("write", path := as_path(path), [".csv", *checkpoint.SUFFIXES])
        if suffix == ".csv":
            write_figures(path, self._soups)
        else:
            with checkpoint.writing(path, state.KIND, self._soups.team) as writer:
                self.store(writer)

    def store(self, writer: checkpoint.Writer) -> None:
        """Put the soups in a checkpoint that is being written."""
        state.store(writer, self._soups)

    def save_report(self, path: PathLike, soup: int = 0) -> None:
        """Write one HTML page about the run so far, with a map of one soup's memory."""
        check_report(path, self._soups.team)
        from gpuca.tierra.report.page import write_report

        write_report(as_path(path), self._soups, self._setup.index(soup))
