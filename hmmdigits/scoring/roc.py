"""The trade between false accepts and false rejects. All rates are shares, from 0 to 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class ErrorCurve(NamedTuple):
    """Error rates when scores at or above each threshold are accepted."""

    thresholds: np.ndarray  # Every distinct score, rising, and then infinity.
    false_accepts: np.ndarray  # Falls from 1 to 0.
    false_rejects: np.ndarray  # Rises from 0 to 1.


def error_curve(genuine: ArrayLike, impostor: ArrayLike) -> ErrorCurve:
    """The curve for the scores of trials that should be accepted, and of those that should not."""
    good, bad = (np.sort(np.asarray(scores, float), axis=None) for scores in (genuine, impostor))
    if not (good.size and bad.size and good[-1] < np.inf and bad[-1] < np.inf):
        raise ValueError("both kinds of trial need scores, none of them NaN or plus infinity")
    thresholds = np.unique(np.concatenate([good, bad, [np.inf]]))
    accepted = bad.size - np.searchsorted(bad, thresholds)
    return ErrorCurve(
        thresholds, accepted / bad.size, np.searchsorted(good, thresholds) / good.size
    )


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The rate at which the two errors are equal, interpolating between thresholds."""
    _, accepts, rejects = error_curve(genuine, impostor)
    return float(np.interp(0, rejects - accepts, accepts))


def accept_rate_at(genuine: ArrayLike, impostor: ArrayLike, false_accepts: float) -> float:
    """The largest share of genuine trials accepted with at most this share of impostors."""
    curve = error_curve(genuine, impostor)
    return float(1 - curve.false_rejects[curve.false_accepts <= false_accepts].min())
