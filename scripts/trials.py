"""What a calibration is fitted on: words, other speech and noise, on clean and poor lines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from hmmdigits import Utterance
from hmmdigits.acoustic.pretrained import NETWORK_BANDS
from hmmdigits.audio.noise import mix
from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.augment import waveforms
from hmmdigits.features.stretches import Stretch, cut_all
from hmmdigits.features.vad import loud_span
from hmmdigits.training.recipe import load_recipe
from scripts.pretraining_corpora import unheard_music

RATE, FRAME = 16_000, 160
FRONT_END = msgspec.structs.replace(load_recipe("default").front_end, **NETWORK_BANDS)
# The kinds of trial, and their shares. Other speech comes round the words of a framed one, and
# between those of a broken one.
KINDS = {
    "word": 0.27, "string": 0.19, "framed": 0.25, "broken": 0.02,
    "unknown": 0.09, "talk": 0.06, "noise": 0.06, "music": 0.06,
}  # fmt: skip
_DISTURBED = 0.3  # The share with a knock, a beep or a distant voice in one of their pauses.

Rng = np.random.Generator


class Language(NamedTuple):
    """Recordings of a model's words, of other single words, and of talk with none of its own."""

    known: list[Utterance]
    unknown: list[Path]
    talk: list[Path]


class SpokenSpan(NamedTuple):
    """Seconds that hold some of the model's words; or, with none, speech inside a sentence."""

    start: float
    end: float
    words: tuple[str, ...]


class CalibrationTrial(NamedTuple):
    """Some sound, and what is said in it."""

    kind: str
    speaker: str
    spans: list[SpokenSpan]
    stretches: list[Stretch]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word for span in self.spans for word in span.words)


@lru_cache(4096)
def _samples(path: Path) -> np.ndarray:
    return resample(read_audio(path), RATE).samples


def _frames(path: Path) -> np.ndarray:
    samples = _samples(path)
    return samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)


def _sound(path: Path, rng: Rng, trim: bool = True) -> np.ndarray:
    frames = _frames(path)
    kept = frames[loud_span(frames.var(axis=1), 28, int(rng.integers(6)))] if trim else frames
    # A voice often trails off, so a few words are much quieter than the rest.
    decibels = rng.uniform(-3, 3) - (rng.random() < 0.05) * rng.uniform(0, 15)
    return (kept - kept.mean()).ravel() / (np.abs(kept).max() + 1e-9) * 10 ** (decibels / 20)


def _cut(paths: Sequence[Path], seconds: float, rng: Rng) -> np.ndarray:
    samples, size = _sound(paths[rng.integers(len(paths))], rng), int(seconds * RATE)
    start = rng.integers(max(1, len(samples) - size))
    return samples[start : start + size]


def _other_speech(language: Language, rng: Rng) -> np.ndarray:
    if rng.random() < 0.55:
        return _cut(language.unknown, 2, rng)
    return _cut(language.talk, rng.uniform(0.4, 1.6), rng)


def _worsened(audio: Audio, noises: Sequence[Path], rng: Rng) -> Audio:
    """Some are left as they are; the rest have another room, noise or line."""
    if rng.random() < 0.5:
        audio = waveforms.with_hiss(audio, rng.uniform(20, 50), rng.random(), rng)
    if rng.random() < 0.5:
        return audio
    if rng.random() < 0.2:
        audio = waveforms.in_room(audio, rng.uniform(0.2, 0.7), rng.uniform(-10, 3), rng)
    if rng.random() < 0.35:
        noise = Audio(_samples(noises[rng.integers(len(noises))]), RATE)
        audio = mix(audio, noise, rng.uniform(3, 25), rng)
    if rng.random() < 0.1:
        limit = np.abs(audio.samples).max() * rng.uniform(0.1, 0.5)
        audio = Audio(audio.samples.clip(-limit, limit), RATE)
    if rng.random() < 0.4:
        audio = waveforms.telephone(audio) if rng.random() < 0.6 else waveforms.gsm(audio)
    return audio


