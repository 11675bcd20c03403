"""Taking every soup of a batch to its goal, in short launches."""

from collections.abc import Callable, Iterable
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.core.pacing import TARGET_SECONDS, next_allowance
from gpuca.core.signals import deferred_signals
from gpuca.devices import HOST, Device, KernelDevice
from gpuca.tierra.engines import Arena, Engine
from gpuca.tierra.engines.fallback import NumpyEngine
from gpuca.tierra.engines.kernel import KernelEngine, observed
from gpuca.tierra.runtime.figures import Figures
from gpuca.tierra.runtime.inoculation import empty_records, inoculated
from gpuca.tierra.runtime.waves import Waves, body_sizes, check_room
from gpuca.tierra.settings import Setup
from gpuca.tierra.settings.parameters import WATCHES
from gpuca.tierra.state import CELL, MILLION, RUNNING, BodyLayout, Bytes, Records

# Waves that take turns on a device each stay this long, so that moving them costs little.
_MILLIONS_A_TURN = 50

_LEAST_BYTES_AN_ADDRESS = 5
_LEAST_EFFORT, _MOST_EFFORT = 1 << 12, 1 << 30

# The case with which a device proves itself.
_CHECKED_INSTRUCTIONS = 25_000
_REPEATS = 11
"""Of the seeds, so that the soups fill more than a warp."""
_SEEDS = [1, 2, 3]
# A soup this small fills, and starts to reap and evolve, soon enough for NumPy to follow it.
_PARAMETERS = {"SoupSize": 1000, "GenPerFlaw": 4, "GenPerInsIns": 4}

Clocks = NDArray[np.int64]


class Snapshot(NamedTuple):
    records: Records
    histories: list[Records]
    bodies: Iterable[Bytes]


