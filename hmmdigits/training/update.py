"""Re-estimation: from statistics to the HMMs that fit them best."""

from dataclasses import replace

import numpy as np

from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.training.statistics import Statistics

MIN_WEIGHT = 1e-5  # A lighter component is dropped.
MIN_TRANSITION = 1e-6  # An arc never closes, so a compiled graph stays true.
_MIN_FRAMES = 1e-3  # With less, a state or a row of transitions stays as it was.


def occupancy(hmms: HmmSet, statistics: Statistics) -> np.ndarray:
    """The frames that each state earned."""
    return statistics.moments(len(hmms.variance_floor))[0].sum(axis=1)


def _mixtures(hmms: HmmSet, statistics: Statistics) -> Mixtures:
    old = hmms.mixtures
    counts, sums, squares = statistics.moments(len(hmms.variance_floor))
    totals = counts.sum(axis=1, keepdims=True)
    seen = totals >= _MIN_FRAMES
    kept = seen & (counts >= MIN_WEIGHT * totals)
    weights = np.where(seen, counts * kept, old.weights)
    share = 1 / np.where(kept, counts, 1)[..., None]
    means = sums * share
    variances = np.maximum(squares * share - means * means, hmms.variance_floor)
    means += old.centre
    means[~kept], variances[~kept] = old.means[~kept], old.variances[~kept]
    return Mixtures(weights / weights.sum(axis=1, keepdims=True), means, variances)


def _transitions(old: np.ndarray, counts: np.ndarray) -> np.ndarray:
    counts = counts.reshape(old.shape)
    totals = counts.sum(axis=1, keepdims=True)
    rows = np.where(old > 0, np.maximum(counts, MIN_TRANSITION * totals), 0)
    totals = rows.sum(axis=1, keepdims=True)
    return np.divide(rows, totals, out=old.astype(np.float64), where=totals >= _MIN_FRAMES)


def reestimate(hmms: HmmSet, statistics: Statistics) -> HmmSet:
    """The maximum-likelihood weights, means, variances and transitions, within their floors."""
    transitions = tuple(
        _transitions(old, statistics.transitions[first : first + old.size])
        for old, first in zip(hmms.transitions, hmms.first_slots, strict=False)
    )
    return replace(hmms, mixtures=_mixtures(hmms, statistics), transitions=transitions)
