"""A setup, drawn."""

import math
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any, cast

import numpy as np

from gpuca.core.pacing import Progress, standing_at
from gpuca.core.quantities import format_size
from gpuca.core.region import RegionLike
from gpuca.devices import Device
from gpuca.devices.arrays import Array
from gpuca.jobs import Journal
from gpuca.lyapunov.maps import Reals
from gpuca.lyapunov.palette import Colouring, fitted_scale
from gpuca.lyapunov.sampling import Sampling
from gpuca.lyapunov.setup import Setup
from gpuca.lyapunov.tiling import Tiling, Workplace
from gpuca.media import Header, stills

_SMALLEST_SURVEY, _LARGEST_SURVEY = 16, 128
_MOST_SURVEY_STEPS = 10**8


class Picture:
    """Making one checks that the device can draw it, and computes nothing."""

    def __init__(
        self, setup: Setup, place: Workplace, region: RegionLike = None, among: int = 1
    ) -> None:
        """It is one `among` that many in its job."""
        self.setup, self.sampling = setup, setup.sampling(setup.style.supersample)
        self.place = place.chosen(self.sampling, setup.style.precision, among)
        self._tiling = Tiling(self.sampling, setup.style.precision, self.place, region)
        self.pixel_count, self.device = math.prod(self._tiling.region.shape), self._tiling.device
        self._name = f"{setup.view.word} {format_size(self.sampling.shape)}"

    def _fit(self, progress: Progress, journal: Journal) -> Colouring:
        """To the whole view, so that every size and crop of it has the same colours."""
        whole = Sampling.of(self.setup.view, self.sampling.shape)
        self.colouring = fitted_colouring(self.setup, [whole], self.place, progress, journal)
        return self.colouring

    def write(self, path: Path, progress: Progress, journal: Journal) -> None:
        colouring = self._fit(progress, journal)
        strips = self._tiling.pixel_strips(colouring, progress, journal.entry(self._name))
        stills.write(path, self.header(), strips, self.place.team)

    def pixels(self, progress: Progress, journal: Journal, on_device: bool = False) -> Array:
        colouring = self._fit(progress, journal)
        return self._tiling.pixels(colouring, progress, journal.entry(self._name), on_device)

    def facts(self) -> dict[str, Any]:
        size = self.setup.size
        on_paper = {"paper": size.paper, "dpi": size.dpi, "bleed": size.bleed or 0}
        return (
            self._tiling.facts()
            | {"scale": self.colouring.scale}
            | (on_paper if size.paper else {})
        )

    def header(self) -> Header:
        style = replace(self.setup.style, scale=self.colouring.scale)
        text = replace(self.setup, style=style).to_json(self._tiling.facts())
        return Header(self.sampling.shape, True, style.depth, self.setup.size.dpi, text)


def fitted_colouring(
    setup: Setup, samplings: list[Sampling], place: Workplace, progress: Progress, journal: Journal
) -> Colouring:
    """At the setup's scale, or else at one that suits all of `samplings`."""
    style, has_float64 = setup.style, cast(Device, place.device).has_float64

    def surveyed(index: int, sampling: Sampling) -> Reals:
        tiling = Tiling(survey(sampling), "auto" if has_float64 else "float32", place)
        entry = journal.entry(f"{sampling.view.word} survey {index}")
        return np.ravel(tiling.exponents(standing_at(0, progress), entry))

    surveys = starmap(surveyed, enumerate(samplings))
    scale = style.scale or setup.stored_scale or fitted_scale(np.concatenate(list(surveys)))
    return Colouring(style.palette, scale, style.depth)


def survey(sampling: Sampling, side: int = 1) -> Sampling:
    """The same ranges on a small grid, at any size of picture. Long orbits get a smaller one."""
    affordable = math.isqrt(_MOST_SURVEY_STEPS // sampling.view.steps)
    pixels = min(max(affordable, _SMALLEST_SURVEY), _LARGEST_SURVEY)
    return replace(sampling, shape=(pixels, pixels), side=side, is_survey=True)