def _parts(
    kind: str, said: Sequence[Utterance], language: Language, noises: Sequence[Path], rng: Rng
) -> list[tuple[np.ndarray, tuple[str, ...] | None]]:
    """Sounds in order, each with its words as a `Span` has them; None for one to pass over."""
    trim = kind != "word" or rng.random() < 0.3
    parts: list[tuple[np.ndarray, tuple[str, ...] | None]]
    parts = [(_sound(u.path, rng, trim), u.words) for u in said]
    match kind:
        case "framed":
            for place in ([0], [len(parts) + 1], [0, len(parts) + 1])[rng.choice([0, 0, 1, 1, 2])]:
                parts.insert(place, (_other_speech(language, rng), None))
        case "broken" if len(parts) > 1:
            parts.insert(int(rng.integers(1, len(parts))), (_cut(language.unknown, 2, rng), ()))
        case "unknown":
            parts = [(_sound(language.unknown[rng.integers(len(language.unknown))], rng), None)]
        case "talk":
            parts = [(_cut(language.talk, rng.uniform(0.5, 5), rng), None)]
        case "noise" | "music":
            pool = unheard_music() if kind == "music" else noises
            parts = [(_cut(pool, rng.uniform(0.5, 5), rng), None)]
    if said and rng.random() < _DISTURBED:
        sound = _cut(noises, rng.uniform(0.1, 1), rng) * 10 ** rng.uniform(-1.5, 0)
        if rng.random() < 0.4:
            sound = _other_speech(language, rng) * 10 ** rng.uniform(-1.8, -0.9)
        elif rng.random() < 0.4:  # A prompt's beep, which may be far louder than the caller.
            turns = np.arange(rng.integers(RATE // 8, RATE // 2)) * rng.uniform(400, 1500) / RATE
            sound = np.sin(2 * np.pi * turns) * 10 ** rng.uniform(-0.5, 1.3)
        parts.insert(rng.choice([0, len(parts), rng.integers(len(parts))]), (sound, None))
    return parts


def pauses(paths: Sequence[Path], rng: Rng) -> Iterator[CalibrationTrial]:
    """The breaths and lip noises before and after talk, alone. A stream meets them so."""
    for frames in map(_frames, paths):
        talk = loud_span(frames.var(axis=1), 20, 12)
        for own in (frames[: talk.start], frames[talk.stop :]):
            if len(own) > 20:
                audio = Audio(own.ravel(), RATE)
                audio = waveforms.telephone(audio) if rng.integers(2) else audio
                if stretches := cut_all(FRONT_END, [audio])[0]:
                    yield CalibrationTrial("noise", "", [], stretches)


def trials(
    language: Language,
    noises: Sequence[Path],
    count: int,
    rng: Rng,
    kinds: Mapping[str, float] = KINDS,
) -> Iterator[CalibrationTrial]:
    """About `count`: those with no sound to speak of are left out."""
    by_speaker = defaultdict(list)
    for utterance in language.known:
        by_speaker[utterance.speaker].append(utterance)
    for kind in rng.choice(list(kinds), count, p=list(kinds.values())).tolist():
        first = language.known[rng.integers(len(language.known))]
        own, said = by_speaker[first.speaker], []
        if kind in ("word", "string", "framed", "broken"):
            length, said = 1 if kind == "word" else rng.integers(kind != "framed", 9) + 1, [first]
            while sum(len(u.words) for u in said) < length:
                pool = own if len(own) > 1 else language.known
                said.append(said[-1] if rng.random() < 0.1 else pool[rng.integers(len(pool))])
        rate = 100 * int(rng.uniform(135, 205)) if rng.random() < 0.35 else RATE  # Another voice.
        gap, sounds, spans = (
            rng.choice([0, 0.1, 0.3, 1]),
            [np.zeros(rng.integers(2) * RATE // 4)],
            [],
        )
        for sound, words in _parts(kind, said, language, noises, rng):
            start = sum(map(len, sounds))
            spans += (
                []
                if words is None
                else [SpokenSpan(start / rate, (start + len(sound)) / rate, words)]
            )
            sounds += [sound, np.zeros(int(gap * rng.random() * RATE))]
        audio = resample(Audio(np.concatenate([*sounds, sounds[0]], dtype=np.float32), rate), RATE)
        (stretches,) = cut_all(FRONT_END, [_worsened(audio, noises, rng)])
        if stretches:
            yield CalibrationTrial(kind, first.speaker, spans, stretches)
