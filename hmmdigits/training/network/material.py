"""Fresh examples at every draw: clips joined into strings, distorted, and put into noise.

All of it is done to band powers, which add as sounds do, so an example costs microseconds.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.training.network import sounds
from hmmdigits.training.network.clips import Clip, to_peak
from hmmdigits.training.network.distortions import Distortions

_WORDLESS, _JOINED, _NOISY, _INTERRUPTED = 0.2, 0.4, 0.7, 0.15  # Shares of the examples.
_CROWD = 0.25  # Of the wordless ones; babble is the noise most like a word.
_NONSENSE, _CROPPED = 0.1, 0.3  # Shares of the clips.
_NOISE_DB = (-45, -5)  # The noise's loudest frame against the speech's.
_TEMPO = 0.25
_PAUSE_FRAMES = 30
_JOINED_FRAMES = 150  # No more clips are added past this.
_WORD_FRAMES = 60
_FEW_WORDS = 40

_Part = tuple[np.ndarray, np.ndarray]  # Band powers and labels.


class Example(NamedTuple):
    """Band powers, each frame's network output, and the words."""

    bands: np.ndarray
    labels: np.ndarray
    words: tuple[str, ...]


class Material:
    """An endless, seeded supply of examples. `silence` and `other` are network outputs."""

    def __init__(self, front_end: FrontEnd, silence: int, other: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._rand = random.Random(seed)
        self._silence, self._other = silence, other
        self._change = Distortions(front_end, rng, self._rand)
        self._backgrounds = sounds.backgrounds(front_end, rng, 80)
        self._events = sounds.events(front_end, rng, 400)

    def use(self, clips: Sequence[Clip]) -> None:
        """Draw on these clips from now on. Some must have words."""
        self._clips = clips
        self._by_speaker: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._by_speaker[clip.speaker].append(clip)
        # Among many words, half of one and half of another may well be a third.
        self._few_words = len({word for clip in clips for word in clip.words}) <= _FEW_WORDS
        spoken = [clip for clip in clips if clip.words]
        self._crowds = [self._babble(spoken) for _ in range(60)]
        self._beds = self._backgrounds + self._crowds[:30]

    def draw(self) -> Example:
        """The next example."""
        rand, change = self._rand, self._change
        if rand.random() < _WORDLESS:
            return self._wordless()
        bands, labels, words = self._sentence()
        bands = to_peak(change.overdriven(to_peak(change.respoken(bands))))
        if rand.random() < _INTERRUPTED:
            self._add_event(bands, change.coloured(rand.choice(self._events)), change.gain(-30, -3))
        if rand.random() < _NOISY:
            bands += self._bed(len(bands)) * change.gain(*_NOISE_DB)
        return Example(change.transmitted(bands), labels, words)

    def _wordless(self) -> Example:
        rand, change = self._rand, self._change
        frames = rand.randint(30, 100)
        if rand.random() < _CROWD:
            bands = to_peak(change.respoken(change.cut(rand.choice(self._crowds), frames)))
            bands += self._bed(frames) * change.gain(-25, -5)
        else:
            bands = self._bed(frames)
        loudest, event = rand.choice([10, 25, 50]), None
        for _ in range(rand.choice([0, 1, 1, 2, 2, 3, 5])):
            if event is None or rand.random() < 0.5:  # Ticks, steps and barks come again.
                event = change.respoken(np.pad(rand.choice(self._events), ((0, 15), (0, 0))))
            self._add_event(bands, event, change.gain(loudest / 2 - 8, loudest))
        return Example(change.transmitted(bands), np.full(len(bands), self._silence), ())

    def _sentence(self) -> Example:
        rand = self._rand
        clips = [rand.choice(self._clips)]
        while rand.random() < _JOINED and sum(len(c.said) for c in clips) < _JOINED_FRAMES:
            same = rand.random() < 0.9
            clips.append(rand.choice(self._by_speaker[clips[0].speaker] if same else self._clips))
        parts = [self._pause(clips[0], -1, _PAUSE_FRAMES, 1.0)]
        words: tuple[str, ...] = ()
        for number, clip in enumerate(clips):
            gain = self._change.gain(-6, 6) if clip.words else self._change.gain(-30, -5)
            if clip.words and rand.random() < _NONSENSE:
                bands, labels = self._nonsense(clip)
            else:
                bands, labels = self._trimmed(clip)
                words += clip.words
            most = _PAUSE_FRAMES if number == len(clips) - 1 else _PAUSE_FRAMES // 2
            parts += [(bands * gain, labels), self._pause(clip, 1, most, gain)]
        bands, labels = (np.concatenate(column) for column in zip(*parts, strict=True))
        frames = np.arange(0, len(bands) - 0.01, 1 + rand.uniform(-_TEMPO, _TEMPO)).astype(np.intp)
        return Example(bands.take(frames, axis=0), labels.take(frames), words)

    def _trimmed(self, clip: Clip) -> _Part:
        """A clip's words, perhaps cut as tightly as an editor or a noise gate would."""
        first, end = clip.first, clip.end
        if end - first > 28 and self._rand.random() < _CROPPED:
            first, end = first + self._rand.randint(0, 6), end - self._rand.randint(0, 10)
        return clip.bands[first:end], clip.labels[first:end]

    def _pause(self, clip: Clip, side: int, most: int, gain: float) -> _Part:
        """What lies before (-1) or after (1) a clip's words, cut or padded to a new length."""
        frames = max(0, self._rand.randint(-most // 2, most))
        own = clip.bands[clip.end :] if side > 0 else clip.bands[: clip.first][::-1]
        pause = np.zeros((frames, clip.bands.shape[1]), np.float32)
        pause[: len(own)] = own[:frames] * gain
        return pause[::side], np.full(frames, self._silence)

    def _nonsense(self, clip: Clip) -> _Part:
        """Speech that is no word: a clip backwards, or the halves of two different words."""
        rand, bands = self._rand, clip.said[::-1][:_WORD_FRAMES]
        mate = rand.choice(self._by_speaker[clip.speaker])
        single = len(clip.words) == len(mate.words) == 1 and clip.words != mate.words
        if self._few_words and single and rand.random() < 0.5:
            share = rand.uniform(0.35, 0.6)
            head, tail = (int(share * len(one.said)) for one in (clip, mate))
            bands = np.concatenate([clip.said[:head], mate.said[tail:]])
        return bands, np.full(len(bands), self._other)

    def _babble(self, clips: Sequence[Clip]) -> np.ndarray:
        """Two seconds of many voices at once."""
        rand, total = self._rand, np.zeros((200, clips[0].bands.shape[1]), np.float32)
        for _ in range(rand.randint(20, 100)):
            part = self._change.warped(rand.choice(clips).said[:_WORD_FRAMES])
            frames = (rand.randrange(len(total)) + np.arange(len(part))) % len(total)
            total[frames] += part * self._change.gain(-10, 0)
        return total

    def _bed(self, frames: int) -> np.ndarray:
        bed = self._change.cut(self._rand.choice(self._beds), frames)
        return to_peak(self._change.unsteady(bed))

    def _add_event(self, bands: np.ndarray, event: np.ndarray, level: float) -> None:
        event = to_peak(event)
        start = self._rand.randrange(max(1, len(bands) - len(event) // 2))
        bands[start : start + len(event)] += level * event[: len(bands) - start]
