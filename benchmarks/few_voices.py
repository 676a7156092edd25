"""Errors on strangers, from very little training: `python -m benchmarks.few_voices --help`."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click
import numpy as np

from hmmdigits import Corpus, evaluate, train
from hmmdigits.cli.main import run
from hmmdigits.features.remembered import remembering


def first_takes(corpus: Corpus, takes: int) -> Corpus:
    """Each speaker's first recordings of each text."""
    seen, kept = Counter[object](), []
    for utterance in corpus:
        seen[utterance.speaker, utterance.words] += 1
        kept += [utterance] * (seen[utterance.speaker, utterance.words] <= takes)
    return Corpus(kept)


def draws(corpus: Corpus, voices: int, takes: int, count: int) -> Iterator[tuple[Corpus, Corpus]]:
    """Random speakers who say every word, and everyone else."""
    words, rng = {word for u in corpus for word in u.words}, np.random.default_rng(0)
    whole = [s for s in corpus.speakers if {w for u in corpus.only([s]) for w in u.words} == words]
    for _ in range(count):
        chosen = rng.choice(whole, voices, replace=False).tolist()
        yield first_takes(corpus.only(chosen), takes), corpus.without(chosen)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("corpora", nargs=-1, required=True, type=Path)
@click.option("--recipe", default="default", show_default=True)
@click.option("--size", "sizes", multiple=True, type=(int, int), default=[(1, 1), (3, 2)])
@click.option("--draws", "count", default=5, show_default=True)
@click.option("--jobs", type=int)
def command(
    corpora: tuple[Path, ...],
    recipe: str,
    sizes: tuple[tuple[int, int], ...],
    count: int,
    jobs: int | None,
) -> None:
    """Word error with no rejection, for each --size VOICES TAKES: each draw's, and the means.

    Each line ends with the outcomes under default settings, in per cent of the recordings.
    """
    means: dict[str, list[float]] = {}
    for path in corpora:
        with remembering(corpus := Corpus.load(path)):
            for voices, takes in sizes:
                errors, outcomes = [], Counter[str]()
                for known, new in draws(corpus, voices, takes, count):
                    default = train(known, recipe, jobs=jobs)
                    judged, scores = (
                        evaluate(own, new, phones=False, jobs=jobs).unseen
                        for own in (default, default.using(min_confidence=0))
                    )
                    errors.append(round(scores.word.error_rate, 2))
                    outcomes.update(asdict(judged.outcomes))
                # No error in all the draws counts as one, or it would make the geometric mean 0.
                mean, least = float(np.mean(errors)), 100 / (count * scores.word.total)
                means.setdefault(size := f"{voices} x {takes}", []).append(max(mean, least))
                shares = {k: round(100 * n / outcomes.total(), 1) for k, n in outcomes.items()}
                click.echo(json.dumps([str(path), size, round(mean, 2), errors, shares]))
    overall = {size: round(float(np.prod(own) ** (1 / len(own))), 2) for size, own in means.items()}
    click.echo(json.dumps({"geometric means": overall}))


if __name__ == "__main__":
    run(command)
