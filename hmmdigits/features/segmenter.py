"""Finding the words of a long recording, and the pauses between them.

The VAD gives what rises over the background, and the voice filter says which of that is a voice.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmdigits.audio.sound import Audio, Resampler
from hmmdigits.base.errors import InputError
from hmmdigits.features.spectrum import measure
from hmmdigits.features.vad import runs, sliding_mean, subtract_noise
from hmmdigits.features.voice_filter import FRONT_END, voice_odds

THRESHOLD_DB = -30.0  # From the peak of the words nearby. One voice varies less; a breath, more.
MIN_PAUSE_SECONDS = 0.25  # Over the closure of a stop inside a word.

_FRAME = FRONT_END.frame_seconds
_GROUPS = 10  # Of bands. The VAD follows the formants, and has no use for the harmonics.
# A voice's log odds stay over this, when averaged over the length of a short vowel.
_LEAST_ODDS, _JUDGED_FRAMES = 1.0, 7
# A sound's evidence is its summed log odds. Under the first figure most sounds are noise, and over
# the second nearly all are words. In a poor recording, words with this share of the best are sure.
_LEAST_EVIDENCE, _SURE_EVIDENCE, _SURE_SHARE = 22.0, 100.0, 0.5
# Talk and barks in the distance are fainter than every sure word. For each decibel by which a sound
# is, past this slack, it needs this share more of a sure word's usual evidence.
_SLACK_DB, _SHARE_A_DB = 2.0, 0.06
_WORD_EVIDENCE = 400.0  # That of a long, clear word. A phrase has more, but asks no more of others.
_NEARBY_FRAMES = 800  # Some words on each side, so that the level may drift.
# A word's edge is where it has been this far under its peak for a margin's length. The weak
# consonants that this takes in last at most 0.2 s.
_EDGE_DB, _MARGIN_FRAMES, _EDGE_FRAMES = -35.0, 8, 20


class Span(NamedTuple):
    """From `start` to `end` seconds."""

    start: float
    end: float


@dataclass(frozen=True, slots=True, eq=False)
class Segmentation:
    """The words of a recording, and what they were found in."""

    segments: list[Span]
    rejected: list[Span]  # Over the threshold, but not like a word.
    seconds: float
    amplitude: np.ndarray  # Of each frame, relative to the peak of the words nearby.
    threshold: float  # On the same scale.
    frame_seconds: float = _FRAME


def _resampled(blocks: Iterable[Audio]) -> Iterator[tuple[np.ndarray, float]]:
    resampler = None
    for block in blocks:
        resampler = resampler or Resampler(block.rate, FRONT_END.rate)
        yield resampler.feed(block.samples), block.seconds
    if resampler:
        yield resampler.finish(), 0.0


def _band_powers(blocks: Iterable[Audio]) -> tuple[np.ndarray, float]:
    """The (frames, bands) of a recording, and its length in seconds."""
    bands, seconds = [np.zeros((0, FRONT_END.filters), np.float32)], 0.0
    rest = np.zeros(0, np.float32)
    for samples, length in _resampled(blocks):
        rest, seconds = np.concatenate([rest, samples]), seconds + length
        bands.append(measure(FRONT_END, [rest])[0][:, : FRONT_END.filters])
        rest = rest[len(bands[-1]) * FRONT_END.shift :]
    return np.concatenate(bands), seconds


def _voiced(odds: np.ndarray, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each frame is in a word, and the power of the loudest word nearby."""
    voiced = sliding_mean(odds, _JUDGED_FRAMES) > _LEAST_ODDS
    sounds = runs(voiced).tolist()
    evidence = np.array([odds[first:end].sum() for first, end in sounds])
    if evidence.max(initial=0) < _LEAST_EVIDENCE:
        return np.zeros_like(voiced), np.full(len(power), power.max())
    tops = np.array([first + power[first:end].argmax() for first, end in sounds])
    is_sure = evidence >= min(_SURE_EVIDENCE, _SURE_SHARE * evidence.max())
    sure, usual = tops[is_sure], min(float(np.median(evidence[is_sure])), _WORD_EVIDENCE)
    ranges = np.searchsorted(sure, sure[:, None] + [-_NEARBY_FRAMES, _NEARBY_FRAMES])
    nearby = [power[sure[first:end]] for first, end in ranges]
    faintest = np.interp(tops, sure, [own.min() for own in nearby])
    under = np.maximum(0, 10 * np.log10(faintest / power[tops]) - _SLACK_DB)
    words = evidence >= _LEAST_EVIDENCE + _SHARE_A_DB * usual * under
    for (first, end), is_word in zip(sounds, words, strict=True):
        voiced[first:end] = is_word
    return voiced, np.interp(np.arange(len(power)), sure, [own.max() for own in nearby])


def _widened(words: np.ndarray, power: np.ndarray) -> list[tuple[int, int]]:
    """Take in the weak consonants and a margin, but no more than half of a pause."""
    limits = [0, *((a[1] + b[0]) // 2 for a, b in pairwise(words.tolist())), len(power)]
    spans = []
    for (first, end), low, high in zip(words.tolist(), limits, limits[1:], strict=False):
        start = max(low, first - _EDGE_FRAMES)
        heard = power[start : end + _EDGE_FRAMES] > power[first:end].max() * 10 ** (_EDGE_DB / 10)
        heard[first - start : end - start] = True
        own = next(r for r in (start + runs(heard, _MARGIN_FRAMES)).tolist() if r[1] >= end)
        spans.append((max(low, own[0] - _MARGIN_FRAMES), min(high, own[1] + _MARGIN_FRAMES)))
    return spans


def _in_seconds(spans: Iterable[tuple[int, int]]) -> list[Span]:
    lead = (FRONT_END.window_ms / 1000 - _FRAME) / 2  # A frame stands for its window's middle.
    return [Span(round(a * _FRAME + lead, 3), round(b * _FRAME + lead, 3)) for a, b in spans]


def find_words(
    blocks: Iterable[Audio],
    threshold_db: float = THRESHOLD_DB,
    min_pause: float = MIN_PAUSE_SECONDS,
) -> Segmentation:
    """Cut a recording, given in blocks, at its pauses of `min_pause` seconds or more."""
    if not (-100 <= threshold_db < 0 and 0 <= min_pause <= 3600):
        remedy = "Give a threshold from -100 to under 0 dB, and a pause from 0 to 3600 s."
        raise InputError(f"cannot cut at {threshold_db:g} dB and {min_pause:g} s.", remedy)
    bands, seconds = _band_powers(blocks)
    threshold = 10 ** (threshold_db / 20)
    if not len(bands):
        return Segmentation([], [], seconds, np.zeros(1), threshold)
    grouped = bands.reshape(len(bands), _GROUPS, -1).sum(axis=2)
    power = subtract_noise(grouped)[0].sum(axis=1) + 1  # On the scale of 16-bit samples.
    voiced, peaks = _voiced(voice_odds([bands])[0], power)
    amplitude = np.sqrt(power / peaks)
    pause, over = round(min_pause / _FRAME), amplitude > threshold
    words = runs(voiced & over, pause)
    others = [(a, b) for a, b in runs(over, pause).tolist() if not voiced[a:b].any()]
    spans = _in_seconds(_widened(words, power)), _in_seconds(others)
    return Segmentation(*spans, seconds, amplitude, threshold)
