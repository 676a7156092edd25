"""Hearing a recording with no grammar: which words may be in it, and how likely each is."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.calibration import Calibration, softmax
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.base import jit
from hmmdigits.language.network import WordNetwork, loop
from hmmdigits.search.confusion import ConfusionNetwork
from hmmdigits.search.decoder import Decoder
from hmmdigits.search.evidence import Expected, measures
from hmmdigits.search.graph import Entry
from hmmdigits.search.path import Path
from hmmdigits.search.results import Clock
from hmmdigits.search.viterbi import Search, WeightedGraph

_BRIEF_FRAMES = 120  # For a word or two, Python does both searches sooner than machine code loads.
_RIVAL_FRAMES = 10  # Of the pause on each side, which a longer rival word may use.
_FURTHEST = 60.0  # In log odds. A word that cannot fit the frames at all is no further behind.
_PASSED = 0.95  # A word is passed over only if so likely to be other speech. Else it shows as `?`.
_STEEPNESS, _SUREST = 20.0, 10.0  # From a word's log odds, up to 10, to its lead over the filler.


class Found(NamedTuple):
    """The words of the free search, before they are judged."""

    path: Path
    measures: np.ndarray  # (words, measures)
    rivals: np.ndarray  # As a confusion network takes them.


class FreeSearch:
    """A loop of `words`, whose pauses may hold other speech. Threads may share it."""

    def __init__(self, decoder: Decoder, calibration: Calibration, words: Sequence[str]) -> None:
        self._decoder, self._calibration, self.words = decoder, calibration, words
        vocabulary = decoder.model.vocabulary
        weights = vocabulary.word_weights()
        self.weights = {word: weights.get(word, 0.0) for word in words}
        self.loop = loop(words, weights)
        meanings = {word: vocabulary.scored_words([word]) for word in decoder.words}
        self._alike = {
            word: np.array([meanings[other] == own for other in words])
            for word, own in meanings.items()
        }
        self._expected: dict[Entry, Expected] = {}

    @cached_property
    def _graph(self) -> WeightedGraph:
        return self._decoder.compile(self.loop)

    @cached_property
    def _each_word(self) -> WeightedGraph:
        """Each word, with pauses round it, reaches the end by an arc of its own."""
        count, arcs = len(self.words), []
        for n, word in enumerate(self.words, 1):
            weight = self.weights[word]
            arcs += [(0, n, weight), (n, n + count, 0.0), (n + count, 2 * count + 1, 0.0)]
        nodes = (None, *self.words, *[None] * (count + 1))
        return self._decoder.compile(WordNetwork(nodes, tuple(arcs)))

    def find(self, whole: Piece, clock: Clock) -> Found | None:
        """None if the recording is too short for any word. The filler is left in its pauses."""
        if len(whole.scores) > _BRIEF_FRAMES:
            jit.prefer_kept()
        scores, silence, calibration = whole.scores, self._decoder.silence, self._calibration
        quiet = scores[:, silence].max(axis=1)
        scores[:, silence] = np.maximum(quiet, calibration.filler_score)[:, None]
        if (path := self._decoder.search(self._graph, [whole])[0]) is None:
            return None
        words = path.spoken
        edges = [0, *(at for word in words for at in (word.first, word.end)), len(scores)]
        odds = np.empty((len(words), len(self.words)))
        for n, word in enumerate(words):
            first = max(edges[2 * n], word.first - _RIVAL_FRAMES)
            search = Search(self._each_word)
            search.feed(scores[first : min(edges[2 * n + 3], word.end + _RIVAL_FRAMES)])
            odds[n] = calibration.sharpness * search.arrivals()
        odds = np.maximum(odds - odds.max(axis=1, keepdims=True), -_FURTHEST)
        own = np.array([self._alike[word] for word in path.said])
        same, other = np.where(own, odds, -2 * _FURTHEST), np.where(own, -2 * _FURTHEST, odds)
        leads = np.minimum(same.max(axis=1) - other.max(axis=1), _FURTHEST).tolist()
        times = [clock.span(word.first, word.end) for word in words]
        expected = [self._expect(word.entry) for word in words]
        table = measures(path, scores, whole.cues, quiet, times, leads, expected, calibration)
        return Found(path, table, np.where(own, softmax(same), softmax(other)))

    def judged(self, found: Found) -> ConfusionNetwork:
        verdicts = self._calibration.chances(found.measures)
        return ConfusionNetwork(found.path, verdicts, found.rivals, self._alike)

    def raise_filler(self, scores: np.ndarray, slots: ConfusionNetwork) -> None:
        """Let a pause win over each word that is almost surely no word.

        No one level of the filler serves: what takes "my number is" from one voice would take a
        child's digits. So under each word it gets its own.
        """
        path, silence = slots.path, self._decoder.silence
        odds = np.log((1 - slots.none).clip(1e-9) / slots.none * _PASSED / (1 - _PASSED))
        for word, lead in zip(path.spoken, _STEEPNESS * odds.clip(-_SUREST, _SUREST), strict=True):
            own = slice(word.first, word.end)
            earned = path.emissions[own]
            under = (earned.sum() - word.score + lead) / len(earned)
            filler = earned - (under if lead > 0 else min(under, 0))  # A pause has its costs too.
            scores[own, silence] = np.maximum(scores[own, silence], filler[:, None])

    def _expect(self, entry: Entry) -> Expected:
        if entry not in self._expected:
            hmms = self._decoder.model.hmms
            units = hmms.spell(entry.pronunciation.phones)
            stays = np.concatenate(
                [hmms.transitions[u.transitions].diagonal()[1:-1] for _, u in units]
            )
            frames = float((1 / np.maximum(1 - stays, 0.01)).sum())
            weight = self.weights[entry.word or ""]
            self._expected[entry] = Expected(frames, len(stays), weight)
        return self._expected[entry]
