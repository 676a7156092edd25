"""The one augmenter: fresh examples at every draw, joined, distorted and put into noise.

All of it is done to band powers, which add as sounds do, so an example costs under a millisecond.
The ranges of levels and lengths are not fitted: each is meant to cover home recordings and more.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.augment import sounds
from hmmdigits.augment.filter_banks import Distortions, to_peak
from hmmdigits.features.encoder import FilterBank

PAUSE = -1  # The label of a frame that came from no clip.

# Shares of the examples. Each condition is common enough to learn, and leaves most examples plain.
_WORDLESS, _JOINED, _NOISY, _INTERRUPTED, _STARTLED = 0.15, 0.55, 0.65, 0.15, 0.05
_CROWD = 0.25  # Of the wordless ones; babble is the noise most like a word.
_CROPPED = 0.25  # Of the clips.
_NOISE_DB = (-45, -3)  # The noise's loudest frame against the speech's.
_TEMPO = 0.25  # People's pace differs by about this share.
_PAUSE_FRAMES = 30  # The VAD keeps no more than this round a word.
_JOINED_FRAMES = 150  # No more clips are added past this.
_LONGEST_FRAMES = 300  # Of a long clip, a part is taken, so that a batch holds many voices.
_WORD_FRAMES = 60  # About one word: the shortest part of a long clip, and a voice in babble.

_Part = tuple[np.ndarray, np.ndarray]  # Band powers and labels.


class Clip(NamedTuple):
    """Band powers whose loudest frame sums to 1, and a label of the caller's for each frame."""

    powers: np.ndarray  # (frames, bands)
    labels: np.ndarray  # (frames,)
    speaker: str
    first: int  # The frames from `first` up to `end` hold all the speech.
    end: int


class Example(NamedTuple):
    """Band powers, and the label of the frame that each came from."""

    powers: np.ndarray
    labels: np.ndarray


