"""Pictures, posters, sheets and zooms that can be stopped and resumed."""

import itertools
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from gpuca.core.files import PathLike, as_path, exists, hidden_beside, is_being_written
from gpuca.core.region import ShapeLike
from gpuca.devices import HOST, named_device
from gpuca.errors import OptionError, advice, option
from gpuca.jobs import Job, Run, Stage, Task, Work, listed_paths
from gpuca.lyapunov.files import Facts, Output, Sheet, Zoom, still
from gpuca.lyapunov.maps import Range
from gpuca.lyapunov.palette import Colour, Palette, StopsLike
from gpuca.lyapunov.setup import OPTIONS, PRESETS, Setup, preset
from gpuca.lyapunov.tiling import Workplace
from gpuca.media import animation, stills

_ZOOM_OPTIONS = ("zoom", "towards", "frames", "fps")
_LONGEST_WORD_IN_A_NAME = 24


class LyapunovResult(NamedTuple):
    files: list[Facts]
    """What each one shows."""
    device: str
    seconds: float

    @property
    def outputs(self) -> list[Path]:
        return [Path(each["file"]) for each in self.files]


@dataclass(frozen=True, kw_only=True)
class LyapunovJob(Job[LyapunovResult]):
    """Files that show one view. The fields are the options of `gpuca lyapunov`."""

    KIND = "lyapunov"

    word: str | None = None
    view: str | None = None
    """A named view to start from."""
    source: PathLike | None = None
    """Or a picture that gpuca drew."""
    a: Range | None = None
    b: Range | None = None
    horizontal: str | None = None
    fixed: Mapping[str, float] | None = None
    warmup: int | None = None
    iterations: int | None = None
    x0: float | None = None
    proportions: float | None = None

    outputs: PathLike | Sequence[PathLike] = ()
    """With none, a new name is found."""
    shape: ShapeLike | None = None
    crop: bool | None = None
    paper: str | None = None
    orientation: str | None = None
    dpi: float | None = None
    bleed: float | str | None = None

    palette: str | Palette | None = None
    stable: StopsLike | None = None
    chaotic: StopsLike | None = None
    escaped: Colour | None = None
    scale: float | None = None
    supersample: int | None = None
    depth: int | None = None
    precision: str | None = None

    sheet: Sequence[str] = ()
    """Words, each of which gets a file and a place on a contact sheet."""
    zoom: float | None = None
    towards: tuple[float, float] | None = None
    frames: int | None = None
    fps: float | None = None

    def _work(self, run: Run) -> Work[LyapunovResult]:
        if self.view is not None and self.source is not None:
            raise OptionError("start from either a named view or a picture, not both")
        if str(self.word).lower() in PRESETS:
            remedy = advice(command=f"write --view {self.word}", python="give it as view=")
            raise OptionError(f"{self.word} is a view, not a word{remedy}")
        if self.word and self.sheet:
            raise OptionError("give either one word or a sheet of them")
        return _LyapunovWork(self, run)

    def _files(self) -> tuple[Sequence[PathLike], Sequence[PathLike | None]]:
        return listed_paths(self.outputs), [self.source]

    def _setup(self, start: Setup) -> Setup:
        given: Any = self.palette
        if isinstance(given, dict) and list(given) == ["stable", "chaotic", "escaped"]:
            given = Palette(**given)
        named = start.style.changed(palette=given).palette
        own = {name: getattr(self, name) for name in vars(named) if getattr(self, name) is not None}
        options = {name: getattr(self, name) for name in OPTIONS}
        return start.changed(**options | {"palette": Palette(**vars(named) | own)})


@dataclass
class _Settled:
    source: str | None = None
    """The parameters in that picture."""
    name: str | None = None
    """That was found for the output."""
    files: list[Facts] = field(default_factory=list)


