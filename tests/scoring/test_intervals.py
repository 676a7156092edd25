import numpy as np
import pytest

from hmmdigits.scoring.counts import Counts
from hmmdigits.scoring.intervals import error_interval


def test_the_interval_is_the_normal_one_for_many_speakers():
    errors = np.random.default_rng(3).integers(0, 30, 200)
    speakers = [Counts(hits=100 - int(n), substitutions=int(n)) for n in errors]
    half = 1.96 * errors.std() / np.sqrt(200)
    expected = (errors.mean() - half, errors.mean() + half)
    assert error_interval(speakers) == pytest.approx(expected, abs=0.08)
    assert error_interval(speakers) == error_interval(speakers)


def test_speakers_are_resampled_and_not_words():
    assert error_interval([Counts(hits=1000), Counts(hits=500, deletions=500)]) == (0, 50)
