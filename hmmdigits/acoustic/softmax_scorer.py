"""Scoring states by the outputs of a network that was trained on them alone.

No recipe makes these; the networks in models of format version 1 become them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.acoustic.scorer import Aligned, NetworkScorer, Piece
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch
from hmmdigits.features.tdnn import Layer, Tdnn

_STEPS = 30  # Of adaptation. More would fit a few takes too closely.


@dataclass(frozen=True, eq=False)
class SoftmaxScorer(NetworkScorer):
    """The network has an output for each state, and one more for sound that is no word."""

    encoder: Tdnn
    log_priors: np.ndarray  # (states + 1,)
    # The filler is each frame's best output, moved this share of the way towards silence: a word
    # is surer when the frames are clearly not silence. No frame's evidence counts past `deepest`.
    against_silence: float
    deepest: float

    def score(
        self, front_end: FrontEnd, hmms: HmmSet, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Stretch, Piece]]:
        silence = [hmms.units[SILENCE].states[0]]
        for stretch, rows in zip(stretches, self.encoder.encode(front_end, stretches), strict=True):
            rows = rows - rows.max(axis=1, keepdims=True)
            rows -= self.log_priors + self.against_silence * rows[:, silence].clip(self.deepest)
            rows[:, -1] = 0
            under = self.encoder.rows_under(front_end, len(stretch))
            yield stretch, Piece(stretch.first, rows[under])

    def adapt(
        self, front_end: FrontEnd, hmms: HmmSet, examples: Sequence[Aligned]
    ) -> tuple[HmmSet, "SoftmaxScorer"]:
        """Go on training the output layer. States that the person never said are left alone."""
        *lower, head = self.encoder.layers
        width = len(head.weights)
        body = replace(self.encoder, layers=(*lower, Layer(np.eye(width), np.zeros(width))))
        rows = np.concatenate([body.encode(front_end, [e.stretch])[0] for e in examples])
        states = np.concatenate([e.states[:: body.stride] for e in examples])
        heard, classes = np.unique(states, return_inverse=True)
        moments = rows.T @ rows / len(rows)
        whitened = np.linalg.solve(moments + 0.1 * moments.trace() / width * np.eye(width), rows.T)
        weights = head.weights.copy()
        for _ in range(_STEPS):
            logits = rows @ weights[:, heard] + head.bias[heard]
            shares = np.exp(logits - logits.max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            shares[np.arange(len(rows)), classes] -= 1
            weights[:, heard] -= 2 * whitened @ shares / len(rows)  # Böhning's bound: no overshoot.
        network = replace(self.encoder, layers=(*lower, Layer(weights, head.bias)))
        return hmms, replace(self, encoder=network)

    def fits(self, front_end: FrontEnd, hmms: HmmSet) -> bool:
        return (
            SILENCE in hmms.units
            and self.encoder.fits(front_end)
            and self.log_priors.shape == (self.encoder.dimension,) == (len(hmms.mixtures) + 1,)
            and bool(np.isfinite(self.log_priors).all())
        )
