"""The routes that recognise: /decode, /stream, /model, and Vosk's protocol at /."""

import asyncio
import secrets
from base64 import b64encode
from functools import partial
from typing import Any

import numpy as np
from aiohttp import web

from hmmdigits.audio.chunks import ChunkReader
from hmmdigits.audio.read import read_audio, too_long
from hmmdigits.audio.sound import MAX_CHANNELS, Audio, pcm16, resample
from hmmdigits.language.named import digit_limits, offered_grammars
from hmmdigits.recognizer.recognizer import Recognizer
from hmmdigits.server.listener import StreamListener
from hmmdigits.server.parameters import (
    SHARED,
    Expectation,
    Recognizers,
    Streaming,
    Wording,
    number,
)
from hmmdigits.server.refusals import Refusal, answer, check_query, dumps
from hmmdigits.server.server_settings import ServerSettings
from hmmdigits.server.site import Site
from hmmdigits.server.sockets import ClientSocket, Sockets, UnknownMessage
from hmmdigits.server.vosk import VoskCall

_BROWSER_RATE = 48_000  # Most microphones' rate.
_PREVIEW_RATE = 8000  # The page's picture ends at 4 kHz.
_BLOCK_BYTES = 2**16  # Small, so that audio over the limit is refused before it fills memory.


def recognition_site(recognizer: Recognizer, settings: ServerSettings) -> Site:
    """The server, with the model loaded and its loops compiled."""
    site = Site(settings, "listen.html")
    service = Service(site)
    service.use(recognizer)
    site.socket_at_root = service.vosk
    return site


def _read_raw(form: Streaming, body: bytes, max_seconds: float) -> Audio:
    """Samples with no header."""
    reader, blocks, count = ChunkReader(form.rate, form.encoding), [], 0
    for at in range(0, len(body), _BLOCK_BYTES):
        blocks.append(reader.feed(body[at : at + _BLOCK_BYTES]))
        if (count := count + len(blocks[-1])) > max_seconds * form.rate:
            raise too_long(max_seconds)
    return Audio(np.concatenate([*blocks, reader.finish()]), form.rate, reader.cut_off)


class Service:
    """Adds its routes to a site. They answer once there is a recogniser to `use`."""

    def __init__(self, site: Site) -> None:
        self._uploads, self._limits = site.uploads, site.settings.limits
        self._sockets = Sockets(self._limits)
        self._loaded: tuple[Recognizers, dict[str, Any]] | None = None
        site.app.router.add_post("/decode", self._decode)
        site.app.router.add_get("/stream", self._stream)
        site.app.router.add_get("/model", self._model)
        site.app.on_shutdown.append(self._sockets.close)

    def use(self, recognizer: Recognizer) -> None:
        """Serve new requests with this. It loads the search first, so that none waits for that."""
        recognizer.stream(_BROWSER_RATE)
        recognizers, vocabulary = Recognizers(recognizer), recognizer.model.vocabulary
        grammars = [*dict.fromkeys([recognizer.model.grammar_name, *offered_grammars(vocabulary)])]
        description = {
            "status": "ready",
            "id": secrets.token_hex(),  # Lets a page notice that the model has changed.
            "language": vocabulary.language,
            "words": [
                {"word": vocabulary.output(word), "numeral": vocabulary.numerals.get(word)}
                for word in vocabulary.words
            ],
            "grammars": grammars,
            "lengths": {name: digit_limits(name) for name in grammars},
            "limits": {"bytes": self._limits.upload_bytes, "seconds": self._limits.audio_seconds},
        }
        self._loaded = recognizers, description

    def _current(self) -> tuple[Recognizers, dict[str, Any]]:
        if self._loaded is None:
            raise Refusal(409, "there is no recogniser yet.", "Record some words, and train it.")
        return self._loaded

    async def _model(self, _: web.Request) -> web.Response:
        return answer(self._current()[1])

    async def _read(self, request: web.Request) -> tuple[Recognizer, Wording]:
        recognizers = self._current()[0]
        wording = Wording.of(request, recognizers.default.model.vocabulary)
        return await recognizers.expecting(Expectation.of(request)), wording

    async def _decode(self, request: web.Request) -> web.Response:
        check_query(request, *SHARED, "channel")
        recognizer, wording = await self._read(request)
        channel = number(request, "channel", int, 1, MAX_CHANNELS)
        raw = Streaming.of(request) if {"rate", "encoding"} & request.query.keys() else None
        read = partial(_read_raw, raw) if raw else partial(read_audio, channel=channel)

        def recognise(audio: Audio) -> web.Response:
            others = recognizer.nbest(audio, wording.nbest) if wording.nbest else ()
            record = {"path": "-", **wording.write(recognizer.decode(audio), others)}
            if wording.page:  # Browsers read fewer formats, and would mix channels differently.
                samples = pcm16(resample(audio, _PREVIEW_RATE).samples).tobytes()
                record["sound"] = {"rate": _PREVIEW_RATE, "samples": b64encode(samples).decode()}
            return answer(record)

        return await self._uploads.run(request, recognise, read, slow=bool(wording.nbest))

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        check_query(request, *SHARED, "pause")
        recognizer, wording = await self._read(request)
        streaming = Streaming.of(request)
        listener = await asyncio.to_thread(StreamListener, recognizer, streaming, wording.nbest)

        async def talk(line: ClientSocket) -> None:
            async for message in line:
                if isinstance(message, bytes):
                    async for heard in line.hear(listener, message):
                        await line.send(dumps(wording.write(*heard)))
                elif message.strip() == "end":
                    for heard in await asyncio.to_thread(listener.finish):
                        await line.send(dumps(wording.write(*heard)))
                    return
                else:
                    raise UnknownMessage('send binary samples, then "end".')

        return await self._sockets.serve(request, talk)

    async def vosk(self, request: web.Request) -> web.StreamResponse:
        """A WebSocket that speaks Vosk's protocol."""
        check_query(request, *SHARED, "pause")
        call = VoskCall(request, self._current()[0])
        await call.check()
        return await self._sockets.serve(request, call.talk)
