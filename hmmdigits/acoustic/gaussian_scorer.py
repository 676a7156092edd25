"""Scoring states by the HMM set's own Gaussians, as HTK does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.acoustic.scorer import PIECE_FRAMES, Aligned, Piece
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch, stretch_vectors

_OFFSET_PRIOR, _MEAN_PRIOR = 50.0, 10.0  # The frames that the old values count as in adaptation.


@dataclass(frozen=True)
class GaussianScorer:
    """The filler is each frame's best state, or one broad Gaussian if that is better."""

    def score_vectors(self, hmms: HmmSet, frames: np.ndarray) -> np.ndarray:
        """The scores of (frames, dimension) vectors."""
        scores = hmms.mixtures.with_pooled.scores(frames)
        scores -= scores.max(axis=1, keepdims=True)
        scores[:, -1] = 0
        return scores

    def score(
        self, front_end: FrontEnd, hmms: HmmSet, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Stretch, Piece]]:
        vectors = stretch_vectors(front_end, stretches)
        if len(stretches) == 1:
            for at in range(0, len(vectors[0]), PIECE_FRAMES):
                scores = self.score_vectors(hmms, vectors[0][at : at + PIECE_FRAMES])
                yield stretches[0], Piece(stretches[0].first + at, scores)
            return
        scores = self.score_vectors(hmms, np.concatenate(vectors))
        for stretch, own in zip(
            stretches, split_rows(scores, list(map(len, vectors))), strict=True
        ):
            yield stretch, Piece(stretch.first, own)

    def adapt(
        self, front_end: FrontEnd, hmms: HmmSet, examples: Sequence[Aligned]
    ) -> tuple[HmmSet, "GaussianScorer"]:
        """Shift all the means by the person's offset; then each by MAP, as its frames allow."""
        frames = np.concatenate(stretch_vectors(front_end, [e.stretch for e in examples]))
        states, mixtures = np.concatenate([e.states for e in examples]), hmms.mixtures
        counts, sums = np.zeros(mixtures.weights.shape), np.zeros(mixtures.means.shape)
        for state in np.unique(states[states < len(mixtures)]):
            own = frames[states == state]
            logs = mixtures.component_scores(mixtures.expand(own), state).T
            shares = np.exp(logs - np.logaddexp.reduce(logs))
            counts[state], sums[state] = shares.sum(axis=1), shares @ own
        counts, precisions = counts[..., None], 1 / mixtures.variances
        pull = ((sums - counts * mixtures.means) * precisions).sum(axis=(0, 1))
        offset = pull / (
            (counts * precisions).sum(axis=(0, 1)) + _OFFSET_PRIOR * precisions.mean(axis=(0, 1))
        )
        means = (_MEAN_PRIOR * (mixtures.means + offset) + sums) / (_MEAN_PRIOR + counts)
        return replace(hmms, mixtures=replace(mixtures, means=means)), self

    def fits(self, front_end: FrontEnd, hmms: HmmSet) -> bool:
        return True

    def describe(self, hmms: HmmSet) -> str:
        return f"{int((hmms.mixtures.weights > 0).sum()):,} Gaussians"

    def describe_features(self, front_end: FrontEnd) -> str:
        return f"{front_end.dimension} {front_end.kind.upper()}"

    def needed_rate(self, front_end: FrontEnd) -> float:
        return 2 * min(front_end.high_hz or front_end.rate, front_end.rate / 2)

    def for_htk(self, hmms: HmmSet) -> HmmSet:
        return hmms
