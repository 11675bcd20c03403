"""From a run to a file, in the format that its suffix names."""

import math

import numpy as np

from gpuca.bits.picture import Picture
from gpuca.devices import check_host_room
from gpuca.eca.atlas import atlas
from gpuca.eca.diagram import history_strips, pixel_strips
from gpuca.eca.populations import population_strips
from gpuca.eca.rows import Rows
from gpuca.eca.start import Plan
from gpuca.errors import InputError
from gpuca.media import Header, npy, stills
from gpuca.output import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.pacing import Progress
from gpuca.region import Region
from gpuca.scope import scope

_MOST_PANELS = 1024
# A diagram is magnified up to the first side, and reduced to the second, but not below the third.
_SCREEN_SIDES, _PANEL_SIDES = (1024, 2048, 256), (160, 320, 64)


class Output:
    """A history to be written. Making one checks all that can be checked beforehand."""

    def __init__(
        self, path: PathLike, plan: Plan, generations: int, columns: range, scale: float | None
    ) -> None:
        self._path, self._plan = as_path(path), plan
        self._generations, self._columns = generations, columns
        self._format = checked_suffix("write", self._path, (*stills.SUFFIXES, ".npy", ".csv"))
        check_writable(self._path)
        rows, whole = math.prod(plan.batch_shape), Region(0, 0, generations + 1, len(columns))
        if self._format == ".npy":
            check_writable(self._path, rows * math.prod(whole.shape))
            check_host_room("one generation", 2 * rows * len(columns))
        elif self._format == ".csv":
            check_writable(self._path, 8 * rows * whole.rows)
        elif rows > _MOST_PANELS:
            raise InputError(f"an atlas holds at most {_MOST_PANELS:,} diagrams, not {rows:,}")
        else:
            fitted = Picture.fitted(whole, *(_PANEL_SIDES if plan.batch_shape else _SCREEN_SIDES))
            self._picture = picture = fitted if scale is None else Picture.scaled(whole, scale)
            height, width = picture.shape
            # A reduced pixel is worked out in several arrays of 8-byte numbers.
            each = 8 * picture.zoom if picture.block == (1, 1) else 64
            check_host_room("a row of that picture", each * rows * width)
            if plan.batch_shape:  # each pixel is held as grey, in a panel, and twice in the sheet
                check_host_room("that atlas", 12 * rows * (height + 128) * (width + 256))

    def write(self, rows: Rows, report: Progress) -> None:
        if self._format == ".npy":
            self._write_npy(rows, report)
        elif self._format == ".csv":
            self._write_csv(rows, report)
        elif self._plan.batch_shape:
            panels = np.concatenate(list(pixel_strips(rows, self._picture, self._columns, report)))
            sheet = atlas(panels, self._plan)
            stills.write(self._path, Header((len(sheet), sheet.shape[1]), True), [sheet])
        else:
            strips = pixel_strips(rows, self._picture, self._columns, report)
            stills.write(self._path, Header(self._picture.shape, False), (s[:, 0] for s in strips))

    def _write_npy(self, rows: Rows, report: Progress) -> None:
        shape = (self._generations + 1, *self._plan.batch_shape, len(self._columns))
        with replacing(self._path) as file:
            strips = history_strips(rows, self._generations, self._columns, report)
            npy.write(file, shape, np.uint8, strips)

    def _write_csv(self, rows: Rows, report: Progress) -> None:
        starts, generation = self._plan.starts, scope().journal.first_generation(rows.generation)
        labels = [f"{rule},{index % starts}" for index, rule in enumerate(rows.all_rules.tolist())]
        with replacing(self._path) as file:
            file.write(b"generation,rule,start,population,density\n")
            for counts, cells in population_strips(rows, self._generations, self._columns, report):
                for row, (width,) in zip(counts.tolist(), cells.tolist(), strict=True):
                    for label, count in zip(labels, row, strict=True):
                        file.write(
                            f"{generation},{label},{count},{count / max(width, 1)}\n".encode()
                        )
                    generation += 1
