"""Linear discriminant analysis (LDA): the spread within classes, and axes that discount it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True, eq=False)
class Scatter:
    """Statistics of labelled rows. They add."""

    counts: np.ndarray  # (classes,)
    sums: np.ndarray  # (classes, features)
    products: np.ndarray  # (features, features)

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray, classes: int) -> "Scatter":
        """From (rows, features); a negative label leaves its row out."""
        order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
        rows, counts = rows[order].astype(np.float32), np.bincount(labels[order], minlength=classes)
        sums = np.zeros((classes, rows.shape[1]))
        sums[counts > 0] = np.add.reduceat(rows, (counts.cumsum() - counts)[counts > 0])
        return cls(counts, sums, (rows.T @ rows).astype(np.float64))

    def __add__(self, other: "Scatter") -> "Scatter":
        return Scatter(
            self.counts + other.counts, self.sums + other.sums, self.products + other.products
        )

    def __mul__(self, weight: float) -> "Scatter":
        return Scatter(self.counts * weight, self.sums * weight, self.products * weight)

    @property
    def means(self) -> np.ndarray:
        """(classes, features); zeros for a class with no rows."""
        return self.sums / np.where(self.counts, self.counts, 1)[:, None]

    @property
    def within(self) -> np.ndarray:
        """The sum of the rows' products about their classes' means."""
        return self.products - self.sums.T @ self.means


def discriminants(
    within: np.ndarray, between: np.ndarray, dimension: int
) -> tuple[np.ndarray, np.ndarray]:
    """The axes along which `between` is largest against `within`, best first, and those ratios.

    The (features, dimension) axes are scaled so that `within` is 1 along each.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    ratios, axes = np.linalg.eigh(whitening.T @ between @ whitening)
    return whitening @ axes[:, ::-1][:, :dimension], np.maximum(ratios[::-1][:dimension], 0)


def general_axes(
    words: Scatter, speech: np.ndarray, dimension: int, shrinkage: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre of all `speech` rows, and its `discriminants` against the states of `words`.

    `shrinkage` is the share of the mean variance that is added in every direction.
    """
    within = words.within / words.counts.sum()
    within += shrinkage * within.trace() / len(within) * np.eye(len(within))
    whole = Scatter.of(speech, np.zeros(len(speech), np.intp), 1)
    return whole.means[0], *discriminants(within, whole.within / len(speech), dimension)
