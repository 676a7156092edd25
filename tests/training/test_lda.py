import numpy as np
import scipy.linalg

from hmmdigits.training import kmeans
from hmmdigits.training.lda import Scatter, discriminants


def test_statistics_add_and_give_the_longhand_eigenproblem():
    rng, labels = np.random.default_rng(0), np.arange(600) % 4
    rows = rng.normal(size=(4, 6))[labels] + rng.normal(size=(600, 6)) @ rng.normal(size=(6, 6))
    scatter = Scatter.of(rows[:250], labels[:250], 5) + Scatter.of(rows[250:], labels[250:], 5)
    scatter += Scatter.of(rows, np.full(600, -1), 5)
    means = rows.reshape(150, 4, 6).mean(axis=0)
    within, between = np.cov((rows - means[labels]).T, ddof=0), np.cov(means.T)
    np.testing.assert_allclose(scatter.means, [*means, np.zeros(6)], atol=1e-5)
    np.testing.assert_allclose(scatter.within / 600, within, atol=1e-4)
    ratios, axes = scipy.linalg.eigh(between, within)
    found = discriminants(within, between, 2)
    np.testing.assert_allclose(np.abs(found[0]), np.abs(axes[:, :-3:-1]), atol=1e-6)
    np.testing.assert_allclose(found[1], ratios[:-3:-1])


def test_a_weight_counts_as_so_many_copies_of_the_rows():
    rows, labels = np.random.default_rng(0).normal(size=(9, 3)), np.arange(9) % 3
    once, thrice = Scatter.of(rows, labels, 4), Scatter.of(rows.repeat(3, 0), labels.repeat(3), 4)
    np.testing.assert_allclose((once * 3).within, thrice.within, atol=1e-5)
    np.testing.assert_allclose((once * 0.1).means, once.means)  # Though each count is under 1.


def test_centres_are_the_means_of_the_points_nearest_to_them():
    rng = np.random.default_rng(0)
    points = (5 * np.eye(3)[np.arange(300) % 3] + rng.normal(0, 0.3, (300, 3))).astype("f")
    found = kmeans.centres(points, 12)
    assert np.linalg.norm(found[:, None] - 5 * np.eye(3), axis=2).min(axis=0).max() < 0.6
    assert len(kmeans.centres(points[:5], 12)) == 5
    assert len(kmeans.centres(points[:0], 12)) == 0
