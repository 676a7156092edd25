"""Audio, whole or in pieces, to measured stretches: the unit that is normalised and scored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from hmmdigits.audio.sound import Audio, Resampler, resample
from hmmdigits.base.errors import InputError
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import GrowingRows, measure
from hmmdigits.features.vad import Endpointer
from hmmdigits.features.vectors import vectors

T = TypeVar("T")

_NO_SAMPLES = np.zeros(0, np.float32)


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Stretch:
    """Frames that belong together: a burst of sound, or a whole file for HTK's front ends."""

    first: int  # Its first frame, counted from the start of the recording.
    measures: np.ndarray  # (frames, filter outputs and then the energy)
    samples: np.ndarray  # Under those frames, at the front end's rate; empty for a whole file.
    stored: bool = False  # Whether the measures are finished vectors, from a feature file.

    def __len__(self) -> int:
        return len(self.measures)


class Cutter:
    """Cuts one recording or stream into stretches as its samples arrive.

    A front end that is not sturdy is cut at pauses only if `live`; else its one stretch comes
    with `finish`.
    """

    def __init__(self, front_end: FrontEnd, rate: int, live: bool = False) -> None:
        if not front_end.from_audio:
            raise InputError(
                "this model was trained on feature files, which do not say how to treat audio.",
                "Give it feature files made in the same way, or train on the audio.",
            )
        self._front_end = front_end
        self._resampler = Resampler(rate, front_end.rate)
        cuts = front_end.sturdy or live
        self._endpointer = Endpointer(front_end.frame_seconds, front_end.vad) if cuts else None
        self._unframed = _NO_SAMPLES
        self._whole = GrowingRows()  # The measures so far, if nothing is cut.
        self._first = 0  # The frame that the two lists below begin with.
        self._measures: list[np.ndarray] = []
        self._samples: list[np.ndarray] = []
        self.frames = 0

    def feed(self, samples: np.ndarray) -> list[Stretch]:
        """Take more samples; return the stretches that they complete."""
        return self._frame(self._resampler.feed(samples))

    def finish(self) -> list[Stretch]:
        """Return what is left at the end of the audio."""
        return self._frame(self._resampler.finish()) + self._rest()

    def pending(self) -> Stretch | None:
        """The stretch that is still open, as far as it has come."""
        if self._endpointer is None or self._endpointer.open_since is None:
            return None
        return self._take([(self._endpointer.open_since, self.frames)], self._first)[0]

    def _frame(self, samples: np.ndarray) -> list[Stretch]:
        samples = np.concatenate([self._unframed, samples])
        if len(samples) < self._front_end.window:
            self._unframed = samples
            return []
        return self._cut(samples, measure(self._front_end, [samples])[0])

    def _cut(self, samples: np.ndarray, measures: np.ndarray) -> list[Stretch]:
        used = len(measures) * self._front_end.shift
        self._unframed = samples[used:]
        self.frames += len(measures)
        if self._endpointer is None:
            self._whole.add(measures)
            return []
        self._measures.append(measures)
        self._samples.append(samples[:used])
        bands = measures[:, : self._front_end.filters]
        spans = self._endpointer.feed(bands if self._front_end.power else bands * bands)
        return self._take(spans, self._endpointer.needed_from)

    def _rest(self) -> list[Stretch]:
        if self._endpointer is not None:
            return self._take(self._endpointer.finish(), self.frames)
        return [Stretch(0, self._whole.joined(), _NO_SAMPLES)] if self.frames else []

    def _take(self, spans: Sequence[tuple[int, int]], keep_from: int) -> list[Stretch]:
        if not self._measures:
            return []
        measures, samples = np.concatenate(self._measures), np.concatenate(self._samples)
        shift, base = self._front_end.shift, self._first
        self._measures = [measures[keep_from - base :]]
        self._samples = [samples[(keep_from - base) * shift :]]
        self._first = keep_from
        return [
            Stretch(
                a, measures[a - base : b - base], samples[(a - base) * shift : (b - base) * shift]
            )
            for a, b in spans
        ]


def cut_all(front_end: FrontEnd, recordings: Sequence[Audio]) -> list[list[Stretch]]:
    """The stretches of each whole recording. They share one transform, which short files need."""
    samples = [resample(audio, front_end.rate).samples for audio in recordings]
    results = []
    for own, measures in zip(samples, measure(front_end, samples), strict=True):
        cutter = Cutter(front_end, front_end.rate)
        results.append(cutter._cut(own, measures) + cutter._rest())
    return results


def grouped(sounds: Iterable[T], most: int, frames: Callable[[T], int]) -> Iterator[list[T]]:
    """Runs of sounds with at `most` so many frames together. A longer sound is alone."""
    group: list[T] = []
    total = 0
    for sound in sounds:
        if group and total + frames(sound) > most:
            yield group
            group, total = [], 0
        group.append(sound)
        total += frames(sound)
    if group:
        yield group


def stretch_vectors(front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
    """The (frames, dimension) vectors of each stretch."""
    made = iter(vectors(front_end, [s.measures for s in stretches if not s.stored]))
    return [stretch.measures if stretch.stored else next(made) for stretch in stretches]


def features(front_end: FrontEnd, audio: Audio) -> np.ndarray:
    """The (frames, dimension) vectors of every frame of a recording, taken as one stretch."""
    measures = measure(front_end, [resample(audio, front_end.rate).samples])
    if not len(measures[0]):
        return np.zeros((0, front_end.dimension), np.float32)
    return vectors(front_end, measures)[0]
