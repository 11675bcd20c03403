"""A batch while it runs: on which device its soups are, and in which process of a team."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gpuca.core.pacing import Report
from gpuca.core.team import ALONE, Rounds, Team
from gpuca.devices import UNDECIDED, Device, lender, named_device, open_device
from gpuca.devices.arrays import Array
from gpuca.tierra.runtime import placement
from gpuca.tierra.runtime.cells import memory_of, memory_on
from gpuca.tierra.runtime.figures import Figures
from gpuca.tierra.runtime.runner import Clocks, Runner
from gpuca.tierra.settings import Setup
from gpuca.tierra.state import Bytes, Records

FOR_EVER = 2**62
_STATUS = np.array(["running", "dropped dead", "starved"])


class Soups:
    """It answers for all of them, and its `runner` has this process's `share`."""

    def __init__(
        self,
        setup: Setup,
        device: str | Device | None,
        team: Team,
        make: Callable[[Setup, Device], Runner] = Runner,
    ) -> None:
        self.setup, self.team, self._shares = setup, team, team.shares(len(setup), "soups")
        self.share, named = self._shares[team.rank], named_device(device, team)
        chosen = named or placement.first_device(len(self.share), team)
        self.runner = make(setup.part(self.share), chosen)
        self._may_learn, self._is_running = not named and team.size == 1, False

    @property
    def device(self) -> Device:
        return self.runner.device

    @cached_property
    def records(self) -> Records:
        return self.team.joined(self.runner.records)

    @cached_property
    def figures(self) -> Figures:
        if self.team.size == 1:
            return self.runner.figures
        parts = self.team.each(self.runner.figures.of_each_soup())
        return Figures(self.records, self.setup.parameters, [rows for own in parts for rows in own])

    @property
    def clocks(self) -> Clocks:
        clocks: Clocks = self.records["clock"].view(np.int64)
        return clocks

    @property
    def status(self) -> NDArray[np.str_]:
        status: NDArray[np.str_] = _STATUS[self.records["ending"]]
        return status

    def read(self, soup: int, part: str | None = None) -> Bytes:
        """A soup's body, or one part of it."""
        rank = next(rank for rank, share in enumerate(self._shares) if soup in share)
        return self.team.from_one(partial(self.runner.read, soup - self.share.start, part), rank)

    def state(self, soup: int) -> tuple[np.void, Bytes]:
        """Its record and its body. The number is checked, and may count from the end."""
        index = self.setup.index(soup)
        return self.records[index], self.read(index)

    def memory(self, soup: int, on_device: bool) -> Array:
        if on_device and self.device is UNDECIDED and (gpu := lender(open_device(), ALONE)):
            memory = memory_of(*self.state(soup))
            return gpu.lend(gpu.buffer_from(memory), memory.shape, memory.dtype)
        if on_device and (device := lender(self.device, self.team)):
            arena = self.runner.arena_on_device(index := self.setup.index(soup))
            return memory_on(device, self.records[index], arena)
        return memory_of(*self.state(soup))

    def prepare(self, instructions: int) -> None:
        """Move to the device that suits that many more each. A run under way cannot move."""
        if self.device is UNDECIDED and not self._is_running:
            device = placement.device_for(len(self.setup), len(self.setup) * instructions)
            if device.name == self.device.name:
                self.runner.device = device
            else:
                self.runner = Runner(self.setup, device, self.runner.snapshot())
                self._forget()

    def run(self, goals: Clocks, generations: NDArray[np.float64], report: Report) -> None:
        """As `Runner.run`. `report` is told how many instructions have been run in all."""

        def tell(done: int) -> None:
            self._forget()
            report(done)

        def done() -> int:
            return int(runner.clocks.sum()) - before

        self.prepare(int(np.maximum(goals - self.clocks, 0).mean()))
        runner, share = self.runner, slice(self.share.start, self.share.stop)
        rounds, before = Rounds(self.team, tell), int(runner.clocks.sum())
        was_running, self._is_running = self._is_running, True
        try:
            runner.run(goals[share], generations[share], lambda: rounds.tell(done()))
            rounds.finish(done())
        finally:
            self._is_running = was_running
            self._forget()
        if self.device is UNDECIDED:
            placement.count_on_numpy(done())
        elif self._may_learn:
            placement.learn_from(self.device)

    def _forget(self) -> None:
        for name in ("records", "figures"):
            vars(self).pop(name, None)
