"""All that decides a picture, and the JSON in which a picture carries it."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gpuca.errors import InputError
from gpuca.lyapunov.frame import Frame
from gpuca.lyapunov.palette import Palette
from gpuca.lyapunov.size import Size, SizeOptions
from gpuca.lyapunov.style import Style, StyleOptions
from gpuca.lyapunov.view import View, ViewOptions
from gpuca.media import stills

FORMAT = 1
_KIND = "gpuca.lyapunov"

_VIEW_OPTIONS = ViewOptions.__optional_keys__
_SIZE_OPTIONS = {"shape", *SizeOptions.__optional_keys__}
_STYLE_OPTIONS = StyleOptions.__optional_keys__


@dataclass(frozen=True)
class Recipe:
    view: View
    size: Size = field(default_factory=Size)
    style: Style = field(default_factory=Style)
    stored_scale: float | None = None
    """That of a picture that was read. It holds only as long as the view is the same."""

    def changed(self, **options: Any) -> "Recipe":
        """With any options of the view, the size or the style. None changes nothing."""
        if unknown := set(options) - _VIEW_OPTIONS - _SIZE_OPTIONS - _STYLE_OPTIONS:
            raise TypeError(f"there is no option {min(unknown)!r}")
        of_view, of_size, of_style = (
            {name: value for name, value in options.items() if name in names and value is not None}
            for names in (_VIEW_OPTIONS, _SIZE_OPTIONS, _STYLE_OPTIONS)
        )
        view = self.view.changed(**of_view)
        size = self.size if view.has_plane_of(self.view) else replace(self.size, crop=False)
        scale = self.stored_scale if view == self.view else None
        return Recipe(view, size.changed(**of_size), self.style.changed(**of_style), scale)

    def frame(self, side: int) -> Frame:
        return Frame.of(self.view, self.size.pixels(self.view.proportions), side, self.size.crops)

    def to_json(self, drawn: dict[str, Any]) -> str:
        """`drawn` says what came of the recipe. It is for people, and is not read back."""
        view, size = self.view, self.size
        if size.paper is None:
            rows, columns = shape = size.pixels(view.proportions)
            size = replace(size, shape=shape)
            if not size.crop:  # at any other size, it keeps the proportions that it has here
                view = replace(view, proportions=columns / rows)
        parts = {"view": asdict(view), "size": asdict(size), "style": asdict(self.style)}
        # tifffile takes any JSON with a "shape" for its own, and then cannot read the picture.
        parts["size"]["rows_and_columns"] = parts["size"].pop("shape")
        return json.dumps({"kind": _KIND, "format": FORMAT, **parts, "drawn": drawn})

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        return cls.described(stills.read_description(path), path)

    @classmethod
    def described(cls, text: str, path: Path) -> "Recipe":
        if _KIND not in text:
            raise InputError(
                f"{path} holds no Lyapunov parameters; gpuca puts them in each picture that it "
                "draws, except a contact sheet, but editors and websites may strip them"
            )
        try:
            stored = json.loads(text)
            if stored["format"] <= FORMAT:
                return cls._from_format_1(stored["view"], stored["size"], stored["style"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"the parameters in {path} are damaged: {error}") from error
        raise InputError(f"{path} has format {stored['format']}, from a newer gpuca; upgrade")

    @classmethod
    def _from_format_1(
        cls, view: dict[str, Any], size: dict[str, Any], style: dict[str, Any]
    ) -> "Recipe":
        size["shape"], size["crop"] = size.pop("rows_and_columns"), True
        style["palette"] = Palette(**style["palette"])
        checked = Style().changed(**style)
        # Whoever forced float32 on that picture did not force it on a finer one.
        precision = "auto" if checked.precision == "float32" else checked.precision
        return cls(
            View.checked(**view),
            Size().changed(**size),
            replace(checked, scale=None, precision=precision),
            checked.scale,
        )
