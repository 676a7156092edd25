"""`hmmdigits pin`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmmdigits.cli import options, speakers
from hmmdigits.cli.progress_bar import progress_bar

if TYPE_CHECKING:
    from hmmdigits.corpus.corpus import Corpus

_LONGEST_LINE = 4096  # Bytes. Far more than any PIN, so that an endless pipe cannot fill memory.


@click.group()
def command() -> None:
    """Check a spoken PIN and the voice that says it.

    \b
    Example:
      hmmdigits speakers enrol anna recordings/anna/
      hmmdigits pin set anna
      hmmdigits pin verify anna call.wav
    """


# Stray arguments are taken here, or click's message would repeat a PIN that was given as one.
@command.command("set", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("name")
@options.model
@speakers.store_option
def set_pin(name: str, model: str, path: Path | None) -> None:
    """Give NAME, who is enrolled, a PIN. It is read from a prompt or standard input.

    \b
    Example:
      hmmdigits pin set anna
    """
    if click.get_current_context().args:
        raise click.UsageError("Give only NAME and the options in --help; the PIN is asked for.")
    if sys.stdin.isatty():
        pin = click.prompt("PIN", hide_input=True, confirmation_prompt=True, err=True)
    else:
        pin = sys.stdin.buffer.readline(_LONGEST_LINE).decode("utf-8-sig", "replace")
    speakers.open_store(path=path, recognizer=model).set_pin(name, pin)
    click.echo("The PIN is set.", err=True)


@command.command()
@click.argument("name")
@click.option("--digits", type=int, metavar="N", help="How many to ask for.  [default: 4]")
@click.option("--seconds", type=float, metavar="S", help="How long they work.  [default: 120]")
@options.model
@speakers.store_option
def challenge(name: str, model: str, path: Path | None, **settings: Any) -> None:
    """Print random digits for NAME to say after their PIN. They work once, and expire.

    \b
    Example:
      hmmdigits pin challenge anna
      hmmdigits pin verify anna reply.wav --challenge
    """
    store = speakers.open_store(path=path, recognizer=model)
    click.echo(store.challenge(name, **options.given(settings)))
    click.echo("Say the PIN, if there is one, and then these digits.", err=True)


@command.command()
@click.argument("name")
@click.argument("audio")
@click.option("--challenge", is_flag=True, help="Refuse the PIN alone: it may be a replay.")
@options.model
@speakers.store_option
@speakers.false_accepts_option
def verify(name: str, audio: str, challenge: bool, model: str, **settings: Any) -> None:
    """Exit with 0 if AUDIO is NAME saying their PIN, then any challenge; else 1, or 2 on an error.

    A refusal gives no reason: `speakers list` has it. Five in a row lock NAME out for 15 minutes,
    but silence and unclear digits never do.

    \b
    Example:
      hmmdigits pin verify anna call.wav
    """
    speakers.conclude(
        lambda: speakers.open_store(recognizer=model, **settings).verify_pin(
            name, options.source(audio), challenge=challenge
        )
    )


@command.command()
@options.corpus
@options.model
@speakers.enrol_option
@click.option(
    "--trials", type=click.IntRange(1, 1000), metavar="N", help="PINs a speaker.  [default: 20]"
)
@click.option("--noise", type=options.PATH, metavar="DIR", help="Also try these noises alone.")
@speakers.false_accepts_option
@speakers.backgrounds_option
@options.plot("Draw the curves")
@options.as_json
def evaluate(
    corpus: "Corpus",
    model: str,
    plot: Path | None,
    as_json: bool,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Measure false accepts and false rejects on CORPUS, of the words and of both steps.

    \b
    Example:
      hmmdigits pin evaluate -m digits.model recordings/ --plot thresholds.png
    """
    from hmmdigits.recognizer.recognizer import Recognizer
    from hmmdigits.report import curves
    from hmmdigits.report.verification import print_pins
    from hmmdigits.verify.pin_evaluate import evaluate_pins

    with progress_bar() as progress:
        recognizer = Recognizer.load(model)
        result = evaluate_pins(recognizer, corpus, progress=progress, **options.given(settings))
    if plot:
        curves.plot_thresholds(result, plot)
    if as_json:
        click.echo(json.dumps(result.as_dict(), ensure_ascii=False))
    else:
        print_pins(result)
