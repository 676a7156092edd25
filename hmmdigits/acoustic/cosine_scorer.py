"""Scoring states by the cosine between an encoder's features, after LDA, and each state's mean.

A new voice or a poor line shortens a point more than it turns it, and sound that is no known word
points at no state.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.acoustic.scorer import Aligned, NetworkScorer, Piece
from hmmdigits.features.encoder import Encoder, unit
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch

_SILENT = np.float32(1e-9)  # The power of digital silence.
_MEAN_PRIOR = 8.0  # The frames that a state's old mean counts as in adaptation: two takes or so.


@dataclass(frozen=True, eq=False)
class CosineScorer(NetworkScorer):
    """A row's point is `(row - centre) @ projection`."""

    encoder: Encoder
    centre: np.ndarray  # (features,)
    projection: np.ndarray  # (features, dimension)
    means: np.ndarray  # (states, dimension)
    biases: np.ndarray  # (states,) added to their cosines; the recipes leave them at 0
    pauses: np.ndarray  # (kinds, dimension): silence and noises. Each state of silence is the best.
    fillers: np.ndarray  # (kinds, dimension): the sounds of all speech, and the pauses again.
    floor: float  # The least cosine that silence and the filler earn.
    scale: float  # From a cosine to a log score.

    @cached_property
    def _directions(self) -> np.ndarray:
        return unit(np.concatenate([self.means, self.pauses, self.fillers], dtype=np.float32))

    def points(self, rows: np.ndarray) -> np.ndarray:
        """(rows, features) to (rows, dimension)."""
        return (rows - self.centre) @ self.projection

    def score_rows(self, hmms: HmmSet, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores of the encoder's (rows, features), and the filler's own, their zero."""
        cosines = self._directions @ unit(self.points(rows)).T
        states, pauses = len(self.means), len(self.means) + len(self.pauses)
        cosines[:states] += self.biases[:, None]
        filler = cosines[pauses:].max(axis=0, initial=self.floor)
        silence = list(hmms.units[SILENCE].states)
        cosines[silence] = cosines[states:pauses].max(axis=0, initial=self.floor)
        cosines[states] = filler
        scores = (cosines[: states + 1] - filler) * self.scale
        return scores.T.astype(np.float32, order="C"), filler * self.scale

    def score(
        self, front_end: FrontEnd, hmms: HmmSet, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Stretch, Piece]]:
        rows = self.encoder.encode(front_end, stretches)
        counts, scored = list(map(len, rows)), self.score_rows(hmms, np.concatenate(rows))
        for stretch, *own in zip(stretches, *(split_rows(a, counts) for a in scored), strict=True):
            under = self.encoder.rows_under(front_end, len(stretch))
            level = np.log(stretch.measures[:, : front_end.filters].sum(axis=1) + _SILENT)
            yield stretch, Piece(stretch.first, own[0][under], np.array([own[1][under], level]).T)

    def adapt(
        self, front_end: FrontEnd, hmms: HmmSet, examples: Sequence[Aligned]
    ) -> tuple[HmmSet, "CosineScorer"]:
        """Move each state's mean towards the person's frames (MAP)."""
        counts = np.zeros((len(self.means) + 1, 1))
        sums = np.zeros((len(counts), self.means.shape[1]))
        for stretch, states in examples:
            (rows,) = self.encoder.encode(front_end, [stretch])
            under = self.encoder.rows_under(front_end, len(stretch))
            np.add.at(counts, states, 1)
            np.add.at(sums, states, self.points(rows)[under])
        means = (_MEAN_PRIOR * self.means + sums[:-1]) / (_MEAN_PRIOR + counts[:-1])
        return hmms, replace(self, means=means.astype(np.float32))

    def fits(self, front_end: FrontEnd, hmms: HmmSet) -> bool:
        if not (SILENCE in hmms.units and self.encoder.fits(front_end)):
            return False
        tables, features = (self.projection, self.means, self.pauses, self.fillers), self.centre
        return (
            all(table.ndim == 2 and table.shape[1:] == self.means.shape[1:] for table in tables)
            and features.shape == self.projection.shape[:1] == (self.encoder.dimension,)
            and self.means.shape[:1] == self.biases.shape == (len(hmms.mixtures),)
            and len(self.pauses) > 0
            and all(np.isfinite(array).all() for array in (features, self.biases, *tables))
        )
