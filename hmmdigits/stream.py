"""Live recognition: the cutter and the search that decode files, fed as the samples arrive."""

from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hmmdigits import jit
from hmmdigits.acoustic.model import Model
from hmmdigits.audio.endpointer import LEAD_SECONDS, LONGEST_SECONDS, SEARCHED_SECONDS
from hmmdigits.audio.sound import Audio, check_channels, checked_rate
from hmmdigits.errors import InputError
from hmmdigits.features.stretches import Cutter, Stretch
from hmmdigits.language.network import WordNetwork, accepts, renamed
from hmmdigits.search.path import Path
from hmmdigits.search.results import Clock, Result, Word
from hmmdigits.search.viterbi import Search

if TYPE_CHECKING:
    from hmmdigits.recognizer import Recognizer

PATIENCE_SECONDS = 8.0  # An unfinished sentence is given up after a pause this long.
OPTIONAL_SECONDS = 2.0  # How long a whole sentence waits for words that could only belong to it.
LONGEST_SENTENCE_SECONDS = 120.0  # Of sound. It bounds memory, whatever the grammar.
PARTIAL_SECONDS = 0.2

_LEAST_SECONDS, _MOST_SECONDS = 0.02, 10.0  # Of the audio that goes to the cutter at once.
_MAYBE_CUT_SECONDS = LONGEST_SECONDS - SEARCHED_SECONDS - 0.1


@dataclass(frozen=True, slots=True)
class Update(Result):
    """The sentence in progress, or a finished one. `seconds` is how much the stream has heard.

    Each replaces the partial update before it, so one with no words takes that back.
    """

    final: bool = False

    def as_dict(self) -> dict[str, Any]:
        """As `listen --json` prints it."""
        return {"final": self.final, **Result.as_dict(self), "seconds": self.seconds}


@lru_cache(maxsize=8)
def _sentences(model: Model) -> tuple[WordNetwork, WordNetwork]:
    """The grammar's sentences, and the beginnings that a word unable to stand alone follows."""
    whole = renamed(model.grammar, lambda word: word if model.vocabulary.output(word) else None)
    dependent = {word for word in whole.words if not accepts(whole, [word])}
    end = len(whole.nodes)
    exits = {(a, end, 0.0) for a, b, _ in whole.arcs if whole.nodes[b] in dependent}
    return whole, WordNetwork((*whole.nodes, None), (*whole.arcs, *exits))


def _spoken(path: Path) -> tuple[list[str], list[str]]:
    """The words that an unfinished path has completed, and those that it has begun."""
    labels = path.graph.labels[path.arcs]
    entries = (path.graph.entries[label] for label in labels[labels >= 0].tolist())
    begun = [entry.word for entry in entries if entry.word and entry.output]
    return begun[: len(path.outputs)], begun


