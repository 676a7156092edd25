"""Finding wrong transcripts, with models that did not train on the recording that they judge."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from hmmdigits.acoustic.scorer import Piece
from hmmdigits.acoustic.source_scores import score_sources
from hmmdigits.base.errors import InputError
from hmmdigits.base.progress import Progress
from hmmdigits.base.workers import open_workers
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.recordings import batches
from hmmdigits.language.network import repeated
from hmmdigits.recognizer.recognizer import Recognizer
from hmmdigits.search.path import Path
from hmmdigits.workflows.train import train

_FEWEST_TAKES = 3  # A model that has heard a word less often than this cannot judge it.
_SMALL = 600  # A corpus with fewer words is divided into more parts, so that models hear more.
_MARGIN = 2.5  # Log likelihood a frame, over the frames where the two readings differ.
_LEAST_FRAMES = 30  # A short word's. Over fewer, a margin for each frame is mostly chance.
_OTHER_LENGTH = 2  # A model adds or drops a word far more often than a transcript does.
_MAX_SAME_LENGTH = 30  # Words. The graph of a longer sentence is slow to search.
_DISPUTED = 0.3  # Of the transcripts. Where so many seem wrong, it is the models that are.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TranscriptCheck:
    """What a model made of a recording."""

    words: tuple[str, ...]
    margin: float  # How much better they fit than the transcript; infinite if that is doubted.


@contextmanager
def _quietly() -> Iterator[None]:
    """The remarks on each part's model would only repeat what the check reports."""
    logger = logging.getLogger("hmmdigits")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


class _TranscriptChecker:
    def __init__(self, recognizer: Recognizer, training: Sequence[Utterance]) -> None:
        self._decoder, self._vocabulary = recognizer.judge.decoder, recognizer.model.vocabulary
        self._takes = Counter(word for u in training for word in self._vocabulary.resolve(u.words))
        words = self._vocabulary.words
        self._of_length = lru_cache(None)(lambda n: self._decoder.compile(repeated(words, n)))

    def check(
        self, batch: Sequence[Utterance], doubted: set[Utterance]
    ) -> list[TranscriptCheck | None]:
        heard = zip(batch, score_sources(self._decoder.model, batch), strict=True)
        return [self._check(u, list(pieces), u in doubted) for u, (_, pieces) in heard]

    def _check(
        self, utterance: Utterance, pieces: list[Piece], doubted: bool
    ) -> TranscriptCheck | None:
        decoder, said = self._decoder, self._vocabulary.resolve(utterance.words)
        if not doubted and any(self._takes[word] < _FEWEST_TAKES for word in said):
            return None
        free = decoder.search(decoder.grammar, pieces)[0]
        if free is None or (
            not doubted and free.outputs == tuple(map(self._vocabulary.output, said))
        ):
            return None
        best = free
        if 0 < len(said) <= _MAX_SAME_LENGTH and len(free.outputs) != len(said):
            as_long = decoder.search(self._of_length(len(said)), pieces)[0]
            best = as_long if as_long and _margin(free, as_long) <= _MARGIN else free
        if doubted:
            return TranscriptCheck(best.outputs, np.inf)
        forced = decoder.align(said, pieces)[0]
        return TranscriptCheck(best.outputs, _margin(best, forced)) if forced else None


def _margin(path: Path, rival: Path) -> float:
    frames = max(int(np.count_nonzero(path.states != rival.states)), _LEAST_FRAMES)
    doubt = 1 if len(path.outputs) == len(rival.outputs) else _OTHER_LENGTH
    return (path.score - rival.score) / frames / doubt


def _convincing(
    found: dict[Utterance, TranscriptCheck], judged: int
) -> dict[Utterance, TranscriptCheck]:
    """Models that dispute a great many transcripts are weak, and must be surer to be believed."""
    margins = [checked.margin for checked in found.values() if checked.margin < np.inf]
    usual = np.quantile(np.pad(margins, (0, judged + 1 - len(margins))), 1 - _DISPUTED)
    if 3 * usual > _MARGIN:
        _log.warning("The models fit this corpus poorly, so some wrong transcripts will be missed.")
    return {u: h for u, h in found.items() if h.margin > max(_MARGIN, 3 * usual)}


def hear_again(
    trusted: Sequence[Utterance],
    doubted: Sequence[Utterance],
    jobs: int | None,
    progress: Progress,
    **training: Any,
) -> dict[Utterance, TranscriptCheck]:
    """What was probably said in the `doubted` recordings, and in `trusted` ones that seem wrong.

    Each speaker's takes of each text are dealt round the parts, so a model knows the voice and the
    words of the part that it judges, but not its recordings. No two recordings may be the same.
    """
    takes = Counter(word for utterance in trusted for word in utterance.words)
    if max(takes.values(), default=0) <= _FEWEST_TAKES:
        _log.warning("There are too few takes of each word to check the transcripts.")
        return {}
    parts = 2 if takes.total() >= _SMALL else 5
    dealt = sorted(trusted, key=lambda u: (u.words, u.speaker))
    found: dict[Utterance, TranscriptCheck] = {}
    for part in range(min(parts, len(dealt))):
        progress(part / parts, "checking the transcripts")
        known = Corpus(u for n, u in enumerate(dealt) if n % parts != part and u.words)
        try:
            with _quietly():
                judge = _TranscriptChecker(train(known, "gaussian", jobs=jobs, **training), known)
        except InputError as error:
            _log.warning("Some transcripts were not checked: %s", error.problem)
            continue
        rows = [(batch,) for batch in batches([*dealt[part::parts], *doubted[part::parts]])]
        with _quietly(), open_workers(jobs) as workers:
            results = workers.map(judge.check, rows, set(doubted))
            for (batch,), hearings in zip(rows, results, strict=True):
                found |= {u: h for u, h in zip(batch, hearings, strict=True) if h}
    return _convincing(found, len(trusted))
