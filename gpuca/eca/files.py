"""From a run to a file, in the format that its suffix names; and rows in a checkpoint."""

import math
from dataclasses import replace

import numpy as np

from gpuca.bits.grid import Window
from gpuca.bits.scaling import Scaling
from gpuca.bits.tiles import read_cells, write_cells
from gpuca.core.files import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.core.pacing import Progress
from gpuca.core.quantities import whole_number
from gpuca.core.region import Region
from gpuca.core.team import Team
from gpuca.devices import Device, check_host_room
from gpuca.eca.atlas import atlas
from gpuca.eca.history import history_strips, pixel_strips, population_strips
from gpuca.eca.rows import Rows
from gpuca.eca.setup import Setup
from gpuca.errors import InputError
from gpuca.jobs import Journal
from gpuca.jobs.checkpoint import Reader, Writer
from gpuca.media import Header, npy, stills

KIND = "eca"

_MOST_PANELS = 1024
# A diagram is magnified up to the first side, and reduced to the second, but not below the third.
_SCREEN_SIDES, _PANEL_SIDES = (1024, 2048, 256), (160, 320, 64)


class Output:
    """A history to be written. Making one checks all that can be checked beforehand."""

    def __init__(
        self,
        path: PathLike,
        setup: Setup,
        generations: int,
        columns: range,
        scale: float | None,
        team: Team,
    ) -> None:
        self._path, self._setup = as_path(path), setup
        self._generations, self._columns = generations, columns
        self._format = checked_suffix("write", self._path, (*stills.SUFFIXES, ".npy", ".csv"))
        check_writable(self._path, team)
        rows, whole = math.prod(setup.batch_shape), Region(0, 0, generations + 1, len(columns))
        if self._format == ".npy":
            check_writable(self._path, team, rows * math.prod(whole.shape))
            check_host_room("one generation", 2 * rows * len(columns))
        elif self._format == ".csv":
            check_writable(self._path, team, 8 * rows * whole.rows)
        elif rows > _MOST_PANELS:
            raise InputError(f"an atlas holds at most {_MOST_PANELS:,} diagrams, not {rows:,}")
        else:
            fitted = Scaling.fitted(whole, *(_PANEL_SIDES if setup.batch_shape else _SCREEN_SIDES))
            self._picture = picture = fitted if scale is None else Scaling.scaled(whole, scale)
            height, width = picture.shape
            # A reduced pixel is worked out in several arrays of 8-byte numbers.
            each = 8 * picture.zoom if picture.block == (1, 1) else 64
            check_host_room("a row of that picture", each * rows * width)
            if setup.batch_shape:  # each pixel is held as grey, in a panel, and twice in the sheet
                check_host_room("that atlas", 12 * rows * (height + 128) * (width + 256))

    def write(self, rows: Rows, report: Progress, journal: Journal) -> None:
        if self._format == ".npy":
            self._write_npy(rows, report, journal)
        elif self._format == ".csv":
            self._write_csv(rows, report, journal)
        elif self._setup.batch_shape:
            panels = np.concatenate(
                list(pixel_strips(rows, self._picture, self._columns, report, journal))
            )
            sheet = atlas(panels, self._setup)
            stills.write(self._path, Header((len(sheet), sheet.shape[1]), True), [sheet], rows.team)
        else:
            strips = pixel_strips(rows, self._picture, self._columns, report, journal)
            stills.write(
                self._path, Header(self._picture.shape, False), (s[:, 0] for s in strips), rows.team
            )

    def _write_npy(self, rows: Rows, report: Progress, journal: Journal) -> None:
        shape = (self._generations + 1, *self._setup.batch_shape, len(self._columns))
        with replacing(self._path, rows.team) as file:
            strips = history_strips(rows, self._generations, self._columns, report, journal)
            npy.write(file, shape, np.uint8, strips)

    def _write_csv(self, rows: Rows, report: Progress, journal: Journal) -> None:
        starts, generation = self._setup.starts, journal.first_generation(rows.generation)
        labels = [f"{rule},{index % starts}" for index, rule in enumerate(rows.all_rules.tolist())]
        with replacing(self._path, rows.team) as file:
            file.write(b"generation,rule,start,population,density\n")
            for counts, cells in population_strips(
                rows, self._generations, self._columns, report, journal
            ):
                for row, (width,) in zip(counts.tolist(), cells.tolist(), strict=True):
                    for label, count in zip(labels, row, strict=True):
                        file.write(
                            f"{generation},{label},{count},{count / max(width, 1)}\n".encode()
                        )
                    generation += 1


def store(writer: Writer, setup: Setup, rows: Rows) -> None:
    writer.facts |= {"rule": setup.rules.tolist(), "boundary": setup.boundary, "shape": setup.shape}
    writer.facts |= {"generation": rows.generation, "seed": setup.seed}
    write_cells(writer, *_held(rows))


def stored_setup(reader: Reader) -> Setup:
    facts = reader.facts
    blank = Setup.blank(facts["rule"], facts["boundary"], tuple(facts["shape"]))
    return replace(blank, seed=facts["seed"])


def stored_rows(reader: Reader, setup: Setup, device: Device, team: Team) -> Rows:
    generation = whole_number(reader.facts["generation"], "generation")
    rows = Rows(device, setup.rule_of_each_row(), setup.boundary, setup.width, generation, team)
    read_cells(reader, *_held(rows))
    return rows


def _held(rows: Rows) -> tuple[tuple[int, int], list[Window]]:
    own = rows.region()
    part = Region(rows.share.start, 0, *own.shape)
    return (len(rows.all_rules), own.columns), [Window(part, rows.grid, own)]
