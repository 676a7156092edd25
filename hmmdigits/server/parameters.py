"""What a request asks for: its grammar and thresholds, and the form of its results."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, TypeVar

from aiohttp import web

from hmmdigits.audio.raw import checked_encoding
from hmmdigits.audio.sound import MAX_RATE, MIN_RATE, TELEPHONE_RATE
from hmmdigits.language.named import ClientGrammar
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.recognizer.recognizer import Recognizer
from hmmdigits.search.results import Result
from hmmdigits.server.refusals import QUOTED, Refusal, flag

N = TypeVar("N", int, float)

MAX_NBEST = 20  # Each alternative is one more search, and clients share the cores.
SHARED = ("grammar", "phrase", "min_confidence", "nbest", "numerals", "page", "rate", "encoding")

_KEPT = 32  # Compiled grammars: more than the prompts of one application.
_MAX_PAUSE_SECONDS = 10.0  # Nobody waits longer inside one number.


def number(request: web.Request, name: str, kind: Callable[[str], N], low: N, high: N) -> N | None:
    """A parameter within its limits; None if it is not given."""
    if name not in request.query:
        return None
    try:
        if low <= (value := kind(request.query[name])) <= high:
            return value
    except ValueError:
        pass
    whole = "whole " * (kind is int)
    raise Refusal(400, f"{name} must be a {whole}number from {low:g} to {high:g}.")


@dataclass(frozen=True, slots=True)
class Expectation:
    """What may be said, and how sure a result must be. None is the server's own setting."""

    grammar: ClientGrammar | None = None
    min_confidence: float | None = None

    @classmethod
    def of(cls, request: web.Request) -> Self:
        text, phrases = request.query.get("grammar"), tuple(request.query.getall("phrase", ()))
        if text is not None and phrases:
            raise Refusal(400, "give grammar or phrase, but not both.")
        source = phrases or text
        least = number(request, "min_confidence", float, 0.0, 1.0)
        return cls(None if source is None else ClientGrammar(source), least)


class Recognizers:
    """One model, under the grammars that its clients have lately asked for."""

    def __init__(self, default: Recognizer) -> None:
        self.default = default
        self._prepared = lru_cache(_KEPT)(self._prepare)

    async def expecting(self, expectation: Expectation) -> Recognizer:
        """A large grammar takes a while to build, so that is done in a thread."""
        if expectation == Expectation():
            return self.default
        return await asyncio.to_thread(self._prepared, expectation)

    def _prepare(self, expectation: Expectation) -> Recognizer:
        own = expectation.grammar == ClientGrammar(self.default.model.grammar_name)
        grammar = None if own else expectation.grammar
        return self.default.using(grammar, min_confidence=expectation.min_confidence)


@dataclass(frozen=True, slots=True)
class Streaming:
    """What a stream's bytes are, and how long a sentence waits for more."""

    rate: int
    encoding: str | None  # None is 16-bit samples, unless the bytes show otherwise.
    pause: float

    @classmethod
    def of(cls, request: web.Request, rate: int | None = None, pause: float = 0.0) -> Self:
        """`rate` and `pause` are the defaults."""
        name = request.query.get("encoding")
        encoding = None if name is None else checked_encoding(name[:QUOTED])
        rate = TELEPHONE_RATE if encoding in ("mulaw", "alaw") else rate
        rate = number(request, "rate", int, MIN_RATE, MAX_RATE) or rate
        if rate is None:
            remedy = "Add it to the address, as in rate=16000."
            raise Refusal(400, "raw samples, as on a WebSocket, need their sample rate.", remedy)
        given = number(request, "pause", float, 0.0, _MAX_PAUSE_SECONDS)
        return cls(rate, encoding, pause if given is None else given)


@dataclass(frozen=True, slots=True)
class Wording:
    """How a client wants its results written."""

    vocabulary: Vocabulary
    numerals: bool
    nbest: int | None
    page: bool  # The listening page shows words and numerals together.

    @classmethod
    def of(cls, request: web.Request, vocabulary: Vocabulary) -> Self:
        nbest = number(request, "nbest", int, 1, MAX_NBEST)
        return cls(vocabulary, flag(request, "numerals"), nbest, flag(request, "page"))

    def write(self, result: Result, alternatives: Sequence[Result] = ()) -> dict[str, Any]:
        """As `decode --format json` prints a result."""
        record = (result.in_numerals(self.vocabulary) if self.numerals else result).as_dict()
        if self.page:
            record["numerals"] = result.in_numerals(self.vocabulary).text
        if alternatives:
            record["alternatives"] = [self.write(a) | {"score": a.score} for a in alternatives]
        return record
