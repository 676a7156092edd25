"""The sixteen classifier settings. All but the last four work from one matrix of dot products."""

from collections.abc import Iterator, Sequence

import numpy as np

from hmmdigits.base.errors import require

sklearn = require("sklearn", "study")

# The settings that Silva and others compared.
NEIGHBOURS, DEGREES, GAMMAS, TREES = (1, 3, 5, 7, 9, 11), (1, 2, 3), (0.01, 0.05, 0.1), (10, 15, 20)
FAMILIES = {
    "nearest neighbours": tuple(f"{k}-NN" for k in NEIGHBOURS),
    "support vector machine": (
        *(f"SVM-Poly{degree}" for degree in DEGREES),
        *(f"SVM-RBF{gamma}" for gamma in GAMMAS),
    ),
    "naive Bayes": ("NB",),
    "random forest": tuple(f"{count} RF" for count in TREES),
}
NAMES = tuple(name for family in FAMILIES.values() for name in family)

Fold = tuple[np.ndarray, np.ndarray]  # The rows to learn from, and the rows to classify.


def scaled(table: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Scale each attribute so that it runs from 0 to 1 over the `training` rows."""
    low, spread = table[training].min(axis=0), np.ptp(table[training], axis=0)
    return (table - low) / np.where(spread > 0, spread, 1)


def predict(table: np.ndarray, labels: np.ndarray, splits: Sequence[Fold]) -> np.ndarray:
    """The (NAMES, rows) label that each setting gives each classified row; -1 for other rows.

    Labels count from 0. No row may be classified by two splits.
    """
    wide = table.astype(np.float64)
    products = wide @ wide.T
    norms = products.diagonal()
    distances = np.maximum(norms[:, None] + norms - 2 * products, 0)  # Squared.
    guesses = np.full((len(NAMES), len(table)), -1)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for row, kernel in enumerate(_kernels(products, distances), len(NEIGHBOURS)):
            for known, new in splits:
                guesses[row, new] = _machine(kernel, labels, known, new)
        for known, new in splits:
            own = table[known], labels[known], table[new]
            guesses[: len(NEIGHBOURS), new] = _neighbours(distances[new][:, known], labels[known])
            guesses[-1 - len(TREES), new] = _bayes(*own)
            guesses[-len(TREES) :, new] = _forests(*own)
    return guesses


def _kernels(products: np.ndarray, distances: np.ndarray) -> Iterator[np.ndarray]:
    yield from (products**degree for degree in DEGREES)
    yield from (np.exp(-gamma * distances) for gamma in GAMMAS)


def _machine(
    kernel: np.ndarray, labels: np.ndarray, known: np.ndarray, new: np.ndarray
) -> np.ndarray:
    from sklearn.svm import SVC

    if np.ptp(labels[known]) == 0:
        return np.full(len(new), labels[known[0]])
    columns = kernel.take(known, axis=1)
    return SVC(kernel="precomputed").fit(columns[known], labels[known]).predict(columns[new])


def _neighbours(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Votes weighted by inverse distance, for every k from one sort."""
    nearest = distances.argsort(axis=1)[:, : max(NEIGHBOURS)]
    weights = 1 / np.sqrt(np.take_along_axis(distances, nearest, axis=1) + 1e-20)
    votes = (weights[..., None] * np.eye(labels.max() + 1)[labels[nearest]]).cumsum(axis=1)
    return votes[:, np.minimum(NEIGHBOURS, len(labels)) - 1].argmax(axis=2).T


def _bayes(table: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB().fit(table, labels).predict(new)


def _forests(table: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The smaller forests are the first trees of the largest."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(max(TREES), max_features="log2", random_state=0)
    trees = forest.fit(np.asfortranarray(table), labels).estimators_
    votes = np.cumsum([tree.predict_proba(new) for tree in trees], axis=0)
    return forest.classes_[votes[np.subtract(TREES, 1)].argmax(axis=2)]
