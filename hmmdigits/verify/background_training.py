"""Making a background, and measuring how high strangers score against it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hmmdigits.audio.sound import Audio
from hmmdigits.augment.conditions import echoing
from hmmdigits.verify.background import (
    FALSE_ACCEPTS,
    Background,
    Cohort,
    cohort_name,
    directions,
)
from hmmdigits.verify.bands import Band
from hmmdigits.verify.comparison import MIN_TRIAL_FRAMES, Probes, Template
from hmmdigits.verify.frames import IN_CONTEXT, SPOKEN, WITH_DELTAS, Run, VectorLayout, spread
from hmmdigits.verify.lines import through
from hmmdigits.verify.speech import Speech
from hmmdigits.verify.voice import Enrolled, Voice, in_noise, runs_of, sample_vectors

# The channels that a cohort's people take turns to come through.
_COHORT_CHANNELS = {
    Band.TELEPHONE: ("gsm", "telephone", "microphone", "telephone"),
    Band.WIDE: ("microphone",),
}
# The channels of an enrolment and of the strangers, for each band's thresholds.
_PAIRINGS = {
    Band.TELEPHONE: (("telephone", "telephone"), ("microphone", "gsm"), ("telephone", "noise")),
    Band.WIDE: (("microphone", "microphone"), ("microphone", "noise"), ("same room", "same room")),
}
_COHORT_VECTORS, _CENTRED_VECTORS = 1000, 200  # In each condition; more did not help.
_LEAST_VECTORS = 60  # A person with fewer has no two takes of a sound.
_SAME_SOUND = 25  # Vectors nearer in time than this are one take of a sound.
_RIDGE = 0.02  # Keeps the scatter of overlapping blocks well conditioned.
_MOVEMENT_WEIGHT = 0.75  # How a spectrum moves says less of the voice than the spectrum does.
# The hardest corpus and channel may pass this many times the stated share. Development speakers
# then pass at most about that share, and a group of 20 of them seldom twice it. Strangers who share
# a microphone stand out more in the telephone band.
_HARDEST = {
    IN_CONTEXT: {Band.TELEPHONE: 1.15, Band.WIDE: 0.5},
    WITH_DELTAS: {Band.TELEPHONE: 1.8, Band.WIDE: 0.7},
}


def _scatter(vectors: np.ndarray, mean: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """The covariance of the step from one person's vector to their nearest at another time."""
    rows, times = directions(vectors - mean, transform), np.arange(len(vectors))
    likeness = np.where(np.abs(times[:, None] - times) < _SAME_SOUND, -2, rows @ rows.T)
    steps = vectors - vectors[likeness.argmax(axis=1)]
    return steps.T @ steps / len(steps)


def _train_cohort(people: Sequence[Speech], layout: VectorLayout, band: Band) -> Cohort:
    runs = [runs_of(own.within(band)) for own in people if own.frames(band) >= _LEAST_VECTORS]
    quiet, noisy, echoed = (
        [sample_vectors(own, layout, band, how, turn) for turn, own in enumerate(runs)]
        for how in (None, in_noise, echoing)
    )
    mean, transform = np.concatenate(quiet).mean(axis=0), np.diag(1 / np.concatenate(quiet).std(0))
    for _ in range(2):  # The first pass finds the pairs in a cruder metric.
        scatter = np.mean([_scatter(own, mean, transform) for own in quiet], axis=0, dtype=float)
        scatter += _RIDGE * np.diag(np.diag(scatter))
        transform = np.linalg.inv(np.linalg.cholesky(scatter)).T.astype(np.float32)
    transform[:, len(layout.orders[0]) :] *= _MOVEMENT_WEIGHT

    def sample(deviations: Iterable[np.ndarray], count: int) -> np.ndarray:
        rows = np.concatenate(list(deviations))
        return directions(rows[spread(len(rows), count)], transform).astype(np.float16)

    everyone = [sample((v - mean for v in g), _COHORT_VECTORS) for g in (quiet, noisy, echoed)]
    centred = [sample((v - v.mean(axis=0) for v in g), _CENTRED_VECTORS) for g in (quiet, noisy)]
    nobody = np.ones(len(FALSE_ACCEPTS))
    return Cohort(mean, transform, np.concatenate(everyone), np.array(centred), nobody)


