"""The one interface between sound and the search.

A scorer gives (frames, states + 1) log scores. The last column is the filler: any sound that is no
word of the model's. It is also the background that the other columns are measured from, so it is
always 0, and a word's mean score is its margin over the filler.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.base.errors import InputError
from hmmdigits.features.encoder import Encoder
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch

PIECE_FRAMES = 4096  # Scored together: enough to keep BLAS busy, in a few megabytes.


class Piece(NamedTuple):
    """Consecutive frames of a recording, scored."""

    first: int
    scores: np.ndarray  # (frames, states + 1) float32
    # (frames, 2): the filler's own score, and the log of the power. Only calibration needs them.
    cues: np.ndarray = np.zeros((0, 2), np.float32)


class Aligned(NamedTuple):
    """A stretch, and the state of each of its frames."""

    stretch: Stretch
    states: np.ndarray


class Scorer(Protocol):
    """Scores the states of an HMM set. acoustic/schema.py says how each kind is stored."""

    def score(
        self, front_end: FrontEnd, hmms: HmmSet, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Stretch, Piece]]:
        """Each stretch in order; a very long one may come in several pieces."""

    def adapt(
        self, front_end: FrontEnd, hmms: HmmSet, examples: Sequence[Aligned]
    ) -> tuple[HmmSet, "Scorer"]:
        """The HMM set and the scorer, moved towards one person's speech."""

    def fits(self, front_end: FrontEnd, hmms: HmmSet) -> bool:
        """Whether the numbers, as loaded from a file, are whole and suit the rest of the model."""

    def describe(self, hmms: HmmSet) -> str:
        """A phrase for `hmmdigits info`."""

    def describe_features(self, front_end: FrontEnd) -> str:
        """Another, for what the frames are scored on."""

    def needed_rate(self, front_end: FrontEnd) -> float:
        """The sampling rate under which audio lacks a band that the scores rely on; or 0."""

    def for_htk(self, hmms: HmmSet) -> HmmSet:
        """The HMM set with which HTK gives these scores. An InputError says if there is none."""


class NetworkScorer:
    """What is the same for every scorer of a network's outputs."""

    encoder: Encoder

    def describe(self, hmms: HmmSet) -> str:
        return self.encoder.describe()

    def describe_features(self, front_end: FrontEnd) -> str:
        return "a network"

    def needed_rate(self, front_end: FrontEnd) -> float:
        return 0  # Augmentation teaches it to do without the high bands.

    def for_htk(self, hmms: HmmSet) -> HmmSet:
        raise InputError("HTK cannot run this model's network.", "Train with --recipe paper.")
