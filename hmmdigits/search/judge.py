"""From scored frames to a result that says how far it can be trusted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.scorer import Piece
from hmmdigits.acoustic.source_scores import Scored
from hmmdigits.base.errors import InputError
from hmmdigits.features.recordings import Recording
from hmmdigits.features.spectrum import GrowingRows
from hmmdigits.language.network import WordNetwork, linear
from hmmdigits.search.confusion import OTHER_WORDS, ConfusionNetwork, SentenceSums
from hmmdigits.search.decoder import Decoder
from hmmdigits.search.evidence import speech_scores
from hmmdigits.search.free_search import FreeSearch
from hmmdigits.search.nbest import alternatives
from hmmdigits.search.path import Path
from hmmdigits.search.results import Clock, Result, timed_words
from hmmdigits.search.shortlist import Shortlist
from hmmdigits.search.viterbi import WeightedGraph

# Something else was said, unless all the grammar's sentences together have the first chance, and
# some word that was heard has the second.
_FITTING, _UNLIKELY = 0.5, 0.25
_MISFIT = 0.2  # A word of the user's own text is doubted only under this chance.
_SPEECH_SCORE, _SPEECH_FRAMES = 2.0, 9  # So far from silence, for a short vowel, is speech,
_SPEECH_SHARE = 0.25  # if that fills so much of a long sound. Music has such moments too.
_SETTLED = 0.5  # No other reading can be likelier than one with this chance.


class Reading(NamedTuple):
    """A result, and how it was found."""

    result: Result
    path: Path | None = None
    quiet_frames: int = 0  # At its end.


def of_recording(result: Result, recording: Recording) -> Result:
    """With the recording's length. Words may be missing from one that is cut off."""
    cut = recording.cut_off and result.status == "ok"
    return replace(result, seconds=recording.seconds, status="unsure" if cut else result.status)


def _quiet_frames(path: Path, speech: Sequence[int] | np.ndarray = ()) -> int:
    """How long ago the last word ended, or the last frame of other `speech`."""
    ends = [0, *(word.end for word in path.spoken[-1:]), *(int(t) + 1 for t in speech[-1:])]
    return len(path.emissions) - max(ends)


class Heard:
    """One recording's scores in one array, with what every reading of them shares."""

    def __init__(self, judge: "Judge", pieces: Iterable[Piece]) -> None:
        self.clock = Clock(judge.model.front_end.frame_seconds)
        scores, cues = GrowingRows(), []
        for piece in pieces:
            self.clock.add(piece)
            scores.add(piece.scores)
            cues.append(piece.cues)
        self.whole = Piece(0, scores.joined(), np.concatenate(cues))
        self._silence, self.found, self.slots = judge.decoder.silence, None, None
        if judge.free:
            self.speech = self._speech()  # Before the free search changes the pauses' scores.
            self.found = judge.free.find(self.whole, self.clock)
            self.slots = judge.free.judged(self.found) if self.found else None

    def _speech(self) -> np.ndarray:
        return np.flatnonzero(speech_scores(self.whole.scores, self._silence) > _SPEECH_SCORE)

    speech = cached_property(_speech)  # Its frames. A model with no calibration seldom needs them.

    @cached_property
    def has_speech(self) -> bool:
        least = max(_SPEECH_FRAMES, _SPEECH_SHARE * len(self.whole.scores) - _SPEECH_FRAMES)
        return len(self.speech) >= least and (not self.slots or self.slots.has_speech)


