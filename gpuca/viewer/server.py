"""Serving the page, to whoever has its address and is on this machine."""

import asyncio
import logging
import re
import secrets
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from gpuca import Error, InputError
from gpuca.core.quantities import format_bytes
from gpuca.core.signals import ENDING_SIGNALS
from gpuca.viewer.studio import Studio, Tab

USUAL_PORT = 8765

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# Any port will do, since a forwarded one may have another number.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LARGEST_UPLOAD, _LARGEST_MESSAGE = 64 << 20, 1 << 16

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def listen(port: int | None) -> socket.socket:
    """With no port, the usual one or else any that is free."""
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise InputError(
            f"cannot listen on port {port}: {error.strerror}; choose another"
        ) from None


class Server:
    def __init__(self, studio: Studio, listener: socket.socket) -> None:
        self._studio, self._listener = studio, listener
        self._token, self.port = secrets.token_urlsafe(24), listener.getsockname()[1]
        self._files = {path.name: path for path in _PAGE.iterdir()} | {"": _PAGE / "index.html"}

    @property
    def address(self) -> str:
        """The token is in the path, so that the page's own links carry it."""
        return f"http://127.0.0.1:{self.port}/{self._token}/#{self._studio.first}"

    async def serve(self) -> None:
        """Until Ctrl-C, or a signal like it."""

        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._admit(request)
            try:
                return await handler(request)
            except (Error, MemoryError) as error:
                raise web.HTTPBadRequest(text=_explained(error)) from error

        async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)

        app = web.Application(middlewares=[guard], client_max_size=_LARGEST_UPLOAD)
        app.on_response_prepare.append(add_headers)
        app.router.add_get("/{token}/socket", self._talk)
        app.router.add_post("/{token}/pattern", self._upload)
        app.router.add_get("/{token}/pattern", self._download)
        app.router.add_get("/{token}/{name:.*}", self._file)
        await (runner := web.AppRunner(app, access_log=None, shutdown_timeout=0.1)).setup()
        running = asyncio.create_task(self._studio.keep_running())
        for each in ENDING_SIGNALS:
            if signal.getsignal(each) != signal.SIG_IGN:
                signal.signal(
                    each, lambda *_: running.get_loop().call_soon_threadsafe(running.cancel)
                )
        try:
            await web.SockSite(runner, self._listener).start()
            with suppress(asyncio.CancelledError):
                await running
        finally:
            await runner.cleanup()
            self._studio.close()
            for each in ENDING_SIGNALS:
                signal.signal(each, signal.SIG_DFL)

    def _admit(self, request: web.Request) -> None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            raise web.HTTPForbidden(text="Open the viewer as 127.0.0.1 or localhost.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="Only the viewer's own page may do that.")
        token = request.raw_path.lstrip("/").partition("/")[0]
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `gpuca view` printed.")

    async def _file(self, request: web.Request) -> web.Response:
        if (path := self._files.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix])

    async def _upload(self, request: web.Request) -> web.Response:
        name = request.query.get("name", "the file")[:200]
        try:
            content = await request.read()
        except web.HTTPRequestEntityTooLarge:
            raise InputError(
                f"{name} is over {format_bytes(_LARGEST_UPLOAD)}; open it with `gpuca view FILE`"
            ) from None
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "upload")).write_bytes(content)
            await self._studio.edit("life", lambda scene: scene.open_file(path, name))
        return web.Response()

    async def _download(self, _request: web.Request) -> web.Response:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pattern.rle")
            await self._studio.work("life", lambda scene: scene.save(path))
            return web.Response(body=path.read_bytes(), content_type="text/plain")

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        # Deflating frames would take a core; `ssh -C` does it where it helps.
        link = web.WebSocketResponse(compress=False, max_msg_size=_LARGEST_MESSAGE)
        await link.prepare(request)

        async def complain(error: Exception) -> None:
            await link.send_json({"error": _explained(error)})

        self._studio.tabs.add(tab := Tab(self._studio))
        drawing = asyncio.create_task(tab.keep_drawing(link.send_bytes, complain))
        try:
            async for message in link:
                if message.type == WSMsgType.TEXT and (reply := await self._answer(tab, message)):
                    await link.send_json(reply)
        except ConnectionError:
            pass  # the tab has closed
        finally:
            self._studio.tabs.remove(tab)
            drawing.cancel()
            await asyncio.gather(drawing, return_exceptions=True)
        return link

    async def _answer(self, tab: Tab, message: Any) -> dict[str, Any]:
        reply = {}
        try:
            match message.json():
                case {"ready": True}:
                    tab.ready()
                case {"scene": scene, "look": look}:
                    tab.look(scene, look)
                case {"id": number, "scene": scene, "call": method, "with": arguments}:
                    reply["id"] = number
                    reply["result"] = await self._studio.call(scene, method, arguments)
                case _:
                    raise InputError("that is not a message of the viewer's")
        except Exception as error:
            reply["error"] = _explained(error)
        return reply


def _explained(error: Exception) -> str:
    if isinstance(error, Error):
        return re.sub(", not None$", "; its box is empty", str(error))
    if isinstance(error, MemoryError):
        return "out of memory; ask for less"
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return "that did not work; the terminal has the details"
