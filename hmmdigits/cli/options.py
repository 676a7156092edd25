"""Options that mean the same in every command."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

encoding = click.option(
    "--encoding", metavar="NAME", help="Encoding of your text files, if not UTF-8."
)
pattern = click.option(
    "--pattern", metavar="PATTERN", help="How a folder's files are named: '{text}_{speaker}_{take}'."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Threads to use.  [default: all cores]"
)
language = click.option(
    "--language", metavar="CODE", help="Use a shipped lexicon: en, hi, pl or pt."
)
