"""`hmmdigits htk HCopy`."""

import sys

import click

from hmmdigits.cli.htk.arguments import Arguments, Options, for_each, tool
from hmmdigits.htk.script import ScriptLine, script_line

_OPTIONS: Options = {
    "-F": ("FORMAT", "Source format. Only NOHEAD matters: others are told by content."),
    "-O": ("FORMAT", "Target format for audio: HTK or WAV."),
}


@tool("HCopy", "[SOURCE] [TARGET]...", _OPTIONS)
def command(arguments: Arguments) -> None:
    """Code audio into HTK feature files.

    \b
    Example:
      hmmdigits htk HCopy -C config -S codetr.scp
    """
    from hmmdigits.workflows.htk.hcopy import Copier

    files = arguments.files
    if "+" in files:
        raise click.UsageError("Joining files with + is not supported.")
    lines = [*map(script_line, files[::2], files[1::2]), *arguments.scripts()]
    if len(files) % 2 or not lines:
        raise click.UsageError("Give a source and a target, or list such pairs with -S.")
    copier = Copier(arguments.config())

    def copy(line: ScriptLine) -> None:
        copier.copy(line)
        if arguments.number("-T"):
            click.echo(f"{line.source} -> {line.target}")

    if not for_each(lines, copy, bool(arguments.number("-T"))):
        sys.exit(1)
