"""A Life board on the page."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from gpuca import Error, InputError, Life, Region
from gpuca.core.quantities import real_number, whole_number
from gpuca.devices import open_device
from gpuca.life import NAMES, built_in
from gpuca.viewer.scene import LONGEST_SIDE, Animated, Facts, Frame, command, query, short

_FIRST_SIDE, _FIRST_SIGHT = 2048, Region(940, 880, 168, 288)
_MOST_SAVED_CELLS = 1 << 25
_MOST_POINTS = 1000
_MOST_COUNTED_CELLS = 1 << 16


class LifeScene(Animated):
    def __init__(self, device: str | None, path: Path | None = None) -> None:
        super().__init__(speed=30)
        device = open_device(device).name
        if path is None:
            self._show(Life.random(_FIRST_SIDE, device=device), _FIRST_SIGHT)
            self.run(True)
        else:
            self._open(Life.load(path, device=device))

    def _show(self, life: Life, home: Region) -> None:
        self.life, self._home = life, home
        self.edition += 1
        self.restart_clock()

    def _open(self, life: Life) -> None:
        box = life.bounding_box
        self._show(life, box.grown(max(*box.shape, 48) // 4).overlap(life.limits))
        self.running = False

    def _replace(self, life: Life) -> None:
        """The camera stays, unless the board's size has changed."""
        if life.limits == self.life.limits or life.boundary == "unbounded":
            self.life = life
        else:
            self._show(life, life.region)
        self.restart_clock()

    def _advance(self, steps: int) -> None:
        self.life.step(steps)

    def facts(self) -> Facts:
        life = self.life
        figures = {"Generation": f"{life.generation:,}", "Population": f"{life.population:,}"}
        figures["Generations a second"] = short(self.rate)
        if self.life.topology.is_bounded:
            figures["Cell updates a second"] = short(self.rate * math.prod(life.shape))
        return self._transport() | {
            "figures": figures,
            "controls": {"rule": life.rule, "boundary": life.boundary},
            "shape": life.shape if self.life.topology.is_bounded else None,
            "table": (table := life.rule_table) and table[:2],
            "comments": life.comments,
            "limits": life.limits,
            "home": self._home,
            "device": life.device,
        }

    def frames(self, **look: Any) -> Iterator[Frame]:
        block = whole_number(look["block"], "the cells along a pixel", 1, 2**30)
        asked = Region.checked(look["region"], -(2**50))
        whole_number(max(asked.shape) // block, "a frame's side", 0, LONGEST_SIDE)
        if (region := asked.overlap(self.life.limits)).is_empty:
            yield Frame(region, np.zeros((0, 0), np.uint8))
            return
        is_counted = look.get("counts") and math.prod(region.shape) <= _MOST_COUNTED_CELLS
        pixels = self.life.render(region, 1 / block)
        yield Frame(
            (region.top, region.left, len(pixels) * block, pixels.shape[1] * block),
            pixels,
            self.life.neighbour_counts(region) if is_counted and block == 1 else None,
        )

    @query
    def choices(self) -> Facts:
        return {"patterns": Life.patterns(), "rules": list(NAMES)}

    @query
    def whole(self) -> Region:
        region = self.life.region
        return (
            region if self.life.topology.is_bounded else region.grown(max(*region.shape, 160) // 16)
        )

    @command
    def fill(self, width: int, height: int, percent: float) -> None:
        density = real_number(percent, "the density, in per cent,", 0, 100) / 100
        kind: Facts = {"rule": self.life.rule, "boundary": self.life.boundary}
        if not (topology := self.life.topology).is_bounded:  # a strip stays one
            kind["rule"] += topology.golly_suffix
            height, width = topology.rows or height, topology.columns or width
        life = Life.random((height, width), density, device=self.life.device, **kind)
        if density and not self.life.topology.is_bounded:
            self._show(life, life.region)
        else:
            self._replace(life)
        self.running &= density > 0

    @command
    def resize(self, width: int, height: int) -> None:
        if self.life.boundary == "unbounded":
            raise InputError("the unbounded plane has no size; choose another boundary")
        self._replace(self.life.changed(shape=(height, width)))

    @command
    def set_rule(self, rule: str) -> None:
        self._become(self.life.changed(rule=str(rule)))

    @command
    def toggle(self, state: int, count: int) -> None:
        """Whether a dead cell (state 0) is born, or a live one survives, with that many."""
        if (table := self.life.rule_table) is None:
            raise InputError(f"{self.life.rule} depends on more than the count; edit its text")
        row = table[whole_number(state, "the state", 0, 1)]
        was_alive = row[count := whole_number(count, "the count", 0, len(row) - 1)] == 1
        row[count] = 2 * state % len(table) if was_alive else 1
        self._become(self.life.changed(rule=table))

    @command
    def set_boundary(self, boundary: str, width: int, height: int) -> None:
        """The size is used only if the board has none."""
        shape = (
            None if self.life.topology.is_bounded or boundary == "unbounded" else (height, width)
        )
        self._become(self.life.changed(boundary=str(boundary), shape=shape))

    def _become(self, life: Life) -> None:
        """For the same cells, which the camera follows only if they have moved."""
        if life.limits == self.life.limits or life.bounding_box == self.life.bounding_box:
            self.life = life
            self.restart_clock()
        else:
            self._replace(life)

    @command
    def draw(self, points: list[list[int]], state: int | None) -> int:
        """A line through points of (y, x). With no state, it is the opposite of the first's."""
        whole_number(len(points), "the number of points", 1, _MOST_POINTS)
        places = np.array([[whole_number(n, "a place", -(2**50)) for n in at] for at in points])
        box = Region.between(*places.min(axis=0).tolist(), *(places.max(axis=0) + 1).tolist())
        whole_number(max(box.shape), "the length of a stroke", 1, LONGEST_SIDE)
        if (inside := box.overlap(self.life.limits)).is_empty:
            return 1 if state is None else state
        cells = np.zeros(box.shape, np.uint8)
        cells[inside.slices_in(box)] = self.life.to_numpy(inside)
        places -= box[:2]
        state = int(not cells[*places[0]]) if state is None else whole_number(state, "state", 0, 1)
        for start, end in pairwise([places[0], *places]):
            line = np.linspace(start, end, abs(end - start).max() + 1)
            cells[*line.round().astype(int).T] = state
        self.life.write(cells[inside.slices_in(box)], inside.top, inside.left)
        return state

    @command
    def stamp(self, pattern: str, y: int, x: int) -> None:
        with _built_in_file(pattern) as path:
            cells = Life.load(path, device="numpy").to_numpy()
        rows, columns = np.nonzero(cells)
        places = np.array([rows + y - len(cells) // 2, columns + x - cells.shape[1] // 2])
        rows, columns = self.life.topology.wrapped(*places)
        if not self.life.limits.holds(
            Region.between(min(rows), min(columns), max(rows) + 1, max(columns) + 1)
        ):
            raise InputError(f"{pattern} does not fit there")
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            self.life.place([[1]], row, column)

    @command
    def open_pattern(self, pattern: str) -> None:
        """Alone, on the present kind of board."""
        kind: Facts = {"shape": self.life.shape, "boundary": self.life.boundary}
        with _built_in_file(pattern) as path, _calling(path, pattern):
            self._open(
                Life.load(
                    path, device=self.life.device, **kind if self.life.topology.is_bounded else {}
                )
            )

    def open_file(self, path: Path, name: str) -> None:
        with _calling(path, name):
            self._open(Life.load(path, device=self.life.device))

    def save(self, path: Path) -> None:
        if (population := self.life.population) > _MOST_SAVED_CELLS:
            raise InputError(
                f"a download holds at most {_MOST_SAVED_CELLS:,} live cells, not {population:,}; "
                "`gpuca life` writes larger boards"
            )
        with _calling(path, path.name):
            self.life.save(path)


@contextmanager
def _built_in_file(name: str) -> Iterator[Path]:
    """Given only the name, Life would prefer a file of that name, which the page must not reach."""
    if not (text := built_in(str(name))):
        raise InputError(f"there is no built-in pattern {name!r:.60}")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "pattern.rle")).write_text(text)
        yield path


@contextmanager
def _calling(path: Path, name: str) -> Iterator[None]:
    """Errors speak of a temporary file by the name that the user knows."""
    try:
        yield
    except Error as error:
        raise type(error)(str(error).replace(str(path), name)) from error
