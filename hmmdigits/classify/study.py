"""The study: every classifier on every kind of features, tested on speakers that it never heard."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from hmmdigits.audio.sound import checked_rate
from hmmdigits.base import jit
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import warn_of
from hmmdigits.base.progress import Progress, part
from hmmdigits.base.workers import open_workers
from hmmdigits.classify.classifiers import NAMES, Fold, predict, scaled
from hmmdigits.classify.windows import MAX_COEFFICIENTS, attributes, front_end_for
from hmmdigits.classify.words import IsolatedWords, read_words, usual_rate
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.scoring.alignment import Pair
from hmmdigits.training.recipe import load_recipe
from hmmdigits.workflows.evaluate import evaluate
from hmmdigits.workflows.train import train

COUNTS = tuple(range(7, MAX_COEFFICIENTS + 1, 2))  # The counts that Silva and others tried,
FOLDS = 10  # and their cross-validation.

_READ, _SEARCHED, _TESTED = 0.05, 0.9, 0.95  # Where the progress bar is after each stage.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ClassifierResult:
    """How one classifier did on the test speakers with one kind of features."""

    features: str
    coefficients: int
    classifier: str
    confusions: Counter[Pair]  # Of (said, heard).

    @property
    def accuracy(self) -> float:
        """In per cent."""
        hits = sum(count for (said, heard), count in self.confusions.items() if said == heard)
        return 100 * hits / self.confusions.total()

    def of_word(self, word: str) -> tuple[float | None, list[str]]:
        """A word's accuracy (None if it was not tested), and what it was most often taken for."""
        heard = Counter({b: count for (a, b), count in self.confusions.items() if a == word})
        total, hits = heard.total(), heard.pop(word, 0)
        rivals = [other for other, count in heard.items() if other and count == max(heard.values())]
        return 100 * hits / total if total else None, sorted(rivals)


@dataclass(frozen=True, slots=True, eq=False)
class Study:
    """Everything that the study found."""

    rate: int
    words: list[str]
    training: Corpus
    test: Corpus
    counts: tuple[int, ...]
    curves: dict[str, np.ndarray]  # By features: (counts, NAMES) cross-validated accuracies.
    results: list[ClassifierResult]
    hmms: list[ClassifierResult]

    def chosen(self, features: str) -> ClassifierResult:
        """The classifier that did best in cross-validation, where no test speaker had a say."""
        name = NAMES[self.curves[features].max(axis=0).argmax()]
        return next(r for r in self.results if (r.features, r.classifier) == (features, name))

    def as_dict(self) -> dict[str, Any]:
        """As `classify --json` prints it."""
        keys = ("features", "coefficients", "classifier", "accuracy")
        return {"results": [{key: getattr(r, key) for key in keys} for r in self.results]}


def _guesses(
    kind: str,
    count: int,
    words: IsolatedWords,
    rate: int,
    known: np.ndarray,
    splits: Sequence[Fold],
) -> np.ndarray:
    """Every setting's labels for the rows that `splits` classify; the scale is `known`'s."""
    used = np.unique(np.concatenate(splits[0]))
    table = attributes(front_end_for(kind, count, rate), [words.measures[kind][n] for n in used])
    local = [(used.searchsorted(a), used.searchsorted(b)) for a, b in splits]
    guesses = np.full((len(NAMES), len(words.labels)), -1)
    guesses[:, used] = predict(scaled(table, used.searchsorted(known)), words.labels[used], local)
    return guesses


def _hmm(
    kind: str, rate: int, words: IsolatedWords, training: Corpus, test: Corpus, jobs: int | None
) -> ClassifierResult:
    recipe = load_recipe("gaussian").with_features(kind)
    front_end = msgspec.structs.replace(recipe.front_end, rate=min(rate, recipe.front_end.rate))
    recipe = msgspec.structs.replace(recipe, front_end=front_end)
    recognizer = train(training, recipe, grammar="isolated", jobs=jobs).using(min_confidence=0)
    # The model may spell a word as only its training speakers' transcripts do.
    vocabulary = recognizer.model.vocabulary
    names = {vocabulary.output(vocabulary.resolve([name])[0]): name for name in words.names}
    confusions = Counter[Pair](
        (words.names[label], names.get(trial.result.text))
        for label, trial in zip(
            words.labels[words.rows(test)],
            evaluate(recognizer, test, phones=False, jobs=jobs).trials,
            strict=True,
        )
    )
    return ClassifierResult(kind, front_end.coefficients + front_end.c0, "HMM", confusions)


def _divide(words: IsolatedWords) -> tuple[Corpus, Corpus]:
    corpus = words.corpus
    if len(corpus.speakers) < 3:
        raise InputError("the study needs at least three speakers.", "Record more people.")
    training, test = corpus.folds(3)[0]
    heard = np.isin(words.fingerprints[words.rows(test)], words.fingerprints[words.rows(training)])
    warn_of("Both trained and tested on", (u.name for u in compress(test, heard)))
    return training, test


def study(
    corpus: Corpus | StrPath,
    features: Sequence[str] = ("mfcc", "lsf"),
    coefficients: int | None = None,
    rate: int | None = None,
    *,
    hmm: bool = True,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Run the study. With no `coefficients`, each classifier's count is searched for."""
    corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
    kinds = [features] if isinstance(features, str) else list(dict.fromkeys(features))
    counts = COUNTS if coefficients is None else (coefficients,)
    own_rate = usual_rate(corpus)
    rate = own_rate if rate is None else checked_rate(rate)
    if rate > own_rate:
        _log.warning("The recordings are at %d Hz, so %d Hz adds nothing.", own_rate, rate)
    for kind in kinds or [""]:
        front_end_for(kind, counts[0], rate)
    report = part(progress)

    jit.prefer_compiled()
    with open_workers(jobs) as workers:
        words = read_words(corpus, kinds, rate, workers, part(progress, 0, _READ))
        training, test = _divide(words)
        known, new = words.rows(training), words.rows(test)
        parts = training.folds(min(FOLDS, len(training.speakers)))
        folds = [(words.rows(a), words.rows(b)) for a, b in parts]

        grid, scores = [(kind, count) for kind in kinds for count in counts], []
        for guesses in workers.map(_guesses, grid, words, rate, known, folds):
            scores.append(100 * (guesses == words.labels)[:, known].mean(axis=1))
            caption = "{}: {} coefficients".format(*grid[len(scores) - 1])
            report(_READ + (_SEARCHED - _READ) * len(scores) / len(grid), caption)
        curves = dict(zip(kinds, np.split(np.array(scores), len(kinds)), strict=True))

        best = {kind: [counts[n] for n in curves[kind].argmax(axis=0)] for kind in kinds}
        grid = [(kind, count) for kind in kinds for count in sorted(set(best[kind]))]
        finals = workers.map(_guesses, grid, words, rate, known, [(known, new)])
        tested = dict(zip(grid, finals, strict=True))

    said, results = [words.names[n] for n in words.labels[new]], []
    for kind in kinds:
        for row, count in enumerate(best[kind]):
            heard = [words.names[n] for n in tested[kind, count][row, new]]
            results.append(
                ClassifierResult(kind, count, NAMES[row], Counter(zip(said, heard, strict=True)))
            )
    report(_TESTED, "HMMs")
    hmms = [_hmm(kind, rate, words, training, test, jobs) for kind in kinds if hmm]
    return Study(rate, words.names, training, test, counts, curves, results, hmms)
