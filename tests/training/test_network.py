from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from hmmdigits.acoustic.network import Layout, inputs
from hmmdigits.features.settings import FrontEnd
from hmmdigits.training.network.clips import Clip, to_peak
from hmmdigits.training.network.descent import descend, gradients, untrained
from hmmdigits.training.network.material import Example, Material

FRONT_END = FrontEnd(rate=8000, sturdy=True, power=True, filters=16, subtract_mean=0.5)
SILENCE, OTHER = 2, 3


def hump(label, frames, rng):
    """Word 0 is loud in the low bands, and word 1 in the high ones."""
    shape = np.exp(-0.3 * (np.arange(16) - (3, 12)[label]) ** 2) + 1e-3
    return to_peak((shape * rng.gamma(8, size=(frames, 16))).astype(np.float32))


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    sizes = enumerate([31, 8, 50, 1, 24, 17])
    return [Example(hump(n % 2, size, rng), np.full(size, n % 2), ()) for n, size in sizes]


@pytest.fixture(scope="module")
def network(examples):
    return untrained(FRONT_END, cycle(examples).__next__, 4, SILENCE, 8, seed=0)


def test_gradients_equal_finite_differences(examples, network):
    rng = np.random.default_rng(1)
    weights, biases = (
        tuple(a + 0.1 * rng.standard_normal(a.shape) for a in arrays)
        for arrays in (network.weights, network.biases)
    )
    network = replace(network, weights=weights, biases=biases)
    lengths = np.array([len(e.labels) for e in examples])
    layout = Layout.of(lengths, network.gap)
    features = inputs(FRONT_END, np.concatenate([e.bands for e in examples]), lengths, layout)
    batch = features, layout, rng.integers(4, size=len(features))
    for array, slope in zip((*weights, *biases), gradients(network, *batch)[1], strict=True):
        step = 1e-7 * rng.standard_normal(array.shape)
        array += step
        above = gradients(network, *batch)[0]
        array -= 2 * step
        below = gradients(network, *batch)[0]
        array += step
        assert above - below == pytest.approx(2 * (slope * step).sum(), rel=1e-3)


def test_stretches_scored_together_do_not_affect_each_other(examples, network):
    together = network.band_scores(FRONT_END, [e.bands for e in examples])
    for example, scores in zip(examples, together, strict=True):
        (alone,) = network.band_scores(FRONT_END, [1000 * example.bands])
        assert alone.shape == (len(example.bands), 3)
        np.testing.assert_allclose(scores, alone, atol=1e-3)


def test_descent_learns_and_leaves_the_old_network_alone(examples, network):
    before = [array.copy() for array in network.weights]
    trained = descend(network, FRONT_END, cycle(examples).__next__, 60)
    fresh = [hump(label, 20, np.random.default_rng(2)) for label in (0, 1)]
    best = [scores[:, :2].argmax(axis=1) for scores in trained.band_scores(FRONT_END, fresh)]
    assert [set(own) for own in best] == [{0}, {1}]
    assert all(map(np.array_equal, before, network.weights))


def test_generated_examples_are_labelled_with_their_words():
    rng = np.random.default_rng(3)
    labels = [np.array([SILENCE] * 5 + [n] * 30 + [SILENCE] * 5) for n in (0, 1)]
    clips = [Clip(hump(n, 40, rng), labels[n], (str(n),), "a", 5, 35) for n in (0, 1)]
    material = Material(FRONT_END, SILENCE, OTHER, seed=0)
    material.use(clips)
    drawn = [material.draw() for _ in range(300)]
    for bands, own, words in drawn:
        assert bands.shape == (len(own), 16)
        assert bands.dtype == np.float32
        assert np.isfinite(bands).all() and bands.min() >= 0
        assert set(own) - {SILENCE, OTHER} == set(map(int, words))
    assert {0, 1, 2, 3} <= {len(example.words) for example in drawn}
    assert any(OTHER in example.labels for example in drawn)