class Judge:
    """Reads recordings under a network, by default the model's grammar. Threads may share it.

    With a calibration, other speech may come before and after the words, and confidence is a
    chance. Without one, confidence only ranks words.
    """

    def __init__(self, decoder: Decoder, network: WordNetwork | None = None) -> None:
        self.decoder, self.model = decoder, decoder.model
        self._network = network or self.model.grammar
        self._least = self.model.search.min_confidence

    def __reduce__(self) -> tuple[type["Judge"], tuple[Decoder, WordNetwork]]:
        return Judge, (self.decoder, self._network)

    @property
    def refuses(self) -> bool:
        """Whether it ever says that speech does not match the grammar."""
        tolerance = self.model.search.length_tolerance
        return self._least > 0 and (self.model.calibration is not None or tolerance is not None)

    @cached_property
    def free(self) -> FreeSearch | None:
        """What the grammar is checked against. Beside a number, "yes" or "hash" is other speech."""
        if not self.model.calibration:
            return None
        words, numeric = self.decoder.words, self.model.vocabulary.is_number_word
        if all(map(numeric, self._network.words)):
            words = list(filter(numeric, words))
        return FreeSearch(self.decoder, self.model.calibration, words)

    def recognise(self, scored: Scored) -> Result | InputError:
        """The result for a whole recording, or why it could not be read."""
        result = self.read(scored.pieces).result
        return scored.recording.error or of_recording(result, scored.recording)

    def read(self, pieces: Iterable[Piece]) -> Reading:
        """The best sentence, if there is one."""
        if not (self._least or self.free):  # Nothing needs the scores again.
            path, clock = self._search(pieces)
            if path is None:
                return Reading(self._nothing(clock.frames >= _SPEECH_FRAMES))
            return Reading(self._result(path, clock, self._ranks(path)), path, _quiet_frames(path))
        if (first := next(pieces := iter(pieces), None)) is None:
            return Reading(self._nothing(False))
        return self._read(Heard(self, chain([first], pieces)))

    def align(self, words: Sequence[str], pieces: Sequence[Piece]) -> Result | None:
        """The times of known words, with those that do not fit in doubt; None if too few frames."""
        path, clock = self.decoder.align(words, pieces)
        if path is None:
            return None
        chances = self._ranks(path)
        if path.spoken and (slots := Heard(self, pieces).slots):
            chances = slots.alone(path)
            chances /= chances + OTHER_WORDS * (1 - chances)
        result = self._result(path, clock, chances)
        return result.doubting(_MISFIT) if self.refuses else result

    def alternatives(self, pieces: Sequence[Piece], count: int) -> Iterator[Result]:
        """Distinct sentences, best first. Each is spelled out, and at most the first is `ok`."""
        if not pieces:
            return
        heard = Heard(self, pieces)
        first, scores, slots = self._read(heard), heard.whole.scores, heard.slots
        left = 1 - first.result.confidence * (first.result.status == "ok")
        network = self._shortlist.narrowed(scores, count) if self._shortlist else self._network
        meaning = self._meanings.get
        for path in alternatives(network, self._compile, scores, meaning, count) if network else ():
            if first.path and path.outputs == first.path.outputs and first.result.status == "ok":
                yield replace(first.result, score=path.score)
                continue
            weighed = slots and path.spoken and slots.weighed(path, self._sums)
            result = self._result(path, heard.clock, weighed[0] if weighed else self._ranks(path))
            if slots:  # The sentences before it have taken their share.
                result = replace(result, confidence=round(min(result.confidence, left), 4))
            left -= result.confidence
            yield replace(result, status="unsure")

    @cached_property
    def _graph(self) -> WeightedGraph:
        return self._compile(self._network)

    @cached_property
    def _free_graph(self) -> WeightedGraph:
        return self.decoder.compile(self.decoder.free_loop)

    @cached_property
    def _shortlist(self) -> Shortlist | None:
        return Shortlist.of(self._network, self._compile, self.model.search.grammar_scale)

    @cached_property
    def _sums(self) -> SentenceSums | None:
        free = self.free
        return (
            SentenceSums(self._network, free.weights)
            if free and free.loop != self._network
            else None
        )

    @cached_property
    def _meanings(self) -> dict[str, tuple[str, ...]]:
        """ "Oh" and "zero" share one."""
        return {word: self.model.vocabulary.scored_words([word]) for word in self.decoder.words}

    def _search(self, pieces: Iterable[Piece]) -> tuple[Path | None, Clock]:
        if not self._shortlist:
            return self.decoder.search(self._graph, pieces)
        if pieces := list(pieces):
            part = self._shortlist.narrowed(np.concatenate([piece.scores for piece in pieces]))
            if part:
                return self.decoder.search(self._compile(part), pieces)
        return None, self.decoder.search(self._compile(linear([])), pieces)[1]

    def _compile(self, network: WordNetwork) -> WeightedGraph:
        return self.decoder.compile(network, not self.model.grammar_has_pauses)

    def _read(self, heard: Heard) -> Reading:
        path, chances = self._judged(heard, heard.slots) if heard.slots else self._ranked(heard)
        if path is None:
            return Reading(self._nothing(heard.has_speech))
        result = self._result(path, heard.clock, chances)
        if result.words and result.confidence < self._least:  # Then one word at least is doubted.
            weakest = min(word.confidence for word in result.words)
            result = result.doubting(max(self._least, weakest + 1e-9))
        return Reading(result, path, _quiet_frames(path, heard.speech if heard.slots else ()))

    def _judged(self, heard: Heard, slots: ConfusionNetwork) -> tuple[Path | None, np.ndarray]:
        """The best path, unless the audio holds something else, and its words' chances."""
        path: Path | None = slots.path
        chances, fit = slots.weighed(slots.path, self._sums)
        if chances.prod() < _SETTLED and self.free:
            self.free.raise_filler(heard.whole.scores, slots)
            path = self._search([heard.whole])[0]
            if not (path and path.spoken):
                return path, chances[:0]
            chances, fit = slots.weighed(path, self._sums)
        likeliest = chances.max() if heard.has_speech else chances.prod()
        fits = fit >= min(_FITTING, self._least) and likeliest >= min(_UNLIKELY, self._least)
        return path if fits else None, chances

    def _ranked(self, heard: Heard) -> tuple[Path | None, np.ndarray]:
        """The same with no calibration. Only a free loop's lead then shows a wrong length."""
        if (path := self._search([heard.whole])[0]) is None or not path.spoken:
            return path, np.zeros(0)
        ranks, tolerance = self._ranks(path), self.model.search.length_tolerance
        if ranks.max() < self._least:
            return None, ranks
        if tolerance is not None and self.refuses and self._network != self.decoder.free_loop:
            free = self.decoder.search(self._free_graph, [heard.whole])[0] or path
            if len(free.spoken) != len(path.spoken) and free.score - path.score > tolerance:
                heard.has_speech = True
                return None, ranks
        return path, ranks

    def _nothing(self, speech: bool) -> Result:
        return Result(status="no-match" if speech else "no-input", judged=self.free is not None)

    def _result(self, path: Path, clock: Clock, chances: np.ndarray) -> Result:
        judged, words = self.free is not None, timed_words(path, clock, chances)
        if not words:
            return Result(score=path.score, status="no-input", judged=judged)
        confidence = round(float(chances.prod() if judged else chances.min()), 4)
        return Result(words, path.score, confidence=confidence, judged=judged)

    def _ranks(self, path: Path) -> np.ndarray:
        search, margins = self.model.search, np.array([path.margin(w) for w in path.spoken])
        odds = search.confidence_slope * (margins - search.confidence_midpoint)
        return 0.5 + 0.5 * np.tanh(odds / 2)  # The logistic curve, without overflow.
