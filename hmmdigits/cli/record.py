"""`hmmdigits record`."""

import shlex
import threading
from pathlib import Path
from string import digits
from typing import Any

import click

from hmmdigits.base.errors import require
from hmmdigits.cli import options
from hmmdigits.cli.serve import announce, listening
from hmmdigits.server.server_settings import ServerSettings


@click.command()
@click.argument("folder", type=options.PATH, metavar="DIR")
@click.argument("more", nargs=-1, metavar="")
@click.option("--language", metavar="CODE", help="Prompt for the digits of en, hi, pl or pt.")
@click.option("--words", metavar="WORD...", help="Prompt for these; commas part whole phrases.")
@click.option(
    "--takes", type=click.IntRange(1, 100), default=5, show_default=True, metavar="N",
    help="How often a speaker says each in one sitting.",
)  # fmt: skip
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@listening
def command(
    folder: Path,
    more: tuple[str, ...],
    language: str | None,
    words: str | None,
    takes: int,
    no_browser: bool,
    **where: Any,
) -> None:
    """Collect a corpus in DIR from a page that prompts each speaker (extra: server).

    By default the prompts are the numerals 0 to 9, which people read in their own language.

    \b
    Example:
      hmmdigits record recordings/ --language hi
      hmmdigits record recordings/ --words zero uno due tre --takes 3
    """
    if more and words is None:
        raise click.UsageError(f"Got unexpected extra argument ({more[0]}); is --words missing?")
    settings = ServerSettings(**where)
    require("aiohttp", "server")
    import webbrowser

    from hmmdigits.server.recording import choose_prompts, recording_site

    def ready(url: str) -> None:
        announce(url, settings)
        if not (no_browser or settings.token):  # A browser's command line is no place for a token.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    prompts = choose_prompts(language, [words, *more] if words else [] if language else [*digits])
    recording_site(folder, prompts, takes, settings).run(ready)
    click.echo(f"Next: hmmdigits train {shlex.quote(str(folder))} -o digits.model", err=True)
