"""The public object: a model with a grammar and search settings."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING

import msgspec
from numpy.typing import ArrayLike

from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.model_file import DEFAULT_MODEL, load_model, save_model
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.acoustic.source_scores import Scored, check_rate, score_sources
from hmmdigits.base import jit
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath
from hmmdigits.base.workers import FORK_ROWS, open_workers
from hmmdigits.features.recordings import Source, as_source, batches
from hmmdigits.language.network import WordNetwork
from hmmdigits.search.decoder import Decoder
from hmmdigits.search.judge import Judge, of_recording
from hmmdigits.search.results import Result

if TYPE_CHECKING:  # A first answer under the model's own grammar needs neither.
    from hmmdigits.language.named import GrammarSource
    from hmmdigits.recognizer.stream import Sentences, Stream

MAX_ALTERNATIVES, MAX_ALTERNATIVES_SECONDS = 100, 120  # Time grows with the product of the two.


class Recognizer:
    """Turns recordings into words. It never changes, and threads may share it."""

    def __init__(self, model: Model, beam: float = math.inf) -> None:
        self.model, self.beam = model, beam
        self.judge = Judge(Decoder(model, beam))  # For workflows that need more than results.
        self._calls = 0

    def __reduce__(self) -> tuple[type["Recognizer"], tuple[Model, float]]:
        return Recognizer, (self.model, self.beam)

    @classmethod
    def load(cls, path: StrPath = DEFAULT_MODEL) -> "Recognizer":
        """Open a model file, or the shipped model `en` or `en-neural`."""
        return cls(load_model(path))

    def save(self, path: StrPath) -> None:
        """Write the model, with the present grammar and settings as its defaults."""
        save_model(path, self.model)

    @property
    def speakers(self) -> tuple[str, ...]:
        """Who the model was trained on."""
        return self.model.provenance.speakers

    def using(
        self,
        grammar: "GrammarSource | None" = None,
        word_penalty: float | None = None,
        min_confidence: float | None = None,
        beam: float | None = None,
        encoding: str | None = None,
    ) -> "Recognizer":
        """The same model with another grammar (a name, file, text or phrases) or settings."""
        model = self.model
        if grammar is not None:
            from hmmdigits.language.named import find_grammar, grammar_name, is_generic

            network = find_grammar(grammar, model.vocabulary, encoding)
            model = with_grammar(model, network, grammar_name(grammar), is_generic(grammar))
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"a confidence of {min_confidence} is not between 0 and 1.")
        if word_penalty is not None and not math.isfinite(word_penalty):
            raise InputError(f"a word penalty of {word_penalty} is not a number.", "Try -20.")
        if beam is not None and not beam > 0:
            raise InputError(f"a beam of {beam} keeps no path.", "Give a positive one, or none.")
        given = {"word_penalty": word_penalty, "min_confidence": min_confidence}
        changes = {name: float(value) for name, value in given.items() if value is not None}
        search = msgspec.structs.replace(model.search, **changes)
        return Recognizer(replace(model, search=search), beam or self.beam)

    def decode(self, audio: Source | ArrayLike | Scored, rate: float | None = None) -> Result:
        """Recognise a file, a file's bytes, or samples at `rate`."""
        self._calls += 1
        if self._calls > 1:
            jit.prefer_compiled()
        result = self.judge.recognise(self._scored(audio, rate))
        if isinstance(result, InputError):
            raise result
        return result

    def decode_all(
        self, sources: Iterable[Source], jobs: int | None = None, fork: bool = False
    ) -> Iterator[Result | InputError]:
        """Recognise many recordings, in order. One that cannot be read yields its error.

        With `fork`, a large job may run in copies of this process, which share cores better.
        """
        rows = ((batch,) for batch in batches(sources))
        head = list(islice(rows, FORK_ROWS))
        if len(head) < 2:
            yield from (result for row in head for result in self._decode_batch(*row))
            return
        jit.prefer_compiled()
        with open_workers(jobs, fork=fork and len(head) == FORK_ROWS) as workers:
            for results in workers.map(self._decode_batch, chain(head, rows)):
                yield from results

    def stream(self, rate: int, encoding: str | None = None) -> "Stream":
        """Start recognising live audio at `rate`. Bytes may be in an `encoding` such as mulaw."""
        from hmmdigits.recognizer.stream import Stream

        stream = Stream(self._sentences, rate, encoding)
        check_rate(self.model, stream.rate)
        return stream

    def nbest(
        self, audio: Source | ArrayLike | Scored, n: int, rate: float | None = None
    ) -> list[Result]:
        """Up to `n` distinct sentences, best first, with no `?`. Only the first can be `ok`."""
        if not 1 <= n <= MAX_ALTERNATIVES:
            raise LimitError(f"{n} alternatives is outside the limits of 1 to {MAX_ALTERNATIVES}.")
        scored = self._scored(audio, rate)
        pieces = all_pieces(scored, MAX_ALTERNATIVES_SECONDS)
        return [of_recording(own, scored.recording) for own in self.judge.alternatives(pieces, n)]

    def align(
        self, audio: Source | ArrayLike | Scored, text: str, rate: float | None = None
    ) -> Result:
        """Time the words of `text`, and their phones. It is `unsure` if they do not fit."""
        scored = self._scored(audio, rate)
        recording, pieces = scored.recording, all_pieces(scored)
        words = self.judge.decoder.known_words(text.split(), recording.name)
        if (result := self.judge.align(words, pieces)) is None:
            problem = "there is too little sound for its words."
            raise InputError(problem, "Check the text.", recording.name)
        return of_recording(result, recording)

    @cached_property
    def _sentences(self) -> "Sentences":
        from hmmdigits.recognizer.stream import Sentences

        return Sentences(self.judge)

    def _decode_batch(self, sources: Sequence[Source]) -> list[Result | InputError]:
        return [self.judge.recognise(scored) for scored in score_sources(self.model, sources)]

    def _scored(self, audio: Source | ArrayLike | Scored, rate: float | None) -> Scored:
        if isinstance(audio, Scored):
            return audio
        return score_sources(self.model, [as_source(audio, rate)])[0]


def all_pieces(scored: Scored, limit: float = math.inf) -> list[Piece]:
    """A recording's scores, to be read more than once, if it is no longer than `limit` seconds."""
    recording, lazy = scored
    pieces = list(takewhile(lambda _: recording.seconds <= limit, lazy))
    if recording.seconds > limit:
        problem = f"alternatives are found only for recordings of up to {limit} s."
        raise LimitError(problem, "Cut it with `hmmdigits segment`.", recording.name)
    if recording.error:
        raise recording.error
    return pieces


def with_grammar(model: Model, network: WordNetwork, name: StrPath, generic: bool = False) -> Model:
    """The model with a network as its default grammar, once it is clear that it can say it."""
    vocabulary, exact = model.vocabulary.with_numbers(network.words), model.imported and not generic
    return replace(
        model,
        vocabulary=vocabulary,
        grammar=vocabulary.bind(network, name, keep_silence=exact),
        grammar_name=PurePath(name).name,
        grammar_has_pauses=exact,
    )
