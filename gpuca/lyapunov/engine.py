"""What the kernel driver and the NumPy fallback both do."""

from collections.abc import Callable
from typing import Protocol

from gpuca.lyapunov.orbits import Reals
from gpuca.lyapunov.palette import Colouring
from gpuca.media import Pixels

TellShare = Callable[[float], None]
"""Told now and then what share of a tile is done."""


class Engine(Protocol):
    """Makes a tile from the tables of its columns and of its rows."""

    def exponents(self, across: Reals, down: Reals, report: TellShare) -> Reals: ...

    def pixels(
        self, across: Reals, down: Reals, colouring: Colouring, report: TellShare
    ) -> Pixels: ...
