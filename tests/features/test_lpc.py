import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from hmmdigits.features import lpc


def lags_of(order, seed, radius=0.98, frames=4):
    rng = np.random.default_rng(seed)
    poles = radius * np.exp(1j * rng.uniform(0, np.pi, 3))
    signals = lfilter([1], np.poly([*poles, *poles.conj()]), rng.normal(size=(frames, 400)))
    lags = np.array(
        [np.correlate(x, x, "full")[399:][: order + 1] for x in signals * np.hamming(400)]
    )
    lags[:, 0] *= 1 + 1e-6
    return lags


def by_root_finding(polynomial):
    a = np.append(polynomial, 0)
    angles = np.angle(np.concatenate([np.roots(a + a[::-1]), np.roots(a - a[::-1])]))
    return np.sort(angles[(angles > 1e-7) & (angles < np.pi - 1e-7)])


@given(st.integers(1, 59), st.integers(0, 1000), st.sampled_from([0.5, 0.98, 0.9999]))
def test_line_frequencies_are_the_roots_of_the_sum_and_difference(order, seed, radius):
    lags = lags_of(order, seed, radius)
    found = lpc.line_frequencies(lags)
    expected = [by_root_finding([1, *-solve_toeplitz(r[:-1], r[1:])]) for r in lags]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)
    assert (np.diff(found, prepend=0, append=np.pi) > 0).all()


@pytest.mark.parametrize("order", [1, 2, 12, 59])
def test_white_noise_spreads_them_evenly(order):
    found = lpc.line_frequencies(np.eye(1, order + 1))
    np.testing.assert_allclose(found[0], np.pi * np.arange(1, order + 1) / (order + 1), atol=1e-10)


def test_blocks_do_not_show():
    lags = lags_of(4, 0, frames=3)
    many = lpc.line_frequencies(np.tile(lags, (700, 1)))
    np.testing.assert_allclose(many, np.tile(lpc.line_frequencies(lags), (700, 1)), atol=1e-12)


def test_the_predictor_solves_the_normal_equations():
    lags = lags_of(12, 1, 0.9)
    polynomials, errors = lpc.predictor(lags)
    for r, polynomial, error in zip(lags, polynomials, errors, strict=True):
        np.testing.assert_allclose(polynomial[1:], -solve_toeplitz(r[:-1], r[1:]), atol=1e-7)
        assert error == pytest.approx(polynomial @ r)


def test_the_cepstrum_is_that_of_the_filter():
    polynomial = np.poly([0.5, 0.3 + 0.6j, 0.3 - 0.6j])
    expected = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(polynomial, 1024))))[1:9]
    np.testing.assert_allclose(lpc.cepstrum(polynomial[None], 8)[0], expected, atol=1e-9)
