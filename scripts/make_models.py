"""Train the shipped English models: `python scripts/make_models.py [en] [en-neural]`.

They learn from openly licensed speech only, found through $HMMDIGITS_DATA: some takes of the Free
Spoken Digit Dataset, and the digits in AN4's sentences, which bring 84 more voices.
"""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import click
import msgspec

from hmmdigits import Corpus, Recognizer, Utterance, train
from hmmdigits.acoustic.model_file import SHIPPED
from hmmdigits.cli.main import run
from hmmdigits.corpus.copies import copied_at
from hmmdigits.language.shipped import digit_words
from hmmdigits.training.recipe import load_recipe
from hmmdigits.training.steps import Learn

RECIPES = {"en": "default", "en-neural": "neural"}
FSDD_TAKES = range(5, 25)  # More would let six voices outweigh the rest; 0-4 are its test set.
MARGIN_SECONDS = 0.3
UPDATES = 6000
CREDIT = (
    "Trained on the Free Spoken Digit Dataset (Jakobovski and contributors, CC BY-SA 4.0) and AN4 "
    "(Copyright 1991-2005 Carnegie Mellon University). This model is licensed CC BY-SA 4.0."
)


def digit_runs(aligner: Recognizer, utterance: Utterance) -> Iterator[Utterance]:
    """Each run of digits in a sentence, with the silence round it."""
    digits = set(digit_words("en"))
    result = aligner.align(utterance, utterance.text)
    words = result.words
    for is_digit, group in groupby(range(len(words)), lambda n: words[n].word.lower() in digits):
        numbers = list(group)
        first, last = numbers[0], numbers[-1]
        before = words[first - 1].end if first else 0.0
        after = words[last + 1].start if last + 1 < len(words) else result.seconds
        if is_digit:
            start = max(before, words[first].start - MARGIN_SECONDS)
            end = min(after, words[last].end + MARGIN_SECONDS)
            said = tuple(words[n].word.lower() for n in numbers)
            yield replace(utterance, words=said, start=start, end=end)


def english_digits(data: Path) -> Corpus:
    an4 = Corpus(
        u for part in ("train", "test") for u in Corpus.load(data / f"corpora/an4/{part}.tsv")
    )
    aligner = train(an4, "gaussian", lexicon=data / "htk/tasks/an4/lexicon.txt")
    fsdd = Corpus.load(data / "corpora/fsdd/manifest.tsv")
    takes = [u for u in fsdd if int(u.path.stem.rpartition("_")[2]) in FSDD_TAKES]
    return Corpus([*takes, *(span for u in an4 for span in digit_runs(aligner, u))])


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(RECIPES)))
def command(names: tuple[str, ...]) -> None:
    if "HMMDIGITS_DATA" not in os.environ:
        raise click.UsageError("Set $HMMDIGITS_DATA; see docs/architecture.md.")
    corpus = english_digits(Path(os.environ["HMMDIGITS_DATA"]))
    click.echo(corpus.describe(), err=True)
    for name in names or RECIPES:
        recipe = load_recipe(RECIPES[name])
        steps = tuple(
            msgspec.structs.replace(step, updates=UPDATES) if isinstance(step, Learn) else step
            for step in recipe.steps
        )
        with tempfile.TemporaryDirectory() as folder:
            # At Whisper's own 16 kHz, so that fsdd's rate does not narrow the whole model.
            own = copied_at(corpus, 16_000, Path(folder)) if name == "en-neural" else corpus
            model = train(own, msgspec.structs.replace(recipe, steps=steps), language="en").model
        provenance = replace(model.provenance, notes=(CREDIT,))
        Recognizer(replace(model, provenance=provenance)).save(SHIPPED / f"{name}.model")


if __name__ == "__main__":
    run(command)
