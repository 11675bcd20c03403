"""The scenes, the one thread that works on them, and the tabs that watch them."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from gpuca import InputError
from gpuca.core.quantities import one_of
from gpuca.errors import speaking_to
from gpuca.viewer.eca import ECAScene
from gpuca.viewer.life import LifeScene
from gpuca.viewer.lyapunov import LyapunovScene
from gpuca.viewer.scene import Animated, Facts, Frame, Scene
from gpuca.viewer.tierra import TierraScene

SCENES: dict[str, Callable[[str | None, Path | None], Scene]] = {
    "life": LifeScene,
    "eca": ECAScene,
    "lyapunov": LyapunovScene,
    "tierra": TierraScene,
}


class Studio:
    """Work takes turns in short pieces, so a command waits for at most one from each source."""

    def __init__(self, first: str, path: Path | None, device: str | None) -> None:
        self.first, self._device = first, device
        self.scenes = {first: SCENES[first](device, path)}
        self.tabs: set[Tab] = set()
        self.edits: Counter[str] = Counter()
        self.ticks: Counter[str] = Counter()
        self._thread, self._news = ThreadPoolExecutor(1), asyncio.Event()

    async def work[T](self, name: str, task: Callable[[Any], T]) -> T:
        """`task` gets the scene, which is made when it is first needed."""

        def on_scene() -> T:
            with speaking_to("viewer"):
                if name not in self.scenes:
                    self.scenes[name] = SCENES[name](self._device, None)
                return task(self.scenes[name])

        return await asyncio.get_running_loop().run_in_executor(self._thread, on_scene)

    async def edit[T](self, name: str, task: Callable[[Any], T]) -> T:
        try:
            return await self.work(name, task)
        finally:
            self.edits[name] += 1
            self.announce()

    async def call(self, scene: str, method: str, arguments: Facts) -> Any:
        name = one_of(scene, "the system", SCENES)
        function = getattr(SCENES[name], str(method), None)
        if (changes := getattr(function, "changes_scene", None)) is None or function is None:
            raise InputError(f"{name} has no command {method!r:.60}")
        return await (self.edit if changes else self.work)(name, partial(function, **arguments))

    def announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def news(self, until: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until and until - perf_counter()):
                await self._news.wait()

    async def keep_running(self) -> None:
        """A scene rests while every tab looks at another, and the last runs on with no tab."""
        watched = {self.first}
        while True:
            before, watched = watched, {tab.scene for tab in self.tabs if tab.scene} or watched
            for name in watched - before:
                if isinstance(self.scenes.get(name), Animated):
                    await self.work(name, Animated.restart_clock)
            due = {
                name: scene.due
                for name in watched
                if isinstance(scene := self.scenes.get(name), Animated) and scene.running
            }
            if not due or min(due.values()) > perf_counter():
                await self.news(min(due.values(), default=None))
                continue
            await self.work(name := min(due, key=due.__getitem__), Animated.tick)
            self.ticks[name] += 1
            self.announce()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


class Tab:
    """It gets a frame only when it has asked for one, and then the newest. So nothing queues."""

    def __init__(self, studio: Studio) -> None:
        self._studio, self._is_ready = studio, True
        self.scene, self._look = "", dict[str, Any]()

    def look(self, scene: str, look: Facts) -> None:
        self.scene, self._look = one_of(scene, "the system", SCENES), dict(look)
        self._studio.announce()

    def ready(self) -> None:
        self._is_ready = True
        self._studio.announce()

    async def keep_drawing(
        self,
        send: Callable[[bytes], Awaitable[None]],
        complain: Callable[[Exception], Awaitable[None]],
    ) -> None:
        studio, frames = self._studio, None
        drawn, drawn_ticks, rest_until = None, 0, 0.0
        while True:
            name, look = self.scene, self._look
            wanted, has_run = (name, look, studio.edits[name]), studio.ticks[name] != drawn_ticks
            is_stale = wanted != drawn or (has_run and perf_counter() >= rest_until)
            if not (name and self._is_ready and (is_stale or frames)):
                await studio.news(rest_until if has_run and self._is_ready else None)
                continue
            if is_stale:
                drawn, drawn_ticks, frames = wanted, studio.ticks[name], None
            try:
                frames, message = await studio.work(name, partial(_draw, name, look, frames))
            except Exception as error:
                frames, rest_until = None, perf_counter() + 1
                await complain(error)
                continue
            if message is None:
                frames = None
                continue
            scene, self._is_ready = studio.scenes[name], False
            rest = scene.seconds_between_frames if isinstance(scene, Animated) else 0
            rest_until = perf_counter() + rest
            await send(message)


def _draw(
    name: str, look: Facts, earlier: Iterator[Frame] | None, scene: Scene
) -> tuple[Iterator[Frame] | None, bytes | None]:
    """The frames that remain, and a message with the next: a line of JSON, then its bytes.

    Until the page knows where to look, it gets only the facts.
    """
    started = perf_counter()
    header = {"scene": name, "edition": scene.edition, "is_first": earlier is None}
    frames = earlier or (scene.frames(**look) if look else None)
    if (frame := frames and next(frames, None)) is None and earlier:
        return None, None
    header |= {"facts": scene.facts()} if earlier is None else {}
    arrays = [each for each in frame[1:] if each is not None] if frame else []
    if frame:
        header |= {"place": frame.place, "shape": frame.pixels.shape}
    if isinstance(scene, Animated):
        # It rises only slowly, since one frame may have waited for a compiler.
        scene.drawing_seconds = min(perf_counter() - started, 2 * scene.drawing_seconds + 0.01)
        frames = None
    return frames, b"".join([json.dumps(header).encode(), b"\n", *(a.tobytes() for a in arrays)])
