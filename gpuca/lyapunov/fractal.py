"""The public class."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

from numpy.typing import DTypeLike

from gpuca.core.files import PathLike, as_path
from gpuca.core.pacing import Progress
from gpuca.core.quantities import one_of
from gpuca.core.region import RegionLike, ShapeLike
from gpuca.core.team import ALONE, Communicator, Team
from gpuca.devices import Device, lender, named_device, open_device
from gpuca.devices.arrays import Array
from gpuca.jobs import Journal
from gpuca.lyapunov.files import USUAL_FPS, USUAL_FRAMES, Sheet, Zoom, exponent_tiling, still
from gpuca.lyapunov.maps import Range
from gpuca.lyapunov.picture import Picture
from gpuca.lyapunov.sampling import EXACT_PRECISIONS
from gpuca.lyapunov.setup import FOUNDING_WORDS, Setup, StyleOptions, preset
from gpuca.lyapunov.size import SizeOptions
from gpuca.lyapunov.tiling import Workplace
from gpuca.lyapunov.view import View, ViewOptions


class PictureOptions(SizeOptions, StyleOptions, total=False):
    pass


class Lyapunov:
    """The Lyapunov fractal of the logistic map, whose rate follows `word`.

    `a` runs from left to right and `b` from bottom to top, unless `horizontal` is "b". `fixed`
    gives the rates of letters after B, as {"C": 3.5}. `proportions` is the view's width over its
    height on paper; by default a and b are to the same scale. `device` and `comm` are as for
    `Life`.

    A shape is (rows, columns), and a region (top, left, rows, columns). `progress` is called now
    and then with the number of pixels done. With `on_device`, on CUDA, an array is CuPy's.
    Every picture takes these options:

    - `palette`: "gold", "ember", "porcelain" or a `Palette`; and its `scale`, fitted by default
    - `supersample`: samples along a pixel's side, 4 by default
    - `depth`: 8 or 16 bits a channel
    - `precision`: "auto", "float32" or "float64"
    - `paper` in place of a shape, such as "A0" or "24x36in", with `orientation`, `dpi` and `bleed`
    - `crop`: keep the view's proportions in a shape that has others, as paper always does
    """

    def __init__(
        self,
        word: str = "AB",
        a: Range = (2, 4),
        b: Range = (2, 4),
        warmup: int = 200,
        iterations: int = 1000,
        x0: float = 0.5,
        *,
        fixed: Mapping[str, float] | None = None,
        horizontal: str = "a",
        proportions: float | None = None,
        device: str | Device | None = None,
        comm: Communicator = None,
    ) -> None:
        view = View.checked(word, a, b, warmup, iterations, x0, fixed, horizontal, proportions)
        self._setup, team = Setup(view), Team(comm)
        self._place = Workplace(named_device(device, team), team)

    @classmethod
    def named(
        cls,
        name: str,
        *,
        device: str | Device | None = None,
        comm: Communicator = None,
        **changes: Unpack[ViewOptions],
    ) -> Self:
        """The view "standard", "swallow", "jellyfish", "zircon" or "founding", with its palette."""
        return cls._of(preset(name).changed(**changes), device, comm)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        device: str | Device | None = None,
        comm: Communicator = None,
        **changes: Unpack[ViewOptions],
    ) -> Self:
        """The view in a PNG or TIFF that gpuca drew. Its size and options become the defaults."""
        return cls._of(Setup.read(as_path(path)).changed(**changes), device, comm)

    def changed(self, **changes: Unpack[ViewOptions]) -> Self:
        """Another view, with this one's palette and options."""
        return self._of(self._setup.changed(**changes), self._place.device, self._place.team.comm)

    @classmethod
    def _of(cls, setup: Setup, device: str | Device | None, comm: Communicator) -> Self:
        fractal = cls(device=device, comm=comm)
        fractal._setup = setup
        return fractal

    @property
    def view(self) -> View:
        """The constructor's arguments, as `view.word`, `view.a` and so on."""
        return self._setup.view

    @property
    def device(self) -> str:
        """Unless it was named, NumPy takes its place for the smallest pictures."""
        return open_device(*self._place).name

    def _place_for(self, on_device: bool) -> Workplace:
        """A picture that is to stay on a GPU is drawn there, however small."""
        gpu = lender(open_device(*self._place), self._place.team) if on_device else None
        return self._place._replace(device=gpu) if gpu else self._place

    def exponents(
        self,
        shape: ShapeLike,
        precision: DTypeLike = "float64",
        *,
        region: RegionLike = None,
        progress: Progress = None,
        on_device: bool = False,
    ) -> Array:
        """The exponent at each pixel's centre, over the whole view; +inf where orbits escape."""
        precision = one_of(getattr(precision, "__name__", precision), "precision", EXACT_PRECISIONS)
        setup = self._setup.changed(shape=shape, precision=precision, crop=False)
        tiling = exponent_tiling(setup, self._place_for(on_device), region)
        return tiling.exponents(progress, Journal().entry("exponents"), on_device)

    def render(
        self,
        shape: ShapeLike | None = None,
        *,
        region: RegionLike = None,
        progress: Progress = None,
        on_device: bool = False,
        **options: Unpack[PictureOptions],
    ) -> Array:
        """The picture, as (rows, columns, 3) of sRGB."""
        picture = Picture(self._with(shape, options), self._place_for(on_device), region)
        return picture.pixels(progress, Journal(), on_device)

    def save(
        self,
        path: PathLike,
        shape: ShapeLike | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[PictureOptions],
    ) -> None:
        """Stream the picture to a .png or .tif file, or the exponents to a .npy file."""
        output = still(as_path(path), self._with(shape, options), self._place)
        output.write(progress, Journal())

    def save_zoom(
        self,
        path: PathLike,
        shape: ShapeLike | None = None,
        *,
        zoom: float,
        towards: tuple[float, float] | None = None,
        frames: int = USUAL_FRAMES,
        fps: float = USUAL_FPS,
        progress: Progress = None,
        **options: Unpack[PictureOptions],
    ) -> None:
        """A .gif or .mp4 that magnifies `zoom` times, towards (a, b) or else the middle."""
        setup = self._with(shape, options)
        output = Zoom(as_path(path), setup, self._place, zoom, towards, frames, fps)
        output.write(progress, Journal())

    def save_sheet(
        self,
        path: PathLike,
        shape: ShapeLike | None = None,
        *,
        words: Sequence[str] = FOUNDING_WORDS,
        progress: Progress = None,
        **options: Unpack[PictureOptions],
    ) -> None:
        """A contact sheet of this view with each of `words`, and their files as NAME-WORD."""
        output = Sheet(as_path(path), self._with(shape, options), self._place, words)
        output.write(progress, Journal())

    def __setattr__(self, name: str, value: object) -> None:
        if name in ViewOptions.__annotations__ | PictureOptions.__annotations__:
            raise AttributeError(f"setting {name} would have no effect; see `changed` and `render`")
        super().__setattr__(name, value)

    def __getstate__(self) -> tuple[Setup, str | None]:
        return self._setup, device.name if (device := self._place.device) else None

    def __setstate__(self, state: tuple[Setup, str | None]) -> None:
        self._setup, self._place = state[0], Workplace(named_device(state[1], ALONE), ALONE)

    def __repr__(self) -> str:
        where = f", on {device.name}" if (device := self._place.device) else ""
        return f"<Lyapunov {self.view.word}, a={self.view.a}, b={self.view.b}{where}>"

    def _with(self, shape: ShapeLike | None, options: Mapping[str, Any]) -> Setup:
        return self._setup.changed(shape=shape, **options)
