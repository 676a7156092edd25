"""A corpus of synthetic speech, for trying the toolkit with no recordings."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from hmmdigits.audio.noise import mix
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio, check_channels, checked_rate, resample
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.espeak import Espeak
from hmmdigits.corpus.manifest import MANIFEST
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.language.shipped import digit_words, languages
from hmmdigits.language.spelling import DIGITS

# eSpeak NG's numbered male and female voices, in turn.
VARIANTS = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4", "m5", "f5", "m6", "m7", "m8")

_NOISE_SECONDS = 4  # Longer than a take, so that each gets another cut of it.
_PEAK = 0.9  # Leaves room for resampling to overshoot.


def synthesise(
    folder: StrPath,
    language: str = "hi",
    voices: int = 10,
    takes: int = 5,
    words: Sequence[str] | None = None,
    rate: int = 48_000,
    channels: int = 2,
    snr_db: float | None = 25.0,
    seed: int = 0,
) -> Corpus:
    """Write WAV files and `manifest.tsv` to `folder`: each voice says each prompt `takes` times.

    `words` are the prompts, each one word or several; by default, the language's ten digits.
    A voice has its own speed, pitch, level and noise (none if `snr_db` is None), and its takes
    vary round those. `seed` fixes all of these.
    """
    check_channels(channels)
    rate = checked_rate(rate)
    prompts = words or (digit_words(language) if language in languages() else list(DIGITS))
    if not 1 <= voices <= len(VARIANTS):
        raise InputError(f"there cannot be {voices} voices.", f"Ask for 1 to {len(VARIANTS)}.")
    utterances = []
    with closing(Espeak(language)) as espeak:
        for voice, variant in enumerate(VARIANTS[:voices]):
            rng = np.random.default_rng([seed, voice])
            speaker = f"synthetic{voice + 1:02}"
            speed, pitch, level = rng.uniform((125, 35, 0.2), (175, 65, 0.6))
            noise = room_noise(rate, rng)
            for number, prompt in enumerate(prompts):
                for take in range(takes):
                    pace, tone = speed * rng.uniform(0.88, 1.12), pitch + rng.uniform(-8, 8)
                    speech = resample(espeak.say(prompt, variant, round(pace), round(tone)), rate)
                    clean = _padded(speech, level * rng.uniform(0.7, 1.0), rng)
                    path = Path(folder, speaker, f"prompt{number:02}_take{take + 1:02}.wav")
                    heard = [
                        clean if snr_db is None else mix(clean, noise, snr_db, rng)
                        for _ in range(channels)
                    ]
                    write_wav(path, *_unclipped(heard))
                    utterances.append(Utterance(path, speaker, tuple(prompt.split())))
    corpus = Corpus(utterances, "The speech is synthetic (eSpeak NG).")
    corpus.save(Path(folder, MANIFEST))
    return corpus


def _padded(speech: Audio, peak: float, rng: np.random.Generator) -> Audio:
    before, after = (rng.uniform(0.15, 0.35, 2) * speech.rate).astype(int)
    gain = np.float32(peak / np.abs(speech.samples).max())
    return Audio(np.pad(speech.samples * gain, (before, after)), speech.rate)


def _unclipped(channels: list[Audio]) -> list[Audio]:
    excess = max(1.0, *(float(np.abs(channel.samples).max()) / _PEAK for channel in channels))
    return [Audio(channel.samples / excess, channel.rate) for channel in channels]


def room_noise(rate: int, rng: np.random.Generator) -> Audio:
    """Noise between white and brown, with a resonance, mains hum and a slow swell."""
    time = np.arange(_NOISE_SECONDS * rate) / rate
    hertz = np.maximum(np.fft.rfftfreq(len(time), 1 / rate), 60)
    resonance = 1 + rng.uniform(0, 4) * np.exp(-(np.log(hertz / rng.uniform(200, 3000)) ** 2) / 0.1)
    spectrum = np.fft.rfft(rng.standard_normal(len(time))) * resonance / hertz ** rng.uniform(0, 1)
    hiss = np.fft.irfft(spectrum, len(time))
    hum = rng.uniform(0, 0.7) * np.sin(2 * np.pi * rng.choice((50, 60, 100, 120)) * time)
    swell = 1 + rng.uniform(0, 0.3) * np.sin(2 * np.pi * rng.integers(1, 4) * time)
    return Audio((hiss / hiss.std() * swell + hum).astype(np.float32), rate)
