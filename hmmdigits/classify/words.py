"""A corpus as labelled, measured words."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from hmmdigits.audio.read import probe
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.messages import warn_of
from hmmdigits.base.progress import Progress, counted
from hmmdigits.base.workers import Workers
from hmmdigits.classify.windows import measure_word, word_of
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.recordings import fingerprint
from hmmdigits.language.choose import choose_vocabulary

MAX_RECORDINGS = 10_000  # Each core holds a few matrices with a row and a column a recording.

_PROBED = 200  # Files: enough to find the usual rate, in a moment.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class IsolatedWords:
    """The usable recordings, each of one word."""

    corpus: Corpus
    names: list[str]
    labels: np.ndarray  # Each recording's index in `names`.
    measures: dict[str, list[np.ndarray]]  # By the kind of features, then by recording.
    fingerprints: np.ndarray

    def rows(self, part: Corpus) -> np.ndarray:
        """Where the recordings of a part's speakers are."""
        return np.flatnonzero(np.isin([u.speaker for u in self.corpus], part.speakers))


def usual_rate(corpus: Corpus) -> int:
    """The median sample rate of recordings from all over the corpus."""
    rates = []
    for utterance in corpus[:: len(corpus) // _PROBED + 1]:
        with suppress(InputError):  # Reading it will say why.
            rates.append(probe(utterance.path).rate)
    if not rates:
        raise InputError("the recordings cannot be read.", "Run `hmmdigits check` to see why.")
    return sorted(rates)[(len(rates) - 1) // 2]


def _measure(
    utterance: Utterance, kinds: Sequence[str], rate: int
) -> tuple[int, list[np.ndarray]] | str:
    """A recording's fingerprint and its measures of each kind, or why it has none."""
    try:
        audio = utterance.read()
        samples = word_of(audio, rate)
        if not np.ptp(samples):
            raise InputError("it is silent.")
    except InputError as error:
        return f"{utterance.name}: {error.problem}"
    return fingerprint(audio.samples), [measure_word(kind, rate, samples) for kind in kinds]


def read_words(
    corpus: Corpus, kinds: Sequence[str], rate: int, workers: Workers, progress: Progress
) -> IsolatedWords:
    """Measure each recording of one word."""
    if len(corpus) > MAX_RECORDINGS:
        problem = f"{len(corpus):,} recordings are over the study's limit of {MAX_RECORDINGS:,}."
        raise LimitError(problem, "Use fewer takes or speakers.")
    vocabulary = choose_vocabulary([u.words for u in corpus], whole_word=True)[0]
    single = [u for u in corpus if len(vocabulary.resolve(u.words)) == 1]
    if 2 * len(single) < len(corpus):
        raise InputError("the study needs one word a recording.", "Use `hmmdigits segment` first.")
    if others := len(corpus) - len(single):
        _log.warning("Left out the recordings that do not hold exactly one word: %d.", others)
    measuring = workers.map(_measure, [(u,) for u in single], kinds, rate)
    measured = list(counted(measuring, len(single), progress, "reading"))
    warn_of("Left out", (own for own in measured if isinstance(own, str)))
    kept = [(u, own) for u, own in zip(single, measured, strict=True) if not isinstance(own, str)]
    said = [vocabulary.resolve(utterance.words)[0] for utterance, _ in kept]
    names = sorted(set(said), key=lambda word: (vocabulary.numerals.get(word, word), word))
    if len(names) < 2:
        raise InputError("there are not two different words to tell apart.", "Record more words.")
    return IsolatedWords(
        Corpus(utterance for utterance, _ in kept),
        names,
        np.array([names.index(word) for word in said]),
        {kind: [own[n] for _, (_, own) in kept] for n, kind in enumerate(kinds)},
        np.array([mark for _, (mark, _) in kept]),
    )
