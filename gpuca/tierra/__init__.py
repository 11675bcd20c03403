"""Tierra: soups of programs that copy themselves, compete and evolve."""

from gpuca.tierra.batch import Tierra
from gpuca.tierra.genome import Genome

__all__ = ["Genome", "Tierra"]
