"""Fitting a model to one person, whatever scores its states."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.gaussians import Mixtures, densities
from hmmdigits.acoustic.model import Model
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch
from hmmdigits.search.path import Path

_OFFSET_PRIOR, _MEAN_PRIOR = 50.0, 10.0  # The frames that the old values count as.


class Take(NamedTuple):
    """A recording of the person, and a path through its words."""

    stretches: list[Stretch]
    path: Path


def adapted(model: Model, takes: Sequence[Take]) -> Model:
    """The model, moved towards these takes."""
    if model.encoder:
        from hmmdigits.training.encoder import adapt_encoder

        examples = [
            pair
            for stretches, path in takes
            for pair in zip(
                stretches, split_rows(path.states, list(map(len, stretches))), strict=True
            )
        ]
        return replace(model, encoder=adapt_encoder(model.encoder, model.front_end, examples))
    if model.network:
        from hmmdigits.training.network.clips import clips_of
        from hmmdigits.training.network.stage import adapt_network

        size, clips = model.front_end.filters, []
        for stretches, path in takes:
            clips += clips_of(model.hmms, path, [s.measures[:, :size] for s in stretches], "")
        return replace(model, network=adapt_network(model, model.network, clips))
    frames = np.concatenate(model.vectors([s for take in takes for s in take.stretches]))
    states = np.concatenate([take.path.states for take in takes])
    return replace(
        model, hmms=replace(model.hmms, mixtures=moved(model.hmms.mixtures, frames, states))
    )


def moved(mixtures: Mixtures, frames: np.ndarray, states: np.ndarray) -> Mixtures:
    """Shift all the means by the person's offset; then each by MAP, as its frames allow."""
    counts, sums = np.zeros(mixtures.weights.shape), np.zeros(mixtures.means.shape)
    for state in np.unique(states):
        own = frames[states == state]
        found = densities(mixtures.coefficients[state : state + 1], mixtures.expand(own))
        shares = found.parts[0] / found.totals
        counts[state], sums[state] = shares.sum(axis=1), shares @ own
    counts, precisions = counts[..., None], 1 / mixtures.variances
    pull = ((sums - counts * mixtures.means) * precisions).sum(axis=(0, 1))
    offset = pull / (
        (counts * precisions).sum(axis=(0, 1)) + _OFFSET_PRIOR * precisions.mean(axis=(0, 1))
    )
    means = (_MEAN_PRIOR * (mixtures.means + offset) + sums) / (_MEAN_PRIOR + counts)
    return replace(mixtures, means=means)
