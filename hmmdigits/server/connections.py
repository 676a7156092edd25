"""Limits on connections. They sit under aiohttp, which sees only those that send a request."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from hmmdigits.server.refusals import busy
from hmmdigits.server.settings import Limits

_GRACE_SECONDS = 1.0  # A connection that has kept the server waiting longer can lose its place.
_SPARE = 2  # Up to this many times the limit are told of the overload; the rest are just closed.


class Connections:
    """The open connections, and since when the server has been waiting for each."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: dict[asyncio.BaseTransport, asyncio.Transport] = {}
        self._waiting: dict[asyncio.BaseTransport, float] = {}  # Longest first.
        self._surplus: set[asyncio.BaseTransport] = set()
        self._uploading: set[asyncio.BaseTransport | None] = set()

    def add(self, transport: asyncio.Transport) -> None:
        """Admit a connection, in place of a stalled one if need be."""
        if len(self._open) - len(self._surplus) >= self._limits.connections:
            oldest = next((t for t in self._waiting if t not in self._surplus), None)
            if oldest and time.monotonic() - self._waiting[oldest] > _GRACE_SECONDS:
                self._abort(oldest)
            else:
                self._surplus.add(transport)
        self._open[transport] = transport
        self._waiting[transport] = time.monotonic()
        if len(self._open) > _SPARE * self._limits.connections:
            self._abort(transport)

    def remove(self, transport: asyncio.BaseTransport) -> None:
        """Forget a connection that has closed."""
        self._open.pop(transport, None)
        self._waiting.pop(transport, None)
        self._surplus.discard(transport)

    def _abort(self, transport: asyncio.BaseTransport) -> None:
        self._open[transport].abort()
        self.remove(transport)

    def _wait_for(self, transport: asyncio.BaseTransport | None) -> None:
        if transport is not None and transport in self._open:
            self._waiting.pop(transport, None)
            self._waiting[transport] = time.monotonic()

    @contextmanager
    def receiving(self, request: web.Request) -> Iterator[None]:
        """While a body arrives, its connection can lose its place like an idle one."""
        transport = request.transport
        self._wait_for(transport)
        self._uploading.add(transport)
        try:
            yield
        finally:
            self._uploading.discard(transport)
            if transport:
                self._waiting.pop(transport, None)

    async def close_idle(self) -> None:
        """Close, for ever, the connections that do not finish a request's headers in time."""
        while True:
            await asyncio.sleep(min(1.0, self._limits.idle_seconds / 4))
            before = time.monotonic() - self._limits.idle_seconds
            for transport, since in list(self._waiting.items()):
                if since < before and transport not in self._uploading:
                    self._abort(transport)

    def middleware(self) -> Middleware:
        """Tells surplus connections so, and notes when the others are being served."""

        @web.middleware
        async def serve(request: web.Request, handler: Handler) -> web.StreamResponse:
            transport = request.transport
            if transport is None or transport in self._surplus:
                raise busy("connections")
            self._waiting.pop(transport, None)
            try:
                return await handler(request)
            finally:
                self._wait_for(transport)

        return serve


class Counted(asyncio.Protocol):
    """Passes everything on to aiohttp's protocol, and reports the connection's start and end."""

    def __init__(self, inner: asyncio.Protocol, connections: Connections) -> None:
        self._inner, self._connections = inner, connections

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        self._inner.connection_made(transport)
        self._connections.add(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.remove(self._transport)
        self._inner.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()
