"""The report's pictures."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpuca.core.quantities import ceil_div
from gpuca.tierra.runtime.cells import holders

_FIGURES = {"NumCells": "Cells", "AvgSize": "Mean size", "NumGenotypes": "Genotypes"}
_WIDTH = 11
_MOST_POINTS, _MOST_LINES = 500, 10
_MAP_SHAPE = 150, 400


def as_data(figure: Figure) -> str:
    """For an img element's src."""
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def over_time(history: Mapping[str, NDArray[Any]], name: str, values: NDArray[Any]) -> Figure:
    """The median and the middle 80% of the soups that share each value of a parameter."""
    figure, groups = Figure((_WIDTH, 3.1), layout="constrained"), _groups(values)
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(groups)) if name else [0.3])
    millions = history["NumCells"].shape[1]
    marks = np.arange(millions)[:: -ceil_div(millions, _MOST_POINTS)]
    for axes, (column, title) in zip(figure.subplots(1, 3), _FIGURES.items(), strict=True):
        for (label, soups), colour in zip(groups.items(), colours, strict=True):
            part = np.ma.filled(history[column][soups][:, marks].astype(float), np.nan)
            reached = ~np.isnan(part).all(axis=0)
            low, middle, high = np.nanpercentile(part[:, reached], [10, 50, 90], axis=0).reshape(
                3, -1
            )
            times, marker = marks[reached] + 1, "o" if reached.sum() < 3 else ""
            axes.fill_between(times, low, high, color=colour, alpha=0.3 / len(groups) ** 0.5, lw=0)
            axes.plot(times, middle, color=colour, marker=marker, label=f" {label}")
        axes.set_ylim(bottom=0)
        _tidy(axes, title)
    if name:
        legend = figure.legend(
            *figure.axes[0].get_legend_handles_labels(),
            title=name,
            loc="outside right center",
            frameon=False,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _groups(values: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
    """Too many values are put in ranges."""
    distinct = np.unique(values)
    groups = {}
    for part in np.array_split(distinct, min(len(distinct), _MOST_LINES)):
        ends = (
            f"{end:g}" if values.dtype.kind == "f" else ascii(end).strip("'")
            for end in part[[0, -1]].tolist()
        )
        groups[" to ".join(dict.fromkeys(ends))] = np.isin(values, part)
    return groups


def size_classes(sizes: NDArray[np.int64], cells: NDArray[np.int64]) -> Figure:
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    overall = shares.sum(axis=0).cumsum()
    largest = int(1.1 * sizes[overall.searchsorted(0.99 * overall[-1])]) + 2
    step, shown = ceil_div(largest, _MOST_POINTS), sizes < largest
    rows = shares[:: ceil_div(len(shares), 2 * _MOST_POINTS)]
    image = np.zeros((ceil_div(largest, step), len(rows)))
    np.add.at(image, sizes[shown] // step, rows.T[shown])

    figure = Figure((_WIDTH, 4.2), layout="constrained")
    axes, extent = figure.subplots(), (-0.5, len(shares) - 0.5, -0.5, len(image) * step - 0.5)
    drawn = axes.imshow(
        np.ma.masked_equal(image, 0),
        "magma_r",
        LogNorm(1e-3, 1),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=extent,
    )
    figure.colorbar(drawn, label="Share of cells", pad=0.01)
    axes.set_ylabel("Size")
    _tidy(axes, "")
    return figure


def memory_map(cells: NDArray[np.void], soup_size: int) -> Figure:
    """Addresses run along the rows. A large soup is sampled."""
    columns, step = _MAP_SHAPE[1], ceil_div(soup_size, _MAP_SHAPE[0] * _MAP_SHAPE[1])
    addresses = step * np.arange(ceil_div(soup_size, step * columns) * columns).reshape(-1, columns)

    bodies, daughters = (holders(cells, addresses, each) for each in (False, True))
    figure = Figure((_WIDTH, 4.2), layout="constrained")
    axes, (low, high) = figure.subplots(), np.percentile(cells["size"], [1, 99])
    style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
    style["extent"] = 0, step * columns, addresses.size * step, 0
    axes.imshow(np.where(daughters < 0, np.nan, 0.2), "Greys", Normalize(0, 1), **style)
    sizes = np.where(bodies < 0, np.nan, cells["size"][bodies])
    drawn = axes.imshow(sizes, "turbo", Normalize(low - 2, high + 2), **style)
    figure.colorbar(drawn, label="Size", pad=0.01)
    axes.set(xticks=[], ylabel="Address")
    return figure


def _tidy(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set_xlabel("Millions of instructions")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
