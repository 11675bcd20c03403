"""All that decides a picture, the JSON in which a picture carries it, and the named views."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

from gpuca.core.quantities import one_of, real_number, whole_number
from gpuca.errors import InputError
from gpuca.lyapunov.palette import SMALLEST_SCALE, Palette
from gpuca.lyapunov.sampling import PRECISIONS, Sampling
from gpuca.lyapunov.size import Size, SizeOptions
from gpuca.lyapunov.view import View, ViewOptions
from gpuca.media import stills

_MOST_SAMPLES_A_SIDE = 16


FORMAT = 1

_KIND = "gpuca.lyapunov"


class StyleOptions(TypedDict, total=False):
    palette: str | Palette | None
    scale: float | None
    supersample: int | None
    depth: int | None
    precision: str | None


@dataclass(frozen=True)
class Style:
    palette: Palette = field(default_factory=lambda: Palette.named("gold"))
    scale: float | None = None
    """None is fitted to the view."""
    supersample: int = 4
    depth: int = 8
    precision: str = "auto"

    def changed(
        self,
        palette: str | Palette | None = None,
        scale: float | None = None,
        supersample: int | None = None,
        depth: int | None = None,
        precision: str | None = None,
    ) -> "Style":
        """With whatever is given, checked."""
        if depth is not None and whole_number(depth, "depth") not in (8, 16):
            raise InputError(f"depth is 8 or 16 bits a channel, not {depth!r}")
        supersample = self.supersample if supersample is None else supersample
        return Style(
            self.palette if palette is None else Palette.named(palette),
            self.scale if scale is None else real_number(scale, "scale", SMALLEST_SCALE, 1000),
            whole_number(supersample, "supersample", 1, _MOST_SAMPLES_A_SIDE),
            int(depth or self.depth),
            self.precision if precision is None else one_of(precision, "precision", PRECISIONS),
        )


_VIEW_OPTIONS = ViewOptions.__optional_keys__
_SIZE_OPTIONS = {"shape", *SizeOptions.__optional_keys__}
_STYLE_OPTIONS = StyleOptions.__optional_keys__
OPTIONS = _VIEW_OPTIONS | _SIZE_OPTIONS | _STYLE_OPTIONS


@dataclass(frozen=True)
class Setup:
    view: View
    size: Size = field(default_factory=Size)
    style: Style = field(default_factory=Style)
    stored_scale: float | None = None
    """That of a picture that was read. It holds only as long as the view is the same."""

    def changed(self, **options: Any) -> "Setup":
        """With any options of the view, the size or the style. None changes nothing."""
        if unknown := set(options) - OPTIONS:
            raise TypeError(f"there is no option {min(unknown)!r}")
        of_view, of_size, of_style = (
            {name: value for name, value in options.items() if name in names and value is not None}
            for names in (_VIEW_OPTIONS, _SIZE_OPTIONS, _STYLE_OPTIONS)
        )
        view = self.view.changed(**of_view)
        size = self.size if view.has_ranges_of(self.view) else replace(self.size, crop=False)
        scale = self.stored_scale if view == self.view else None
        return Setup(view, size.changed(**of_size), self.style.changed(**of_style), scale)

    def sampling(self, side: int) -> Sampling:
        return Sampling.of(
            self.view, self.size.pixels(self.view.proportions), side, self.size.crops
        )

    def to_json(self, drawn: dict[str, Any]) -> str:
        """`drawn` says what came of the setup. It is for people, and is not read back."""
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
    def read(cls, path: Path) -> "Setup":
        return cls.described(stills.read_description(path), path)

    @classmethod
    def described(cls, text: str, path: Path) -> "Setup":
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
    ) -> "Setup":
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


_STANDARD = View.checked("AB", (2, 4), (2, 4), 200, 1000, 0.5, None, "a", None)

# All but the founding case are from Markus and Hess (1989), as named by Dewdney (1991).
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "swallow": {"a": (3.81, 3.87), "b": (3.81, 3.87)},
    "jellyfish": {
        "word": "BBABA",
        "a": (3.8225, 3.8711),
        "b": (3.8218, 3.8607),
        "proportions": 1,
        "palette": "ember",
    },
    "zircon": {"word": "BBBBBBAAAAAA", "a": (3.4, 4), "b": (2.5, 3.4), "horizontal": "b"},
    "founding": {"a": (0, 4), "b": (4, 0), "shape": (512, 512), "palette": "ember"},
}

FOUNDING_WORDS = (
    *("A", "B", "AB", "AAB", "ABB", "AAAB", "AABB", "ABBB"),
    *("AAAAB", "AAABB", "AABAB", "AABBB", "ABABB", "ABBBB"),
)


def preset(name: str) -> Setup:
    short = str(name).lower().removesuffix("zity").strip(" _-")
    return Setup(_STANDARD).changed(**PRESETS[one_of(short, "the view", PRESETS)])
