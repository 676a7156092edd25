"""Altered copies of recordings, and other sounds, as samples. None depends on any labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.audio.noise import mix
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch
from hmmdigits.training.network import sounds

Rng = np.random.Generator

PAUSE = -1  # The source of a frame that was put in between clips.
KINDS = (
    *(sounds.rush, sounds.crackle, sounds.hum, sounds.knock),
    *(sounds.beep, sounds.call, sounds.chirp, sounds.puff),
)

_LONGEST_SECONDS = 8.0  # No more clips are joined to a string this long.
_TRIM_DB = 25


class Copy(NamedTuple):
    """Sound made from stretches that lie end to end."""

    audio: Audio
    sources: np.ndarray  # For each of its frames, the frame that it came from, or PAUSE.


def _filtered(
    audio: Audio, rng: Rng, depth: float, slope: float = 0, narrow: bool = False
) -> Audio:
    """Through a random smooth curve, and if `narrow`, through a telephone's band."""
    size = 1 << len(audio.samples).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / audio.rate)
    knots, orders = np.linspace(0, 1, 32), np.arange(1, 5)
    curve = depth * (rng.normal(size=4) / orders) @ np.cos(np.pi * np.outer(orders, knots))
    knot_hertz = 700 * np.expm1(knots * np.log1p(hertz[-1] / 700))
    gain = np.interp(hertz, knot_hertz, np.exp(curve - slope * knots))
    if narrow:
        low, high = rng.uniform(50, 300), rng.uniform(3400, 3800)
        gain *= np.interp(hertz, [low / 2, low, high, high + 250], [0, 1, 1, 0])
    samples = np.fft.irfft(np.fft.rfft(audio.samples, size) * gain.astype(np.float32))
    return Audio(samples[: len(audio.samples)], audio.rate)


def _in_a_room(audio: Audio, rng: Rng) -> Audio:
    if rng.random() < 0.6:
        white = Audio(rng.standard_normal(len(audio.samples) + 1, np.float32), audio.rate)
        audio = mix(audio, _filtered(white, rng, 0.7, rng.uniform(0, 4)), rng.uniform(5, 35), rng)
    return _filtered(audio, rng, 0.4, narrow=rng.random() < 0.35)


def _joined(
    front_end: FrontEnd, clips: Sequence[tuple[Stretch, int]], rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """The samples and sources of (stretch, its first frame) pairs, with and without pauses."""
    frames, sources = [], []

    def pause(count: int) -> None:
        frames.append(np.zeros((count, front_end.shift), np.float32))
        sources.append(np.full(count, PAUSE))

    pause(int(rng.integers(25)) * (rng.random() < 0.5))
    for stretch, first in clips:
        own, kept = stretch.samples.reshape(len(stretch), -1), np.arange(len(stretch))
        if rng.random() < (0.7 if len(clips) > 1 else 0.3):
            powers = own.var(axis=1)
            loud = np.flatnonzero(powers >= powers.max() / 10 ** (_TRIM_DB / 10))
            kept = kept[max(0, loud[0] - 3) : loud[-1] + 4]
        frames.append((own[kept] - own.mean()) * 10 ** rng.uniform(-0.15, 0.15))
        sources.append(first + kept)
        pause(int(rng.integers(3, 25)) * (rng.random() < 0.4))
    return np.concatenate(frames).ravel(), np.concatenate(sources)


def _placed(stretches: Sequence[Stretch], rng: Rng) -> list[tuple[Stretch, int]]:
    """The stretches in a random order, each with its first frame."""
    firsts = np.cumsum([0, *map(len, stretches)]).tolist()
    return [(stretches[n], firsts[n]) for n in rng.permutation(len(stretches))]


def altered(front_end: FrontEnd, stretches: Sequence[Stretch], rng: Rng) -> Iterator[Copy]:
    """Each stretch once more, alone or in a string: faster or slower, in noise, on another line."""
    waiting, rate = _placed(stretches, rng), front_end.rate
    while waiting:
        wanted, clips = 1 if rng.random() < 0.6 else rng.integers(2, 8), [waiting.pop()]
        while waiting and len(clips) < wanted:
            if sum(len(s) for s, _ in [*clips, waiting[-1]]) * front_end.frame_seconds > (
                _LONGEST_SECONDS
            ):
                break
            clips.append(waiting.pop())
        samples, sources = _joined(front_end, clips, rng)
        claimed = round(rate * rng.uniform(0.88, 1.12) / 100) * 100
        audio = resample(Audio(samples, claimed), rate)
        paced = sources[np.arange(0, len(sources) - 0.5, claimed / rate).astype(int)]
        yield Copy(_in_a_room(audio, rng), paced)


def backwards(front_end: FrontEnd, stretches: Sequence[Stretch], rng: Rng) -> Iterator[Copy]:
    """Some of the stretches reversed: a voice that says no known word."""
    for stretch, first in _placed(stretches, rng)[::6]:
        yield Copy(
            Audio(stretch.samples[::-1], front_end.rate), first + np.arange(len(stretch))[::-1]
        )


def not_speech(kind: int, rate: int, rng: Rng) -> Audio:
    """A short generated sound of one of the `KINDS`."""
    times = np.arange(256 * int(rng.uniform(0.15, 0.9) * rate / 256)) / rate
    sound = KINDS[kind](rng, times, rate)
    samples = np.pad(sound / np.abs(sound).max(), rng.integers(rate // 5, size=2))
    return _in_a_room(Audio(samples.astype(np.float32), rate), rng)
