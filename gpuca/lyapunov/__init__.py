"""Lyapunov fractals of the logistic map."""

from gpuca.lyapunov.fractal import Lyapunov
from gpuca.lyapunov.palette import Palette

__all__ = ["Lyapunov", "Palette"]
