"""The routes of `hmmdigits record`: /plan and /takes, and those that train and try a model."""

import hashlib
import logging
import random
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aiohttp import web

from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio
from hmmdigits.base.errors import InputError
from hmmdigits.corpus.collection import MAX_NAME_LETTERS, Collection, NewRecording, file_name
from hmmdigits.language.shipped import digit_words, language_code, number_words
from hmmdigits.server.parameters import number
from hmmdigits.server.recognition import Service
from hmmdigits.server.refusals import QUOTED, Refusal, answer, check_query, failure, flag
from hmmdigits.server.server_settings import ServerSettings
from hmmdigits.server.site import Site, static_file
from hmmdigits.server.take_judge import judge_take
from hmmdigits.server.tryout import Tryout

MAX_TAKE_SECONDS, MAX_TAKE_BYTES = 15.0, 8 * 2**20  # A long phrase; that at 192 kHz.
MAX_TAKES = 20_000  # In one run, so that a guest cannot fill the disk: a few GB.

_NUMBER_DIGITS = 10  # In a take's name: too many to guess, or to be the same by chance.
_NAME_SIGNS = " -_.'’\u200c\u200d"
_ADVICE = {
    "silent": "Nothing was heard. Speak up or come closer, and try again.",
    "early": "You began before Record was pressed. Press it first, then say it again.",
    "cut-off": "That was cut off. Say it again, and let it stop by itself.",
    "clipped": "That was too loud, and is distorted. Move back a little.",
}

_log = logging.getLogger(__name__)


def choose_prompts(language: str | None, words: Sequence[str]) -> dict[str, str | None]:
    """What to say, with each one's numeral if it is known. Commas part prompts of several words."""
    numerals = (
        {e.word: e.numeral for e in number_words(language_code(language))} if language else {}
    )
    if language and not words:
        words = digit_words(language_code(language))
    text = unicodedata.normalize("NFC", " ".join(words)).replace("،", ",")
    prompts = [" ".join(part.split()) for part in text.split("," if "," in text else None)]
    if not any(prompts):
        raise InputError("there is nothing to say.", "Give --language or --words.")
    return {prompt: numerals.get(prompt) for prompt in prompts if prompt}


def recording_site(
    folder: Path, prompts: dict[str, str | None], takes: int, settings: ServerSettings
) -> Site:
    """A server that has each speaker say each prompt `takes` times, and saves them in `folder`."""
    limits = replace(settings.limits, audio_seconds=MAX_TAKE_SECONDS, upload_bytes=MAX_TAKE_BYTES)
    site, collection = Site(replace(settings, limits=limits), "record.html"), Collection(folder)
    studio, tryout = _Studio(collection, prompts, takes, site), Tryout(collection, Service(site))
    site.app.router.add_get("/plan", studio.plan)
    site.app.router.add_post("/takes", studio.take)
    site.app.router.add_post("/takes/ended", studio.ended)
    site.app.router.add_post("/training", tryout.start)
    site.app.router.add_get("/training", tryout.state)
    site.app.router.add_get("/try", static_file("listen.html"))
    site.app.on_shutdown.append(tryout.stop)
    return site


def _take_name(speaker: str, text: str, key: str) -> str:
    """A key names a take's file. So only whoever made a take can replace it, in any later run."""
    digest = hashlib.sha256(f"{speaker}\n{text}\n{key}".encode(errors="replace")).digest()
    number = int.from_bytes(digest) % 10**_NUMBER_DIGITS
    return f"{file_name(speaker)}/{file_name(text)}_{number:0{_NUMBER_DIGITS}}"


