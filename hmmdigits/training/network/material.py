"""Fresh examples at every draw: clips joined, then given other voices, rooms, channels and noise.

All of it is done to band powers, which add as sounds do, so an example costs microseconds.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import centre_frequencies
from hmmdigits.training.network import sounds
from hmmdigits.training.network.clips import Clip, to_peak

WARP, BEND = 0.1, 0.05  # Of the band axis: other lengths of vocal tract.
COLOUR = 1.0  # The deviation of the broadest cosine in a channel's log gain.
TEMPO = 0.25
DRIFT = 0.5
DYNAMICS = 0.15
CROPPED = 0.3
JOINED, NOISY, ECHOING, NARROW, INTERRUPTED = 0.4, 0.65, 0.25, 0.25, 0.15  # Shares of examples.
WORDLESS, NONSENSE = 0.15, 0.1
SNR_DB = (5.0, 45.0)  # From the loudest frame of speech to the loudest of the noise.
PAUSE_FRAMES = 30
JOINED_FRAMES = 150  # No more clips are added past this.
SMALL_VOCABULARY = 40
SPLICED = 0.5
_BANK = 512
_ECHO_FRAMES = 512


class Example(NamedTuple):
    """Band powers, each frame's network output, and the words."""

    bands: np.ndarray
    labels: np.ndarray
    words: tuple[str, ...]


def _warps(size: int, rng: np.random.Generator) -> np.ndarray:
    """Matrices that move the bands by linear interpolation."""
    places = np.arange(size)
    stretch, bend = rng.uniform(-1, 1, (2, _BANK, 1))
    moved = places * (1 + WARP * stretch) + BEND * size * bend * np.sin(np.pi * places / size)
    distance = np.abs(np.clip(moved, 0, size - 1)[:, None, :] - places[:, None])
    return np.maximum(0, 1 - distance).astype(np.float32)


def _colours(size: int, rng: np.random.Generator) -> np.ndarray:
    orders = np.arange(1, 5)
    shapes = np.cos(np.pi / size * np.outer(orders, np.arange(size) + 0.5))
    return np.exp(COLOUR * rng.standard_normal((8 * _BANK, 4)) / orders @ shapes).astype(np.float32)


