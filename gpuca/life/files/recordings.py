"""What is kept while a board runs: its populations, or a film of it."""

from collections.abc import Callable, Iterator

import numpy as np

from gpuca.bits.scaling import Scaling
from gpuca.bits.sparse import Numbers
from gpuca.core.files import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.core.pacing import Report
from gpuca.core.quantities import ceil_div, whole_number
from gpuca.core.region import NOWHERE, Region, RegionLike
from gpuca.core.team import Team
from gpuca.devices import check_host_room
from gpuca.jobs import Journal
from gpuca.life import picture
from gpuca.life.boards import copy_of
from gpuca.life.boards.base import Board
from gpuca.life.topology import Topology
from gpuca.media import Pixels
from gpuca.media.animation import Animation
from gpuca.media.labels import Captioner

USUAL_FPS = 25

_MOST_FRAMES = 10**6
_COUNTS_AT_ONCE, _COUNTED_GAP = 1 << 16, 100


def populations(board: Board, generations: int, report: Report) -> Numbers:
    check_host_room(f"an array of {generations + 1:,} populations", 8 * (generations + 1))
    counts = np.zeros(generations + 1, np.int64)
    counts[0] = board.population()
    board.advance(generations, report, counts[1:])
    return counts


class PopulationTable:
    """A CSV file to be written. Making one checks all that can be checked beforehand."""

    def __init__(self, path: PathLike, generations: int, every: int, team: Team) -> None:
        self._path, self._generations = as_path(path), whole_number(generations, "generations")
        self._every = whole_number(every, "every", 1)
        checked_suffix("write", self._path, (".csv",))
        check_writable(self._path, team, 4 * (self._generations // self._every))

    def write(self, board: Board, report: Report, journal: Journal) -> None:
        start, entry = journal.first_generation(board.generation), journal.entry("rows")
        with replacing(self._path, board.team) as file:

            def write(rows: Numbers) -> None:
                file.write("".join(f"{start + n},{count}\n" for n, count in rows.tolist()).encode())

            file.write(b"generation,population\n")
            earlier = entry.again()
            first = next(earlier, None)
            write(entry.add(np.array([[0, board.population()]])) if first is None else first)
            for rows in earlier:
                write(rows)
            while board.generation < start + self._generations:
                self._run_on(board, start, lambda rows: write(entry.add_rows(rows)), report)

    def _run_on(
        self, board: Board, start: int, write: Callable[[Numbers], None], report: Report
    ) -> None:
        """Every row up to a generation is written before that generation is reported."""
        before, total, every = board.generation - start, self._generations, self._every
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
                    [board.population()] if counts is None else counts[np.array(due) - before - 1]
                )
                write(np.stack([due, found], axis=1))
            written = now
            report(now)

        step = every - before % every if counts is None else len(counts)
        board.advance(min(step, total - before), catch_up, counts)


class Film:
    """An animation to be written. Making one checks all that can be checked beforehand."""

    def __init__(
        self,
        path: PathLike,
        topology: Topology,
        generations: int,
        every: int,
        region: RegionLike,
        scale: float | None,
        fps: float,
        team: Team,
    ) -> None:
        self._path, self._scale, self._fps, self._team = as_path(path), scale, fps, team
        self._generations = whole_number(generations, "generations")
        self._every = whole_number(every, "every", 1)
        frames = ceil_div(self._generations, self._every) + 1
        whole_number(frames, "the number of frames, generations / every,", 1, _MOST_FRAMES)
        self._region = topology.region(region) if region is not None else None
        self._set_up(self._region or topology.around(NOWHERE), 0)

    def _set_up(self, region: Region, last: int) -> tuple[Scaling, Captioner, Animation]:
        region = picture.visible(region)
        fitted = self._scale is None
        view = Scaling.fitted(region, 640, 1024) if fitted else Scaling.scaled(region, self._scale)
        captioner = Captioner(view.shape, _caption(last))
        return view, captioner, Animation(self._path, captioner.shape, self._fps, self._team)

    def write(self, board: Board, report: Report, journal: Journal) -> None:
        start, entry = journal.first_generation(board.generation), journal.entry("frames")
        if "view" not in journal.carried:
            region = self._region or self._all_that_is_reached(board, start, report)
            journal.carried["view"] = np.array(region)
        region = Region(*journal.carried["view"].tolist())
        view, captioner, animation = self._set_up(region, start + self._generations)

        def frames() -> Iterator[Pixels]:
            stops = iter(self._stops(start))
            for frame, _ in zip(entry.again(), stops, strict=False):
                yield frame
            for stop in stops:
                board.advance(stop - board.generation, lambda _: report(board.generation - start))
                pixels = np.concatenate(list(picture.strips(view, board)))
                yield entry.add(captioner.frame(pixels, _caption(stop)))

        animation.write(frames())

    def _all_that_is_reached(self, board: Board, start: int, report: Report) -> Region:
        """Found by a rehearsal, so that the view can stay still."""
        if board.topology.is_bounded:
            return board.topology.limits
        twin, box = copy_of(board), NOWHERE
        for stop in self._stops(start):
            twin.advance(stop - twin.generation, lambda _: report(0))
            box = box.joined(twin.live_box())
        return board.topology.around(box.grown(2)).overlap(board.topology.limits)

    def _stops(self, start: int) -> list[int]:
        return [*range(start, start + self._generations, self._every), start + self._generations]


def _caption(generation: int) -> str:
    return f"Generation {generation:,}"
