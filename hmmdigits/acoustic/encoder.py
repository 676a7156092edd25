"""Scoring states on features from a pretrained encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch


@dataclass(frozen=True, eq=False)
class Encoder:
    """What a `neural` model adds to the HMM set."""

    def scores(self, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        """Each stretch's (frames, states) float32 log scores, less the background's."""
        raise NotImplementedError

    def fits(self, front_end: FrontEnd, states: int) -> bool:
        """Whether the arrays, as loaded from a file, are whole and suit the rest of the model."""
        raise NotImplementedError

    def describe(self) -> str:
        """A phrase for `hmmdigits info`."""
        raise NotImplementedError
