"""`hmmdigits htk`: projects in and out, and HTK's own command lines."""

import click

from hmmdigits.cli.htk import exporting, hcopy, hparse, hresults, hvite, importing


@click.group("htk")
def command() -> None:
    """Import and export HTK projects; run HTK command lines.

    \b
    Example:
      hmmdigits htk HCopy -C config -S codetr.scp
      hmmdigits htk HResults -I words.mlf wordlist recout.mlf
    """


for _module in (importing, exporting, hcopy, hparse, hresults, hvite):
    command.add_command(_module.command)
