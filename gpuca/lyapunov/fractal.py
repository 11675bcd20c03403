"""The public class."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

from numpy.typing import DTypeLike

from gpuca.devices import Device, lender, named_device, open_device
from gpuca.devices.arrays import Array
from gpuca.lyapunov.frame import EXACT_PRECISIONS
from gpuca.lyapunov.picture import Picture
from gpuca.lyapunov.presets import FOUNDING_WORDS, preset
from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.saving import exponent_tiling, still
from gpuca.lyapunov.sheet import Sheet
from gpuca.lyapunov.size import SizeOptions
from gpuca.lyapunov.style import StyleOptions
from gpuca.lyapunov.view import Range, View, ViewOptions
from gpuca.lyapunov.zoom import USUAL_FPS, USUAL_FRAMES, Zoom
from gpuca.output import PathLike, as_path
from gpuca.pacing import Progress
from gpuca.quantities import one_of
from gpuca.region import RegionLike, ShapeLike
from gpuca.scope import working
from gpuca.team import Communicator, Team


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
        self._recipe, self._team = Recipe(view), Team(comm)
        with working(self._team):
            self._device = named_device(device)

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
        return cls._of(Recipe.read(as_path(path)).changed(**changes), device, comm)

    def changed(self, **changes: Unpack[ViewOptions]) -> Self:
        """Another view, with this one's palette and options."""
        return self._of(self._recipe.changed(**changes), self._device, self._team.comm)

    @classmethod
    def _of(cls, recipe: Recipe, device: str | Device | None, comm: Communicator) -> Self:
        fractal = cls(device=device, comm=comm)
        fractal._recipe = recipe
        return fractal

    @property
    def view(self) -> View:
        """The constructor's arguments, as `view.word`, `view.a` and so on."""
        return self._recipe.view

    @property
    def device(self) -> str:
        """Unless it was named, NumPy takes its place for the smallest pictures."""
        with working(self._team):
            return open_device(self._device).name

    def _device_for(self, on_device: bool) -> Device | None:
        """A picture that is to stay on a GPU is drawn there, however small."""
        gpu = lender(open_device(self._device), self._team) if on_device else None
        return gpu or self._device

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
        recipe = self._recipe.changed(shape=shape, precision=precision, crop=False)
        with working(self._team):
            return exponent_tiling(recipe, self._device_for(on_device), region).exponents(
                progress, on_device
            )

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
        with working(self._team):
            return Picture(self._with(shape, options), self._device_for(on_device), region).pixels(
                progress, on_device
            )

    def save(
        self,
        path: PathLike,
        shape: ShapeLike | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[PictureOptions],
    ) -> None:
        """Stream the picture to a .png or .tif file, or the exponents to a .npy file."""
        with working(self._team):
            still(as_path(path), self._with(shape, options), self._device).write(progress)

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
        recipe = self._with(shape, options)
        with working(self._team):
            Zoom(as_path(path), recipe, self._device, zoom, towards, frames, fps).write(progress)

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
        with working(self._team):
            Sheet(as_path(path), self._with(shape, options), self._device, words).write(progress)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ViewOptions.__annotations__ | PictureOptions.__annotations__:
            raise AttributeError(f"setting {name} would have no effect; see `changed` and `render`")
        super().__setattr__(name, value)

    def __getstate__(self) -> tuple[Recipe, str | None]:
        return self._recipe, self._device.name if self._device else None

    def __setstate__(self, state: tuple[Recipe, str | None]) -> None:
        self._recipe, self._device, self._team = state[0], named_device(state[1]), Team(None)

    def __repr__(self) -> str:
        where = f", on {self._device.name}" if self._device else ""
        return f"<Lyapunov {self.view.word}, a={self.view.a}, b={self.view.b}{where}>"

    def _with(self, shape: ShapeLike | None, options: Mapping[str, Any]) -> Recipe:
        return self._recipe.changed(shape=shape, **options)