def train_background(people: Iterable[Sequence[Audio]]) -> Background:
    """From each person's recordings. Its thresholds accept nobody until they are measured."""
    heard = defaultdict(list)
    for turn, sounds in enumerate(people):
        channels = {band: own[turn % len(own)] for band, own in _COHORT_CHANNELS.items()}
        speech = {name: Speech.joined(through(name, sounds)) for name in set(channels.values())}
        for band, name in channels.items():
            heard[band].append(speech[name])
    return Background(
        {
            cohort_name(layout, band): _train_cohort(own, layout, band)
            for layout in (IN_CONTEXT, WITH_DELTAS)
            for band, own in heard.items()
        }
    )


@dataclass(frozen=True, eq=False)
class _AsVersion1(Voice):
    """A voice with no more than a store of version 1 would have of it."""

    layout: ClassVar[VectorLayout] = WITH_DELTAS
    pitch: ClassVar[None] = None  # type: ignore[assignment]

    def vectors(self, band: Band) -> list[np.ndarray]:
        runs = runs_of(self.speech.within(band))
        unfiltered = [Run(run.powers, np.full_like(run.odds, SPOKEN)) for run in runs]
        return [sample_vectors(unfiltered, self.layout, band)]

    def noise(self, band: Band) -> np.ndarray:
        return super().noise(band)[:0]


def _stranger_scores(
    cohort: Cohort, band: Band, voices: Sequence[Enrolled], trials: Sequence[Speech]
) -> np.ndarray:
    """The scores of each piece of everyone's trials against everyone else's voice."""
    people, pieces = zip(
        *(
            (person, Speech([piece]))
            for person, own in enumerate(trials)
            for piece in own.within(band)
            if piece.spoken >= MIN_TRIAL_FRAMES
        ),
        strict=True,
    )
    probes = Probes.of(pieces, cohort, voices[0].layout, band)
    scores = np.array([Template(voice, cohort, band).scores(probes) for voice in voices])
    return scores[np.arange(len(voices))[:, None] != people]


def stranger_thresholds(
    background: Background, people: Iterable[tuple[Sequence[Audio], Sequence[Audio]]]
) -> dict[str, np.ndarray]:
    """Each cohort's (pairings, FALSE_ACCEPTS) thresholds on one corpus.

    Each person has recordings to enrol on and others to try, and is unknown to the background.
    """
    enrolling, trying = (
        {pairing[side] for own in _PAIRINGS.values() for pairing in own} for side in (0, 1)
    )
    heard = [
        (
            {name: Speech.joined(through(name, enrolment, seed=2 * seed)) for name in enrolling},
            {name: Speech.joined(through(name, tests, seed=2 * seed + 1)) for name in trying},
        )
        for seed, (enrolment, tests) in enumerate(people)
    ]
    thresholds = defaultdict(list)
    for band, pairings in _PAIRINGS.items():
        for first, second in pairings:
            pairs = [
                (e[first], t[second])
                for e, t in heard
                if min(e[first].band, t[second].band) >= band
            ]
            for kind in (Voice, _AsVersion1):
                cohort = background.cohort(kind.layout, band)
                voices, trials = [kind(own) for own, _ in pairs], [own for _, own in pairs]
                scores = _stranger_scores(cohort, band, voices, trials)
                refused = 1 - _HARDEST[kind.layout][band] * np.array(FALSE_ACCEPTS) / 100
                thresholds[cohort_name(kind.layout, band)].append(np.quantile(scores, refused))
    return {name: np.array(tables) for name, tables in thresholds.items()}


def with_thresholds(
    background: Background, corpora: Sequence[Mapping[str, np.ndarray]]
) -> Background:
    """The background with the highest of several corpora's `stranger_thresholds`."""
    return Background(
        {
            name: replace(cohort, thresholds=np.max([own[name] for own in corpora], axis=(0, 1)))
            for name, cohort in background.cohorts.items()
        }
    )
