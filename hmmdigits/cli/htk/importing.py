"""`hmmdigits htk import`."""

from pathlib import Path

import click

from hmmdigits.cli import options
from hmmdigits.cli.overwriting import check_model_output


@click.command("import")
@click.argument("dictionary", type=options.PATH)
@click.argument("model_list", type=options.PATH, required=False)
@click.option("-H", "--models", multiple=True, metavar="FILE", help="Models or macros, in order.")
@click.option("-d", "--model-folder", metavar="FOLDER", help="Models that are one a file.")
@click.option("-x", "--model-extension", metavar="EXT", help="The extension of those files.")
@click.option(
    "-C", "--config", multiple=True, required=True, metavar="FILE",
    help="HCopy's config, and then HVite's if it had one.",
)  # fmt: skip
@click.option("-w", "--network", metavar="FILE", help="SLF or a grammar.  [default: any words]")
@click.option("-p", "--word-penalty", default=0.0, metavar="P", help="As for HVite.")
@click.option(
    "-s", "--grammar-scale", type=click.FloatRange(0, 1e6), default=1.0, metavar="S",
    help="As for HVite.",
)  # fmt: skip
@click.option("--rate", type=int, metavar="HZ", help="The training audio's, if no SOURCERATE.")
@click.option("--trees", metavar="FILE", help="Trees, for triphones that the list lacks.")
@options.model_output
@options.encoding
def command(
    dictionary: Path,
    model_list: Path | None,
    models: tuple[str, ...],
    model_folder: str | None,
    model_extension: str | None,
    config: tuple[str, ...],
    network: str | None,
    word_penalty: float,
    grammar_scale: float,
    rate: int | None,
    trees: str | None,
    output: Path,
    encoding: str | None,
) -> None:
    """Turn HTK models, dictionary, network and config into one model file.

    \b
    Example:
      hmmdigits htk import -H macros -H hmmdefs -C config -w wdnet \\
          --rate 16000 -o digits.model dict tiedlist
    """
    from hmmdigits.htk.config import read_config
    from hmmdigits.workflows.htk.importing import import_project
    from hmmdigits.workflows.htk.project import ProjectFiles

    check_model_output(output)
    files = ProjectFiles(
        models=models,
        dictionary=dictionary,
        model_list=model_list,
        model_folder=model_folder,
        model_extension=model_extension,
        trees=trees,
        encoding=encoding,
    )
    settings = read_config(config, encoding)
    import_project(files, settings, network, rate, word_penalty, grammar_scale).save(output)
    click.echo(f"Wrote {output}. Try: hmmdigits decode -m {output} AUDIO", err=True)
