"""The web server: whom it lets in, and how much it takes from them."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from yarl import URL

from looprig.engine.plain import to_json
from looprig.live.allowance import Allowance
from looprig.live.component import Component
from looprig.live.web.messages import Message
from looprig.live.web.site import Site
from looprig.media.store import MediaStore
from looprig.system.network import LOOPBACK

SCREEN_PATH = ""
_PAGES = Path(str(files("looprig.live.web") / "pages"))
_FILES = {SCREEN_PATH: "screen"} | {name: name for name in ("phone", "console", "codes", "lab")}
_MOST_SOCKETS = 64  # for each token
_LARGEST_MESSAGE = 16_384
_MOST_MESSAGES_PER_S = 1000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",
    # Together, these two earn the page the browser's finest clock.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@dataclass(frozen=True, eq=False)
class Link:
    """One page's socket. A browser's tab keeps its `tab` through reloads and lost connections."""

    socket: web.WebSocketResponse
    tab: str

    async def send(self, message: Message) -> None:
        """To a page that has gone, it sends nothing."""
        with suppress(ConnectionError):
            await self.socket.send_str(to_json(message).decode())

    async def texts(self) -> AsyncIterator[str]:
        """What the page sends, until it closes or floods."""
        allowance = Allowance(_MOST_MESSAGES_PER_S)
        async for message in self.socket:
            if not allowance.take():
                await self.socket.close(
                    code=WSCloseCode.POLICY_VIOLATION, message=b"too many messages"
                )
                return
            if message.type is WSMsgType.TEXT:
                yield message.data
            await asyncio.sleep(0)  # what waits in the buffer must not keep the loop to itself


@dataclass(frozen=True)
class _Door:
    serve: Callable[[Link], Awaitable[None]]
    links: set[Link] = field(default_factory=set)


class Server(Component):
    """Anyone may load the pages' files. What a page gets to see and do depends on its token."""

    def __init__(self, site: Site, media: MediaStore, words: Mapping[str, str]) -> None:
        self.site, self.media, self._words = site, media, words
        self._doors: dict[str, _Door] = {}
        application = web.Application(middlewares=[self._guard])
        for path, page in _FILES.items():
            application.router.add_get(f"/{path}", _file(page))
        application.router.add_get("/socket", self._connect)
        application.router.add_get("/words", self._send_words)
        application.router.add_get("/media/{key}", self._send_medium)
        application.router.add_static("/pages", _PAGES)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5)

    def door(
        self, path: str, serve: Callable[[Link], Awaitable[None]], is_local: bool = False
    ) -> str:
        """The address of a page, with the token for which `serve` gets its sockets.

        The screen of a closed site needs none. Browsers send no token in a request for a page.
        """
        is_free = is_local and path == SCREEN_PATH and not self.site.is_open
        token = "" if is_free else secrets.token_urlsafe(12)
        self._doors[token] = _Door(serve)
        url = (self.site.local_url if is_local else self.site.public_url) + path
        return f"{url}#{token}" if token else url

    async def start(self) -> None:
        await self._runner.setup()
        for listener in self.site.listeners:
            await web.SockSite(self._runner, listener, ssl_context=self.site.tls).start()

    async def close(self, end_ns: int) -> None:
        if sockets := [link.socket for door in self._doors.values() for link in door.links]:
            await asyncio.sleep(0.1)  # for the last scene to leave
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*(socket.close() for socket in sockets)), 0.5)
        await self._runner.cleanup()

    async def _send_words(self, _request: web.Request) -> web.StreamResponse:
        return web.json_response(self._words)

    async def _send_medium(self, request: web.Request) -> web.StreamResponse:
        """A key is only looked up, and never becomes a path."""
        self._door_for(request)
        if (medium := self.media.get(request.match_info["key"])) is None:
            raise web.HTTPNotFound(text="The session has no such picture or sound.")
        # A page reads it all the same, but no browser opens an SVG as a page of its own.
        headers = {"Content-Disposition": "attachment"}
        return web.Response(body=medium.content, content_type=medium.media_type, headers=headers)

    def _door_for(self, request: web.Request) -> _Door:
        if (door := self._doors.get(request.query.get("token", ""))) is None:
            raise web.HTTPForbidden(text="This needs the token of a running session.")
        return door

    async def _connect(self, request: web.Request) -> web.StreamResponse:
        door = self._door_for(request)
        if len(door.links) >= _MOST_SOCKETS:
            raise web.HTTPServiceUnavailable(text=f"{_MOST_SOCKETS} such pages are open already.")
        socket = web.WebSocketResponse(max_msg_size=_LARGEST_MESSAGE, compress=False, heartbeat=20)
        await socket.prepare(request)
        link = Link(socket, request.query.get("tab", "")[:64] or secrets.token_hex(8))
        door.links.add(link)
        try:
            with suppress(ConnectionError):
                await door.serve(link)
        finally:
            door.links.remove(link)
        return socket

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any web site can make a browser call loopback, under its own name or its own origin."""
        own_origins = f"{request.scheme}://{request.host}", str(URL(self.site.public_url).origin())
        is_known = self.site.is_open or request.url.host in (LOOPBACK, "localhost")
        if not is_known or request.headers.get("Origin", own_origins[0]) not in own_origins:
            raise web.HTTPForbidden(text="This page is served only to its own origin.")
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response


def _file(page: str) -> Handler:
    async def send(_request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_PAGES / f"{page}.html")

    return send
