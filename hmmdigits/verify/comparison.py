"""A trial scores by how near its vectors come to a voice's, in the widest band that both fill.

Each vector's best cosine with the voice is set against its best with three rivals. One is the same
voice from a longer and a shorter vocal tract. It has the person's words, microphone and line, so
sharing those is no evidence. The others are the cohort, and the noise between the enrolled words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hmmdigits.features.stretches import grouped
from hmmdigits.verify.background import Background, Cohort, directions
from hmmdigits.verify.bands import Band
from hmmdigits.verify.frames import VectorLayout, speech_vectors, warp
from hmmdigits.verify.speech import Speech
from hmmdigits.verify.voice import Enrolled

MIN_TRIAL_FRAMES = 10  # The shortest digit.
STRIDE = 3  # Neighbouring vectors overlap, so every third one is scored.
PEERS = 3  # Each costs as much time as the person, and further ones are seldom the speaker.
NO_SPEECH = -1.0  # Under any real margin.

WARPS = (0.86, 1.16)  # About the step from a man's vocal tract to a woman's.
# What each of these takes from the mean best cosine. They were chosen on development speakers, so
# that strangers score alike in all conditions and owners as far over them as can be.
_WARPED_WEIGHT, _COHORT_WEIGHT = 0.55, 0.8
_BREADTH_WEIGHT = 0.5  # A voice that is near to anyone's speech must be matched more closely.
# So must vectors as enrolled, and in each of `voice.CONDITIONS`, by these amounts. The more exactly
# they can share a trial's channel or noise, the more that helps anybody.
_HANDICAPS = (0.07, 0.04, 0.0, 0.0)
_BIAS_WEIGHT = 0.28  # An owner's misses cancel out, while a stranger's all lean one way.
_PITCH_WEIGHT = 0.18  # For pitches that do not overlap at all.
# Noise that is in the enrolment too would match for anyone. So a vector that is like that noise
# must match the voice more closely, and loses its weight as it gets more like it than like speech.
_NOISE_LEAD, _NOISE_SHARPNESS = 0.1, 20
_PEER_WEIGHT = 2.0  # A peer who is ahead by some margin costs twice that.
_WARPED_STRIDE = 2  # The rival needs only half as many vectors as the voice.
_LEAST_LIKENESS = 0.01  # Keeps every weight over 0.
_GROUP_FRAMES = 5000  # Of trials that are scored together, and then stay in the cache.
_BLOCK = 96  # Rows whose cosines stay in the cache.


def best_matches(known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each row, which of `known` has the highest product with it."""
    blocks = (rows[at : at + _BLOCK] for at in range(0, len(rows) or 1, _BLOCK))
    return np.concatenate([(block @ known.T).argmax(axis=1) for block in blocks])


