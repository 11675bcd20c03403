"""Each million instructions: Tierra's figures, and the rates and limits that follow from them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca.tierra.settings.parameters import Parameters
from gpuca.tierra.state import BARREN, MILLION, NEVER, NO_LIMIT, Records

_CENSUS = {
    "NumCells": "counted_cells",
    "NumGenotypes": "genotypes",
    "NumSizes": "sizes",
    "FreeMem": "free_bytes",
}
_COUNTERS = {"cosmic_rays": "CumCosmic", "copy_errors": "CumMovMut", "flaws": "CumFlaws"}
FIGURES = np.dtype(
    [
        *((name, np.uint32) for name in ("NumCells", "NumGenotypes", "NumSizes", "AvgSize")),
        *((name, np.float64) for name in ("AvgPop", "Generations")),
        *((name, np.uint32) for name in ("Births", "Deaths", "RateMut", "RateMovMut", "RateFlaw")),
        ("RepInst", np.uint64),
        *((name, np.uint32) for name in ("FreeMem", *_COUNTERS.values())),
    ]
)
_TALLIES = ("births", "deaths", "divisions", "population_time", "gestation_time")

Selection = NDArray[np.intp] | slice
Columns = dict[str, NDArray[Any]]


class Figures:
    """Row m holds the figures at m million instructions, for the soups that have got that far."""

    def __init__(
        self, records: Records, parameters: Parameters, histories: list[Records] | None = None
    ) -> None:
        """Soups that have run already have `histories`, as from `of_each_soup`."""
        self._records, self._parameters = records, parameters
        if histories is not None:
            self.millions = np.array([len(rows) - 1 for rows in histories])
            self._rows = np.zeros((self.millions.max() + 1, len(records)), FIGURES)
            for soup, rows in enumerate(histories):
                self._rows[: len(rows), soup] = rows
            return
        self._rows = np.zeros((1, len(records)), FIGURES)
        self.millions = np.zeros(len(records), np.int64)

        row = self._counted(slice(None))
        row["RepInst"] = 10 * row["AvgSize"]
        expected_cells = np.maximum(parameters["SoupSize"] // (4 * row["AvgSize"]), 1)
        self._set_rates(slice(None), row, row["RepInst"] * expected_cells)
        for name, column in row.items():
            self._rows[name][0] = column

    def close_million(self, soups: NDArray[np.intp]) -> None:
        """For soups that have just reached a million mark."""
        records, values = self._records, self._parameters
        millions = self.millions[soups] + 1
        row = self._counted(soups)
        row["AvgPop"] = population = records["population_time"][soups] / MILLION
        turnover = (row["Births"] + row["Deaths"]) / np.where(population, 2 * population, np.inf)
        row["Generations"] = self._rows["Generations"][millions - 1, soups] + turnover

        divisions, tolerance = records["divisions"][soups], values["LazyTol"][soups]
        gestation = (records["gestation_time"][soups] // np.maximum(divisions, 1)).astype(np.int64)
        row["RepInst"] = np.where(divisions, gestation, tolerance * 10000)
        self._set_rates(soups, row, np.trunc(population * row["RepInst"]))
        lazy_limit = np.minimum(row["RepInst"] * tolerance.astype(float), 2**63).astype(np.uint64)
        records["lazy_limit"][soups] = np.where(tolerance, lazy_limit, NEVER)

        last_division = records["last_division"][soups] // MILLION
        records["ending"][soups[millions - last_division > values["DropDead"][soups]]] = BARREN
        for tally in _TALLIES:
            records[tally][soups] = 0

        if millions.max() == len(self._rows):
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
        for name, column in row.items():
            self._rows[name][millions, soups] = column
        self.millions[soups] = millions

    def generations(self, soups: NDArray[np.intp]) -> NDArray[np.float64]:
        counts: NDArray[np.float64] = self._rows["Generations"][self.millions[soups], soups]
        return counts

    def latest(self) -> Columns:
        last = self._rows[self.millions, np.arange(len(self.millions))]
        clock = self._records["census_clock"].astype(np.int64)
        between_marks, counted = clock > self.millions * MILLION, self._counted(slice(None))
        figures = {name: _widened(last[name]) for name in FIGURES.names or ()}
        for name, column in counted.items():
            figures[name] = np.where(between_marks, column, figures[name])
        return {"InstExe": clock, **figures}

    def history(self) -> Columns:
        rows = self._rows[1 : self.millions.max() + 1].T
        unreached = np.arange(rows.shape[1]) >= self.millions[:, None]
        return {
            name: np.ma.MaskedArray(_widened(rows[name]), unreached.copy())
            for name in FIGURES.names or ()
        }

    def of_soup(self, soup: int, first: int = 1) -> Records:
        return self._rows[first : self.millions[soup] + 1, soup]

    def of_each_soup(self) -> list[Records]:
        return [self.of_soup(soup, first=0) for soup in range(len(self.millions))]

    def _counted(self, soups: Selection) -> Columns:
        records = self._records
        row = {name: records[field][soups].astype(np.int64) for name, field in _CENSUS.items()}
        row["AvgSize"] = records["cell_bytes"][soups] // row["NumCells"]
        row["Births"], row["Deaths"] = records["births"][soups], records["deaths"][soups]
        return row | {name: records[field]["fired"][soups] for field, name in _COUNTERS.items()}

    def _set_rates(self, soups: Selection, row: Columns, generation: NDArray[Any]) -> None:
        """`generation` is the instructions that the whole soup runs while a cell divides once."""
        records, size = self._records, row["AvgSize"]
        soup_size = self._parameters["SoupSize"][soups]

        def single(name: str) -> NDArray[np.float32]:
            return self._parameters[name][soups].astype(np.float32)

        def twice(name: str) -> NDArray[np.float64]:
            return 2.0 * self._parameters[name][soups]

        for name, counter, rate in [
            ("RateMut", "cosmic_rays", twice("GenPerBkgMut") * generation * size / soup_size),
            ("RateMovMut", "copy_errors", twice("GenPerMovMut") * size),
            ("RateFlaw", "flaws", twice("GenPerFlaw") * row["RepInst"]),
        ]:
            # 0 is never, so the highest rates must not be rounded down to it.
            records[counter]["rate"][soups] = row[name] = np.clip(rate, rate > 0, NO_LIMIT).astype(
                int
            )

        records["average_size"][soups] = size
        size = size.astype(np.float32)
        reach = np.maximum(single("SearchLimit") * size, self._parameters["AbsSearchLimit"][soups])
        # A longer search would only try the same addresses again.
        records["search_limit"][soups] = np.minimum(reach, soup_size)
        records["mal_limit"][soups] = np.minimum(single("MalTol") * size, soup_size - 1)


def _widened(column: NDArray[Any]) -> NDArray[Any]:
    """Signed, so that users can subtract figures."""
    return column.astype(np.float64 if column.dtype.kind == "f" else np.int64, order="C")
