"""Who is let in: the Host, the Origin and the token."""

import hmac
import re
import socket
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from hmmdigits.server.refusals import QUOTED, Refusal
from hmmdigits.server.server_settings import ServerSettings, address_of, is_loopback

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^\[\]:/@\s]+))(?::\d{1,5})?")
_PUBLIC = re.compile(r"/(health|try|static/[\w.-]+)?")  # A browser sends no token for a page.
_TOKEN_PROTOCOL = "token."
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "600",  # Seconds; it spares a page one question for each upload.
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "hmmdigits",
}


def _check_host(host: str, settings: ServerSettings) -> None:
    """Another site can point its own name at this address, so unknown names are refused."""
    match = _HOST.fullmatch(host)
    name = match[1] or match[2] if match else ""
    own = [socket.gethostname()] if settings.token else []
    named = name in map(str.lower, (settings.host, *settings.names, *own))
    if not (match and (is_loopback(name) or named or (settings.token and address_of(name)))):
        problem = f"this server does not answer to the host {host[:QUOTED]!r}."
        raise Refusal(403, problem, "Use its address, or start it with --allow-host.")


def is_websocket(request: web.Request) -> bool:
    """Whether a request asks to become a WebSocket."""
    return request.headers.get("Upgrade", "").strip().lower() == "websocket"


def subprotocols(request: web.Request) -> tuple[list[str], list[str]]:
    """The subprotocols that a WebSocket offers, and the tokens that a browser put among them."""
    offered = request.headers.get("Sec-WebSocket-Protocol")
    names = [] if offered is None else [name.strip() for name in offered.split(",")]
    tokens = [name for name in names if name.startswith(_TOKEN_PROTOCOL)]
    others = [name for name in names if name not in tokens]
    return others, [name.removeprefix(_TOKEN_PROTOCOL) for name in tokens]


def _check_token(request: web.Request, token: str) -> None:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    offered = subprotocols(request)[1]
    if scheme.lower() == "bearer":
        offered.append(value.strip())
    if scheme.lower() == "basic":  # For clients that take only an address: ws://user:TOKEN@host.
        with suppress(ValueError):
            offered.append(b64decode(value).decode().partition(":")[2])
    if not any(one.isascii() and hmac.compare_digest(one, token) for one in offered):
        remedy = (
            "Send `Authorization: Bearer TOKEN`; in a browser, add #token=TOKEN to the address."
        )
        raise Refusal(401, "the token is missing or wrong.", remedy)


def guard(settings: ServerSettings) -> Middleware:
    """Refuse requests for other hosts, from other sites' pages, or without the token."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        _check_host(host, settings)
        origin = request.headers.get("Origin")
        allowed = (f"http://{host}", f"https://{host}", *settings.origins)
        if origin is not None and origin.lower() not in allowed:
            problem = f"pages from {origin[:QUOTED]!r} may not use this server."
            raise Refusal(403, problem, "To let your own page in, see --allow-origin.")
        if request.method == "OPTIONS" and origin in settings.origins:
            return web.Response(status=204, headers=_PREFLIGHT)  # Browsers send no token here.
        if settings.token and (is_websocket(request) or not _PUBLIC.fullmatch(request.path)):
            _check_token(request, settings.token)
        return await handler(request)

    return check


def headers(
    settings: ServerSettings,
) -> Callable[[web.Request, web.StreamResponse], Awaitable[None]]:
    """Keep pages from being framed, cached or loading from elsewhere; let allowed sites read."""

    async def add(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)
        if (origin := request.headers.get("Origin", "")) in settings.origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "Retry-After"

    return add
