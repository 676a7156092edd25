import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmdigits.scoring.roc import accept_rate_at, equal_error_rate, error_curve

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=12)


@given(scores, scores)
def test_the_curve_counts_each_threshold(genuine, impostor):
    for threshold, accepts, rejects in zip(*error_curve(genuine, impostor), strict=True):
        assert accepts == np.mean(np.array(impostor) >= threshold)
        assert rejects == np.mean(np.array(genuine) < threshold)


def test_two_gaussians_give_their_known_rates():
    impostor, genuine = np.random.default_rng(0).normal([[0], [2]], 1, (2, 50_000))
    assert equal_error_rate(genuine, impostor) == pytest.approx(0.1587, abs=0.004)
    assert accept_rate_at(genuine, impostor, 0.0228) == pytest.approx(0.5, abs=0.015)


def test_the_extremes():
    assert equal_error_rate([2, 3], [0, 1]) == 0
    assert equal_error_rate([1, 1], [1]) == 0.5
    assert equal_error_rate([0], [1]) == 1
    with pytest.raises(ValueError, match="both kinds"):
        error_curve([], [1])
