import numpy as np
import pytest
from scipy.special import softmax

from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.language.lexicon import Pronunciation
from hmmdigits.language.network import linear
from hmmdigits.search import tiles
from hmmdigits.search.forward_backward import forward_backward
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.training import flat, update
from hmmdigits.training.mixtures import split
from hmmdigits.training.statistics import Statistics, accumulate
from tests.search.tasks import Task, hmm_set, hmmlearn_twin, random_task


def gather(hmms, graph, recordings):
    statistics, frames = Statistics.zeros(hmms), np.concatenate(recordings, dtype=np.float32)
    accumulate(statistics, hmms, JoinedGraphs([graph]), frames, [(0, len(r)) for r in recordings])
    return statistics


def draw(rng, hmms):
    """One recording from the only unit."""
    matrix, mixtures = hmms.transitions[0], hmms.mixtures
    frames, row = [], 0
    while (row := matrix[row].cumsum().searchsorted(rng.random())) < len(matrix) - 1:
        chosen = row - 1, mixtures.weights[row - 1].cumsum().searchsorted(rng.random())
        frames.append(rng.normal(mixtures.means[chosen], np.sqrt(mixtures.variances[chosen])))
    return np.array(frames)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("lengths", [[100, 60, 140], [2500]])
def test_one_pass_equals_hmmlearns(lengths):
    rng = np.random.default_rng(0)
    task, twin, _ = hmmlearn_twin(rng)
    twin._init = lambda *_: None  # It would run k-means, slowly, and discard the result.
    recordings = [rng.normal(0, 2, (n, 3)) for n in lengths]
    ours = update.reestimate(task.hmms, gather(task.hmms, task.decoder().graph, recordings))
    twin.fit(np.concatenate(recordings), lengths)
    moves = ours.transitions[0][1:-1, 1:-1]
    np.testing.assert_allclose(moves / moves.sum(axis=1, keepdims=True), twin.transmat_, atol=1e-3)
    np.testing.assert_allclose(ours.transitions[0][0, 1:-1], twin.startprob_, atol=1e-3)
    np.testing.assert_allclose(ours.mixtures.weights, twin.weights_, atol=1e-3)
    np.testing.assert_allclose(ours.mixtures.means, twin.means_, atol=1e-3)
    # hmmlearn measures the spread about the means from before the pass.
    moved = (ours.mixtures.means - task.hmms.mixtures.means) ** 2
    np.testing.assert_allclose(ours.mixtures.variances + moved, twin.covars_, atol=2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_likelihood_never_falls(seed):
    rng = np.random.default_rng(seed)
    task = random_task(rng)
    task.network = linear("xzy")
    hmms, graph = task.hmms, task.decoder().graph
    recordings = [rng.normal(rng.normal(0, 1, 3), 1.5, (n, 3)) for n in rng.integers(12, 40, 12)]
    curve = []
    for _ in range(12):
        statistics = gather(hmms, graph, recordings)
        assert statistics.frames == sum(map(len, recordings))
        curve.append(statistics.log_likelihood / statistics.frames)
        hmms = update.reestimate(hmms, statistics)
    assert np.diff(curve).min() > -1e-4
    assert curve[-1] > curve[0] + 0.1
    for old, new in zip(task.hmms.transitions, hmms.transitions, strict=True):
        assert new[:-1].sum(axis=1) == pytest.approx(1)
        assert np.array_equal(old > 0, new > 0)


def test_a_model_that_is_sampled_from_is_recovered_from_a_flat_start():
    rng = np.random.default_rng(0)
    means = np.array([[[-8, -2], [-8, 2]], [[0, -3], [0, 2]], [[8, -2], [8, 3]]], float)
    weights = np.array([[0.3, 0.7], [0.5, 0.5], [0.6, 0.4]])
    matrix = flat.left_to_right(3)
    matrix[1, 1:3], matrix[2, 2:4], matrix[3, 3:5] = (0.8, 0.2), (0.7, 0.3), (0.9, 0.1)
    true = hmm_set(Mixtures(weights, means, rng.uniform(0.3, 1, means.shape)), a=matrix)
    recordings = [draw(rng, true) for _ in range(800)]

    totals = flat.moments(np.concatenate(recordings))
    hmms = flat.flat_start({"a": 3}, totals, totals, np.full(2, 1e-3))
    graph = Task(hmms, {"x": (Pronunciation(("a",)),)}, linear("x")).decoder().graph
    for number in range(70):
        if number == 10:
            hmms = hmm_set(split(hmms.mixtures.take(np.arange(3)), 2), a=hmms.transitions[0])
        hmms = update.reestimate(hmms, gather(hmms, graph, recordings))

    found, order = hmms.mixtures, (np.arange(3)[:, None], hmms.mixtures.means[..., 1].argsort())
    np.testing.assert_allclose(hmms.transitions[0], matrix, atol=0.03)
    np.testing.assert_allclose(found.weights[order], weights, atol=0.03)
    np.testing.assert_allclose(found.means[order], means, atol=0.1)
    np.testing.assert_allclose(found.variances[order], true.mixtures.variances, rtol=0.15)


def test_statistics_add_and_a_recording_with_no_path_adds_nothing():
    rng = np.random.default_rng(3)
    task = random_task(rng)
    graph = task.decoder(linear("xyx")).graph
    recordings = [rng.normal(0, 2, (n, 3)) for n in (20, 700, 900, 30)]
    total = gather(task.hmms, graph, recordings[:1])
    total += gather(task.hmms, graph, recordings[1:])
    whole = gather(task.hmms, graph, [np.zeros((1, 3)), *recordings])
    assert total.frames == whole.frames == 1650
    assert total.log_likelihood == pytest.approx(whole.log_likelihood)
    np.testing.assert_allclose(total.sums, whole.sums, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(total.transitions, whole.transitions, rtol=1e-4, atol=1e-3)
    assert update.occupancy(task.hmms, whole).sum() == pytest.approx(1650, abs=0.1)


@pytest.mark.parametrize("room", [0, 2**24])
@pytest.mark.parametrize("seed", range(5))
def test_joined_graphs_with_lazy_scores_give_the_sums_of_each_with_all(seed, room, monkeypatch):
    monkeypatch.setattr(tiles, "_KEPT_BYTES", room)
    rng = np.random.default_rng(seed)
    task, recordings = random_task(rng), [(2, 170), (0, 9), (1, 1), (1, 45), (3, 20), (2, 33)]
    networks = task.network, linear("xyx"), linear("zyxy" * 5), linear("")
    graphs, mixtures = [task.decoder(own).graph for own in networks], task.hmms.mixtures
    parts = [rng.normal(0, 4, (length, 3)).astype("f") for _, length in recordings]
    found, expected = Statistics.zeros(task.hmms), Statistics.zeros(task.hmms)
    totals = accumulate(found, task.hmms, JoinedGraphs(graphs), np.concatenate(parts), recordings)
    for (number, length), frames, total in zip(recordings, parts, totals, strict=True):
        graph, expanded = graphs[number], mixtures.expand(frames)
        scores = mixtures.scores(frames, used := graph.used_states[0])
        own = forward_backward(graph, graph.log_weights(task.hmms), scores, [length])
        assert total == pytest.approx(own.log_likelihoods[0], abs=1e-3)
        np.add.at(expected.transitions, graph.slots, own.arc_counts)
        for state, occupancy in zip(used, own.occupancy.T, strict=True):
            shares = softmax(mixtures.component_scores(expanded, state), axis=1)
            expected.sums[state] += (occupancy * shares.T) @ expanded
    np.testing.assert_allclose(found.transitions, expected.transitions, atol=1e-3)
    np.testing.assert_allclose(found.sums, expected.sums, rtol=1e-3, atol=0.02)


def test_variances_stop_at_the_floor_and_unseen_states_stay_as_they_were():
    task = random_task(np.random.default_rng(0))
    graph = task.decoder(linear("z")).graph
    old, (heard,) = task.hmms.mixtures, task.hmms.units["t"].states
    new = update.reestimate(task.hmms, gather(task.hmms, graph, [np.ones((1, 3))] * 9)).mixtures
    assert new.variances[heard][new.weights[heard] > 0] == pytest.approx(0.05)
    others = list(task.hmms.units["a"].states)
    assert np.array_equal(new.means[others], old.means[others])
    assert np.allclose(new.weights[others], old.weights[others])
