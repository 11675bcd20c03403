"""Elementary cellular automata: a row of cells, each following its two neighbours and itself."""

from gpuca.eca.analysis import USUAL_LIMIT, Cycle
from gpuca.eca.automaton import ECA
from gpuca.eca.job import ECAJob, ECAResult
from gpuca.eca.rule import ElementaryRule

__all__ = ["ECA", "USUAL_LIMIT", "Cycle", "ECAJob", "ECAResult", "ElementaryRule"]
