"""One soup of a batch on the page, with its addresses running along rows."""

import colorsys
import math
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gpuca import InputError, Region, Tierra
from gpuca.core.quantities import ceil_div, one_of, whole_number
from gpuca.systems import system_of
from gpuca.tierra import FOR_EVER, holders
from gpuca.viewer.scene import LONGEST_SIDE, Animated, Facts, Frame, command, query, short

Colour = tuple[int, int, int]

_FIRST_SOUPS, _MOST_SOUPS = 4, 10_000
_MAP_PROPORTIONS = 1.4
_EMPTY = 13, 17, 23
_DAUGHTER_BRIGHTNESS, _EDGE_BRIGHTNESS = 0.3, 0.5
_MOST_BARS = 140
_FIGURES = {
    "InstExe": "Instructions",
    "NumCells": "Cells",
    "NumGenotypes": "Genotypes",
    "AvgSize": "Mean size",
}


class TierraScene(Animated):
    def __init__(self, device: str | None, path: Path | None = None) -> None:
        super().__init__(speed=1e6)
        self._device, self._colouring, self._soup_in = device, "size", None
        if path is not None and system_of(path):
            self._show(Tierra.load(path, device=device))
        else:
            self._soup_in = path
            self.restart(_FIRST_SOUPS, "")
            self.run(path is None)

    def _show(self, batch: Tierra) -> None:
        self._batch, self._soup = batch.prepare(FOR_EVER), 0
        self.edition += 1
        self.restart_clock()

    @command
    def restart(self, soups: int, seed: str) -> None:
        """The seed is text, since the page's numbers have only 53 bits."""
        if not re.fullmatch("[0-9]{0,30}", seed := seed.strip()):
            raise InputError(f"the seed must be a whole number, not {seed!r:.40}")
        soups = whole_number(soups, "the number of soups", 1, _MOST_SOUPS)
        start: Facts = {"params": {"GeneBnker": 1}, "device": self._device}
        start["seed"] = int(seed) if seed else None
        self._show(
            Tierra.load(self._soup_in, soups, **start) if self._soup_in else Tierra(soups, **start)
        )

    @command
    def set_soup(self, soup: int) -> None:
        self._soup = whole_number(soup, "the soup", 0, len(self._batch) - 1)

    @command
    def set_colouring(self, colouring: str) -> None:
        if (colouring := one_of(colouring, "the colouring", ("size", "genotype"))) == "genotype":
            self._batch.genebank.names(self._soup)  # which explains itself if there is none
        self._colouring = colouring

    def _advance(self, steps: int) -> None:
        self._batch.run(steps)
        self.running &= not self._batch.frozen.all()

    def _parameter(self, name: str) -> int:
        return int(self._batch.params[name][self._soup])

    @property
    def _map(self) -> Region:
        size = self._parameter("SoupSize")
        columns = 10 * math.ceil(math.sqrt(size * _MAP_PROPORTIONS) / 10)
        return Region(0, 0, ceil_div(size, columns), columns)

    def facts(self) -> Facts:
        batch, soup = self._batch, self._soup
        stats, sizes = batch.stats(), batch.size_histogram(soup)
        figures = {label: f"{stats[name][soup]:,}" for name, label in _FIGURES.items()}
        figures["Instructions a second, in all"] = short(self.rate * (~batch.frozen).sum())
        return self._transport() | {
            "figures": figures | ({"Status": batch.status[soup]} if batch.frozen[soup] else {}),
            "controls": {"soup": soup, "colouring": self._colouring},
            "soups": len(batch),
            "seed": "" if batch.seed is None else str(batch.seed),
            "sizes": _bars(sizes),
            "limits": self._map,
            "home": self._map,
            "device": batch.device,
        }

    def frames(self, **look: Any) -> Iterator[Frame]:
        """A large soup is sampled. Daughters are dim, and each cell ends in a darker address."""
        block = whole_number(look["block"], "the addresses along a pixel", 1, 2**30)
        whole, cells = self._map, self._batch.cells(self._soup)
        region = Region.checked(look["region"], -(2**50)).overlap(whole)
        whole_number(max(region.shape) // block, "a frame's side", 0, LONGEST_SIDE)
        y, x = np.ogrid[region.top : region.bottom : block, region.left : region.right : block]
        addresses = y * whole.columns + x
        if self._colouring == "genotype" and self._parameter("GeneBnker"):
            colours = list(map(_genotype_colour, self._batch.genebank.names(self._soup)))
        else:
            colours = list(map(_size_colour, cells["size"].tolist()))
        tables = [np.multiply(colours, k) for k in (1, _EDGE_BRIGHTNESS, _DAUGHTER_BRIGHTNESS)]
        bodies, daughters = (holders(cells, addresses, each) for each in (False, True))
        is_last = addresses + 1 == (cells["start"] + cells["size"])[bodies]
        shown = np.select(
            [bodies >= 0, daughters >= 0],
            [bodies + len(cells) * is_last, daughters + 2 * len(cells)],
            -1,
        )
        pixels = np.vstack([*tables, _EMPTY]).astype(np.uint8).take(shown, axis=0)
        yield Frame((region.top, region.left, y.size * block, x.size * block), pixels)

    @query
    def read_cell(self, y: int, x: int) -> Facts | None:
        """The one that is there, or whose daughter is."""
        y, x = (whole_number(each, "a place", -(2**50)) for each in (y, x))
        if not self._map.holds(Region(y, x, 1, 1)):
            return None
        batch, soup, address = self._batch, self._soup, np.array(y * self._map.columns + x)
        cells = batch.cells(soup)
        if (index := max(int(holders(cells, address, each)) for each in (False, True))) < 0:
            return None
        genome = batch.genome_at(int((cell := cells[index])["start"]), soup)
        assert genome is not None
        has_names = self._parameter("GeneBnker")
        return {
            "name": batch.genebank.names(soup)[index] if has_names else genome.name,
            "about": f"At {cell['start']:,}; {cell['age']:,} instructions old; "
            f"{cell['offspring']:,} offspring; {cell['errors']:,} errors",
            "code": genome.disassemble(),
        }


def _bars(histogram: dict[int, int]) -> list[tuple[str, int, Colour]]:
    """Evenly spaced. The last also counts the few giants, which would squeeze the rest."""
    sizes = np.repeat(list(histogram), list(histogram.values()))
    low, high = int(sizes[0]), int(sizes[len(sizes) * 99 // 100])
    starts = range(low, high + 1, width := ceil_div(high + 1 - low, _MOST_BARS))
    labels = [f"{size}-{size + width - 1}" if width > 1 else f"{size}" for size in starts]
    labels[-1] = f"{starts[-1]}+" if sizes[-1] > high else labels[-1]
    cells = np.bincount((sizes.clip(max=high) - low) // width).tolist()
    return list(zip(labels, cells, map(_size_colour, starts), strict=True))


@lru_cache(4096)
def _size_colour(size: int) -> Colour:
    """From red at 28 to violet at 160. Neighbouring sizes differ in lightness."""
    share = min(max(math.log(size / 28) / math.log(160 / 28), 0), 1)
    return _colour(0.8 * share, 0.5 + 0.1 * (size % 3))


@lru_cache(4096)
def _genotype_colour(name: str) -> Colour:
    lightness, hue = divmod(zlib.crc32(name.encode()), 360)
    return _colour(hue / 360, 0.45 + 0.1 * (lightness % 4))


def _colour(hue: float, lightness: float) -> Colour:
    red, green, blue = (round(255 * each) for each in colorsys.hls_to_rgb(hue, lightness, 0.7))
    return red, green, blue
