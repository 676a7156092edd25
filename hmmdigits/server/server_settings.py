"""Where a server listens, who may use it, and how much they may ask of it."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path

from hmmdigits.base.errors import InputError

_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,}")  # Safe in a URL and in a WebSocket subprotocol.
_ORIGIN = re.compile(r"(([a-z][a-z0-9+.-]*)://[a-z0-9_.:\[\]-]+)/?")
_MAKE_ONE = (
    "Set $HMMDIGITS_TOKEN to the output of: "
    'python -c "import secrets; print(secrets.token_urlsafe())"'
)


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that `host` spells; None if it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this computer can be meant."""
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _origin(typed: str) -> str:
    """A site as a browser names it: in lower case, with no path and no usual port."""
    match = _ORIGIN.fullmatch(typed.strip().lower())
    if not match:  # Nor * or null, which would let every site in.
        remedy = "Give the start of your page's address, as in http://localhost:3000."
        raise InputError(f"{typed!r} is not an origin.", remedy)
    return match[1].removesuffix({"http": ":80", "https": ":443"}.get(match[2], ""))


@dataclass(frozen=True, slots=True)
class Limits:
    """What one server will take on."""

    upload_bytes: int = 32 * 2**20  # Two minutes of 16-bit stereo at 48 kHz fit.
    audio_seconds: float = 120.0  # Of one upload, decoded; longer audio belongs in a stream.
    held_bytes: int = 256 * 2**20  # Of all uploads together; a small computer can spare this.
    jobs: int = 64  # Uploads being decoded or waiting for that: a few seconds of work.
    streams: int = 30  # What a slow core keeps up with, with `en`, while all of them speak.
    message_bytes: int = 2**20  # Ten seconds at 48 kHz; clients send far less at a time.
    address_bytes: int = 2**16  # A request's address, which may hold a grammar.
    connections: int = 300  # The streams, the queues, and browsers' spare connections.
    idle_seconds: float = 15.0  # Longer than a bad mobile link stalls.
    upload_seconds: float = 120.0  # The largest upload at 2 Mbit/s.


@dataclass(frozen=True, slots=True)
class ServerSettings:
    """One that would let other computers in without a token cannot be made."""

    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()  # Further host names that the server is reached by.
    certificate: Path | None = None
    key: Path | None = None
    limits: Limits = Limits()
    origins: tuple[str, ...] = ()  # Other sites whose pages may use the server.

    def __post_init__(self) -> None:
        if self.token is None and not all(map(is_loopback, (self.host, *self.names))):
            problem = "other computers could reach this server, so it needs a token."
            raise InputError(problem, _MAKE_ONE)
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError("a token is 16 or more letters, digits or ._~- signs.", _MAKE_ONE)
        if self.key and not self.certificate:
            raise InputError("a key needs its certificate.", "Give --certificate too.")
        object.__setattr__(self, "origins", tuple(map(_origin, self.origins)))
