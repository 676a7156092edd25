"""What was said, when, and how sure the model is."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from hmmdigits.language.vocabulary import Vocabulary

if TYPE_CHECKING:  # Commands that only read results then load no search, and no numpy.
    import numpy as np

    from hmmdigits.acoustic.scorer import Piece
    from hmmdigits.search.path import Path

DOUBT = "?"  # What a text shows in place of a doubtful word.

Status = Literal["ok", "unsure", "no-match", "no-input"]


@dataclass(frozen=True)
class Phone:
    """A phone, or a whole-word unit, from `start` to `end` seconds."""

    phone: str
    start: float
    end: float


@dataclass(frozen=True)
class Word:
    """A word from `start` to `end` seconds, with a confidence between 0 and 1."""

    word: str
    start: float
    end: float
    confidence: float
    phones: tuple[Phone, ...] = ()
    doubtful: bool = False  # Whether the text shows `?` in its place.


@dataclass(frozen=True)
class Result:
    """One reading of a recording."""

    words: tuple[Word, ...] = ()
    score: float | None = None  # The path's log score against the background; None if no path.
    seconds: float = 0.0  # The length of the recording.
    written: str | None = None  # The text, where it is not just the words with spaces between.
    status: Status = "ok"
    confidence: float = 0.0  # If `judged`, the chance that all the words are right.
    judged: bool = True  # Whether the model can tell its words from other speech.

    def __reduce__(self) -> tuple[Any, ...]:
        """Between processes, this is several times as fast as pickle's own way."""
        return _unpacked, (type(self), msgspec.msgpack.encode(self, enc_hook=float))

    @property
    def text(self) -> str:
        return self.written or " ".join(self._shown)

    @property
    def _shown(self) -> list[str]:
        return [DOUBT if word.doubtful else word.word for word in self.words]

    def doubting(self, least: float) -> "Result":
        """Unsure of the words whose confidence is under `least`, if there are any."""
        words = tuple(replace(word, doubtful=word.confidence < least) for word in self.words)
        unsure = any(word.doubtful for word in words)
        return replace(self, words=words, status="unsure") if unsure else self

    def in_numerals(self, vocabulary: Vocabulary) -> "Result":
        """With 402 for "four zero two"."""
        digits = vocabulary.numerals_of([vocabulary.find(w.word) or w.word for w in self.words])
        pairs = zip(self.words, digits, strict=True)
        words = tuple(replace(word, word=own or word.word) for word, own in pairs)
        return replace(self, words=words, written=vocabulary.as_numerals(self._shown))

    def as_dict(self) -> dict[str, Any]:
        """As `decode --format json` prints it, without the path."""
        words = [
            {"word": w.word, "start": w.start, "end": w.end, "confidence": w.confidence}
            | ({"doubtful": True} if w.doubtful else {})
            for w in self.words
        ]
        summary = {"status": self.status, "text": self.text, "confidence": self.confidence}
        return summary | {"judged": self.judged, "words": words}


def _unpacked(kind: type[Result], data: bytes) -> Result:
    return msgspec.msgpack.decode(data, type=kind)


class Clock:
    """Turns the frames that a search was fed, which skip the pauses, into a recording's seconds."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._fed: list[int] = []
        self._skipped: list[int] = []
        self.frames = 0

    def add(self, piece: "Piece") -> None:
        """Note a piece as it is fed."""
        self._fed.append(self.frames)
        self._skipped.append(piece.first - self.frames)
        self.frames += len(piece.scores)

    def span(self, first: int, end: int) -> tuple[float, float]:
        """The start and end, in seconds, of fed frames `first` up to `end`."""
        before = self._skipped[bisect_right(self._fed, first) - 1]
        after = self._skipped[bisect_right(self._fed, max(first, end - 1)) - 1]
        seconds = self._frame_seconds
        return round((first + before) * seconds, 6), round((end + after) * seconds, 6)


def timed_words(path: "Path", clock: Clock, confidences: "np.ndarray") -> tuple[Word, ...]:
    """The words that a path prints."""
    words = []
    for word, confidence in zip(path.spoken, confidences.tolist(), strict=True):
        named = zip(word.entry.pronunciation.phones, word.units, strict=True)
        phones = tuple(
            Phone(name, *clock.span(u.first, u.end)) for name, u in named if u.end > u.first
        )
        span = clock.span(word.first, word.end)
        words.append(Word(word.entry.output, *span, round(confidence, 4), phones))
    return tuple(words)
