"""Elementary cellular automata: a row of cells, each following its two neighbours and itself."""

from gpuca.eca.automaton import ECA
from gpuca.eca.cycles import Cycle
from gpuca.eca.rule import ElementaryRule

__all__ = ["ECA", "Cycle", "ElementaryRule"]
