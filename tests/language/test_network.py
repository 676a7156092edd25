from graphlib import TopologicalSorter
from itertools import product
from math import inf
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmdigits.language.network import (
    accepts,
    excluding,
    isolated,
    linear,
    loop,
    renamed,
    repeated,
    sample,
    tidy,
)

SENTENCES = [words for length in range(5) for words in product("ab", repeat=length)]


@st.composite
def graphs(draw):
    """Any graph with a path from node 0 to its last; arcs between empty nodes are free."""
    nodes = draw(st.lists(st.sampled_from([None, None, "a", "b"]), min_size=1, max_size=8))
    node = st.integers(0, len(nodes) - 1)
    pairs = [*draw(st.lists(st.tuples(node, node), max_size=14)), (0, len(nodes) - 1)]
    return nodes, [
        (a, b, -draw(st.integers(0, 3)) if nodes[a] or nodes[b] else 0) for a, b in pairs
    ]


def score(nodes, arcs, words):
    """The best path that says `words`, by relaxing arcs until nothing changes."""
    best = {(-1, 0): 0}
    while True:
        before = dict(best)
        for (node, said), total in before.items():
            for a, b, weight in [(-1, 0, 0), *arcs]:
                if a == node and (nodes[b] is None or words[said : said + 1] == (nodes[b],)):
                    state = b, said + (nodes[b] is not None)
                    best[state] = max(best.get(state, -inf), total + weight)
        if best == before:
            return best.get((len(nodes) - 1, len(words)), -inf)


def check_invariants(network):
    end = len(network.nodes) - 1
    assert network.nodes[0] is network.nodes[end] is None
    forward, backward = {0}, {end}
    for _ in network.nodes:
        forward |= {b for a, b, _ in network.arcs if a in forward}
        backward |= {a for a, b, _ in network.arcs if b in backward}
    assert forward == backward == set(range(end + 1))
    empty = TopologicalSorter()
    for a, b, _ in network.arcs:
        assert b != 0
        assert a != end
        if network.nodes[a] is network.nodes[b] is None:
            empty.add(b, a)
    empty.prepare()  # Raises on a cycle.


@settings(max_examples=200)
@given(graphs())
def test_tidy_keeps_every_sentence_and_its_score(graph):
    nodes, arcs = graph
    network = tidy(nodes, arcs, 0, len(nodes) - 1)
    check_invariants(network)
    for words in SENTENCES:
        expected = score(nodes, arcs, words)
        assert score(network.nodes, network.arcs, words) == expected
        assert accepts(network, words) == (expected > -inf)
    assert accepts(network, sample(network, Random(0)))


def test_tidy_needs_a_path():
    with pytest.raises(ValueError, match="no path"):
        tidy(["a", "b"], [(1, 0, 0.0)], 0, 1)


def test_tidy_drops_a_long_chain_of_empty_nodes():
    nodes = [None] * 5000 + ["a"]
    assert tidy(nodes, [(n, n + 1, 0.0) for n in range(5000)], 0, 5000) == linear(["a"])


@given(graphs(), st.sets(st.sampled_from(SENTENCES[:7])), st.sampled_from(["b", "a", None]))
def test_excluding_removes_just_those_sentences(graph, removed, b_counts_as):
    nodes, arcs = graph
    spoken = {"a": "a", "b": b_counts_as}.get
    rest = excluding(tidy(nodes, arcs, 0, len(nodes) - 1), removed, spoken)
    if rest:
        check_invariants(rest)
    for words in SENTENCES:
        gone = tuple(filter(None, map(spoken, words))) in removed
        found = score(rest.nodes, rest.arcs, words) if rest else -inf
        assert found == (-inf if gone else score(nodes, arcs, words))


def test_excluding_everything_leaves_nothing():
    assert excluding(isolated("ab"), [["a"], ["b"]], str) is None


@pytest.mark.parametrize(
    ("network", "lengths"),
    [
        (isolated("ab"), {1}),
        (repeated("ab", 3), {3}),
        (loop("ab"), {1, 2, 3, 4}),
        (renamed(loop("xyz"), {"x": "a", "y": "b"}.get), {0, 1, 2, 3, 4}),
    ],
)
def test_generic_networks(network, lengths):
    check_invariants(network)
    assert [s for s in SENTENCES if accepts(network, s)] == [
        s for s in SENTENCES if len(s) in lengths
    ]


def test_arcs_grow_in_step_with_words():
    words = [f"w{n}" for n in range(1000)]
    assert len(loop(words).arcs) < 2010
    assert len(excluding(loop(words), [["w1", "w2"]], str).arcs) < 6000
