"""A small network that scores the HMM's states in place of the Gaussians.

It works on every second frame. Its input is a few two-dimensional cosine coefficients of the log
bands round the frame; residual layers then each see the frames at -d, 0 and +d. Besides the states
it has one output for sound that is no word of the model's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch
from hmmdigits.features.vectors import cosines, sturdy_log_bands

STRIDE = 2
CONTEXT = 7  # Frames under each input.
CEPSTRA, TRENDS = 14, 3  # Cosines kept across the bands, and across those frames.
# The background is each frame's best output, moved this share of the way towards silence: a word
# is surer when the frames are clearly not silence. No frame's evidence counts past `_DEEPEST`.
_AGAINST_SILENCE, _DEEPEST = 0.5, -10


@lru_cache(maxsize=8)
def _basis(size: int, count: int) -> np.ndarray:
    return cosines(size, np.arange(count)).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """Stretches at the network's frame rate, end to end with `gap` blank rows round each."""

    rows: np.ndarray  # The row of each network frame.
    centres: np.ndarray  # The input frame that each stands on.
    owners: np.ndarray  # Its stretch.
    mask: np.ndarray  # (all rows, 1): 1 for a frame, 0 in a gap.

    @classmethod
    def of(cls, lengths: np.ndarray, gap: int) -> "Layout":
        counts = -(-lengths // STRIDE)
        owners = np.repeat(np.arange(len(lengths)), counts)
        places = np.arange(len(owners))
        offsets = lengths.cumsum() - lengths - STRIDE * (counts.cumsum() - counts)
        rows = places + gap * (owners + 1)
        mask = np.zeros((rows[-1] + gap + 1, 1), np.float32)
        mask[rows] = 1
        return cls(rows, STRIDE * places + offsets[owners], owners, mask)


def inputs(
    front_end: FrontEnd, bands: np.ndarray, lengths: np.ndarray, layout: Layout
) -> np.ndarray:
    """The (network frames, inputs) of stretches of band powers that lie end to end."""
    cepstra = sturdy_log_bands(front_end, bands, lengths) @ _basis(front_end.filters, CEPSTRA)
    ends = lengths.cumsum()
    around = layout.centres + np.arange(-(CONTEXT // 2), CONTEXT // 2 + 1)[:, None]
    around = np.minimum(
        np.maximum(around, (ends - lengths)[layout.owners]), ends[layout.owners] - 1
    )
    trends = _basis(CONTEXT, TRENDS).T @ cepstra.take(around, axis=0).reshape(CONTEXT, -1)
    return np.hstack(trends.reshape(TRENDS, -1, CEPSTRA))


@dataclass(frozen=True, eq=False)
class Network:
    """Weights: an input layer, one residual layer for each dilation, and an output layer."""

    mean: np.ndarray  # (inputs,)
    scale: np.ndarray  # (inputs,)
    weights: tuple[np.ndarray, ...]  # (inputs, width), (3, width, width) ..., (width, states + 1)
    biases: tuple[np.ndarray, ...]
    dilations: tuple[int, ...]
    log_priors: np.ndarray  # (states + 1,) against the median output's
    silence: int  # The one state that all of silence is tied to.

    @property
    def gap(self) -> int:
        """The blank rows that keep one stretch from seeing the next."""
        return max(self.dilations)

    def forward(self, features: np.ndarray, layout: Layout) -> list[np.ndarray]:
        """Each layer's input, by row; and last the output logits, by network frame."""
        standard = np.zeros((len(layout.mask), len(self.mean)), np.float32)
        standard[layout.rows] = (features - self.mean) * self.scale
        hidden = standard @ self.weights[0] + self.biases[0]
        layers = [standard, np.maximum(hidden, 0, out=hidden) * layout.mask]
        for taps, bias, d in zip(self.weights[1:], self.biases[1:], self.dilations, strict=False):
            below = layers[-1]
            hidden = below @ taps[1]
            hidden[d:] += below[:-d] @ taps[0]
            hidden[:-d] += below[d:] @ taps[2]
            hidden += bias
            np.maximum(hidden, 0, out=hidden)
            hidden *= layout.mask
            hidden += below
            layers.append(hidden)
        return [*layers, layers[-1][layout.rows] @ self.weights[-1] + self.biases[-1]]

    def band_scores(self, front_end: FrontEnd, stretches: Sequence[np.ndarray]) -> list[np.ndarray]:
        """As `scores`, from each stretch's (frames, bands) powers."""
        lengths = np.array([len(bands) for bands in stretches])
        layout = Layout.of(lengths, self.gap)
        features = inputs(front_end, np.concatenate(stretches), lengths, layout)
        scores = self.forward(features, layout)[-1]
        scores -= scores.max(axis=1, keepdims=True)
        scores -= self.log_priors + _AGAINST_SILENCE * np.maximum(
            scores[:, [self.silence]], _DEEPEST
        )
        framed = np.repeat(scores[:, :-1], STRIDE, axis=0)
        firsts = STRIDE * np.searchsorted(layout.owners, np.arange(len(lengths)))
        return [framed[a : a + n] for a, n in zip(firsts.tolist(), lengths.tolist(), strict=True)]

    def scores(self, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        """Each stretch's (frames, states) log scores, less the background's."""
        return self.band_scores(front_end, [s.measures[:, : front_end.filters] for s in stretches])

    def fits(self, front_end: FrontEnd, states: int) -> bool:
        """Whether the arrays, as loaded from a file, are whole and suit the rest of the model."""
        size, width = CEPSTRA * TRENDS, self.biases[0].size if self.biases else 0
        arrays = (self.mean, self.scale, *self.weights, *self.biases, self.log_priors)
        shapes = [
            *[(size,), (size,), (size, width), *[(3, width, width)] * len(self.dilations)],
            *[(width, states + 1), *[(width,)] * (len(self.dilations) + 1), *[(states + 1,)] * 2],
        ]
        whole = [a.shape for a in arrays] == shapes and all(np.isfinite(a).all() for a in arrays)
        return (
            whole
            and 0 <= self.silence < states
            and 0 < min(self.dilations, default=0) <= self.gap <= 100
        )

    def describe(self) -> str:
        """A phrase for `hmmdigits info`."""
        return f"a network of {sum(a.size for a in (*self.weights, *self.biases)):,} weights"
