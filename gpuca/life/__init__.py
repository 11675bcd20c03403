"""Conway's Life and its relatives, as Golly knows them."""

from gpuca.life.automaton import Life
from gpuca.life.files.catalogue import built_in
from gpuca.life.files.recordings import USUAL_FPS
from gpuca.life.job import LifeJob, LifeResult
from gpuca.life.repeats import USUAL_LIMIT, Repeat
from gpuca.life.rules.notation import NAMES

__all__ = [
    "NAMES",
    "USUAL_FPS",
    "USUAL_LIMIT",
    "Life",
    "LifeJob",
    "LifeResult",
    "Repeat",
    "built_in",
]
