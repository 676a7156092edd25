"""`hmmdigits crossval`."""

from typing import Any

import click

from hmmdigits.cli import options
from hmmdigits.cli.testing import run_and_show


@click.command()
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="K",
    help="Groups of speakers.  [default: 5, or one a speaker if fewer]",
)  # fmt: skip
@options.training
@options.corpus
@options.tuning
@options.testing
@options.jobs
@options.scheduler
def command(**settings: Any) -> None:
    """Test every speaker of CORPUS with a model trained on other speakers.

    \b
    Example:
      hmmdigits crossval recordings/ --folds 5 --report errors.html
    """
    from hmmdigits.workflows.crossval import crossval

    run_and_show(crossval, **settings)