class Runner:
    def __init__(self, setup: Setup, device: Device, snapshot: Snapshot | None = None) -> None:
        # Even the records of a batch that is far too large take seconds to make.
        check_room(device, _LEAST_BYTES_AN_ADDRESS * setup.parameters["SoupSize"])
        records, tables = empty_records(setup)
        if snapshot:  # its rules may point into other tables
            snapshot.records["rules"] = records["rules"]
        self.records = snapshot.records if snapshot else records
        check_room(device, body_sizes(self.records))
        self.device = device
        if isinstance(device, KernelDevice):
            _check(device, *observed(self.records))
        self.engine: Engine = (
            KernelEngine(device, self.records, tables)
            if isinstance(device, KernelDevice)
            else NumpyEngine(tables)
        )
        self.waves = Waves(device, self.engine, self.records)
        for soups, body in (
            (([soup], body) for soup, body in enumerate(snapshot.bodies))
            if snapshot
            else inoculated(setup, self.records, tables)
        ):
            for soup in soups:
                self.waves.write(soup, body)
        self.figures = Figures(
            self.records, setup.parameters, snapshot.histories if snapshot else None
        )
        self.clocks: Clocks = self.records["clock"].view(np.int64)
        # What each of the soups that run side by side can do in the time of one launch.
        self._effort = _LEAST_EFFORT
        self._complete_census()  # a snapshot may be from the middle of a run

    def snapshot(self) -> Snapshot:
        """Its bodies are read as they are wanted."""
        bodies = map(self.waves.read, range(len(self.records)))
        return Snapshot(self.records.copy(), self.figures.of_each_soup(), bodies)

    def read(self, soup: int, part: str | None = None) -> Bytes:
        """A soup's body, or one part of it."""
        return self.waves.read_part(soup, part) if part else self.waves.read(soup)

    def arena_on_device(self, soup: int) -> Arena:
        return self.waves.bring_in(soup).arena

    def run_for(self, instructions: int) -> "Runner":
        self.run(self.clocks + instructions, np.full(len(self.clocks), np.inf), lambda: None)
        return self

    def run(
        self, goals: Clocks, generations: NDArray[np.float64], report: Callable[[], None]
    ) -> None:
        """Each soup stops at its goal, or at the first million mark with that many generations."""
        while self._run_until_signal(goals, generations, report):
            pass  # the signal's handler has returned, so it asks for no stop

    def _run_until_signal(
        self, goals: Clocks, generations: NDArray[np.float64], report: Callable[[], None]
    ) -> bool:
        horizon, everyone = 0, np.arange(len(goals))
        due = (self.clocks < goals) & (self.figures.generations(everyone) < generations)
        with deferred_signals() as signals:
            while not signals and (due := due & (self.records["ending"] == RUNNING)).any():
                if not len(waiting := np.flatnonzero(due & (self.clocks < horizon))):
                    turn = 1 if self.waves.all_on_device else _MILLIONS_A_TURN
                    horizon = (int(self.clocks[due].min()) // MILLION + turn) * MILLION
                    waiting = np.flatnonzero(due & (self.clocks < horizon))
                ran = self._launch(waiting, goals)
                due[ran] = (self.clocks[ran] < goals[ran]) & (
                    self.figures.generations(ran) < generations[ran]
                )
                try:
                    report()
                except BaseException:
                    self._complete_census()
                    raise
            self._complete_census()
            return bool(signals)

    def _complete_census(self) -> None:
        while len(uncounted := np.flatnonzero(self.records["census_clock"] != self.clocks)):
            self._launch(uncounted, self.clocks)

    def _launch(self, waiting: NDArray[np.intp], goals: Clocks) -> NDArray[np.intp]:
        """Run the first few of the waiting soups for a while, and give which they were."""
        records, width = self.records, self.engine.side_by_side
        marks = (self.figures.millions[waiting] + 1) * MILLION
        stops = np.minimum(goals[waiting], marks)
        # A census and a launch's overheads count for about as much as the least effort.
        rounds = max(1, self._effort // (int((stops - self.clocks[waiting]).max()) + _LEAST_EFFORT))
        soups = waiting[: width * rounds]
        has_few_cells = records["capacity_wanted"][soups] > records["capacity"][soups]
        for soup in soups[has_few_cells | (records["bank"]["is_full"][soups] != 0)]:
            self.waves.grow(int(soup))
        wave = self.waves.bring_in(int(soups[0]))
        soups = soups[soups < wave.soups.stop]

        span = records[soups[0] : soups[-1] + 1]
        span["stop"] = span["clock"]
        records["stop"][soups] = stops[: len(soups)]
        started = perf_counter()
        self.engine.run(
            span, wave.arena, self._effort if rounds == 1 else 2 * self._effort // rounds
        )
        self._learn(span["effort_spent"], perf_counter() - started)

        if len(at_mark := soups[self.clocks[soups] == marks[: len(soups)]]):
            self.figures.close_million(at_mark)
        return soups

    def _learn(self, spent: NDArray[np.uint32], seconds: float) -> None:
        done = max(int(spent.max()), int(spent.sum()) // self.engine.side_by_side)
        fitting = next_allowance(self._effort, done, seconds)
        # A brief launch is mostly overhead, and does not show that the device has slowed.
        if fitting > self._effort or seconds > TARGET_SECONDS:
            self._effort = min(max(fitting, _LEAST_EFFORT), _MOST_EFFORT)


def _check(device: KernelDevice, genebank: bool, watch: bool) -> None:
    def histories(on: Device, repeats: int) -> list[dict[str, bytes]]:
        runner = Runner(_small_case(genebank, watch, repeats), on)
        if isinstance(runner.engine, KernelEngine):
            runner.engine.crowd()
        soups = range(len(runner.run_for(_CHECKED_INSTRUCTIONS).records))
        return [portable_parts(runner.records[i], runner.read(i)) for i in soups]

    def agrees() -> bool:
        return histories(device, _REPEATS) == histories(HOST, 1) * _REPEATS

    device.check_once("Tierra", agrees, (genebank, watch))


def _small_case(genebank: bool, watch: bool, repeats: int) -> Setup:
    observed = {"GeneBnker": int(genebank)} | dict.fromkeys(WATCHES, int(watch))
    return Setup.checked(None, _SEEDS * repeats, _PARAMETERS | observed, None)


def portable_parts(record: np.void, body: Bytes) -> dict[str, bytes]:
    """All of a soup that is the same on every device, part by part."""
    fields = set(record.dtype.names or ()) - {"effort_spent", "body", "stop"}
    parts = BodyLayout.of(record).parts(body.copy())
    parts["cells"].view(CELL)["jump"] = 0
    del parts["scratch"]
    return {name: record[name].tobytes() for name in fields} | {
        f"the body's {name}": part.tobytes() for name, part in parts.items()
    }
