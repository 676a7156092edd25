"""`hmmdigits evaluate`."""

from typing import Any

import click

from hmmdigits.cli import options
from hmmdigits.cli.testing import run_and_show


@click.command()
@options.corpus
@options.recognizer
@options.testing
@options.jobs
@options.scheduler
def command(encoding: str | None, **settings: Any) -> None:
    """Decode CORPUS and score it, for the model's own speakers and for strangers.

    \b
    Example:
      hmmdigits evaluate -m digits.model test.tsv --grammar isolated
    """
    from hmmdigits.workflows.evaluate import evaluate

    run_and_show(evaluate, **settings)
