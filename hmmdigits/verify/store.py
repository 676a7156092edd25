"""Enrolled people, and the checks of their voices and spoken PINs."""

import logging
import os
import secrets
import time
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hmmdigits.audio.read import is_audio_name, read_audio
from hmmdigits.audio.sound import Audio
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath
from hmmdigits.corpus.listing import expand_audio
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.recordings import Source, as_source
from hmmdigits.search.results import Status
from hmmdigits.verify import attempts, one_person, pins, records
from hmmdigits.verify.background import (
    DEFAULT_FALSE_ACCEPTS,
    check_false_accepts,
    shipped_background,
)
from hmmdigits.verify.bands import FRONT_END, Band
from hmmdigits.verify.comparison import MIN_TRIAL_FRAMES, NO_SPEECH, Trials, against_peers
from hmmdigits.verify.database import damaged, transaction
from hmmdigits.verify.speech import Speech, read_speech
from hmmdigits.verify.voice import Enrolled, Voice

if TYPE_CHECKING:  # Checking a voice alone loads no model and no search.
    from hmmdigits.recognizer.recognizer import Recognizer

VARIABLE = "HMMDIGITS_STORE"
MAX_NAME = 200  # Characters; any e-mail address fits.
MAX_TRIAL_SECONDS, MAX_ENROL_SECONDS = 60, 600  # Many times what is needed, and still quick.
CHALLENGE_SECONDS, MAX_CHALLENGE_SECONDS = 120, 3600  # Time to reply, but not to prepare a replay.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Person:
    """What the store's owner may know of someone."""

    name: str
    seconds: float  # Of speech that they enrolled with.
    rate: int
    has_pin: bool
    locked_seconds: float  # Until their lock ends; 0 if there is none.
    band: str  # The widest that they are compared in: wide, telephone or none.
    enrol_again: bool  # Whether their enrolment is from format version 1.
    refused_at: float | None  # Their last refusal, in seconds since 1970.
    refused_for: tuple[str, ...]  # Its reasons, which are keys of `attempts.REASONS`.


@dataclass(frozen=True, slots=True)
class _Attempt:
    person: int
    kind: str
    voices: list[Enrolled]  # The person's, and then their peers'.
    tried: bool  # Whether the recording could be judged, and so was counted.
    reasons: list[str]  # To refuse it, so far.


