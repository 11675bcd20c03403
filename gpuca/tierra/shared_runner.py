"""A batch whose soups are shared out among a team. It answers as one Runner does."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpuca.pacing import Report
from gpuca.team import Rounds, Team
from gpuca.tierra.figures import Figures
from gpuca.tierra.runner import Clocks, Runner
from gpuca.tierra.setup import Setup
from gpuca.tierra.state import Bytes, Records


class SharedRunner:
    def __init__(self, setup: Setup, team: Team, own: Runner) -> None:
        self.team, self.own, self._parameters = team, own, setup.parameters
        self._shares = team.shares(len(setup), "soups")
        self.share = self._shares[team.rank]
        self.is_running = False

    @cached_property
    def records(self) -> Records:
        return self.team.joined(self.own.records)

    @cached_property
    def figures(self) -> Figures:
        if self.team.size == 1:
            return self.own.figures
        histories = [
            rows for part in self.team.each(self.own.figures.of_each_soup()) for rows in part
        ]
        return Figures(self.records, self._parameters, histories)

    @property
    def clocks(self) -> Clocks:
        clocks: Clocks = self.records["clock"].view(np.int64)
        return clocks

    def read(self, soup: int, part: str | None = None) -> Bytes:
        """A soup's body, or one part of it."""
        rank = next(rank for rank, share in enumerate(self._shares) if soup in share)
        waves, own = self.own.waves, soup - self.share.start
        return self.team.from_one(
            lambda: waves.read_part(own, part) if part else waves.read(own), rank
        )

    def run(self, goals: Clocks, generations: NDArray[np.float64], report: Report) -> None:
        """`report` is told how many instructions have been run in all."""

        def tell(done: int) -> None:
            self._forget()
            report(done)

        own, share = self.own, slice(self.share.start, self.share.stop)
        rounds, before = Rounds(self.team, tell), int(own.clocks.sum())
        was_running, self.is_running = self.is_running, True
        try:
            own.run(
                goals[share],
                generations[share],
                lambda: rounds.tell(int(own.clocks.sum()) - before),
            )
            rounds.finish(int(own.clocks.sum()) - before)
        finally:
            self.is_running = was_running
            self._forget()

    def replace(self, own: Runner) -> None:
        """With one that has the same soups. A run that is under way would go on with the old."""
        self.own = own
        self._forget()

    def _forget(self) -> None:
        for name in ("records", "figures"):
            vars(self).pop(name, None)
