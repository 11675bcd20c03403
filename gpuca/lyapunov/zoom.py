"""An animation that closes in on a point. One scale and one precision keep it from flickering."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.lyapunov.frame import Frame
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.picture import fitted_colouring, survey
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.saving import Facts
from gpuca.lyapunov.tiling import Tiling, device_for
from gpuca.lyapunov.view import Range
from gpuca.media import Pixels
from gpuca.media.animation import Animation
from gpuca.pacing import Progress, after, standing_at
from gpuca.quantities import exactly, real_number, whole_number

USUAL_FRAMES, USUAL_FPS = 100, 25

_MOST_FRAMES = 10**6
_SURVEYED_FRAMES = 5


class Zoom:
    def __init__(
        self,
        path: Path,
        recipe: Recipe,
        device: Device | None,
        zoom: float,
        towards: tuple[float, float] | None = None,
        frames: int = USUAL_FRAMES,
        fps: float = USUAL_FPS,
    ) -> None:
        self._path, self._recipe = path, recipe.changed(depth=8)
        self._first = recipe.frame(recipe.style.supersample)
        self._zoom = real_number(zoom, "zoom", 1, 1e100)
        self._frames = whole_number(frames, "frames", 2, _MOST_FRAMES)
        self._target = _target(recipe, towards)
        self._animation = Animation(path, self._first.shape, fps)
        self._precision = max(
            self._frame(at).precision_for(recipe.style.precision) for at in (0, 1)
        )
        self.device = device_for(device, self._first, self._precision, self._frames)
        self._tiling(self._first)  # which checks that the device has that precision
        self.pixel_count = self._frames * math.prod(self._first.shape)

    def write(self, progress: Progress) -> list[Facts]:
        surveyed = [self._frame(at) for at in np.linspace(0, 1, _SURVEYED_FRAMES).tolist()]
        colouring = fitted_colouring(self._recipe, surveyed, self.device, progress)
        each = math.prod(self._first.shape)
        frames = (
            self._tiling(self._frame(at)).pixels(colouring, after(index * each, progress))
            for index, at in enumerate(np.linspace(0, 1, self._frames).tolist())
        )
        self._animation.write(frames, lambda: self._typical(surveyed, colouring, progress))
        last = self._tiling(self._frame(1)).facts() | {"scale": colouring.scale}
        return [{"file": str(self._path), **last, "frames": self._frames}]

    def _frame(self, at: float) -> Frame:
        """The frame at a share of the way. One point of the picture stays still throughout."""
        first, view, share = self._first, self._first.view, self._zoom**-at
        travelled = (1 - share) / (1 - 1 / self._zoom) if self._zoom > 1 else at

        def window(start: Range, limits: Range, target: float) -> Range:
            half = (start[1] - start[0]) / 2
            margin = abs(half) / self._zoom
            end = min(max(target, min(limits) + margin), max(limits) - margin)
            middle = end + (start[0] + half - end) * (1 - travelled)
            return middle - half * share, middle + half * share

        a, b = map(window, (first.a, first.b), (view.a, view.b), self._target)
        return replace(first, a=a, b=b)

    def _tiling(self, frame: Frame) -> Tiling:
        return Tiling(frame, self._precision, self.device)

    def _typical(self, frames: list[Frame], colouring: Colouring, progress: Progress) -> Pixels:
        small = (self._tiling(survey(frame, min(frame.side, 2))) for frame in frames)
        return np.vstack([tiling.pixels(colouring, standing_at(0, progress)) for tiling in small])


def _target(recipe: Recipe, towards: object) -> tuple[float, float]:
    a, b = recipe.view.a, recipe.view.b
    if towards is None:
        return sum(a) / 2, sum(b) / 2
    given = exactly(2, towards, "towards is a point (a, b)")
    try:
        return real_number(given[0], "a", *sorted(a)), real_number(given[1], "b", *sorted(b))
    except InputError as error:
        raise InputError(f"a zoom goes towards a point within the view: {error}") from None
