"""An elementary automaton's history on the page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gpuca import ECA, ElementaryRule, InputError
from gpuca.bits import brightness
from gpuca.core.quantities import one_of, whole_number
from gpuca.devices import open_device
from gpuca.viewer.scene import LONGEST_SIDE, Animated, Facts, Frame, command, short

_KEPT_ROWS = 1024  # at least
_FIRST_ROWS = 100


class ECAScene(Animated):
    def __init__(self, device: str | None, path: Path | None = None) -> None:
        super().__init__(speed=30)
        self._device, self._start = open_device(device).name, "single"
        if path is None:
            self.restart(30, 321, "single", "torus")
            self.run(True)
            return
        row = ECA.load(path, device=self._device)
        if len(row.shape) > 1 or row.width > LONGEST_SIDE or row.boundary == "unbounded":
            raise InputError(f"the viewer shows one bounded row of up to {LONGEST_SIDE:,} cells")
        self._row, self._history = row, row.history(0)

    @command
    def restart(self, rule: int, width: int, start: str, boundary: str) -> None:
        """With enough rows to show at once what the rule does."""
        width = whole_number(width, "the width", 1, LONGEST_SIDE)
        start = one_of(start, "the start", ("single", "random"))
        row = (ECA.single if start == "single" else ECA.random)(
            width,
            rule=ElementaryRule(rule).number,
            boundary=one_of(boundary, "the boundary", ("torus", "dead", "fixed")),
            device=self._device,
        )
        self._history = row.history(max(width // 3, _FIRST_ROWS))
        self._row, self._start = row, start
        self.restart_clock()

    def _advance(self, steps: int) -> None:
        seen = min(steps, kept := max(self._row.width, _KEPT_ROWS))
        rows = self._row.step(steps - seen).history(seen)[1:]
        self._history = np.concatenate([self._history, rows])[-kept:]

    def facts(self) -> Facts:
        row = self._row
        rule = ElementaryRule(int(np.asarray(row.rule)))
        return self._transport() | {
            "figures": {
                "Generation": f"{row.generation:,}",
                "Population": f"{int(self._history[-1].sum()):,}",
                "Generations a second": short(self.rate),
            },
            "controls": {
                "rule": rule.number,
                "width": row.width,
                "start": self._start,
                "boundary": row.boundary,
            },
            "about": str(rule).splitlines()[0],
            "device": row.device,
        }

    def frames(self, **look: Any) -> Iterator[Frame]:
        """The latest rows, with a pixel for each square of `block` cells a side."""
        cells = self._history[-whole_number(look["rows"], "the number of rows", 1) :]
        block = whole_number(look["block"], "the cells along a pixel", 1, 255)
        cells = np.pad(cells, [(0, -side % block) for side in cells.shape])
        rows = cells.reshape(-1, block, cells.shape[1]).sum(axis=1, dtype=np.uint16)
        counts = sum(rows[:, first::block] for first in range(block))
        yield Frame(
            (0, 0, len(cells), cells.shape[1]),
            brightness(np.arange(block**2 + 1) / block**2)[counts],
        )
