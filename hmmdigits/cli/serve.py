"""`hmmdigits serve`, and the options that `record` shares with it."""

from typing import TYPE_CHECKING, Any

import click

from hmmdigits.base.errors import require
from hmmdigits.cli import options
from hmmdigits.server.server_settings import Limits, ServerSettings

if TYPE_CHECKING:
    from hmmdigits.recognizer.recognizer import Recognizer

_LIMITS = Limits()

listening = options.together(
    click.option(
        "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N",
        help="0 takes any free one.",
    ),
    click.option(
        "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS",
        help="Any but a loopback address needs a token.",
    ),
    click.option(
        "--token", envvar="HMMDIGITS_TOKEN", metavar="TOKEN",
        help="What clients must show. $HMMDIGITS_TOKEN keeps it off the command line.",
    ),
    click.option(
        "--allow-host", "names", multiple=True, metavar="NAME",
        help="A host name that the server is reached by; needs a token.",
    ),
    click.option("--certificate", type=options.PATH, metavar="FILE", help="Serve HTTPS (PEM)."),
    click.option("--key", type=options.PATH, metavar="FILE", help="The certificate's key (PEM)."),
)  # fmt: skip


def announce(url: str, settings: ServerSettings) -> None:
    """Say where the page is. The token stays out of logs."""
    token = "#token=YOUR-TOKEN" if settings.token else ""
    click.echo(f"Open {url}{token} in a browser. Ctrl-C stops.", err=True)


@click.command()
@options.recognizer
@listening
@click.option(
    "--allow-origin", "origins", multiple=True, metavar="ORIGIN",
    help="Let your own page use the server, as in http://localhost:3000.",
)  # fmt: skip
@click.option(
    "--max-seconds", type=click.IntRange(1, 3600), default=int(_LIMITS.audio_seconds),
    show_default=True, metavar="S", help="The longest recording that /decode takes.",
)  # fmt: skip
@click.option(
    "--max-streams", type=click.IntRange(1, _LIMITS.connections), default=_LIMITS.streams,
    show_default=True, metavar="N", help="Live streams at once.",
)  # fmt: skip
@options.encoding
def command(
    recognizer: "Recognizer", max_seconds: int, max_streams: int, encoding: str | None, **where: Any
) -> None:
    """Recognise over HTTP and WebSocket, with a page to speak to (extra: server).

    \b
    Example:
      hmmdigits serve -m digits.model --port 8000
      curl --data-binary @call.wav http://127.0.0.1:8000/decode
    """
    settings = ServerSettings(
        **where, limits=Limits(audio_seconds=max_seconds, streams=max_streams)
    )
    require("aiohttp", "server")
    from hmmdigits.server.recognition import recognition_site

    recognition_site(recognizer, settings).run(lambda url: announce(url, settings))