class _LyapunovWork(Work[LyapunovResult]):
    """Each output is a stage, and its finished strips are all the state that it has."""

    compresses_journal = False  # a poster would only take longer

    def __init__(self, job: LyapunovJob, run: Run) -> None:
        self._job, self._run, self._settled = job, run, (settled := run.settled(_Settled))
        if job.source is None:
            self._setup = job._setup(preset(job.view or "standard"))
        else:
            settled.source = settled.source or stills.read_description(as_path(job.source))
            self._setup = job._setup(Setup.described(settled.source, as_path(job.source)))
        self._zoom = {n: value for n in _ZOOM_OPTIONS if (value := getattr(job, n)) is not None}
        outputs = self._outputs(listed_paths(job.outputs) or [self._automatic_path()])
        self.stages = [self._stage(output) for output in outputs]
        self._device = max(outputs, key=lambda each: each.device is not HOST).device.name
        run.monitor.working_on(self._device)
        if (job.view or job.source) and job.shape and not self._setup.size.crops:
            rows, columns = self._setup.size.pixels(proportions := self._setup.view.proportions)
            if not math.isclose(columns / rows, proportions, rel_tol=0.02):
                remedy = f"{option('crop')} would keep its proportions"
                run.monitor.note(f"That size stretches the view; {remedy}.")
        self._started = perf_counter()

    def _outputs(self, paths: list[Path]) -> list[Output]:
        setup, zoom, team = self._setup, self._zoom, self._run.team
        animated = [path for path in paths if path.suffix.lower() in animation.SUFFIXES]
        if zoom and not animated:
            remedy = advice(command="add -o FILE.gif or .mp4")
            raise OptionError(f"{option(next(iter(zoom)))} is for an animation{remedy}")
        if animated and "zoom" not in zoom:
            raise OptionError(f"{animated[0]} is an animation; say how far with {option('zoom')}")
        place = Workplace(named_device(self._run.device, team), team)
        if self._job.sheet:
            return [Sheet(path, setup, place, self._job.sheet) for path in paths]
        return [
            Zoom(path, setup, place, **zoom) if path in animated else still(path, setup, place)
            for path in paths
        ]

    def _stage(self, output: Output) -> Stage:
        written: list[Facts] = []
        return Stage(
            begin=lambda _: Task(output.pixel_count, "pixels", 1, "pixels"),
            advance=lambda report, journal: written.extend(output.write(report, journal)),
            end=lambda: self._settled.files.extend(json.loads(json.dumps(written))),
        )

    def _automatic_path(self) -> Path:
        """While the job was stopped, another file may have taken the one that it had."""
        team, earlier = self._run.team, self._settled.name and Path(self._settled.name)
        if earlier and (self._run.first_stage or not team.from_one(partial(exists, earlier))):
            return earlier
        if earlier and team.is_first and not is_being_written(earlier):
            hidden_beside(earlier, "part").unlink(missing_ok=True)
        self._settled.name = team.from_one(self._new_name)
        return Path(self._settled.name)

    def _new_name(self) -> str:
        """In the current folder. Nothing that it leads to, a sheet's files included, is taken."""
        job, setup = self._job, self._setup
        name = job.view or setup.view.word[:_LONGEST_WORD_IN_A_NAME]
        name = Path(job.source).stem if job.source else name
        paper = "".join(each for each in setup.size.paper or "" if each.isalnum() or each == ".")
        suffix = ".gif" if self._zoom else ".tif" if paper else ".png"
        name = "-".join(filter(None, [name, paper, "sheet" if job.sheet else ""]))
        taken = [each.lower() for each in os.listdir()]  # noqa: PTH208
        for number in itertools.count(1):
            stem = name if number == 1 else f"{name}{number}" if job.sheet else f"{name}-{number}"
            starts = (stem + suffix, f"{stem}-") if job.sheet else (stem + suffix,)
            is_taken = any(each.startswith(start.lower()) for each in taken for start in starts)
            if not is_taken and not is_being_written(Path(stem + suffix)):
                break
        return stem + suffix

    def conclude(self) -> LyapunovResult:
        return LyapunovResult(self._settled.files, self._device, perf_counter() - self._started)
