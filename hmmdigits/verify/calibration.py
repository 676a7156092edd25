"""Making a background, and measuring how high strangers score against it."""

from collections.abc import Sequence

import numpy as np

from hmmdigits.audio.noise import mix
from hmmdigits.audio.sound import Audio
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.verify.background import FALSE_ACCEPTS, LENGTHS, Background
from hmmdigits.verify.speech import read_speech
from hmmdigits.verify.trials import takes_by_speaker
from hmmdigits.verify.voice import Voice, scatter_of, spread, total_scores

COHORT_FRAMES, CENTRED_FRAMES = 3000, 1000

_ENROL_FRAMES = 800  # About 20 digits.
_TRIAL_FRAMES = 4 * LENGTHS[-1]
_RIDGE = 0.02
_ROOM_TAKES = 5


def speech_by_speaker(rate: int, corpus: Corpus) -> list[np.ndarray]:
    """Each speaker's speech frames, with their takes spread evenly over the words."""
    takes = takes_by_speaker(corpus).values()
    return [np.concatenate(read_speech(rate, own)) for own in takes]


def _in_a_room(audio: Audio, random: np.random.Generator) -> Audio:
    """With echoes that die away in 0.15 to 0.7 s, and noise between white and brown."""
    seconds, echoes, slope, snr_db = random.uniform((0.15, 0.3, 0, 12), (0.7, 2, 1, 30))
    length = round(seconds * audio.rate)
    response = random.standard_normal(length) * 1000 ** -np.linspace(0, 1, length)
    response *= echoes / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(audio.samples) + length).bit_length()
    heard = np.fft.irfft(np.fft.rfft(audio.samples, size) * np.fft.rfft(response, size))
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / audio.rate), 60)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) / hertz**slope)
    heard = heard[: len(audio.samples) + length]
    return mix(Audio(heard, audio.rate), Audio(noise, audio.rate), snr_db, random)


def speech_in_rooms(rate: int, corpus: Corpus) -> list[np.ndarray]:
    """Some of each speaker's frames, as if in poor rooms. Without them, echo passes for a voice."""
    random = np.random.default_rng(0)
    takes = (own[:_ROOM_TAKES] for own in takes_by_speaker(corpus).values())
    rooms = ([_in_a_room(take.read(), random) for take in own] for own in takes)
    return [frames for own in rooms for frames in read_speech(rate, own) if len(frames)]


def _sample(groups: Sequence[np.ndarray], count: int, centre: bool) -> np.ndarray:
    frames = np.concatenate([own - centre * own.mean(axis=0) for own in groups])
    return frames[spread(len(frames), count)].astype(np.float16)


def train_background(
    rate: int, people: Sequence[np.ndarray], rooms: Sequence[np.ndarray]
) -> Background:
    """From each person's frames. Its thresholds accept nobody until they are measured."""
    frames = np.concatenate(people)
    mean, scale = frames.mean(axis=0), np.diag(1 / frames.std(axis=0))
    scatter = np.mean([scatter_of(own, mean, scale) for own in people], axis=0)
    return Background(
        rate,
        mean,
        scatter + _RIDGE * np.diag(np.diag(scatter)),
        np.concatenate([_sample(part, COHORT_FRAMES // 2, False) for part in (people, rooms)]),
        np.concatenate([_sample(part, CENTRED_FRAMES // 2, True) for part in (people, rooms)]),
        np.ones((len(FALSE_ACCEPTS), len(LENGTHS))),
    )


def stranger_thresholds(background: Background, people: Sequence[np.ndarray]) -> np.ndarray:
    """Enrol each person alone and try the others: the scores reached, by rate and length.

    The people should share a microphone and be unknown to the background, as in life.
    """
    people = [own for own in people if len(own) >= _ENROL_FRAMES]
    voices = [Voice.learn(background, [own[:_ENROL_FRAMES]]) for own in people]
    pieces = [
        p for own in people for p in np.split(own[-_TRIAL_FRAMES:], _TRIAL_FRAMES // LENGTHS[0])
    ]
    sums, counts = total_scores(background, voices, pieces)
    scores = (sums / counts[:, None]).reshape(len(people), -1, len(people))
    strangers = scores.transpose(0, 2, 1)[~np.eye(len(people), dtype=bool)]
    passed = 1 - np.array(FALSE_ACCEPTS) / 100
    trials = (strangers.reshape(-1, length // LENGTHS[0]).mean(axis=1) for length in LENGTHS)
    return np.column_stack([np.quantile(own, passed) for own in trials])