def _name(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(f"a name needs 1 to {MAX_NAME} printable characters.")
    return name


def _read(source: Source, limit: float) -> Audio:
    if isinstance(source, str | os.PathLike | bytes):
        return read_audio(source, max_seconds=limit)
    if not isinstance(source, Audio):
        return read_audio(source.path, source.start, source.end, max_seconds=limit)
    if source.seconds > limit:
        raise LimitError(f"the audio is longer than the limit of {limit:g} s.", "Cut it.")
    return source


def _trial(audio: Source | ArrayLike, rate: float | None) -> tuple[Audio, Speech]:
    sound = _read(as_source(audio, rate), MAX_TRIAL_SECONDS)
    return sound, read_speech([sound])[0]


def _unusable(speech: Speech, voices: Sequence[Enrolled]) -> list[str]:
    """Why a trial cannot be compared with the first voice, whoever is speaking."""
    if speech.frames() < MIN_TRIAL_FRAMES:
        return ["muffled" if speech.frames(Band.NONE) >= MIN_TRIAL_FRAMES else "no-input"]
    return ["enrol-again"] if voices and not voices[0].band else []


def _margin(speech: Speech, voices: Sequence[Enrolled], false_accepts: float) -> float:
    """How far the first voice's score is over the threshold; the others are its peers."""
    if not voices:
        return NO_SPEECH
    trials = Trials(shipped_background(), [speech])
    margins = np.column_stack([trials.margins(voice, false_accepts) for voice in voices])
    return float(against_peers(margins[:, 0], margins[:, 1:])[0])


class SpeakerStore:
    """A file of voices and PINs. Threads and processes may share it.

    `path` defaults to $HMMDIGITS_STORE, or else ~/.hmmdigits/speakers.db. `recognizer` hears
    the PINs, and defaults to the shipped English model. `false_accepts` is in per cent.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        recognizer: "Recognizer | StrPath | None" = None,
        false_accepts: float = DEFAULT_FALSE_ACCEPTS,
    ) -> None:
        check_false_accepts(false_accepts)
        named = path or os.environ.get(VARIABLE) or "~/.hmmdigits/speakers.db"
        self.path = Path(named).expanduser().absolute()
        self.false_accepts = false_accepts
        self._model = recognizer

    @cached_property
    def recognizer(self) -> "Recognizer":
        """The model, under a grammar that allows any digits."""
        from hmmdigits.recognizer.recognizer import Recognizer

        if isinstance(self._model, Recognizer):
            return pins.free(self._model)
        return pins.free(Recognizer.load(self._model) if self._model else Recognizer.load())

    def enrol(
        self,
        name: str,
        recordings: StrPath | Iterable[Source | ArrayLike],
        rate: float | None = None,
        *,
        replace: bool = False,
        encoding: str | None = None,
    ) -> Person:
        """Learn one person's voice from files, folders, list files or samples, of any words."""
        name = _name(name)
        if is_audio_name(name):
            raise InputError(f"{name!r} names a recording.", "Give the person's name first.")
        if isinstance(recordings, str | os.PathLike | bytes | Audio | Utterance | np.ndarray):
            recordings = [recordings]
        given = [as_source(recording, rate) for recording in recordings]
        one_person.check_names(given, encoding)
        sounds, seconds = [], 0.0
        for one in given:
            named = isinstance(one, str | os.PathLike)
            for source in expand_audio([str(one)], encoding) if named else [one]:
                sounds.append(_read(source, MAX_ENROL_SECONDS))
                if (seconds := seconds + sounds[-1].seconds) > MAX_ENROL_SECONDS:
                    problem = f"the recordings last more than the limit of {MAX_ENROL_SECONDS} s."
                    raise LimitError(problem, "Two takes of each digit are enough.")
        speech = Speech.joined(read_speech(sounds))
        voice = Voice.learn(speech)
        one_person.check_voices(shipped_background(), speech)
        with transaction(self.path, create=True) as db:
            if records.find(db, name) and not replace:
                raise InputError(f"{name!r} is enrolled already.", "To start anew, use --replace.")
            person = records.write_voice(db, name, voice, speech.frames() * FRONT_END.frame_seconds)
            attempts.forget_attempts(db, person)
            return self._people(db, name)[0]

    def people(self) -> list[Person]:
        """Everyone, by name."""
        if not self.path.exists():
            return []
        with transaction(self.path) as db:
            return self._people(db)

    def remove(self, name: str) -> None:
        """Erase a person. Their voice and PIN are overwritten in the file."""
        with transaction(self.path) as db:
            person = self._enrolled(db, name)
            db.execute("DELETE FROM people WHERE id = ?", (person,))
            attempts.forget_attempts(db, person)

    def score(self, name: str, audio: Source | ArrayLike, rate: float | None = None) -> float:
        """The voice's score over the threshold. It counts as no attempt: keep it from callers."""
        _, speech = _trial(audio, rate)
        with transaction(self.path) as db:
            voices = records.read_with_peers(db, self._enrolled(db, name), speech)
        for reason in _unusable(speech, voices):
            _log.warning("No score, since %s.", attempts.REASONS[reason])
        return _margin(speech, voices, self.false_accepts)

    def verify(self, name: str, audio: Source | ArrayLike, rate: float | None = None) -> bool:
        """Whether this is the person's voice, whatever it says."""
        _, speech = _trial(audio, rate)
        with transaction(self.path) as db:
            attempt = self._begin(db, name, "voice", speech)
        return self._conclude(attempt, speech)

    def set_pin(self, name: str, pin: str) -> None:
        """Give an enrolled person a PIN, and lift any lock."""
        stored = pins.hash_pin(pins.parse_pin(self.recognizer.model.vocabulary, pin))
        with transaction(self.path) as db:
            person = self._enrolled(db, name)
            db.execute("UPDATE people SET pin = ? WHERE id = ?", (stored, person))
            attempts.forget_attempts(db, person)

    def challenge(self, name: str, digits: int = 4, seconds: float = CHALLENGE_SECONDS) -> str:
        """Random digits to say after the PIN in the next attempt. Any name gets some."""
        pins.check_length(digits)
        if not 0 < seconds <= MAX_CHALLENGE_SECONDS:
            raise InputError(f"a challenge must last 0 to {MAX_CHALLENGE_SECONDS} s.")
        alphabet = pins.alphabet(self.recognizer.model.vocabulary)
        text = " ".join(secrets.choice(alphabet) for _ in range(digits))
        with transaction(self.path) as db:
            query = "UPDATE people SET challenge = ?, expires = ? WHERE name = ?"
            db.execute(query, (text, time.time() + seconds, _name(name)))
            attempts.touch(db)
        return text

    def verify_pin(
        self,
        name: str,
        audio: Source | ArrayLike,
        rate: float | None = None,
        *,
        challenge: bool = False,
    ) -> bool:
        """Whether this is the person's voice, saying their PIN and then any challenge given.

        With `challenge`, the PIN alone never passes. Someone with no PIN says just the challenge.
        """
        sound, speech = _trial(audio, rate)
        result = self.recognizer.decode(sound)
        said = pins.heard_digits(self.recognizer.model.vocabulary, result)
        doubt = ["unsure"] * (result.status == "unsure")
        with transaction(self.path) as db:
            attempt = self._begin(db, name, "pin", speech, result.status)
            query = "SELECT pin, challenge, expires FROM people WHERE id = ?"
            row = db.execute(query, (attempt.person,)).fetchone()
            stored, asked, expires = row or (None, "", 0)
            # Only a counted try spends a challenge, or silence could clear the way for a replay.
            query = "UPDATE people SET challenge = NULL, expires = NULL WHERE id = ? AND ?"
            db.execute(query, (attempt.person, attempt.tried))
        asked = tuple(asked.split()) if asked else ()
        cut = max(0, len(said) - len(asked))
        fresh = said[cut:] == asked and time.time() <= expires if asked else not challenge
        # Every step runs, whatever the others found, so the time taken tells nothing.
        try:
            right = pins.matches(said[:cut], stored) or bool(asked and not (stored or cut))
        except ValueError as error:
            raise damaged(self.path, "a PIN's hash cannot be read") from error
        wrong = ["challenge"] * (not fresh) + ["pin"] * (not right)
        return self._conclude(attempt, speech, wrong and [*doubt, *wrong])

    def _begin(
        self, db: Connection, name: str, kind: str, speech: Speech, status: Status = "ok"
    ) -> _Attempt:
        """An unknown name is scored against someone else, so that it takes as long."""
        person = records.find(db, _name(name))
        scored = person or db.execute("SELECT min(id) FROM people").fetchone()[0]
        voices = records.read_with_peers(db, scored, speech) if scored else []
        heard = status == "ok" or (status == "unsure" and attempts.may_guess(db, person, kind))
        reasons = _unusable(speech, voices) or ([] if heard else [status])
        tried = not reasons
        if not attempts.begin_attempt(db, person, kind, tried) or person == records.NOBODY:
            reasons.append("locked")
        return _Attempt(person, kind, voices, tried, reasons)

    def _conclude(self, attempt: _Attempt, speech: Speech, wrong: Sequence[str] = ()) -> bool:
        """Check the voice, and keep the reasons for the store's owner alone."""
        found = list(wrong)
        if not _margin(speech, attempt.voices, self.false_accepts) > 0:
            found.append("voice")
            if any(not isinstance(v, Voice) and v.band != speech.band for v in attempt.voices[:1]):
                found.append("enrol-again")
        reasons = attempt.reasons + found * attempt.tried
        with transaction(self.path) as db:
            attempts.end_attempt(db, attempt.person, attempt.kind, reasons)
        return not reasons

    def _enrolled(self, db: Connection, name: str) -> int:
        if not (person := records.find(db, _name(name))):
            remedy = "`hmmdigits speakers list` shows who is; `speakers enrol` adds someone."
            raise InputError("nobody of that name is enrolled.", remedy, self.path)
        return person

    def _people(self, db: Connection, name: str | None = None) -> list[Person]:
        rows = db.execute(
            "SELECT name, seconds, rate, pin IS NOT NULL, max(locked_until), band,"
            " id IN (SELECT id FROM voices), time, reasons"
            " FROM people LEFT JOIN failures USING (id) LEFT JOIN refusals USING (id)"
            " WHERE name = coalesce(?, name) GROUP BY name",
            (name,),
        )
        now, bands = time.time(), {band.value: band.name.lower() for band in Band}
        return [
            Person(
                who, seconds, rate, bool(pin), max(0.0, (until or 0) - now),
                bands.get(band, "none"), bool(old), when, tuple((reasons or "").split()),
            )
            for who, seconds, rate, pin, until, band, old, when, reasons in rows
        ]  # fmt: skip
