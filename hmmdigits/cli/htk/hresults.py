"""`hmmdigits htk HResults`."""

import click

from hmmdigits.cli.htk.arguments import Arguments, Options, tool

_OPTIONS: Options = {
    "-I": ("MLF", "Read references from an MLF."),
    "-L": ("FOLDER", "Look for references in a folder."),
    "-X": ("EXTENSION", "Their extension.  [default: lab]"),
    "-c": ("", "Ignore letter case."),
    "-d": ("N", "Score the best of the first N alternatives."),
    "-e": ("A B", "Count B as A; with ??? for A, ignore B."),
    "-f": ("", "Print each file's figures."),
    "-h": ("", "Print a table in NIST's layout."),
    "-k": ("MASK", "Print each speaker's figures; each % is a letter of the name."),
    "-n": ("", "Align with NIST's costs."),
    "-p": ("", "Print a confusion matrix."),
    "-s": ("", "Strip triphone contexts."),
    "-t": ("", "Print the alignment of each sentence with errors."),
    "--as-htk": ("", "Miscount as HTK does: skip missing hypotheses; score an unended last '.'."),
}


@tool("HResults", "LABELS [HYPOTHESES]...", _OPTIONS)
def command(arguments: Arguments) -> None:
    """Score label files or MLFs, with HTK's report.

    \b
    Example:
      hmmdigits htk HResults -I words.mlf wordlist recout.mlf
    """
    from hmmdigits.workflows.htk.hresults import Scoring, hresults

    arguments.config()
    job = Scoring(
        label_list=arguments.files[0],
        hypotheses=[line.source for line in arguments.data(1)],
        mlfs=arguments.each("-I"),
        label_folder=arguments.text("-L"),
        label_extension=arguments.text("-X") or "lab",
        equivalents={label: same for same, label in arguments.given.get("-e", ())},
        fold_case="-c" in arguments,
        strip_contexts="-s" in arguments,
        nist_costs="-n" in arguments,
        depth=max(1, int(arguments.number("-d"))),
        as_htk="--as-htk" in arguments,
        speaker_mask=arguments.text("-k"),
        show_files="-f" in arguments,
        show_alignments="-t" in arguments,
        show_confusions="-p" in arguments,
        nist_layout="-h" in arguments,
        encoding=arguments.encoding,
    )
    click.echo(hresults(job), nl=False)
