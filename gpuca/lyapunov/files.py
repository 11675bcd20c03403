"""The files that show a view: a picture, its exponents, a sheet of several words, and a zoom."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gpuca.core.files import check_writable, checked_suffix, replacing
from gpuca.core.pacing import Progress, after, standing_at
from gpuca.core.quantities import exactly, real_number, whole_number
from gpuca.core.region import RegionLike
from gpuca.devices import Device
from gpuca.errors import InputError
from gpuca.jobs import Journal
from gpuca.lyapunov.maps import Range
from gpuca.lyapunov.palette import Colouring
from gpuca.lyapunov.picture import Picture, fitted_colouring, survey
from gpuca.lyapunov.sampling import Sampling
from gpuca.lyapunov.setup import Setup
from gpuca.lyapunov.size import fitted
from gpuca.lyapunov.tiling import Tiling, Workplace
from gpuca.media import Header, Pixels, npy, stills
from gpuca.media.animation import Animation
from gpuca.media.labels import contact_sheet

Facts = dict[str, Any]


_LARGEST_THUMBNAIL = 512

_MOST_WORDS = 256

USUAL_FRAMES, USUAL_FPS = 100, 25

_MOST_FRAMES = 10**6

_SURVEYED_FRAMES = 5


class Output(Protocol):
    """Files to be written. Making one checks all that can be checked beforehand."""

    pixel_count: int
    device: Device

    def write(self, progress: Progress, journal: Journal) -> list[Facts]:
        """Returns what each file shows."""


def still(path: Path, setup: Setup, place: Workplace) -> Output:
    is_npy = checked_suffix("write", path, (*stills.SUFFIXES, ".npy")) == ".npy"
    return (_ExponentFile if is_npy else _PictureFile)(path, setup, place)


def exponent_tiling(setup: Setup, place: Workplace, region: RegionLike = None) -> Tiling:
    precision = "float32" if setup.style.precision == "float32" else "float64"
    return Tiling(setup.sampling(side=1), precision, place, region)


class _PictureFile:
    def __init__(self, path: Path, setup: Setup, place: Workplace) -> None:
        self._path, self._picture = path, Picture(setup, place)
        self.pixel_count, self.device = self._picture.pixel_count, self._picture.device
        check_writable(path, place.team)

    def write(self, progress: Progress, journal: Journal) -> list[Facts]:
        self._picture.write(self._path, progress, journal)
        return [{"file": str(self._path), **self._picture.facts()}]


class _ExponentFile:
    def __init__(self, path: Path, setup: Setup, place: Workplace) -> None:
        self._path, self._tiling = path, exponent_tiling(setup, place)
        self.pixel_count, self.device = math.prod(self._tiling.sampling.shape), self._tiling.device
        check_writable(
            path, place.team, self.pixel_count * np.dtype(self._tiling.precision).itemsize
        )

    def write(self, progress: Progress, journal: Journal) -> list[Facts]:
        tiling = self._tiling
        strips = tiling.exponent_strips(progress, journal.entry("exponents"))
        with replacing(self._path, tiling.place.team) as file:
            npy.write(file, tiling.sampling.shape, tiling.precision, strips)
        return [{"file": str(self._path), **tiling.facts()}]


class Sheet:
    """The sheet goes to `path`, and each word's picture beside it, as NAME-WORD."""

    def __init__(self, path: Path, setup: Setup, place: Workplace, words: Sequence[str]) -> None:
        checked_suffix("write", path, stills.SUFFIXES)
        is_list = isinstance(words, list | tuple) and all(isinstance(word, str) for word in words)
        if not is_list or not 1 <= len(words) <= _MOST_WORDS:
            raise InputError(f"a sheet takes a list of 1 to {_MOST_WORDS} words, not {words!r:.80}")
        self._path, self._team = path, place.team
        setups = (setup.changed(word=word) for word in words)
        self._pictures = {
            path.with_stem(f"{path.stem}-{each.view.word}"): Picture(each, place, among=len(words))
            for each in setups
        }
        self.device = next(iter(self._pictures.values())).device
        self.pixel_count = sum(picture.pixel_count for picture in self._pictures.values())
        for each in (path, *self._pictures):
            check_writable(each, place.team)

    def write(self, progress: Progress, journal: Journal) -> list[Facts]:
        thumbnails = {}
        for index, (path, picture) in enumerate(self._pictures.items()):
            so_far = after(index * picture.pixel_count, progress)
            thumbnails[picture.setup.view.word] = self._write_one(path, picture, so_far, journal)
        sheet = contact_sheet(list(thumbnails.items()))
        rows, columns, _ = sheet.shape
        stills.write(self._path, Header((rows, columns), in_colour=True), [sheet], self._team)
        facts = [{"file": str(path), **picture.facts()} for path, picture in self._pictures.items()]
        return [*facts, {"file": str(self._path), "width": columns, "height": rows}]

    def _write_one(
        self, path: Path, picture: Picture, progress: Progress, journal: Journal
    ) -> Pixels:
        """Returns its thumbnail."""
        rows, columns = picture.sampling.shape
        if max(rows, columns) <= _LARGEST_THUMBNAIL:
            pixels = picture.pixels(progress, journal)
            stills.write(path, picture.header(), [pixels], self._team)
        else:
            picture.write(path, progress, journal)
            shape, crop = fitted(columns / rows, _LARGEST_THUMBNAIL), picture.setup.size.crops
            small = picture.setup.changed(shape=shape, crop=crop, scale=picture.colouring.scale)
            pixels = Picture(small, picture.place).pixels(
                standing_at(picture.pixel_count, progress), journal
            )
        return np.asarray(pixels >> (picture.setup.style.depth - 8), np.uint8)