class _Studio:
    def __init__(
        self, collection: Collection, prompts: dict[str, str | None], takes: int, site: Site
    ) -> None:
        self._collection, self._prompts, self._takes = collection, prompts, takes
        self._uploads = site.uploads
        self._at_start = collection.counts.total()

    def _speaker(self, request: web.Request) -> str:
        """The name as typed, tidied; spelled as before if this person has recorded already."""
        name = unicodedata.normalize("NFC", " ".join(request.query.get("speaker", "").split()))
        plain = all(unicodedata.category(c)[0] in "LMN" or c in _NAME_SIGNS for c in name)
        if not (plain and name[:1].isalnum() and len(name) <= MAX_NAME_LETTERS):
            remedy = f"Use up to {MAX_NAME_LETTERS} letters, digits, spaces and hyphens."
            raise InputError("that cannot be a speaker's name.", remedy)
        known = list(self._collection.counts)
        return next((old for old in known if old.casefold() == name.casefold()), name)

    def _prompt(self, request: web.Request) -> tuple[str, float]:
        """A take's text, and how many of its seconds came before Record was pressed."""
        text = request.query.get("text", "")
        if text not in self._prompts:
            raise Refusal(400, f"{text[:QUOTED]!r} is not one of the prompts.", "Reload the page.")
        return text, number(request, "lead", float, 0.0, MAX_TAKE_SECONDS) or 0.0

    def _file(self, name: str) -> Path:
        return self._collection.folder / f"{name}.wav"

    async def plan(self, request: web.Request) -> web.Response:
        """The prompts of a sitting. Its key settles their order, so a page can ask again."""
        check_query(request, "speaker", "sitting")
        speaker = self._speaker(request)
        sitting = request.query.get("sitting", "")[:QUOTED] or secrets.token_hex()
        rng, texts, prompts = random.Random(sitting), list(self._prompts), []
        listed = self._collection.paths
        for round_ in range(self._takes):
            key = f"{sitting}-{round_}"
            for text in rng.sample(texts, len(texts)):
                saved = self._file(_take_name(speaker, text, key)) in listed
                numeral = self._prompts[text]
                prompts.append({"text": text, "numeral": numeral, "take": key, "saved": saved})
        about = {"speaker": speaker, "recorded": self._collection.counts[speaker]}
        return answer({"status": "ready", **about, "sitting": sitting, "prompts": prompts})

    async def ended(self, request: web.Request) -> web.Response:
        """Whether a take that is still being recorded should stop."""
        check_query(request, "text", "lead")
        prompt = self._prompt(request)
        judgement = await self._uploads.run(request, lambda audio: judge_take(audio, *prompt))
        return answer({"status": "ended" if judgement.ended else "listening"})

    async def take(self, request: web.Request) -> web.Response:
        """Save a good take. One with the key of an earlier take replaces that."""
        check_query(request, "speaker", "text", "lead", "take", "keep")
        speaker, (text, lead) = self._speaker(request), self._prompt(request)
        key, keep = request.query.get("take") or secrets.token_hex(), flag(request, "keep")
        if self._collection.counts.total() >= self._at_start + MAX_TAKES:
            raise Refusal(429, f"this run has saved {MAX_TAKES:,} takes.", "Start it again.")

        def save(audio: Audio) -> web.Response:
            fault, words, _ = judge_take(audio, text, lead)
            if fault and not (keep and fault == "clipped"):
                return answer(failure(InputError(_ADVICE[fault])) | {"fault": fault}, 422)
            name = _take_name(speaker, text, key)
            try:
                self._save(NewRecording(name, speaker, tuple(text.split()), words))
            except InputError as error:
                _log.warning("A take was not saved: %s", error)
                remedy = "Have that put right on the computer that serves this page; then save it."
                problem = f"the take was not saved, because the server {error.problem}"
                raise Refusal(507, problem, remedy) from error
            recorded = self._collection.counts[speaker]
            return answer({"status": "saved", "take": key, "recorded": recorded}, 201)

        return await self._uploads.run(request, save)

    def _save(self, take: NewRecording) -> None:
        path = self._file(take.name)
        if path.parent.is_symlink() or path.is_symlink():
            raise InputError("found a link in place of this speaker's files.", path=path)
        if path.exists():
            write_wav(path, take.audio)
        self._collection.add([take])
