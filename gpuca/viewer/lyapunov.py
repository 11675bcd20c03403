"""A Lyapunov fractal on the page. Its x is the rate across, and its y is minus the rate upwards."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gpuca import Lyapunov
from gpuca.core.quantities import ceil_div, exactly, one_of, real_number, whole_number
from gpuca.devices import open_device
from gpuca.lyapunov import PALETTES, PRESETS
from gpuca.viewer.scene import (
    BRIEF_SECONDS,
    LONGEST_SIDE,
    Facts,
    Frame,
    Place,
    Scene,
    command,
    query,
)

_FINE_SAMPLES = 2  # along a pixel's side
_FEWEST_SAMPLES = 4096
_PROBE_WIDTH = 1e-14


class LyapunovScene(Scene):
    def __init__(self, device: str | None, path: Path | None = None) -> None:
        self._device, self._brief_samples = open_device(device).name, _FEWEST_SAMPLES
        if path is None:
            self.open_view("standard")
        else:
            self._show(Lyapunov.load(path, device=self._device), ["--from", str(path.absolute())])

    def _show(self, fractal: Lyapunov, origin: list[str]) -> None:
        self._fractal, self._origin = fractal, origin
        self._palette: str | None = None
        self._brief_samples = _FEWEST_SAMPLES
        self.edition += 1

    @query
    def choices(self) -> Facts:
        return {"views": list(PRESETS), "palettes": list(PALETTES)}

    @command
    def open_view(self, view: str) -> None:
        view = one_of(view, "the view", PRESETS)
        self._show(Lyapunov.named(view, device=self._device), ["--view", view])

    @command
    def set_word(self, word: str) -> None:
        self._fractal = self._fractal.changed(word=str(word))

    @command
    def set_palette(self, palette: str) -> None:
        """With none, the view has its own."""
        self._palette = one_of(palette, "the palette", PALETTES) if palette else None

    def facts(self) -> Facts:
        view = self._fractal.view
        across, up = (view.a, view.b) if view.horizontal == "a" else (view.b, view.a)
        highest = max(4, *across, *up)
        return {
            "figures": {},
            "controls": {
                "word": view.word,
                "palette": self._palette or "",
                "view": self._origin[1] if self._origin[0] == "--view" else "",
            },
            "limits": (-highest, 0, highest, highest),
            "home": (-max(up), min(across), abs(up[1] - up[0]), abs(across[1] - across[0])),
            "device": self._fractal.device,
        }

    def _over(self, place: Place) -> Lyapunov:
        top, left, height, width = (
            real_number(each, "a rate", -100, 100) for each in exactly(4, place, "a place has four")
        )
        ranges = (max(left, 0), left + width), (max(-top - height, 0), -top)
        a, b = ranges if self._fractal.view.horizontal == "a" else ranges[::-1]
        return self._fractal.changed(a=a, b=b)

    def frames(self, **look: Any) -> Iterator[Frame]:
        """A coarse picture, and then a fine one in strips."""
        top, left, height, width = place = look["place"]
        rows, columns = (whole_number(n, "a frame's side", 0, LONGEST_SIDE) for n in look["shape"])
        if not rows * columns:
            yield Frame(place, np.zeros((0, 0), np.uint8))
            return
        fractal = self._over(place)
        coarseness = math.ceil(math.sqrt(rows * columns / self._brief_samples))
        coarse = ceil_div(rows, coarseness), ceil_div(columns, coarseness)
        yield Frame(place, self._render(fractal, coarse, 1))
        done = 0
        while done < rows:
            count = min(ceil_div(self._brief_samples, columns * _FINE_SAMPLES**2), rows - done)
            strip = self._render(fractal, (rows, columns), _FINE_SAMPLES, (done, 0, count, columns))
            yield Frame((top + height * done / rows, left, height * count / rows, width), strip)
            done += count

    def _render(
        self, fractal: Lyapunov, shape: tuple[int, int], side: int, region: Any = None
    ) -> Any:
        started = perf_counter()
        pixels = fractal.render(
            shape, region=region, supersample=side, palette=self._palette, depth=8, crop=False
        )
        fitting = pixels.size / 3 * side**2 * BRIEF_SECONDS / (perf_counter() - started)
        # Halfway, since one that waited for a compiler says little.
        self._brief_samples = max(int(self._brief_samples + fitting) // 2, _FEWEST_SAMPLES)
        return pixels

    @query
    def probe(self, y: float, x: float) -> Facts:
        point = self._over((y - _PROBE_WIDTH, x - _PROBE_WIDTH, 2 * _PROBE_WIDTH, 2 * _PROBE_WIDTH))
        a, b = (sum(ends) / 2 for ends in (point.view.a, point.view.b))
        exponent = point.exponents(1).item()
        return {
            "a": a,
            "b": b,
            "exponent": "escapes" if exponent == math.inf else f"{exponent:.5f}",
        }

    @query
    def poster_command(self, place: Place) -> str:
        view = self._over(place).view
        words = ["gpuca", "lyapunov", view.word]
        words += self._origin if self._origin != ["--view", "standard"] else []
        for option, (low, high) in ("-a", view.a), ("-b", view.b):
            digits = 5 - math.floor(math.log10(high - low))
            words += [option, str(round(low, digits)), str(round(high, digits))]
        words += ["--palette", self._palette] if self._palette else []
        return shlex.join([*words, "--paper", "A2"])