class Zoom:
    """It closes in on a point. One scale and one precision keep it from flickering."""

    def __init__(
        self,
        path: Path,
        setup: Setup,
        place: Workplace,
        zoom: float,
        towards: tuple[float, float] | None = None,
        frames: int = USUAL_FRAMES,
        fps: float = USUAL_FPS,
    ) -> None:
        self._path, self._setup = path, setup.changed(depth=8)
        self._first = setup.sampling(setup.style.supersample)
        self._zoom = real_number(zoom, "zoom", 1, 1e100)
        self._frames = whole_number(frames, "frames", 2, _MOST_FRAMES)
        self._target = _target(setup, towards)
        self._animation = Animation(path, self._first.shape, fps, place.team)
        self._precision = max(self._frame(at).precision_for(setup.style.precision) for at in (0, 1))
        self._place = place.chosen(self._first, self._precision, self._frames)
        self.device = self._tiling(self._first).device  # which checks that it has that precision
        self.pixel_count = self._frames * math.prod(self._first.shape)

    def write(self, progress: Progress, journal: Journal) -> list[Facts]:
        surveyed = [self._frame(at) for at in np.linspace(0, 1, _SURVEYED_FRAMES).tolist()]
        colouring = fitted_colouring(self._setup, surveyed, self._place, progress, journal)
        each = math.prod(self._first.shape)
        frames = (
            self._tiling(self._frame(at)).pixels(
                colouring, after(index * each, progress), journal.entry(f"frame {index}")
            )
            for index, at in enumerate(np.linspace(0, 1, self._frames).tolist())
        )
        self._animation.write(frames, lambda: self._typical(surveyed, colouring, progress, journal))
        last = self._tiling(self._frame(1)).facts() | {"scale": colouring.scale}
        return [{"file": str(self._path), **last, "frames": self._frames}]

    def _frame(self, at: float) -> Sampling:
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

    def _tiling(self, frame: Sampling) -> Tiling:
        return Tiling(frame, self._precision, self._place)

    def _typical(
        self, frames: list[Sampling], colouring: Colouring, progress: Progress, journal: Journal
    ) -> Pixels:
        small = [self._tiling(survey(frame, min(frame.side, 2))) for frame in frames]
        return np.vstack(
            [
                tiling.pixels(
                    colouring, standing_at(0, progress), journal.entry(f"typical {index}")
                )
                for index, tiling in enumerate(small)
            ]
        )


def _target(setup: Setup, towards: object) -> tuple[float, float]:
    a, b = setup.view.a, setup.view.b
    if towards is None:
        return sum(a) / 2, sum(b) / 2
    given = exactly(2, towards, "towards is a point (a, b)")
    try:
        return real_number(given[0], "a", *sorted(a)), real_number(given[1], "b", *sorted(b))
    except InputError as error:
        raise InputError(f"a zoom goes towards a point within the view: {error}") from None
