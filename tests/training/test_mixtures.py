from dataclasses import replace

import numpy as np
import pytest

from hmmdigits.training.mixtures import split
from tests.search.tasks import random_mixtures


def test_states_grow_to_their_sizes_and_keep_their_means():
    old = random_mixtures(np.random.default_rng(0), 4, components=3)
    new = split(old, np.array([1, 3, 4, 9]))
    assert (new.weights > 0).sum(axis=1).tolist() == [3, 3, 4, 9]
    assert new.weights.sum(axis=1) == pytest.approx(1)
    before, after = (np.einsum("sm,smd->sd", m.weights, m.means) for m in (old, new))
    np.testing.assert_allclose(after, before)


def test_the_heaviest_is_split_into_an_unused_place():
    old = random_mixtures(np.random.default_rng(0), 1, components=3)
    new = split(replace(old, weights=np.array([[0.2, 0, 0.8]])), 3)
    assert new.weights.tolist() == [[0.2, 0.4, 0.4]]
    np.testing.assert_allclose(new.means[0, 2] - new.means[0, 1], 0.4 * old.variances[0, 2] ** 0.5)
