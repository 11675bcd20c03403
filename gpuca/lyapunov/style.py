"""How a view is drawn."""

from dataclasses import dataclass, field
from typing import TypedDict

from gpuca.errors import InputError
from gpuca.lyapunov.frame import PRECISIONS
from gpuca.lyapunov.palette import SMALLEST_SCALE, Palette
from gpuca.quantities import one_of, real_number, whole_number

_MOST_SAMPLES_A_SIDE = 16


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
