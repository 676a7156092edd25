"""WebSockets that carry live audio: how many, how long, and how they close, in any protocol."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from aiohttp import WSCloseCode, WSMsgType, web

from hmmdigits.base.errors import InputError
from hmmdigits.server.access import subprotocols
from hmmdigits.server.listener import Delivery, StreamListener
from hmmdigits.server.refusals import Refusal, busy, dumps, failure
from hmmdigits.server.server_settings import Limits

R = TypeVar("R")

_CONTENT = (WSMsgType.TEXT, WSMsgType.BINARY)
_TURN_SECONDS = 0.5  # The most audio that one stream is given before the others have their turn.
_SLOW_SECONDS = 0.03  # Of work in one turn, by a large model or grammar: others would notice it.
_CLOSE_SECONDS = 1.0  # For a client to answer a close; one that is still there needs far less.


class UnknownMessage(InputError):
    """Text that is no part of the socket's protocol."""


class ClientSocket:
    """One client's open socket. It must keep sending audio, so a trickle cannot hold a place.

    Only time spent waiting for the client counts against it, and not the server's own work.
    """

    def __init__(self, socket: web.WebSocketResponse, idle: float) -> None:
        self._socket, self._idle, self._patience = socket, idle, idle
        self._unrewarded = 0.0  # Seconds of audio since the patience was last renewed.
        self._slow = False

    async def _wait(self, job: Awaitable[R]) -> R:
        started = time.monotonic()
        async with asyncio.timeout(self._patience):
            result = await job
        if (left := self._patience - (time.monotonic() - started)) <= 0:
            raise TimeoutError
        self._patience = left
        return result

    async def __aiter__(self) -> AsyncIterator[str | bytes]:
        while (message := await self._wait(self._socket.receive())).type in _CONTENT:
            yield message.data

    async def send(self, text: str) -> None:
        """Send a message. A client that does not read is as idle as one that does not write."""
        await self._wait(self._socket.send_str(text))

    async def _turn(self, listener: StreamListener, data: bytes) -> list[Delivery]:
        """A thread adds half to the cost of an ordinary turn, so only slow streams get one."""
        if self._slow or listener.nbest:
            return await asyncio.to_thread(listener.feed, data)
        await asyncio.sleep(0)
        started = time.thread_time()
        delivered = listener.feed(data)
        self._slow = time.thread_time() - started > _SLOW_SECONDS
        return delivered

    async def hear(self, listener: StreamListener, data: bytes) -> AsyncIterator[Delivery]:
        """Recognise a message's audio, in turns."""
        step = round(_TURN_SECONDS * listener.bytes_a_second)
        for at in range(0, len(data), step):
            before = listener.seconds
            for heard in await self._turn(listener, data[at : at + step]):
                yield heard
            self._unrewarded += listener.seconds - before
            if self._unrewarded >= 1:
                self._unrewarded, self._patience = 0, self._idle


Talk = Callable[[ClientSocket], Awaitable[None]]


class Sockets:
    """The sockets that are open."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: set[web.WebSocketResponse] = set()

    async def serve(self, request: web.Request, talk: Talk) -> web.StreamResponse:
        """Open the request's socket, and give it to `talk` until that returns or fails."""
        if len(self._open) >= self._limits.streams:
            raise busy("streams")
        names, tokens = subprotocols(request)
        if tokens and not names:  # aiohttp would log them, token and all.
            raise Refusal(400, "the subprotocols must include hmmdigits.")
        socket = web.WebSocketResponse(
            protocols=names,  # Asterisk, for one, makes up a name.
            compress=False,
            max_msg_size=self._limits.message_bytes + 1,
            timeout=_CLOSE_SECONDS,
        )
        if not socket.can_prepare(request):
            remedy = "To send a file, POST it to /decode."
            raise Refusal(400, f"{request.path} is a WebSocket.", remedy)
        self._open.add(socket)
        try:
            await socket.prepare(request)
            code, error = await self._converse(socket, talk)
            async with asyncio.timeout(self._limits.idle_seconds):
                if error:
                    await socket.send_str(dumps(failure(error)))
                await socket.close(code=code)
        except (ConnectionError, TimeoutError):
            if request.transport:  # The client has gone, or does not read.
                request.transport.abort()
        finally:
            self._open.discard(socket)
        return socket

    async def _converse(
        self, socket: web.WebSocketResponse, talk: Talk
    ) -> tuple[WSCloseCode, InputError | None]:
        idle = self._limits.idle_seconds
        try:
            await talk(ClientSocket(socket, idle))
        except TimeoutError:
            problem = f"less than a second of audio came in {idle:g} s."
            return WSCloseCode.POLICY_VIOLATION, InputError(problem)
        except UnknownMessage as error:
            return WSCloseCode.UNSUPPORTED_DATA, error
        except InputError as error:
            return WSCloseCode.INVALID_TEXT, error
        return WSCloseCode.OK, None

    async def close(self, _: web.Application) -> None:
        """Tell every client that the server is stopping."""
        closing = [socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._open]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*closing, return_exceptions=True), _CLOSE_SECONDS)
