"""`hmmdigits htk HVite`."""

import math
import sys

import click

from hmmdigits.cli.htk.arguments import Arguments, Options, for_each, tool
from hmmdigits.htk.script import ScriptLine

_OPTIONS: Options = {
    "-H": ("FILE", "Read models."),
    "-d": ("FOLDER", "Look for models here, one a file."),
    "-x": ("EXTENSION", "The extension of those files."),
    "-w": ("[NETWORK]", "Decode with a network; with none, rescore each file's lattice."),
    "-a": ("", "Align each file with its labels."),
    "-b": ("WORD", "Put this word before and after those labels."),
    "-I": ("MLF", "Read labels from an MLF."),
    "-L": ("FOLDER", "Look for labels or lattices in a folder."),
    "-X": ("EXTENSION", "Their extension.  [default: lab or lat]"),
    "-F": ("FORMAT", "Source format. Only NOHEAD matters: others are told by content."),
    "-p": ("F", "Add this to each word's log score."),
    "-s": ("F", "Scale the network's log probabilities."),
    "-t": ("F [F] [F]", "Prune with this beam; if that loses every path, search exactly."),
    "-n": ("N [N]", "Sentences in a lattice, and then in the labels."),
    "-i": ("MLF", "Write the labels to one MLF."),
    "-l": ("FOLDER", "The folder of the output; '*' for any, in an MLF."),
    "-y": ("EXTENSION", "The extension of the labels.  [default: rec]"),
    "-z": ("EXTENSION", "Write lattices, with this extension."),
    "-m": ("", "Write models, not just words."),
    "-f": ("", "Write states."),
    "-o": (
        "LETTERS",
        "Leave out Scores, Times, Words, Models, conteXts; Normalise scores; Centre times.",
    ),
}


@tool("HVite", "DICTIONARY MODELLIST [FILES]...", _OPTIONS)
def command(arguments: Arguments) -> None:
    """Decode or align files with HTK's models.

    \b
    Example:
      hmmdigits htk HVite -H hmmdefs -S test.scp -i recout.mlf -w wdnet dict tiedlist
    """
    from hmmdigits.workflows.htk.hvite import MAX_ALTERNATIVES, Decoding, Vite
    from hmmdigits.workflows.htk.path_labels import STYLE_LETTERS, LabelStyle
    from hmmdigits.workflows.htk.project import ProjectFiles

    if ("-a" in arguments) == ("-w" in arguments):
        raise click.UsageError("Give either -w NETWORK to decode, or -a to align.")
    letters = arguments.text("-o") or ""
    if not set(letters) <= set(STYLE_LETTERS):
        raise click.UsageError(f"-o takes only the letters {STYLE_LETTERS}.")
    lattice_best, best, *_ = (max(1, int(count)) for count in [*arguments.last("-n"), "1", "1"])
    if max(lattice_best, best) > MAX_ALTERNATIVES:
        raise click.UsageError(f"-n is over the limit of {MAX_ALTERNATIVES:,} sentences.")
    files = ProjectFiles(
        models=arguments.each("-H"),
        dictionary=arguments.files[0],
        model_list=arguments.files[1],
        model_folder=arguments.text("-d"),
        model_extension=arguments.text("-x"),
        encoding=arguments.encoding,
    )
    job = Decoding(
        files=files,
        network=arguments.text("-w"),
        align="-a" in arguments,
        boundary=arguments.text("-b"),
        mlfs=arguments.each("-I"),
        label_folder=arguments.text("-L"),
        label_extension=arguments.text("-X"),
        penalty=arguments.number("-p"),
        scale=arguments.number("-s", 1),
        beam=max(arguments.number("-t"), 0) or math.inf,
        best=best,
        lattice_best=lattice_best,
        style=LabelStyle("-m" in arguments, "-f" in arguments, letters),
        output_mlf=arguments.text("-i"),
        output_folder=(arguments.text("-l") or "").replace("'*'", "*") or None,
        output_extension=arguments.text("-y") or "rec",
        lattice_extension=arguments.text("-z"),
    )
    lines = arguments.data(2)
    vite = Vite(job, arguments.config())

    def recognise(line: ScriptLine) -> None:
        summary = vite.recognise(line)
        if arguments.number("-T"):
            click.echo(f"File: {line.name}\n{summary}")

    succeeded = for_each(lines, recognise, bool(arguments.number("-T")))
    vite.finish()
    if not succeeded:
        sys.exit(1)
