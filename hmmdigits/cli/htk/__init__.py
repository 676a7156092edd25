"""`hmmdigits htk`: projects in and out, and HTK's own command lines."""

import click

from hmmdigits.cli.htk import hcopy, hparse, hresults, hvite


@click.group("htk")
def command() -> None:
    """Import and export HTK projects; run HTK command lines.

    \b
    Example:
      hmmdigits htk HCopy -C config -S codetr.scp
      hmmdigits htk HResults -I words.mlf wordlist recout.mlf
    """


for _module in (hcopy, hparse, hresults, hvite):
    command.add_command(_module.command)
