"""Linear prediction, for many frames at once."""

import numpy as np


def predictor(autocorrelation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levinson-Durbin on (frames, order + 1) lags: A(z)'s coefficients from 1 up, and the error."""
    lags = autocorrelation.T.astype(np.float64)
    polynomial = np.zeros_like(lags)
    polynomial[0] = 1
    error = lags[0].copy()
    for order in range(1, len(lags)):
        reflection = -np.einsum("if,if->f", polynomial[:order], lags[order:0:-1]) / error
        polynomial[1 : order + 1] += reflection * polynomial[order - 1 :: -1]
        error *= 1 - reflection**2
    return polynomial.T, error


def cepstrum(polynomial: np.ndarray, count: int) -> np.ndarray:
    """Cepstra 1 to `count` of the all-pole filter 1 / A(z)."""
    a = np.pad(polynomial, ((0, 0), (0, count))).T
    c = np.zeros((count + 1, len(polynomial)))
    for n in range(1, count + 1):
        c[n] = -a[n] - np.einsum("k,kf,kf->f", np.arange(1, n) / n, c[1:n], a[n - 1 : 0 : -1])
    return c[1:].T