def nearest(known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's best product with any of `known`; -1 if there are none."""
    if not len(known):
        return np.full(len(rows), -1, rows.dtype)
    return np.vecdot(rows, known[best_matches(known, rows)])


@dataclass(frozen=True, eq=False)
class Probes:
    """Trials' vectors in one band, end to end, with all that does not depend on a voice."""

    vectors: np.ndarray  # (vectors, dimension)
    weights: np.ndarray  # (vectors,)
    anyone: np.ndarray  # (vectors,) best cosines with the cohort
    pitches: np.ndarray  # (trials, PITCHES) profiles
    counts: np.ndarray  # (trials,) how many of the vectors each has

    @classmethod
    def of(
        cls, trials: Sequence[Speech], cohort: Cohort, layout: VectorLayout, band: Band
    ) -> "Probes":
        made = [
            [speech_vectors(piece.run, layout, band, STRIDE) for piece in own.within(band)]
            for own in trials
        ]
        vectors, weights = map(np.concatenate, zip(*chain(*made), strict=True))
        anyone = nearest(cohort.rivals, directions(vectors - cohort.mean, cohort.transform))
        counts = np.array([sum(len(piece) for piece, _ in own) for own in made])
        return cls(vectors, weights, anyone, np.array([own.pitch for own in trials]), counts)


class Template:
    """A voice, ready to be compared in one band."""

    def __init__(self, voice: Enrolled, cohort: Cohort, band: Band) -> None:
        heard = voice.vectors(band)
        vectors, counts = np.concatenate(heard), list(map(len, heard))
        # Measured from the person's own mean, a colour that the trial shares drops out.
        self._mean, self._transform = vectors.mean(axis=0), cohort.transform
        vectors -= self._mean
        self._own, self._pitch = directions(vectors, cohort.transform), voice.pitch
        warped = [
            vectors[_WARPED_STRIDE * n :: _WARPED_STRIDE * len(WARPS)]
            @ warp(voice.layout, band, factor)
            for n, factor in enumerate(WARPS)
        ]
        self._warped = directions(np.concatenate(warped), cohort.transform)
        self._noise = directions(voice.noise(band) - self._mean, cohort.transform)
        breadth = max(nearest(self._own, some.astype(np.float32)).mean() for some in cohort.centred)
        handicaps = np.array(_HANDICAPS[: len(heard)], np.float32) + _BREADTH_WEIGHT * breadth
        self._handicaps = np.repeat(handicaps, counts)

    def scores(self, probes: Probes) -> np.ndarray:
        """Each trial's score."""
        rows = directions(probes.vectors - self._mean, self._transform)
        best = best_matches(self._own, rows)
        matched, warped = self._own[best], nearest(self._warped, rows)
        own, noise = np.vecdot(rows, matched), nearest(self._noise, rows)
        rival = np.maximum(probes.anyone, noise + _NOISE_LEAD)
        scores = own - _WARPED_WEIGHT * warped - _COHORT_WEIGHT * rival - self._handicaps[best]
        # A bark or a bang is like neither the voice nor its rival, and so counts for little.
        weights = probes.weights * np.maximum(np.maximum(own, warped), _LEAST_LIKENESS)
        weights /= 1 + np.exp(_NOISE_SHARPNESS * (noise - probes.anyone))
        evidence = weights[:, None] * np.column_stack([np.ones_like(own), scores, rows - matched])
        sums = np.add.reduceat(evidence, probes.counts.cumsum() - probes.counts)
        means = sums[:, 1:] / sums[:, :1]
        scores = means[:, 0] - _BIAS_WEIGHT * np.linalg.norm(means[:, 1:], axis=1)
        if self._pitch is not None:
            scores -= _PITCH_WEIGHT * (1 - probes.pitches @ self._pitch)
        return scores


class Trials:
    """Recordings to try against voices."""

    def __init__(self, background: Background, speech: Sequence[Speech]) -> None:
        self._background = background
        self._speech = speech
        self._bands = np.array(
            [s.band if s.frames() >= MIN_TRIAL_FRAMES else Band.NONE for s in speech]
        )
        self._probes: dict[tuple[VectorLayout, Band, bytes], list[Probes]] = {}

    def margins(self, voice: Enrolled, false_accepts: float) -> np.ndarray:
        """How far each trial's score is over its threshold; NO_SPEECH where there is none."""
        margins = np.full(len(self._speech), NO_SPEECH)
        bands = np.minimum(self._bands, voice.band)
        for band in (band for band in Band if band and band in bands):
            cohort = self._background.cohort(voice.layout, band)
            chosen = np.flatnonzero(bands == band)
            if (key := (voice.layout, band, chosen.tobytes())) not in self._probes:
                speech = [self._speech[n] for n in chosen.tolist()]
                groups = grouped(speech, _GROUP_FRAMES, Speech.frames)
                self._probes[key] = [Probes.of(own, cohort, voice.layout, band) for own in groups]
            scores = np.concatenate([*map(Template(voice, cohort, band).scores, self._probes[key])])
            margins[chosen] = scores - cohort.threshold(false_accepts)
        return margins


def likest_first(trials: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For (..., filters) mean spectra, the rows of (people, filters) others from the nearest."""
    return np.argsort(np.vecdot(people, people) - 2 * trials @ people.T, kind="stable")


def against_peers(own: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """Lower (trials,) margins where one of the (trials, peers) is higher.

    No margin rises, so the threshold holds whoever else is enrolled.
    """
    return own - _PEER_WEIGHT * np.maximum(peers.max(axis=1, initial=NO_SPEECH) - own, 0)
