"""Who is let in: the Host, the Origin and the token."""

import hmac
import re
import socket

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from hmmdigits.server.refusals import Refusal
from hmmdigits.server.settings import Settings, address_of, is_loopback

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^\[\]:/@\s]+))(?::\d{1,5})?")
_PUBLIC = re.compile(r"/(health|static/[\w.-]+)?")  # A browser cannot send a token for a page.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "hmmdigits",
}


def _check_host(host: str, settings: Settings) -> None:
    """Another site can point its own name at this address, so unknown names are refused."""
    match = _HOST.fullmatch(host)
    name = match[1] or match[2] if match else ""
    own = [socket.gethostname()] if settings.token else []
    named = name in map(str.lower, (settings.host, *settings.names, *own))
    if not (match and (is_loopback(name) or named or (settings.token and address_of(name)))):
        problem = f"this server does not answer to the host {host[:80]!r}."
        raise Refusal(403, problem, "Use its address, or start it with --allow-host.")


def _check_token(request: web.Request, token: str) -> None:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    protocols = (p.strip() for p in request.headers.get("Sec-WebSocket-Protocol", "").split(","))
    offered = [p.removeprefix("token.") for p in protocols if p.startswith("token.")]
    offered += [bearer.strip()] if scheme.lower() == "bearer" else []
    if not any(one.isascii() and hmac.compare_digest(one, token) for one in offered):
        remedy = (
            "Send `Authorization: Bearer TOKEN`; in a browser, add #token=TOKEN to the address."
        )
        raise Refusal(401, "the token is missing or wrong.", remedy)


def guard(settings: Settings) -> Middleware:
    """Refuse requests for other hosts, from other sites' pages, or without the token."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        _check_host(host, settings)
        origin = request.headers.get("Origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, f"pages from {origin[:80]!r} may not use this server.")
        if settings.token and not _PUBLIC.fullmatch(request.path):
            _check_token(request, settings.token)
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    """Keep pages from loading anything from other hosts, being framed, or being cached."""
    response.headers.update(_HEADERS)
