"""A corpus as shards of features, kept by the workers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from hmmdigits.audio.read import probe
from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import warn_of
from hmmdigits.base.workers import Workers
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.htk_conversion import front_end_for
from hmmdigits.features.htk_reader import is_feature_file, read_features
from hmmdigits.features.recordings import batches
from hmmdigits.features.settings import FrontEnd
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.training.shards import read_shard, report_of

R = TypeVar("R")

_SHARDS_IN_MEMORY = 128  # About 400 MB of features at most; the rest wait on disk.
_STRAY = 0.05  # Fewer than this share of low-rate recordings do not lower the model's rate.
ESTIMATED_SPEAKERS = 4  # From so many on, a quarter is held out, and training measures itself.
_COVERED = 0.98  # Of all words said. Those that only held-out speakers say would count as errors.


class TrainingData:
    """The usable recordings, in shard order. Shards past a memory budget go to `folder`.

    The front end's rate falls to the corpus's, unless it is `fixed`. A `reader` whose results come
    back to this process may read in place of the workers.
    """

    def __init__(
        self,
        utterances: Sequence[Utterance],
        vocabulary: Vocabulary,
        front_end: FrontEnd,
        workers: Workers,
        folder: Path | None,
        fixed: bool = False,
        reader: Workers | None = None,
    ) -> None:
        self.workers = workers
        self.resolved = resolved = {
            words: vocabulary.resolve(words) for words in {u.words for u in utterances}
        }
        plan = list(batches(sorted(utterances, key=lambda u: (resolved[u.words], u.speaker))))
        rows = [
            (batch, [resolved[u.words] for u in batch], folder if n >= _SHARDS_IN_MEMORY else None)
            for n, batch in enumerate(plan)
        ]
        if is_feature_file(utterances[0].path):
            front_end = front_end_for(read_features(utterances[0].path), front_end.deltas)
        # The first file's rate is nearly always the corpus's; if not, the corpus is read again.
        most, tried = front_end.rate, 0
        rate = most if fixed else min(most, _first_rate(utterances) or most)
        while rate != tried:
            self.front_end, tried = _at_rate(front_end, rate), rate
            self.shards = (reader or workers).keep(read_shard, rows, self.front_end)
            reports = list(self.map(report_of))
            rates = sorted(sum((report.rates for report in reports), Counter[int]()).elements())
            rate = min(most, rates[int(_STRAY * len(rates))]) if rates and not fixed else rate

        self.utterances = [
            batch[n] for batch, report in zip(plan, reports, strict=True) for n in report.kept
        ]
        self.lengths = [frames for report in reports for frames in report.lengths]
        problems = [problem for report in reports for problem in report.problems]
        if not self.utterances:
            first = f" The first: {problems[0]}" if problems else ""
            raise InputError(f"no recording can be used.{first}")
        warn_of("Left out of training", problems)
        self.seconds = sum(report.seconds for report in reports)
        prints = {mark for report in reports for mark in report.fingerprints} - {0}
        self.fingerprints = np.array(sorted(prints), np.int64)
        # Recordings with no words are examples of what to ignore, and add no voice.
        self.speakers = sorted(
            {utterance.speaker for utterance in self.utterances if resolved[utterance.words]}
        )
        self.words = Counter(word for u in self.utterances for word in resolved[u.words])

    def spare_speakers(self) -> list[str]:
        """The held-out speakers, a quarter; none if the rest are too few or lack words."""
        spare = self.speakers[1::4] if len(self.speakers) >= ESTIMATED_SPEAKERS else []
        rest = {
            word
            for u in self.utterances
            if u.speaker not in spare
            for word in self.resolved[u.words]
        }
        covered = sum(self.words[word] for word in rest) / self.words.total()
        return spare if covered >= _COVERED else []

    def map(
        self, function: Callable[..., R], *common: Any, beside: Sequence[Any] | None = None
    ) -> Iterator[R]:
        """Call `function(shard, *common)`, or `function(shard, its item beside, *common)`."""
        return self.workers.map(function, self._rows(beside), *common)

    def keep(
        self, function: Callable[..., Any], *common: Any, beside: Sequence[Any] | None = None
    ) -> list[Any]:
        """As `map`, but the results stay with the workers."""
        return self.workers.keep(function, self._rows(beside), *common)

    def _rows(self, beside: Sequence[Any] | None) -> list[tuple[Any, ...]]:
        columns = [self.shards] if beside is None else [self.shards, beside]
        return list(zip(*columns, strict=True))


def _first_rate(utterances: Sequence[Utterance]) -> int | None:
    try:
        return probe(utterances[0].path).rate
    except InputError:
        return None


def _at_rate(front_end: FrontEnd, rate: int) -> FrontEnd:
    """The settings for audio at `rate`. A sturdy one stays under the resamplers' roll-off."""
    high = min(front_end.high_hz or rate, 0.475 * rate) if front_end.sturdy else front_end.high_hz
    try:
        return msgspec.structs.replace(front_end, rate=rate, high_hz=high)
    except ValueError as error:
        raise InputError(f"at {rate} Hz, {error}.", "Change the recipe's front end.") from error
