"""What `serve` and `record` share: the guards, the pages' files, and running until stopped."""

import asyncio
import logging
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from hmmdigits.base.errors import InputError
from hmmdigits.server.access import guard, headers, is_websocket
from hmmdigits.server.connections import Connections
from hmmdigits.server.refusals import answer, explain
from hmmdigits.server.server_settings import ServerSettings, address_of, is_loopback
from hmmdigits.server.uploads import Uploads

_STATIC = Path(__file__).with_name("static")
_THEME = Path(__file__).parents[1] / "report" / "page_theme.css"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_BACKLOG = 512  # Connections that the system holds for us: enough for a burst past the limit.
_SHUTDOWN_SECONDS = 1.0  # For answers on their way; Ctrl-C should not feel stuck.

_log = logging.getLogger(__name__)
_http_log = logging.getLogger(f"{__name__}.http")
# A malformed request has had its 400; it must not also fill the log with tracebacks.
_http_log.addFilter(lambda r: not (r.exc_info and isinstance(r.exc_info[1], HttpProcessingError)))


def static_file(name: str | Path) -> Handler:
    """Sends one of the pages' files."""
    path = _STATIC / name
    body = path.read_bytes()

    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return send


async def _health(_: web.Request) -> web.Response:
    return answer({"status": "ready"})


class Site:
    """A guarded application with `page` at `/`. Add routes to `app`, then `run` it."""

    def __init__(self, settings: ServerSettings, page: str) -> None:
        self.settings = settings
        self._connections = Connections(settings.limits)
        self.uploads = Uploads(settings.limits, self._connections)
        middlewares = [explain, self._connections.middleware(), guard(settings)]
        self.app = web.Application(middlewares=middlewares)
        self.app.on_response_prepare.append(headers(settings))
        self._page = static_file(page)
        self.socket_at_root: Handler = self._page
        self.app.router.add_get("/", self._root)
        self.app.router.add_get("/health", _health)
        for path in (_THEME, *_STATIC.iterdir()):
            if path.suffix in _TYPES and path.suffix != ".html":
                self.app.router.add_get(f"/static/{path.name}", static_file(path))

    async def _root(self, request: web.Request) -> web.StreamResponse:
        return await (self.socket_at_root if is_websocket(request) else self._page)(request)

    def _tls(self) -> ssl.SSLContext | None:
        if self.settings.certificate is None:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.settings.certificate, self.settings.key)
        except OSError as error:
            problem = f"cannot load the certificate and its key: {error.strerror}."
            raise InputError(problem, "Give PEM files.", self.settings.certificate) from error
        return context

    async def _bind(self) -> list[socket.socket]:
        """A listening socket for each of the host's addresses."""
        host, port, loop = self.settings.host, self.settings.port, asyncio.get_running_loop()
        try:
            async with await loop.create_server(
                asyncio.Protocol, host, port, start_serving=False
            ) as bound:
                listeners = [one.dup() for one in bound.sockets]
            for listener in listeners:
                listener.listen(_BACKLOG)
        except OSError as error:
            problem = f"cannot listen on {host}, port {port}: {error.strerror}."
            raise InputError(problem, "Choose another --port or --host.") from error
        return listeners

    def _address(self, port: int) -> str:
        host, address = self.settings.host, address_of(self.settings.host)
        if not host or (address and address.is_unspecified):
            host = self.settings.names[0] if self.settings.names else socket.gethostname()
        place = f"[{host}]" if ":" in host else host
        return f"http{'s' * bool(self.settings.certificate)}://{place}:{port}/"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[str]:
        """Listen, and give the address to open."""
        tls, listeners = self._tls(), await self._bind()
        runner = web.AppRunner(
            self.app,
            access_log=None,
            logger=_http_log,
            auto_decompress=False,
            handler_cancellation=True,
            shutdown_timeout=_SHUTDOWN_SECONDS,
            max_line_size=self.settings.limits.address_bytes,
        )
        await runner.setup()
        assert runner.server is not None
        jobs = [self._connections.accept(one, runner.server, tls) for one in listeners]
        tasks = [asyncio.create_task(job) for job in (*jobs, self._connections.close_idle())]
        try:
            yield self._address(listeners[0].getsockname()[1])
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            for listener in listeners:
                listener.close()
            await runner.cleanup()
            self.uploads.close()

    def run(self, ready: Callable[[str], object]) -> None:
        """Serve until Ctrl-C or SIGTERM. `ready` is given the address once it answers."""

        async def serve() -> None:
            stop = asyncio.Event()
            with suppress(NotImplementedError):  # On Windows.
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
            async with self.running() as url:
                ready(url)
                await stop.wait()

        if not is_loopback(self.settings.host) and not self.settings.certificate:
            _log.warning(
                "Without --certificate, the token and the audio cross the network unencrypted, "
                "and browsers on other devices will not open their microphones."
            )
        with suppress(KeyboardInterrupt):
            asyncio.run(serve())
