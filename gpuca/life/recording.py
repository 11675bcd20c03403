"""What is kept while a board runs: its populations, or a film of it."""

from collections.abc import Callable, Iterator

import numpy as np

from gpuca.bits.picture import Picture
from gpuca.bits.sparse import Numbers
from gpuca.devices import check_host_room
from gpuca.life import picture
from gpuca.life.engine import Engine
from gpuca.life.start import copy_of
from gpuca.life.world import World
from gpuca.media import Pixels
from gpuca.media.animation import Animation
from gpuca.media.caption import Captioner
from gpuca.output import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.pacing import Report
from gpuca.quantities import ceil_div, whole_number
from gpuca.region import NOWHERE, Region, RegionLike
from gpuca.scope import scope

USUAL_FPS = 25

_MOST_FRAMES = 10**6
_COUNTS_AT_ONCE, _COUNTED_GAP = 1 << 16, 100


def populations(engine: Engine, generations: int, report: Report) -> Numbers:
    check_host_room(f"an array of {generations + 1:,} populations", 8 * (generations + 1))
    counts = np.zeros(generations + 1, np.int64)
    counts[0] = engine.population()
    engine.advance(generations, report, counts[1:])
    return counts


class Table:
    """A CSV file to be written. Making one checks all that can be checked beforehand."""

    def __init__(self, path: PathLike, generations: int, every: int) -> None:
        self._path, self._generations = as_path(path), whole_number(generations, "generations")
        self._every = whole_number(every, "every", 1)
        checked_suffix("write", self._path, (".csv",))
        check_writable(self._path, 4 * (self._generations // self._every))

    def write(self, engine: Engine, report: Report) -> None:
        journal = scope().journal
        start = journal.first_generation(engine.generation)
        with replacing(self._path) as file:

            def write(rows: Numbers) -> None:
                file.write("".join(f"{start + n},{count}\n" for n, count in rows.tolist()).encode())

            file.write(b"generation,population\n")
            earlier = journal.again()
            first = next(earlier, None)
            write(journal.add(np.array([[0, engine.population()]])) if first is None else first)
            for rows in earlier:
                write(rows)
            while engine.generation < start + self._generations:
                self._run_on(engine, start, lambda rows: write(journal.add_rows(rows)), report)

    def _run_on(
        self, engine: Engine, start: int, write: Callable[[Numbers], None], report: Report
    ) -> None:
        """Every row up to a generation is written before that generation is reported."""
        before, total, every = engine.generation - start, self._generations, self._every
        # Between rows that are far apart, it is quicker not to count.
        counts = None if every > _COUNTED_GAP else np.zeros(_COUNTS_AT_ONCE, np.int64)
        written = before

        def catch_up(done: int) -> None:
            nonlocal written
            now = before + done
            due = [*range(written + every - written % every, now + 1, every)]
            due += [now] * (written < now == total and now % every != 0)
            if due:
                found = (
                    [engine.population()] if counts is None else counts[np.array(due) - before - 1]
                )
                write(np.stack([due, found], axis=1))
            written = now
            report(now)

        step = every - before % every if counts is None else len(counts)
        engine.advance(min(step, total - before), catch_up, counts)


class Film:
    """An animation to be written. Making one checks all that can be checked beforehand."""

    def __init__(
        self,
        path: PathLike,
        world: World,
        generations: int,
        every: int,
        region: RegionLike,
        scale: float | None,
        fps: float,
    ) -> None:
        self._path, self._scale, self._fps = as_path(path), scale, fps
        self._generations = whole_number(generations, "generations")
        self._every = whole_number(every, "every", 1)
        frames = ceil_div(self._generations, self._every) + 1
        whole_number(frames, "the number of frames, generations / every,", 1, _MOST_FRAMES)
        self._region = world.region(region) if region is not None else None
        self._set_up(self._region or world.around(NOWHERE), 0)

    def _set_up(self, region: Region, last: int) -> tuple[Picture, Captioner, Animation]:
        region = picture.visible(region)
        fitted = self._scale is None
        view = Picture.fitted(region, 640, 1024) if fitted else Picture.scaled(region, self._scale)
        captioner = Captioner(view.shape, _caption(last))
        return view, captioner, Animation(self._path, captioner.shape, self._fps)

    def write(self, engine: Engine, report: Report) -> None:
        journal = scope().journal
        start = journal.first_generation(engine.generation)
        if "view" not in journal.carried:
            region = self._region or self._all_that_is_reached(engine, start, report)
            journal.carried["view"] = np.array(region)
        region = Region(*journal.carried["view"].tolist())
        view, captioner, animation = self._set_up(region, start + self._generations)

        def frames() -> Iterator[Pixels]:
            stops = iter(self._stops(start))
            for frame, _ in zip(journal.again(), stops, strict=False):
                yield frame
            for stop in stops:
                engine.advance(
                    stop - engine.generation, lambda _: report(engine.generation - start)
                )
                pixels = np.concatenate(list(picture.strips(view, engine)))
                yield journal.add(captioner.frame(pixels, _caption(stop)))

        animation.write(frames())

    def _all_that_is_reached(self, engine: Engine, start: int, report: Report) -> Region:
        """Found by a rehearsal, so that the view can stay still."""
        if engine.world.is_bounded:
            return engine.world.limits
        twin, box = copy_of(engine), NOWHERE
        for stop in self._stops(start):
            twin.advance(stop - twin.generation, lambda _: report(0))
            box = box.joined(twin.live_box())
        return engine.world.around(box.grown(2)).overlap(engine.world.limits)

    def _stops(self, start: int) -> list[int]:
        return [*range(start, start + self._generations, self._every), start + self._generations]


def _caption(generation: int) -> str:
    return f"Generation {generation:,}"
