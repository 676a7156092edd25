"""`hmmdigits htk HParse`."""

from hmmdigits.cli.htk.arguments import Arguments, tool


@tool("HParse", "GRAMMAR NETWORK", {"-l": ("", "Give the arcs log probabilities.")})
def command(arguments: Arguments) -> None:
    """Compile a grammar into an SLF network.

    \b
    Example:
      hmmdigits htk HParse gram wdnet
    """
    from hmmdigits.workflows.htk.hparse import hparse

    grammar, network = arguments.files
    octal = not arguments.config().flag("NONUMESCAPES", True)
    hparse(
        grammar, network, probabilities="-l" in arguments, octal=octal, encoding=arguments.encoding
    )