class Augmenter:
    """An endless, seeded supply of examples. Recorded `noises` join the generated ones."""

    def __init__(
        self,
        bank: FilterBank,
        clips: Sequence[Clip],
        seed: int,
        noises: Sequence[np.ndarray] = (),
        variety: int = 40,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._rand = random.Random(seed)
        self._change = Distortions(bank.hertz, rng, self._rand)
        self._clips = clips
        self._by_speaker: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._by_speaker[clip.speaker].append(clip)
        self._crowds = [self._babble() for _ in range(variety // 3)]
        self._beds = [*sounds.backgrounds(bank, rng, variety), *self._crowds, *noises]
        self._events = sounds.events(bank, rng, 3 * variety)
        self._events += [self._change.cut(own, self._rand.randint(15, 90)) for own in noises]

    def batch(self, frames: int, seed: int) -> list[Example]:
        """Examples of at least so many frames in all. They depend on no earlier batch."""
        self._rand.seed(seed)
        examples = []
        while frames > 0:
            wordless = self._rand.random() < _WORDLESS
            examples.append(self._wordless() if wordless else self._spoken())
            frames -= len(examples[-1].labels)
        return examples

    def _spoken(self) -> Example:
        rand, change = self._rand, self._change
        powers, labels = self._sentence()
        powers = to_peak(change.overdriven(to_peak(change.respoken(powers))))
        if rand.random() < _INTERRUPTED:
            self._add_event(powers, change.coloured(rand.choice(self._events)), -30, -3)
        if rand.random() < _STARTLED:  # A prompt's beep or a door, louder than the words beside it.
            event = to_peak(rand.choice(self._events)) * change.gain(-5, 20)
            parts = [(powers, labels), (event, np.full(len(event), PAUSE))]
            powers, labels = _end_to_end(parts[:: rand.choice([1, -1])])
        if rand.random() < _NOISY:
            powers += self._bed(len(powers)) * change.gain(*_NOISE_DB)
        return Example(change.transmitted(powers), labels)

    def _wordless(self) -> Example:
        rand, change = self._rand, self._change
        frames = rand.randint(30, 150)
        if rand.random() < _CROWD:
            powers = to_peak(change.respoken(change.cut(rand.choice(self._crowds), frames)))
            powers += self._bed(frames) * change.gain(-25, -5)
        else:
            powers = self._bed(frames)
        loudest, event = rand.choice([10, 25, 50, 80]), None
        for _ in range(rand.choice([0, 1, 1, 2, 2, 3, 5])):
            if event is None or rand.random() < 0.5:  # Ticks, steps and barks come again.
                event = change.respoken(np.pad(rand.choice(self._events), ((0, 15), (0, 0))))
            self._add_event(powers, event, loudest / 2 - 8, loudest)
        return Example(change.transmitted(powers), np.full(len(powers), PAUSE))

    def _sentence(self) -> _Part:
        rand = self._rand
        clips = [rand.choice(self._clips)]
        while rand.random() < _JOINED and sum(c.end - c.first for c in clips) < _JOINED_FRAMES:
            clips.append(rand.choice(self._by_speaker[clips[0].speaker]))
        parts = [self._pause(clips[0], -1, _PAUSE_FRAMES)]
        for number, clip in enumerate(clips):
            most = _PAUSE_FRAMES if number == len(clips) - 1 else _PAUSE_FRAMES // 2
            powers, labels = _end_to_end([self._trimmed(clip), self._pause(clip, 1, most)])
            parts.append((powers * self._change.gain(-6, 6), labels))
        powers, labels = _end_to_end(parts)
        frames = np.arange(0, len(labels) - 0.01, 1 + rand.uniform(-_TEMPO, _TEMPO)).astype(np.intp)
        return powers.take(frames, axis=0), labels.take(frames)

    def _trimmed(self, clip: Clip) -> _Part:
        """A clip's speech, perhaps cut as tightly as an editor or a noise gate would."""
        first, end = clip.first, clip.end
        if end - first > _LONGEST_FRAMES:
            size = self._rand.randint(_WORD_FRAMES, _LONGEST_FRAMES)
            first = min(max(first, self._rand.randrange(first - size // 2, end)), end - size)
            end = first + size
        elif end - first > 28 and self._rand.random() < _CROPPED:
            first, end = first + self._rand.randint(0, 6), end - self._rand.randint(0, 10)
        return clip.powers[first:end], clip.labels[first:end]

    def _pause(self, clip: Clip, side: int, most: int) -> _Part:
        """What lies before (-1) or after (1) a clip's speech, cut or padded to a new length."""
        frames = max(0, self._rand.randint(-most // 2, most))
        own = np.arange(clip.end, len(clip.labels)) if side > 0 else np.arange(clip.first)[::-1]
        own = own[:frames]
        powers = np.zeros((frames, clip.powers.shape[1]), np.float32)
        labels = np.full(frames, PAUSE)
        powers[: len(own)], labels[: len(own)] = clip.powers[own], clip.labels[own]
        return powers[::side], labels[::side]

    def _babble(self) -> np.ndarray:
        """Two seconds of many voices at once."""
        rand, total = self._rand, np.zeros((200, self._clips[0].powers.shape[1]), np.float32)
        for _ in range(rand.randint(20, 100)):
            part = self._change.warped(self._trimmed(rand.choice(self._clips))[0][:_WORD_FRAMES])
            frames = (rand.randrange(len(total)) + np.arange(len(part))) % len(total)
            total[frames] += part * self._change.gain(-10, 0)
        return total

    def _bed(self, frames: int) -> np.ndarray:
        bed = self._change.cut(self._rand.choice(self._beds), frames)
        return to_peak(self._change.unsteady(bed))

    def _add_event(self, powers: np.ndarray, event: np.ndarray, *decibels: float) -> None:
        event = to_peak(event) * self._change.gain(*decibels)
        start = self._rand.randrange(max(1, len(powers) - len(event) // 2))
        powers[start : start + len(event)] += event[: len(powers) - start]


def _end_to_end(parts: Sequence[_Part]) -> _Part:
    powers, labels = zip(*parts, strict=True)
    return np.concatenate(powers), np.concatenate(labels)
