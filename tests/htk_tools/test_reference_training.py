"""Training's steps, started from HTK's models, arrive at HTK's results."""

from dataclasses import replace

import numpy as np
import pytest

from hmmdigits.htk.feature_file import read_features
from hmmdigits.htk.mlf import read_mlf
from hmmdigits.htk.model_list import read_model_list, split_triphone
from hmmdigits.htk.models import read_models
from hmmdigits.htk.script import read_script
from hmmdigits.language.lexicon import Pronunciation
from hmmdigits.language.network import linear
from hmmdigits.language.questions import read_questions
from hmmdigits.search.graph import Compiler
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.training.mixtures import split
from hmmdigits.training.statistics import Statistics, accumulate
from hmmdigits.training.tying import tie
from hmmdigits.training.update import reestimate


def load(path, model_list):
    hmms = read_models([path]).hmms
    return replace(hmms, units={a: hmms.units[b] for a, b in read_model_list(model_list).items()})


def assert_same_states(ours, theirs, means, variances, weights):
    """Dead components are skipped; means are compared in standard deviations."""
    for a, b in zip(ours, theirs, strict=True):
        alive = b.weights > 0
        assert np.array_equal(a.weights > 0, alive)
        assert abs(a.weights - b.weights).max() < weights
        assert (abs(a.means - b.means) / np.sqrt(b.variances))[alive].max() < means
        assert abs(a.variances / b.variances - 1)[alive].max() < variances


def states(hmms, names):
    return [hmms.mixtures.take(list(hmms.units[name].states)) for name in names]


@pytest.mark.parametrize(
    ("name", "labels", "model_list", "log_probability"),
    [
        ("flat", "mono.mlf", "mono.list", -81.97218),
        ("mix1", "tri.mlf", "tiedlist", -74.99018),
        ("mix2", "tri.mlf", "tiedlist", -73.84231),
    ],
)
def test_one_pass_is_herests(reference, name, labels, model_list, log_probability):
    reference("training")
    hmms, mlf = load(f"{name}.mmf", model_list), read_mlf(labels)
    statistics = Statistics.zeros(hmms)
    for line in read_script("files.scp"):
        lexicon = {"all": (Pronunciation(mlf.find(line.source).words),)}
        graph = Compiler(hmms, lexicon).compile(linear(["all"]), pause=())
        frames = read_features(line.source).frames
        accumulate(statistics, hmms, JoinedGraphs([graph]), frames, [(0, len(frames))])
    assert statistics.frames == 2011
    rounding = 5e-6  # HERest prints five decimals.
    assert statistics.log_likelihood / 2011 == pytest.approx(log_probability, abs=2e-5 + rounding)
    ours, theirs = reestimate(hmms, statistics), load(f"out/{name}.mmf", model_list)
    means = 1.2e-3 if name == "flat" else 1e-3  # One mean of the flat models is 1.1e-3 out.
    assert_same_states(states(ours, hmms.units), states(theirs, hmms.units), means, 0.01, 2e-4)
    for unit in hmms.units:
        a, b = (found.transitions[found.units[unit].transitions] for found in (ours, theirs))
        assert abs(a - b).max() < 2e-4


@pytest.mark.parametrize(("name", "size"), [("mix1", 2), ("mix2", 5), ("skewed", 5)])
def test_splitting_is_mus(reference, name, size):
    reference("training")
    hmms, theirs = (read_models([f]).hmms for f in (f"{name}.mmf", f"out/{name}.split{size}.mmf"))
    ours = replace(hmms, mixtures=split(hmms.mixtures, size))
    assert_same_states(states(ours, hmms.units), states(theirs, hmms.units), 1e-4, 1e-5, 1e-6)


def test_tying_is_tbs(reference):
    folder = reference("training/tying")
    hmms, theirs = read_models(["untied.mmf"]).hmms, load("tied.mmf", "tiedlist")
    occupancy = np.zeros(len(hmms.mixtures))
    for _, name, _, *counts in map(str.split, (folder / "stats").read_text().splitlines()):
        occupancy[list(hmms.units[name.strip('"')].states)] = list(map(float, counts))
    names = sorted(hmms.units.keys() - {"sil", "sp"})
    ours = tie(hmms, occupancy, map(split_triphone, names), read_questions("tie.hed"), 350, 100)
    assert sum(len(trees.roots) for trees in ours.trees.values()) == 57
    contexts = zip(names, map(split_triphone, names), strict=True)
    ours = replace(ours, units={name: ours.trees[p].unit(a, b) for name, (a, p, b) in contexts})
    mine, expected = ([s for n in names for s in m.units[n].states] for m in (ours, theirs))
    assert len(set(zip(mine, expected, strict=True))) == len(set(mine)) == len(set(expected))
    assert_same_states(states(ours, names), states(theirs, names), 1e-4, 1e-4, 1e-6)
