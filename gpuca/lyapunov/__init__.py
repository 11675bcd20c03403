"""Lyapunov fractals of the logistic map."""

from gpuca.lyapunov.files import USUAL_FPS, USUAL_FRAMES
from gpuca.lyapunov.fractal import Lyapunov
from gpuca.lyapunov.job import LyapunovJob, LyapunovResult
from gpuca.lyapunov.palette import PALETTES, Palette
from gpuca.lyapunov.setup import FOUNDING_WORDS, PRESETS

__all__ = [
    "FOUNDING_WORDS",
    "PALETTES",
    "PRESETS",
    "USUAL_FPS",
    "USUAL_FRAMES",
    "Lyapunov",
    "LyapunovJob",
    "LyapunovResult",
    "Palette",
]
