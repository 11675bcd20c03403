"""A recipe, drawn."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpuca.devices import Device
from gpuca.devices.arrays import Array
from gpuca.lyapunov.frame import Frame
from gpuca.lyapunov.palette import Colouring, fitted_scale
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.tiling import Tiling, device_for
from gpuca.media import Header, stills
from gpuca.pacing import Progress, standing_at
from gpuca.region import RegionLike

_SMALLEST_SURVEY, _LARGEST_SURVEY = 16, 128
_MOST_SURVEY_STEPS = 10**8


class Picture:
    """Making one checks that the device can draw it, and computes nothing."""

    def __init__(
        self, recipe: Recipe, device: Device | None, region: RegionLike = None, among: int = 1
    ) -> None:
        """It is one `among` that many in its job."""
        self.recipe, self.frame = recipe, recipe.frame(recipe.style.supersample)
        self.device = device_for(device, self.frame, recipe.style.precision, among)
        self._tiling = Tiling(self.frame, recipe.style.precision, self.device, region)
        self.pixel_count = math.prod(self._tiling.region.shape)
        self._colouring: Colouring | None = None

    def colouring(self, progress: Progress = None) -> Colouring:
        """Fitted to the whole view, so that every size and crop of it has the same colours."""
        if self._colouring is None:
            whole = Frame.of(self.recipe.view, self.frame.shape)
            self._colouring = fitted_colouring(self.recipe, [whole], self.device, progress)
        return self._colouring

    def write(self, path: Path, progress: Progress) -> None:
        strips = self._tiling.pixel_strips(self.colouring(progress), progress)
        stills.write(path, self.header(), strips)

    def pixels(self, progress: Progress = None, on_device: bool = False) -> Array:
        return self._tiling.pixels(self.colouring(progress), progress, on_device)

    def facts(self) -> dict[str, Any]:
        size = self.recipe.size
        on_paper = {"paper": size.paper, "dpi": size.dpi, "bleed": size.bleed or 0}
        return (
            self._tiling.facts()
            | {"scale": self.colouring().scale}
            | (on_paper if size.paper else {})
        )

    def header(self) -> Header:
        style = replace(self.recipe.style, scale=self.colouring().scale)
        text = replace(self.recipe, style=style).to_json(self._tiling.facts())
        return Header(self.frame.shape, True, style.depth, self.recipe.size.dpi, text)


def fitted_colouring(
    recipe: Recipe, frames: Sequence[Frame], device: Device, progress: Progress
) -> Colouring:
    """At the recipe's scale, or else at one that suits all of `frames`."""
    style, precision = recipe.style, "auto" if device.has_float64 else "float32"
    surveys = (
        Tiling(survey(frame), precision, device).exponents(standing_at(0, progress)).ravel()
        for frame in frames
    )
    scale = style.scale or recipe.stored_scale or fitted_scale(np.concatenate(list(surveys)))
    return Colouring(style.palette, scale, style.depth)


def survey(frame: Frame, side: int = 1) -> Frame:
    """The same ranges on a small grid, whatever the frame's size. Long orbits get a smaller one."""
    affordable = math.isqrt(_MOST_SURVEY_STEPS // frame.view.steps)
    pixels = min(max(affordable, _SMALLEST_SURVEY), _LARGEST_SURVEY)
    return replace(frame, shape=(pixels, pixels), side=side, is_survey=True)
