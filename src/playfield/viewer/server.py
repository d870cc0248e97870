"""The loopback server: the page's own files, the gallery, and a socket for each tab's show."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from playfield.games import posters
from playfield.spec.errors import PlayfieldError
from playfield.viewer.following import RunState, stamp_of
from playfield.viewer.projector import Projector
from playfield.viewer.requests import Request
from playfield.viewer.show import Venue

HOST, MOST_TABS = "127.0.0.1", 16
_HOST_NAMES = (HOST, "localhost")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LONGEST_REQUEST = 64 * 1024
_POLL_SECONDS = 0.5

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def listen(port: int) -> socket.socket:
    """On that port, or on any free one if it is taken."""
    if not 0 <= port <= 65535:
        raise PlayfieldError(f"A port is from 0 to 65535, not {port}.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if not port:
            raise PlayfieldError(f"Can't listen on {HOST}: {error.strerror or error}.") from error
        logging.getLogger("playfield").info(f"Port {port} isn't free, so another is used.")
        return listen(0)


@asynccontextmanager
async def serving(venue: Venue, listener: socket.socket) -> AsyncIterator[None]:
    tabs: set[web.WebSocketResponse] = set()
    files = {f"/{path.name}": path for path in (Path(__file__).parent / "page").iterdir()}
    files |= {"/": files["/index.html"]} | {f"/posters/{name}.webp": path for name, path in posters().items()}
    app = web.Application(middlewares=[_only_our_page])
    app.add_routes([web.get(route, partial(_file, path)) for route, path in files.items() if path.suffix in _TYPES])
    app.add_routes([web.get("/gallery", partial(_gallery, venue)), web.get("/show", partial(_show, venue, tabs))])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await asyncio.gather(*(tab.close(code=WSCloseCode.GOING_AWAY) for tab in tabs))
        await runner.cleanup()


@web.middleware
async def _only_our_page(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site can make a browser call here: with its own Origin, or with its own Host by rebinding its name."""
    host = request.headers.get("Host", "")
    own = f"http://{host}"  # a tunnel may give it another port
    name, _, port = host.partition(":")
    origin = request.headers.get("Origin", None if request.path == "/show" else own)
    if name not in _HOST_NAMES or not (port or "0").isdecimal() or origin != own:
        raise web.HTTPForbidden(text="Playfield answers only its own page.")
    response = await handler(request)
    response.headers.update(_HEADERS)
    return response


async def _file(path: Path, request: web.Request) -> web.Response:
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix])  # Windows' own table can be wrong


async def _gallery(venue: Venue, request: web.Request) -> web.Response:
    opening = venue.opening and venue.opening.model_dump()
    return web.json_response(await asyncio.to_thread(venue.programme.gallery) | {"opening": opening})


async def _show(venue: Venue, tabs: set[web.WebSocketResponse], request: web.Request) -> web.WebSocketResponse:
    tab = web.WebSocketResponse(max_msg_size=_LONGEST_REQUEST, compress=False, timeout=0.5)
    await tab.prepare(request)
    if len(tabs) >= MOST_TABS:
        await tab.send_json({"error": f"{MOST_TABS} tabs are open already. Close one.", "stopped": True})
        await tab.close()
        return tab
    loop, outbox = asyncio.get_running_loop(), asyncio.Queue[str | bytes]()

    def send(message: str | bytes) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(outbox.put_nowait, message)

    projector = Projector(venue, send)
    helpers = [asyncio.create_task(each) for each in (_deliver(outbox, tab), _follow(projector))]
    tabs.add(tab)
    try:
        async for message in tab:
            try:
                projector.ask(Request.model_validate_json(message.data if message.type == WSMsgType.TEXT else ""))
            except ValidationError:
                projector.tell({"error": "The page asked for something that Playfield doesn't understand."})
    finally:
        tabs.discard(tab)
        projector.stop()
        for helper in helpers:
            helper.cancel()
    return tab


async def _deliver(outbox: asyncio.Queue[str | bytes], tab: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while True:
            message = await outbox.get()
            await (tab.send_str(message) if isinstance(message, str) else tab.send_bytes(message))


async def _follow(projector: Projector) -> None:
    """Read the run on show again whenever it writes, away from the thread that draws."""
    seen = None
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        if (entry := projector.show.entry) and entry.run and (stamp := (entry, stamp_of(entry.run))) != seen:
            seen = stamp
            with suppress(PlayfieldError):  # it is being replaced, and will write again
                run = await asyncio.to_thread(RunState, entry.run)
                projector.submit(partial(projector.show.hear_of, entry, run))
