"""What the kernel driver and the NumPy fallback have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from gpuca.bits import Grid
from gpuca.devices import Device
from gpuca.pacing import Pacer

G = TypeVar("G", bound=Grid)


class State(NamedTuple, Generic[G]):
    """Work reads `current` and writes `spare`, and then one assignment replaces the State.

    So wherever Ctrl-C lands, the board and its generation agree.
    """

    current: G
    spare: G
    generation: int
    interleaved: bool = False

    def swapped(self, generations: int, interleaved: bool = False) -> "State[G]":
        return State(self.spare, self.current, self.generation + generations, interleaved)


class Engine(ABC, Generic[G]):
    device: Device
    state: State[G]
    depth: int
    """The most generations in one pass over the board."""

    def grid(self) -> G:
        """The current generation as packed rows, to read or write until the next `advance`."""
        return self.state.current

    def population(self) -> int:
        return self.grid().count()

    def advance(self, generations: int, progress: Callable[[int], None]) -> None:
        """Run on, telling `progress` now and then how many of the generations are done."""
        pacer = Pacer(self.device.wait)
        for done in range(0, generations, self.depth):
            # Only between passes, when `progress` is free to look at the board.
            pacer.now_and_then(partial(progress, done))
            self._pass(min(self.depth, generations - done), pacer)
        self.device.wait()
        progress(generations)

    @abstractmethod
    def _pass(self, generations: int, pacer: Pacer) -> None: ...
