"""Checks that an enrolment is of one person. Otherwise each of them would pass as that name."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import some
from hmmdigits.corpus.listing import listed_speakers
from hmmdigits.corpus.utterance import UNKNOWN_SPEAKER
from hmmdigits.features.recordings import Source
from hmmdigits.verify.background import Background, Cohort, directions
from hmmdigits.verify.bands import Band
from hmmdigits.verify.comparison import STRIDE, WARPS, nearest
from hmmdigits.verify.frames import IN_CONTEXT, speech_vectors, warp
from hmmdigits.verify.pitch import pitch_profile
from hmmdigits.verify.speech import Speech

_BAND = Band.TELEPHONE  # All speech has it, so one person on two lines is still one.
_WORD_VECTORS = 17  # Half a second is about a word.
_SHARPNESS = 15  # Of the weights of a vector's neighbours in the cohort: about ten count.
_PITCH_SCALE = 0.2  # A pitch profile then varies from word to word as much as the offset does.
_SMALLEST_SHARE = 4  # Each side of a split has at least one word in so many.
_LEAST_WORDS = 8  # With fewer, the sides have too few sounds in common.
_CHECKED_FRAMES = 6000  # A minute of sound; more only takes longer.
# Fitted on development speakers, so that none of 597 enrolments of one person was refused. A side
# of few words lacks many sounds, so it is allowed for by the root of their number.
_WARPED_WEIGHT, _PITCH_WEIGHT, _FEW_WORDS_ALLOWANCE, _LEAST_LIKENESS = 0.92, 0.35, 0.8, 0.225


class _WordVoice(NamedTuple):
    vectors: np.ndarray
    weights: np.ndarray
    offset: np.ndarray  # How its cepstra differ from the cohort's for the same sounds.
    pitches: np.ndarray  # Those of its recording.


def check_names(recordings: Sequence[Source], encoding: str | None) -> None:
    """Refuse manifests or utterances that name more than one speaker."""
    names = {}
    for one in recordings:
        is_path = isinstance(one, str | os.PathLike)
        for name in (
            listed_speakers(str(one), encoding) if is_path else [getattr(one, "speaker", "")]
        ):
            if name.casefold() not in ("", UNKNOWN_SPEAKER):
                names[name.casefold()] = name
    if len(names) > 1:
        problem = f"these recordings are of {len(names)} speakers: {some(list(names.values()))}."
        raise InputError(problem, "Give only the recordings of the person to enrol.")


def _words(cohort: Cohort, speech: Speech) -> Iterator[_WordVoice]:
    statics = len(IN_CONTEXT.orders[0])
    for piece in speech.pieces:
        vectors, weights = speech_vectors(piece.run, IN_CONTEXT, _BAND, STRIDE)
        rows = directions(vectors - cohort.mean, cohort.transform)
        near = np.exp(_SHARPNESS * (rows @ cohort.rivals.T))
        offsets = rows[:, :statics] - near @ cohort.rivals[:, :statics] / near.sum(axis=1)[:, None]
        for own in np.array_split(np.arange(len(rows)), max(1, round(len(rows) / _WORD_VECTORS))):
            offset = np.average(offsets[own], axis=0, weights=weights[own])
            yield _WordVoice(vectors[own], weights[own], offset, piece.pitches)


def _splits(words: Sequence[_WordVoice]) -> Iterator[tuple[list[_WordVoice], list[_WordVoice]]]:
    """The best cut along each of the two ways in which the words differ most, and in time."""
    pitches = pitch_profile(np.array([word.pitches for word in words]))
    points = np.hstack([[word.offset for word in words], _PITCH_SCALE * pitches])
    points -= points.mean(axis=0)
    first, second = np.linalg.svd(points, full_matrices=False).U.T[:2]
    count, least = len(words), len(words) // _SMALLEST_SHARE
    sizes = np.arange(least, count - least + 1)
    for order in (first.argsort(), second.argsort(), np.arange(count)):
        sums = points[order].cumsum(axis=0)[sizes - 1]
        size = sizes[np.argmax(np.vecdot(sums, sums) / (sizes * (count - sizes)))]
        yield [words[n] for n in order[:size]], [words[n] for n in order[size:]]


def _likeness(cohort: Cohort, known: Sequence[_WordVoice], tried: Sequence[_WordVoice]) -> float:
    """How much nearer some words are to others than to those others from another vocal tract."""
    own, other = (np.concatenate([word.vectors for word in side]) for side in (known, tried))
    own, rows = own - own.mean(axis=0), directions(other - own.mean(axis=0), cohort.transform)
    rivals = np.concatenate([own @ warp(IN_CONTEXT, _BAND, factor) for factor in WARPS])
    same, warped = (nearest(directions(side, cohort.transform), rows) for side in (own, rivals))
    weights = np.concatenate([word.weights for word in tried]) * np.maximum(same, warped) ** 2
    first, second = (
        pitch_profile(np.sum([word.pitches for word in side], axis=0, dtype=float))
        for side in (known, tried)
    )
    likeness = np.average(same - _WARPED_WEIGHT * warped, weights=weights)
    return float(likeness - _PITCH_WEIGHT * (1 - first @ second))


def check_voices(background: Background, speech: Speech) -> None:
    """Refuse speech that falls into two parts, of which neither sounds like the other."""
    cohort = background.cohort(IN_CONTEXT, _BAND)
    if len(words := list(_words(cohort, speech.sample(_CHECKED_FRAMES)))) < _LEAST_WORDS:
        return
    likeness = min(
        (_likeness(cohort, first, second) + _likeness(cohort, second, first)) / 2
        + _FEW_WORDS_ALLOWANCE * (1 / len(first) + 1 / len(second)) ** 0.5
        for first, second in _splits(words)
    )
    if likeness < _LEAST_LIKENESS:
        raise InputError(
            "these recordings sound like more than one person.",
            "Give only one person's. If they are, record every digit twice in one sitting.",
        )
