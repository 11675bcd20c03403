"""The named views."""

from typing import Any

from gpuca.lyapunov.recipe import Recipe
from gpuca.lyapunov.view import View
from gpuca.quantities import one_of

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


def preset(name: str) -> Recipe:
    short = str(name).lower().removesuffix("zity").strip(" _-")
    return Recipe(_STANDARD).changed(**PRESETS[one_of(short, "the view", PRESETS)])
