"""Vosk's WebSocket protocol, which telephone exchanges and many other clients already speak.

Its clients know no status. They act on any text, and Asterisk's module even hands on the last
partial result when its time runs out. So words go out only in a final result that is `ok`.
"""

import asyncio
import json
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
from aiohttp import web

from hmmdigits.audio.sound import TELEPHONE_RATE, checked_rate
from hmmdigits.base.errors import InputError
from hmmdigits.language.named import ANYTHING_ELSE, ClientGrammar
from hmmdigits.recognizer.stream import Update
from hmmdigits.search.results import Result
from hmmdigits.server.listener import Delivery, StreamListener, delayed, joined
from hmmdigits.server.parameters import MAX_NBEST, Expectation, Recognizers, Streaming, Wording
from hmmdigits.server.sockets import ClientSocket, UnknownMessage

_PAUSE_SECONDS = 1.0  # Clients act on the first result, so it waits for a number's next group.
_NO_RESULT = {"partial": "", "status": "listening"}


class _VoskConfig(msgspec.Struct):
    """None leaves a setting as it is. Others are ignored, as Vosk does, but `model` is a path."""

    sample_rate: float | None = None
    phrase_list: list[str] | None = None
    words: bool | None = None
    max_alternatives: Annotated[int, msgspec.Meta(ge=0)] | None = None
    model: str | None = None


class _Command(msgspec.Struct, forbid_unknown_fields=True):
    config: _VoskConfig | None = None
    reset: bool = False
    eof: bool = False


def _command(text: str) -> _Command:
    try:
        return msgspec.json.decode(text, type=_Command, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        remedy = 'Send {"config": {...}}, binary samples, {"reset": 1} or {"eof": 1}.'
        raise UnknownMessage(f"that is not a message of Vosk's ({error}).", remedy) from error


def _as_one(finals: Sequence[Delivery]) -> Delivery:
    """What is left when the audio ends must fit one reply. A gap among its words spoils it."""
    spoken = [n for n, heard in enumerate(finals) if heard.update.words]
    if not spoken:
        return finals[-1] if finals else Delivery(Update(status="no-input", final=True))
    whole = finals[spoken[0]]
    for heard in finals[spoken[0] + 1 : spoken[-1] + 1]:
        whole = Delivery(joined(whole.update, heard.update))
    return whole


class VoskCall:
    """One client's settings and audio. The address may hold the parameters of /stream."""

    def __init__(self, request: web.Request, recognizers: Recognizers) -> None:
        self._recognizers, self._expectation = recognizers, Expectation.of(request)
        self._wording = Wording.of(request, recognizers.default.model.vocabulary)
        # That rate is Vosk's default, on which Asterisk relies.
        self._streaming = Streaming.of(request, TELEPHONE_RATE, _PAUSE_SECONDS)
        self._with_words, self._unknown = True, ""
        self._listener: StreamListener | None = None
        self._finals: deque[Delivery] = deque()  # Each waits for a reply of its own.
        self._before = 0.0  # Seconds that earlier listeners heard.

    async def check(self) -> None:
        """Refuse a wrong address while an HTTP status can still say so."""
        await self._recognizers.expecting(self._expectation)

    async def talk(self, line: ClientSocket) -> None:
        """Answer each message but `config` with exactly one reply."""
        async for message in line:
            command = _command(message) if isinstance(message, str) else _Command()
            if command.config:
                await self._finish()
                self._configure(command.config)
            if isinstance(message, bytes):
                self._listener = self._listener or await self._listen()
                self._note([heard async for heard in line.hear(self._listener, message)])
                reply = self._reply(self._finals.popleft()) if self._finals else _NO_RESULT
            elif command.reset or command.eof:
                await self._finish()
                reply = self._reply(_as_one(list(self._finals)))
                self._finals.clear()
            elif command.config:
                continue
            else:
                raise UnknownMessage("that message has no config, reset or eof.")
            # Spaced as Vosk does it, since some clients search the text and do not parse it.
            await line.send(json.dumps(reply, ensure_ascii=False, separators=(", ", " : ")))
            if command.eof:
                return

    def _configure(self, config: _VoskConfig) -> None:
        if config.model is not None:
            raise InputError("clients cannot choose the model.", "Start the server with -m.")
        if config.sample_rate is not None:
            self._streaming = replace(self._streaming, rate=checked_rate(config.sample_rate))
        if config.words is not None:
            self._with_words = config.words
        if config.max_alternatives is not None:
            nbest = min(config.max_alternatives, MAX_NBEST) or None
            self._wording = replace(self._wording, nbest=nbest)
        if config.phrase_list is not None:
            # Vosk allows the phrases' words in any order, and passes over those that it lacks.
            words = dict.fromkeys(word for phrase in config.phrase_list for word in phrase.split())
            read = self._wording.vocabulary.read
            known = tuple(word for word in words if all(found for _, found in read(word)))
            if words and not known:
                raise InputError("the model knows no word of the phrase_list.", "See /model.")
            grammar = ClientGrammar(known, repeat=True) if known else None
            self._expectation = replace(self._expectation, grammar=grammar)
            self._unknown = ANYTHING_ELSE * (ANYTHING_ELSE in words)

    async def _listen(self) -> StreamListener:
        recognizer = await self._recognizers.expecting(self._expectation)
        return await asyncio.to_thread(
            StreamListener, recognizer, self._streaming, self._wording.nbest
        )

    async def _finish(self) -> None:
        if listener := self._listener:
            self._note(await asyncio.to_thread(listener.finish))
            self._before, self._listener = self._before + listener.seconds, None

    def _note(self, updates: Sequence[Delivery]) -> None:
        """Keep the final ones, with times from the start of the call."""
        for update, others in updates:
            if update.final:
                shifted = [delayed(other, self._before) for other in others]
                self._finals.append(Delivery(delayed(update, self._before), shifted))

    def _reply(self, heard: Delivery) -> dict[str, Any]:
        best, status = heard.update, heard.update.status
        if status != "ok":
            readings = [({"text": self._unknown * (status != "no-input")}, 0.0)]
        else:
            said = [word.word for word in best.words]
            others = [r for r in heard.alternatives if [word.word for word in r.words] != said]
            readings = [(self._reading(r), r.confidence) for r in (best, *others)]
        if not self._wording.nbest:
            return readings[0][0] | {"status": status}
        listed = [reading | {"confidence": chance} for reading, chance in readings]
        return {"alternatives": listed[: self._wording.nbest], "status": status}

    def _reading(self, result: Result) -> dict[str, Any]:
        record = self._wording.write(result)
        timed = [
            {"conf": w["confidence"], "end": w["end"], "start": w["start"], "word": w["word"]}
            for w in record["words"]
        ]
        return ({"result": timed} if self._with_words else {}) | {"text": record["text"]}
