"""Linear discriminant analysis that distrusts the directions in which speakers differ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_SPEAKER_WEIGHT = 3.0  # How much more the spread between speakers counts than that within one.
_SHRINKAGE = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class Scatter:
    """Statistics of labelled rows. They add."""

    counts: np.ndarray  # (classes,)
    sums: np.ndarray  # (classes, features)
    products: np.ndarray  # (features, features): of the rows, and of each speaker's class means

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray, classes: int) -> "Scatter":
        """From one speaker's (rows, features); a negative label leaves its row out."""
        rows, labels = rows[labels >= 0].astype(np.float32), labels[labels >= 0]
        counts = np.bincount(labels, minlength=classes)
        sums = (labels == np.arange(classes)[:, None]).astype(np.float32) @ rows
        products = rows.T @ rows + _SPEAKER_WEIGHT * _between(counts, sums)
        return cls(counts, sums.astype(np.float64), products.astype(np.float64))

    def __add__(self, other: "Scatter") -> "Scatter":
        return Scatter(
            self.counts + other.counts, self.sums + other.sums, self.products + other.products
        )


class Discriminant(NamedTuple):
    """A row's place is `(row - centre) @ projection`."""

    centre: np.ndarray  # (features,)
    projection: np.ndarray  # (features, dimension)
    means: np.ndarray  # (classes, dimension); zeros for a class with no rows


def _between(counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    scaled = sums[counts > 0] / np.sqrt(counts[counts > 0, None]).astype(sums.dtype)
    return scaled.T @ scaled


def discriminant(scatter: Scatter, dimension: int) -> Discriminant:
    """The directions that best tell the classes apart, scaled to unit spread in a class."""
    counts, seen = scatter.counts, scatter.counts > 0
    within = scatter.products - (1 + _SPEAKER_WEIGHT) * _between(counts, scatter.sums)
    within /= counts.sum()
    size = len(within)
    within = (1 - _SHRINKAGE) * within + (_SHRINKAGE * within.trace() / size + 1e-4) * np.eye(size)
    means = scatter.sums / np.maximum(counts, 1)[:, None]
    centre = means[seen].mean(axis=0)
    offsets = (means - centre) * seen[:, None]
    # Silence has far more rows than any other class, and must not outweigh them.
    weights = np.sqrt(np.minimum(counts, np.median(counts[seen])))
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    axes = np.linalg.svd(weights[:, None] * offsets @ whitening, full_matrices=False).Vh
    projection = whitening @ axes[: max(1, min(dimension, seen.sum() - 1))].T
    return Discriminant(*(a.astype(np.float32) for a in (centre, projection, offsets @ projection)))
