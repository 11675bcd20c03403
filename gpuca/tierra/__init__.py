"""Tierra: soups of programs that copy themselves, compete and evolve."""

from gpuca.tierra.batch import Tierra
from gpuca.tierra.genebank.cultures import Culture, culture
from gpuca.tierra.genebank.tables import Genotype
from gpuca.tierra.genomes import Genome
from gpuca.tierra.job import TierraJob, TierraResult
from gpuca.tierra.results import overview
from gpuca.tierra.runtime import FOR_EVER
from gpuca.tierra.runtime.cells import holders
from gpuca.tierra.runtime.placement import measure_switch
from gpuca.tierra.settings import sweep
from gpuca.tierra.settings.parameters import matters, parse_value

__all__ = [
    "FOR_EVER",
    "Culture",
    "Genome",
    "Genotype",
    "Tierra",
    "TierraJob",
    "TierraResult",
    "culture",
    "holders",
    "matters",
    "measure_switch",
    "overview",
    "parse_value",
    "sweep",
]
