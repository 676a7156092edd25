"""Stretches with the state of each frame: what the network learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.search.path import Path

_LONGEST_PAUSE = 40  # Frames kept before the first word and after the last.


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """Band powers whose loudest frame sums to 1, and the network output for each frame."""

    bands: np.ndarray  # (frames, bands)
    labels: np.ndarray  # (frames,)
    words: tuple[str, ...]
    speaker: str
    first: int  # The frames from `first` up to `end` hold all the words.
    end: int

    @property
    def said(self) -> np.ndarray:
        """The band powers of the words."""
        return self.bands[self.first : self.end]


def silence_label(hmms: HmmSet) -> int:
    """The one output that stands for all the states of silence."""
    states = hmms.units[SILENCE].states
    return states[len(states) // 2]


def to_peak(bands: np.ndarray) -> np.ndarray:
    """Scale band powers so that the loudest frame sums to 1."""
    return bands * (1 / (bands.sum(axis=1).max() + np.float32(1e-20)))


def clips_of(hmms: HmmSet, path: Path, stretches: Sequence[np.ndarray], speaker: str) -> list[Clip]:
    """Label the band powers of the stretches that a path went through."""
    labels = path.states.astype(np.int32)
    quiet = (labels[:, None] == hmms.units[SILENCE].states).any(axis=1)
    labels[quiet] = silence_label(hmms)
    said = [word for word in path.words if word.entry.word]
    middles = np.array([(word.first + word.end) // 2 for word in said])
    clips, at = [], 0
    for bands in stretches:
        span = slice(at, at := at + len(bands))
        own = said[slice(*np.searchsorted(middles, (span.start, span.stop)))]
        first, end, kept = 0, len(bands), slice(0, len(bands))
        if len(spoken := np.flatnonzero(~quiet[span])):
            kept = slice(max(0, spoken[0] - _LONGEST_PAUSE), spoken[-1] + 1 + _LONGEST_PAUSE)
            first, end = int(spoken[0] - kept.start), int(spoken[-1] + 1 - kept.start)
        words = tuple(str(word.entry.word) for word in own)
        clips.append(Clip(to_peak(bands[kept]), labels[span][kept], words, speaker, first, end))
    return clips