def _fields(
    size: int, rng: np.random.Generator, frames: int, span: int, depth: float
) -> np.ndarray:
    """Gains by frame and band: a colour and a level that change smoothly every `span` frames."""
    orders = np.arange(6)
    shapes = np.cos(np.pi / size * np.outer(orders, np.arange(size) + 0.5))
    knots = depth * rng.standard_normal((frames // span + 2, 6)) / np.maximum(orders, 1) ** 0.5
    whole, part = np.divmod(np.arange(frames), span)
    weights = knots[whole] + (knots[whole + 1] - knots[whole]) * part[:, None] / span
    return np.exp(weights @ shapes).astype(np.float32)


def _narrow_bands(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The gains of telephones, and of audio that was recorded at a lower rate."""
    low = rng.choice([1, 1, 200, 300, 350], (_BANK, 1))
    high = rng.choice([3300, 3500, 3700, 3800, 3900, 5200], (_BANK, 1))
    gains = 1 / (1 + (low / hertz) ** 8) / (1 + (hertz / high) ** rng.uniform(20, 60, (_BANK, 1)))
    return (gains + 10 ** rng.uniform(-8, -4, (_BANK, 1))).astype(np.float32)


def _echoes() -> list[np.ndarray]:
    """Matrices that give each frame the decaying power of those before it."""
    lag = np.subtract.outer(np.arange(_ECHO_FRAMES), np.arange(_ECHO_FRAMES))
    tails = [(1 - keep) * keep ** np.abs(lag) * (lag > 0) for keep in (0.5, 0.63, 0.74, 0.82)]
    return [np.where(tail > 1e-9, tail, 0).astype(np.float32) for tail in tails]


class Material:
    """An endless, seeded supply of examples. `silence` and `other` are network outputs."""

    def __init__(self, front_end: FrontEnd, silence: int, other: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._random = random.Random(seed)
        self._silence, self._other = silence, other
        self._warps = _warps(front_end.filters, rng)
        self._colours = _colours(front_end.filters, rng)
        self._narrow = _narrow_bands(centre_frequencies(front_end), rng)
        self._echoes = _echoes()
        self._drifts = _fields(front_end.filters, rng, 8192, 10, DRIFT)
        self._textures = [
            _fields(front_end.filters, rng, 512, span, depth)
            for span in (2, 4, 8, 16)
            for depth in (0.3, 0.6, 1.0)
        ]
        self._backgrounds = sounds.backgrounds(front_end, rng, 80)
        self._events = sounds.events(front_end, rng, 280)

    def use(self, clips: Sequence[Clip]) -> None:
        """Draw on these clips from now on."""
        self._clips = clips
        self._spoken = [clip for clip in clips if clip.words]
        self._by_speaker: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._by_speaker[clip.speaker].append(clip)
        # Among many words, half of one and half of another may well be a third.
        self._few_words = len({word for clip in clips for word in clip.words}) <= SMALL_VOCABULARY
        self._beds = self._backgrounds + [self._babble() for _ in range(30)]

    def draw(self) -> Example:
        """The next example."""
        rand = self._random
        if rand.random() < WORDLESS:
            return self._wordless()
        bands, labels, words = self._sentence()
        bands = bands @ rand.choice(self._warps)
        if DRIFT:
            bands *= self._cut(self._drifts, len(bands))
        if DYNAMICS:
            bands = (bands + np.float32(1e-12)) ** (1 + rand.uniform(-DYNAMICS, DYNAMICS))
        if rand.random() < ECHOING and len(bands) <= _ECHO_FRAMES:
            echo = rand.choice(self._echoes)[: len(bands), : len(bands)]
            bands += self._decibels(-20, 0) * (echo @ bands)
        bands = to_peak(bands * rand.choice(self._colours))
        if rand.random() < INTERRUPTED:
            self._add_event(bands, self._decibels(-30, -3))
        if rand.random() < NOISY:
            bands += self._bed(len(bands)) * self._decibels(-SNR_DB[1], -SNR_DB[0])
        return Example(self._channel(bands), labels, words)

    def _decibels(self, low: float, high: float) -> float:
        return 10 ** (self._random.uniform(low, high) / 10)

    def _channel(self, bands: np.ndarray) -> np.ndarray:
        narrow = self._random.random() < NARROW
        return bands * self._random.choice(self._narrow) if narrow else bands

    def _sentence(self) -> Example:
        rand = self._random
        clips = [rand.choice(self._clips)]
        while rand.random() < JOINED and sum(c.end - c.first for c in clips) < JOINED_FRAMES:
            same = rand.random() < 0.9
            clips.append(rand.choice(self._by_speaker[clips[0].speaker] if same else self._clips))
        parts = [self._pause(clips[0], -1, PAUSE_FRAMES, 1.0)]
        words: tuple[str, ...] = ()
        for number, clip in enumerate(clips):
            gain = self._decibels(-6, 6) if number else 1.0
            gain *= 1.0 if clip.words or len(clips) == 1 else self._decibels(-30, -5)
            bands, labels = clip.bands[clip.first : clip.end], clip.labels[clip.first : clip.end]
            if clip.words and rand.random() < NONSENSE:
                bands = self._nonsense(clip)
                labels = np.full(len(bands), self._other, np.int32)
            else:
                words += clip.words
            if rand.random() < CROPPED:
                kept = slice(rand.randint(0, 6), len(bands) - rand.randint(0, 10))
                bands, labels = (bands[kept], labels[kept]) if len(bands) > 28 else (bands, labels)
            parts.append((bands * gain, labels))
            last = number == len(clips) - 1
            parts.append(self._pause(clip, 1, PAUSE_FRAMES // (1 if last else 2), gain))
        bands, labels = (np.concatenate(column) for column in zip(*parts, strict=True))
        step = 1 + rand.uniform(-TEMPO, TEMPO)
        frames = np.arange(0, len(bands) - 0.01, step).astype(np.intp)
        return Example(bands.take(frames, axis=0), labels.take(frames), words)

    def _pause(
        self, clip: Clip, side: int, most: int, gain: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """What lies before or after a clip's words, cut or padded with nothing to a new length."""
        frames = max(0, self._random.randint(-most // 2, most))
        own = clip.bands[clip.end :] if side > 0 else clip.bands[: clip.first][::-1]
        pause = np.zeros((frames, clip.bands.shape[1]), np.float32)
        pause[: len(own)] = own[:frames] * gain
        return pause[::side], np.full(frames, self._silence, np.int32)

    def _nonsense(self, clip: Clip) -> np.ndarray:
        """Speech that is no word: a clip backwards, or the halves of two different words."""
        rand, own = self._random, clip.bands[clip.first : clip.end]
        mate = rand.choice(self._by_speaker[clip.speaker])
        single = len(clip.words) == len(mate.words) == 1 and clip.words != mate.words
        if not (self._few_words and single and rand.random() < SPLICED):
            return own[::-1][:60]
        rest = mate.bands[mate.first : mate.end]
        cut = rand.uniform(0.35, 0.6)
        return np.concatenate([own[: int(cut * len(own))], rest[int(cut * len(rest)) :]])

    def _babble(self) -> np.ndarray:
        """Several voices at once."""
        rand, total = self._random, np.zeros((200, self._clips[0].bands.shape[1]), np.float32)
        for _ in range(rand.randint(20, 100)):
            clip = rand.choice(self._spoken or self._clips)
            part = clip.bands[clip.first : clip.end][:60] @ rand.choice(self._warps)
            frames = (rand.randrange(len(total)) + np.arange(len(part))) % len(total)
            total[frames] += part * self._decibels(-10, 0)
        return total

    def _bed(self, frames: int) -> np.ndarray:
        rand = self._random
        bed = self._cut(rand.choice(self._beds), frames) * rand.choice(self._colours)
        if rand.random() < 0.4:
            bed *= self._cut(rand.choice(self._textures), frames)
        return to_peak(bed)

    def _cut(self, rows: np.ndarray, frames: int) -> np.ndarray:
        start = self._random.randrange(len(rows))
        return rows.take(np.arange(start, start + frames), axis=0, mode="wrap")

    def _add_event(self, bands: np.ndarray, level: float) -> None:
        rand = self._random
        event = to_peak(rand.choice(self._events) * rand.choice(self._colours))
        start = rand.randrange(max(1, len(bands) - len(event) // 2))
        bands[start : start + len(event)] += level * event[: len(bands) - start]

    def _wordless(self) -> Example:
        rand = self._random
        bands = self._bed(rand.randint(30, 100))
        for _ in range(rand.choice([0, 0, 1, 1, 2, 3, 5])):
            self._add_event(bands, self._decibels(-5, rand.choice([20, 50])))
        return Example(self._channel(bands), np.full(len(bands), self._silence, np.int32), ())
