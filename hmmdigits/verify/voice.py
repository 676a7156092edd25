"""An enrolled voice, and its vectors in any band that it fills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Protocol

import numpy as np

from hmmdigits.augment.conditions import coded, echoing, hissing
from hmmdigits.augment.filter_banks import ECHO_FRAMES
from hmmdigits.base.errors import InputError
from hmmdigits.verify.bands import FRONT_END, HERTZ, Band, emphasis
from hmmdigits.verify.frames import (
    IN_CONTEXT,
    LOUD,
    Run,
    VectorLayout,
    noise_vectors,
    speech_vectors,
    spread,
)
from hmmdigits.verify.speech import Spectrogram, Speech

MIN_ENROL_FRAMES = 200  # About five digits.

Condition = Callable[[np.ndarray, int], np.ndarray]
in_noise: Condition = partial(hissing, hertz=HERTZ, emphasis=emphasis(FRONT_END.rate))
CONDITIONS: tuple[Condition, ...] = (in_noise, echoing, coded)

_KEPT_FRAMES = 3000  # Of a spectrogram: every digit three or four times, in 192 kB.
# Vectors as enrolled and in each condition. More did not help, and cost time in proportion.
_PLAIN_VECTORS, _CONDITION_VECTORS = 600, 300
_RUN_FRAMES = ECHO_FRAMES // 2  # Words are joined in runs of a few, as they are in a trial.


class Enrolled(Protocol):
    """A voice as this release enrols it, or as a store of version 1 has it."""

    layout: ClassVar[VectorLayout]

    @property
    def band(self) -> Band:
        """The widest band that it can be compared in."""

    @property
    def pitch(self) -> np.ndarray | None:
        """Its `pitch_profile`, if it is known."""

    def spectrum(self) -> np.ndarray:
        """The mean log powers in the telephone band, less their own mean."""

    def vectors(self, band: Band) -> list[np.ndarray]:
        """Its vectors as enrolled, and then in each simulated condition that it has."""

    def noise(self, band: Band) -> np.ndarray:
        """Vectors of the other sounds that were enrolled with it."""


def runs_of(pieces: Sequence[Spectrogram]) -> list[Run]:
    """The pieces, laid end to end and cut evenly."""
    powers, odds = map(np.concatenate, zip(*(piece.run for piece in pieces), strict=True))
    count = -(-len(powers) // _RUN_FRAMES)
    return list(map(Run, np.array_split(powers, count), np.array_split(odds, count)))


def sample_vectors(
    runs: Sequence[Run],
    layout: VectorLayout,
    band: Band,
    condition: Condition | None = None,
    first_turn: int = 0,
) -> np.ndarray:
    """An even sample of the vectors of some runs of powers, perhaps under a condition."""
    most = _CONDITION_VECTORS if condition else _PLAIN_VECTORS
    stride = max(1, sum(len(run.powers) for run in runs) // (3 * most))  # A third are speech.
    if condition:
        turns = enumerate(runs, first_turn)
        runs = [Run(condition(run.powers, turn), run.odds) for turn, run in turns]
    vectors = np.concatenate([speech_vectors(run, layout, band, stride)[0] for run in runs])
    return vectors[spread(len(vectors), most)]


@dataclass(frozen=True, eq=False)
class Voice:
    """What is kept of a person's speech. A newer method or background needs no new enrolment."""

    speech: Speech
    layout: ClassVar[VectorLayout] = IN_CONTEXT

    @classmethod
    def learn(cls, speech: Speech, least: int = MIN_ENROL_FRAMES) -> "Voice":
        """From all of one person's speech, which needs at least so many frames."""
        if speech.frames() < least:
            muffled = speech.frames(Band.NONE) >= least
            raise InputError(
                f"there is only {speech.frames() * FRONT_END.frame_seconds:.1f} s of speech"
                f"{' that fills the telephone band' * muffled}, and enrolling needs "
                f"{least * FRONT_END.frame_seconds:g} s.",
                "Record at 8 kHz or more, unfiltered." if muffled else "Record every digit twice.",
            )
        return cls(speech.sample(_KEPT_FRAMES))

    @property
    def band(self) -> Band:
        return self.speech.band

    @property
    def pitch(self) -> np.ndarray:
        return self.speech.pitch

    def spectrum(self) -> np.ndarray:
        runs, band = runs_of(self.speech.pieces), Band.TELEPHONE
        vowels = np.concatenate([run.powers[run.loudness(band) >= LOUD] for run in runs])
        logs = np.log(vowels[:, band.filters]).mean(axis=0)
        return logs - logs.mean()

    def vectors(self, band: Band) -> list[np.ndarray]:
        runs = runs_of(self.speech.within(band))
        return [sample_vectors(runs, self.layout, band, how) for how in (None, *CONDITIONS)]

    def noise(self, band: Band) -> np.ndarray:
        runs = runs_of(self.speech.within(band))
        vectors = np.concatenate([noise_vectors(run, self.layout, band) for run in runs])
        return vectors[spread(len(vectors), _PLAIN_VECTORS)]
