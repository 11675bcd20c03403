"""What the page can do with any system. Every call here is made on the device's thread."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca import Error
from gpuca.core.quantities import real_number

Facts = dict[str, Any]
Place = tuple[float, float, float, float]
"""Top, left, height and width, in the scene's own units."""

LONGEST_SIDE = 4096
"""Of a frame, in pixels."""
BRIEF_SECONDS = 0.03
"""About how long one piece of work keeps a control waiting."""

_SHORTEST_TICK_SECONDS = 1 / 60
_RATE_SECONDS = 2
# Flat out, a frame is drawn only after this many times as long as the last one took.
_RUNNING_OVER_DRAWING = 14
_SHORTEST_FLAT_OUT_FRAME_SECONDS = 1 / 3


class Frame(NamedTuple):
    place: Place
    pixels: NDArray[np.uint8]
    """Grey, which the page tints, or RGB."""
    counts: NDArray[np.uint8] | None = None
    """A number to print on each pixel."""


def command[Method: Callable[..., Any]](method: Method) -> Method:
    """The page may call it, and is then drawn again."""
    method.changes_scene = True  # type: ignore[attr-defined]
    return method


def query[Method: Callable[..., Any]](method: Method) -> Method:
    """The page may call it for its result."""
    method.changes_scene = False  # type: ignore[attr-defined]
    return method


class Scene(ABC):
    edition = 0
    """Goes up when the page should aim its camera afresh."""

    @abstractmethod
    def facts(self) -> Facts:
        """`controls` has the values of inputs by name, and `figures` has text by label."""

    @abstractmethod
    def frames(self, **look: Any) -> Iterator[Frame]:
        """Each is drawn over those before it."""


class Animated(Scene):
    running = False
    speed: float | None
    """Steps a second; None is flat out."""

    def __init__(self, speed: float) -> None:
        self.speed, self.problem = speed, ""
        self.drawing_seconds = 0.0
        self._most_steps, self._paid_until = 1, perf_counter()
        self._totals: deque[tuple[float, int]] = deque()

    @abstractmethod
    def _advance(self, steps: int) -> None: ...

    @command
    def run(self, running: bool) -> None:
        self.running, self.problem = bool(running), ""
        self.restart_clock()

    @command
    def set_speed(self, speed: float | None) -> None:
        self.speed = None if speed is None else real_number(speed, "the speed", 0.1, 1e15)
        self.restart_clock()

    @command
    def step(self, steps: int = 1) -> None:
        self.running = False
        self._advance(int(real_number(steps, "one step", 1, 10_000)))

    def restart_clock(self) -> None:
        self._paid_until, self._most_steps = perf_counter(), 1
        self._totals = deque([(self._paid_until, 0)])

    @property
    def due(self) -> float:
        """When `tick` will next have work."""
        return self._paid_until + (max(1 / self.speed, _SHORTEST_TICK_SECONDS) if self.speed else 0)

    @property
    def seconds_between_frames(self) -> float:
        if self.speed or not self.running:
            return 0
        return max(_RUNNING_OVER_DRAWING * self.drawing_seconds, _SHORTEST_FLAT_OUT_FRAME_SECONDS)

    def tick(self) -> None:
        """Take the steps that are due. Those that there is no time for are forgiven."""
        started = perf_counter()
        owed = int((started - self._paid_until) * self.speed) if self.speed else math.inf
        if not self.running or not (steps := int(min(owed, self._most_steps))):
            return
        try:
            self._advance(steps)
        except (Error, MemoryError) as error:
            self.running, self.problem = False, str(error)
        now = perf_counter()
        self._paid_until = (
            self._paid_until + steps / self.speed if self.speed and steps == owed else started
        )
        # A board that is slow to draw is also slow to step a little at a time.
        allowed = max(BRIEF_SECONDS, 2 * self.drawing_seconds)
        most = max(min(int(steps * allowed / (now - started)), 4 * steps), 1)
        self._most_steps = most - most % (1 << max(most.bit_length() - 3, 0))  # whole passes
        self._totals.append((now, self._totals[-1][1] + steps))
        while now - self._totals[1][0] > _RATE_SECONDS:
            self._totals.popleft()

    @property
    def rate(self) -> float:
        """Steps a second, lately."""
        if not self.running or len(self._totals) < 2:
            return 0
        (then, before), (now, after) = self._totals[0], self._totals[-1]
        return (after - before) / (now - then)

    def _transport(self) -> Facts:
        return {"running": self.running, "speed": self.speed, "problem": self.problem}


def short(number: float) -> str:
    """Such as 29.8 or 412 G."""
    power = min(int(math.log10(max(rounded := float(f"{number:.3g}"), 1))) // 3, 5)
    return f"{rounded / 1000**power:.3g} {' kMGTP'[power]}".strip()
