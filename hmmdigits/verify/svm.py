"""The kernel PCA paper's methods: MFCCs resized to a square, reduced, and one SVM a speaker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmdigits.base.errors import InputError, require
from hmmdigits.features.recordings import Source, batches, open_recordings
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.vad import loud_span
from hmmdigits.features.vectors import vectors

METHODS = ("svm", "pca", "kpca")
KERNELS = ("gaussian", "polynomial")
CLASSIFIERS = ("linear", "polynomial")
MAX_SIZE = 128  # Twice the paper's largest. A vector's length is the square of this.

_DEGREE = 2  # The paper gives neither this nor the Gaussian's width, nor the SVMs' cost.
_COST = 10.0  # A higher one fits the enrolled recordings more closely, with a narrower margin.
_TRIM_DB = 30  # Its recordings are cut to the digit, so quiet ends are cut off here too.


def read_mfccs(rate: int, sources: Sequence[Source]) -> list[np.ndarray]:
    """Each recording's 12 cepstra and log energy, with deltas and accelerations."""
    front_end = FrontEnd(rate=rate, c0=False, energy=True)
    found = []
    for batch in batches(sources):
        for recording in open_recordings(front_end, batch):
            stretches = list(recording.stretches)
            if recording.error:
                raise recording.error
            measures = stretches[0].measures  # This front end never cuts.
            found.append(vectors(front_end, [measures])[0][loud_span(measures[:, -1], _TRIM_DB)])
    return found


def _interpolation(old: int, new: int) -> np.ndarray:
    return np.maximum(0, 1 - np.abs(np.linspace(0, old - 1, new)[:, None] - np.arange(old)))


def resized(mfccs: Sequence[np.ndarray], size: int) -> np.ndarray:
    """(recordings, size * size): each matrix, interpolated linearly along both axes."""
    across = _interpolation(mfccs[0].shape[1], size).T
    return np.array([(_interpolation(len(m), size) @ m @ across).ravel() for m in mfccs])


def _kernel(kind: str, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For rows scaled so that the known ones have a mean squared length of one."""
    products = rows @ known.T
    if kind == "gaussian":
        return np.exp(products - (np.vecdot(rows, rows)[:, None] + np.vecdot(known, known)) / 2)
    return products if kind == "linear" else (products + 1) ** _DEGREE


@dataclass(frozen=True, slots=True)
class PaperMethod:
    """One cell of the paper's tables."""

    method: str = "kpca"
    size: int = 64
    components: int = 117  # For pca and kpca.
    kernel: str = "gaussian"  # For kpca.
    svm: str = "linear"

    def __post_init__(self) -> None:
        for value, known in (
            (self.method, METHODS),
            (self.kernel, KERNELS),
            (self.svm, CLASSIFIERS),
        ):
            if value not in known:
                raise InputError(f"{value!r} is not one of: {', '.join(known)}.")
        if not (2 <= self.size <= MAX_SIZE and self.components >= 1):
            raise InputError(f"the size must be 2 to {MAX_SIZE}, with at least one component.")

    @property
    def name(self) -> str:
        features = {"svm": "MFCC", "pca": "PCA", "kpca": f"{self.kernel} KPCA"}[self.method]
        return f"{features}, {self.svm} SVM"


def paper_methods() -> list[PaperMethod]:
    """Every cell of the paper's tables."""
    reductions = (("pca", "gaussian"), ("kpca", "gaussian"), ("kpca", "polynomial"))
    return [
        method
        for svm in CLASSIFIERS
        for method in (
            *(PaperMethod("svm", size, svm=svm) for size in (10, 12, 14, 64)),
            *(PaperMethod(m, 64, n, k, svm) for m, k in reductions for n in (80, 117, 180)),
        )
    ]


class Machines:
    """One-against-all SVMs. They share one kernel matrix, so scoring is two products."""

    def __init__(self, method: PaperMethod, rows: np.ndarray, speakers: np.ndarray) -> None:
        svm, decomposition = (require(f"sklearn.{m}", "study") for m in ("svm", "decomposition"))
        self._method = method
        self._mean = rows.mean(axis=0)
        self._scale = 1 / (np.maximum(rows.std(axis=0), 1e-6) * np.sqrt(rows.shape[1]))
        self._known = self._reduced = (rows - self._mean) * self._scale
        self._reducer, self._gain = None, 1.0
        # PCA is kernel PCA with a linear kernel: the small eigenproblem that the paper solves too.
        self._kind = method.kernel if method.method == "kpca" else "linear"
        if method.method != "svm":
            components = min(method.components, len(rows) - 1, rows.shape[1])
            self._reducer = decomposition.KernelPCA(
                components, kernel="precomputed", eigen_solver="randomized", random_state=0
            )
            reduced = self._reducer.fit_transform(_kernel(self._kind, self._known, self._known))
            self._gain = 1 / max(np.sqrt(np.vecdot(reduced, reduced).mean()), 1e-12)
            self._reduced = reduced * self._gain
        gram = _kernel(method.svm, self._reduced, self._reduced)
        self._weights = np.zeros((len(rows), speakers.max() + 1))
        self._offsets = np.zeros(speakers.max() + 1)
        for n in range(len(self._offsets)):
            machine = svm.SVC(C=_COST, kernel="precomputed").fit(gram, speakers == n)
            self._weights[machine.support_, n] = machine.dual_coef_[0]
            self._offsets[n] = machine.intercept_[0]

    @property
    def dimension(self) -> int:
        """Of what the SVMs see."""
        return self._reduced.shape[1]

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(recordings, speakers) decision values."""
        rows = (rows - self._mean) * self._scale
        if self._reducer is not None:
            rows = self._reducer.transform(_kernel(self._kind, rows, self._known)) * self._gain
        return _kernel(self._method.svm, rows, self._reduced) @ self._weights + self._offsets