class Stream:
    """Recognises one source of live audio. Use it from one thread at a time."""

    def __init__(self, recognizer: "Recognizer", rate: float) -> None:
        self.rate = checked_rate(rate)
        self._recognizer, self._model = recognizer, recognizer.model
        self._whole, self._open_ended = _sentences(self._model)
        self._frame_seconds = self._model.front_end.frame_seconds
        self._cutter = Cutter(self._model.front_end, self.rate, live=True)
        self._samples = 0
        self._held: list[np.ndarray] = []  # Chunks too small to be worth cutting yet.
        self._cut = 0  # Samples that the cutter has had.
        self._odd_byte = b""
        self._shown: tuple[str, ...] = ()
        self._next_partial = 0
        self._ended = False
        self._begin()
        # Load the compiled search now, and not in the middle of the first word.
        jit.prefer_compiled()
        trial = self._search.fork()
        trial.feed(np.zeros((2, len(self._model.hmms.mixtures)), np.float32))
        trial.path(finished=False)

    @property
    def seconds(self) -> float:
        """How much audio has been fed."""
        return round(self._samples / self.rate, 6)

    def feed(self, chunk: ArrayLike | bytes) -> list[Update]:
        """Take (samples,) or (samples, channels), or the bytes of 16-bit little-endian mono."""
        if self._ended:
            raise InputError("the stream has finished.", "Start another.")
        samples = self._as_samples(chunk)
        if len(samples):
            self._held.append(np.array(samples))  # Callers reuse their buffers.
            self._samples += len(samples)
        if self._samples - self._cut < _LEAST_SECONDS * self.rate:
            return []
        updates = self._cut_held()
        pending = self._cutter.pending()
        lead = round(LEAD_SECONDS / self._frame_seconds)
        updates += self._expire(pending.first if pending else self._cutter.frames - lead)
        if pending and self._cutter.frames >= self._next_partial:
            updates += self._peek(pending)
        return updates

    def finish(self) -> list[Update]:
        """End the stream, and with it the sentence in progress."""
        if self._ended:
            return []
        self._ended = True
        updates = self._cut_held()
        for stretch in self._cutter.finish():
            updates += self._take(stretch)
        return updates + self._close()

    def _as_samples(self, chunk: ArrayLike | bytes) -> np.ndarray:
        if isinstance(chunk, bytes | bytearray):
            data = self._odd_byte + chunk
            self._odd_byte = data[len(data) // 2 * 2 :]
            chunk = np.frombuffer(data, "<i2", len(data) // 2)
        if not isinstance(chunk, np.ndarray) or chunk.ndim != 2:
            return Audio.from_array(chunk, self.rate).samples
        # A plain mean: a choice of channel made for each chunk would depend on the chunks.
        check_channels(chunk.shape[1])
        return np.mean([Audio.from_array(one, self.rate).samples for one in chunk.T], axis=0)

    def _cut_held(self) -> list[Update]:
        if not self._held:
            return []
        samples, step = np.concatenate(self._held), int(_MOST_SECONDS * self.rate)
        self._held, self._cut = [], self._samples
        return [
            update
            for at in range(0, len(samples), step)
            for stretch in self._cutter.feed(samples[at : at + step])
            for update in self._take(stretch)
        ]

    def _begin(self) -> None:
        self._search = Search(self._recognizer.decoder, self._recognizer.beam)
        self._clock = Clock(self._frame_seconds)
        self._deadline: int | None = None  # The frame by which the next stretch must start.
        self._acceptable = False  # Whether the sentence may stand as it is at that deadline.

    def _advance(self, search: Search, clock: Clock, stretch: Stretch) -> Path | None:
        for _, piece in self._model.score([stretch]):
            search.feed(piece.scores)
            clock.add(piece)
        return search.path(finished=False)

    def _take(self, stretch: Stretch) -> list[Update]:
        """Search a finished stretch, and decide whether the sentence ends with it."""
        updates = self._expire(stretch.first)
        path = self._advance(self._search, self._clock, stretch)
        done, begun = _spoken(path) if path else ([], [])
        if path is None or not begun:
            return updates + self._drop()
        end = stretch.first + len(stretch)
        sure = self._recognizer.confident(path, self._clock, finished=False)
        said = next((words for words in (begun, done) if accepts(self._whole, words)), None)
        self._acceptable = said is not None
        if self._clock.frames * self._frame_seconds > LONGEST_SENTENCE_SECONDS:
            return updates + self._close()
        if begun != done and len(stretch) * self._frame_seconds > _MAYBE_CUT_SECONDS:
            wait = 0.0  # The endpointer may have cut unbroken speech; if so, the rest adjoins.
        elif said is not None and accepts(self._open_ended, said):
            wait = OPTIONAL_SECONDS
        elif said is not None and (final := self._final()):
            self._begin()
            return [*updates, final]
        elif sure:
            wait = PATIENCE_SECONDS  # More may come, and explain an unsure word as noise.
        else:
            return updates + self._drop()
        self._deadline = end + round(wait / self._frame_seconds)
        return updates + self._partial(sure)

    def _expire(self, earliest: int) -> list[Update]:
        """End the sentence if no stretch can start in time for it."""
        if self._deadline is None or earliest <= self._deadline:
            return []
        return self._close() if self._acceptable else self._drop()

    def _final(self) -> Update | None:
        path = self._search.path()
        if path is None or not (words := self._recognizer.confident(path, self._clock)):
            return None
        self._shown = ()
        return Update(words, path.score, self.seconds, final=True)

    def _close(self) -> list[Update]:
        final = self._final()
        return ([final] if final else []) + self._drop()

    def _drop(self) -> list[Update]:
        self._begin()
        return self._partial(())

    def _peek(self, pending: Stretch) -> list[Update]:
        # An open stretch is normalised afresh each time, so a long one is looked at less often.
        gap = max(round(PARTIAL_SECONDS / self._frame_seconds), len(pending) // 8)
        self._next_partial = self._cutter.frames + gap
        clock = deepcopy(self._clock)
        path = self._advance(self._search.fork(), clock, pending)
        return self._partial(self._recognizer.confident(path, clock, False)) if path else []

    def _partial(self, words: tuple[Word, ...]) -> list[Update]:
        before, self._shown = self._shown, tuple(word.word for word in words)
        return [] if before == self._shown else [Update(words, seconds=self.seconds)]
