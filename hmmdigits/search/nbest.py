"""The N best distinct sentences, exactly, in time that grows in step with the recording.

Every node of the graph keeps its N best tokens, each with another history of words. A history is
a number: 0 for no words, and otherwise its place in a hash table of (history, word) keys.
"""

from collections.abc import Callable, Hashable, Iterator

import numpy as np

from hmmdigits.base.jit import inlined
from hmmdigits.base.machine_code import bare_kernel
from hmmdigits.language.network import WordNetwork, saying
from hmmdigits.search.path import Path
from hmmdigits.search.viterbi import WeightedGraph

_BEAMS = (200.0, 1000.0, 5000.0, np.inf)  # For timing a sentence. The first nearly always does.
_ROUNDING = 1e-3  # Two searches add up one path's score in different orders.
_SCATTER = 40_503  # Odd, so that near keys get distant places in a table of a power of two.
_FREE = -1  # Marks a place in that table with no key, since no key is -1.
# The table's first size goes by the tokens of each frame, up to some megabytes. If it gets half
# full, the search starts again with a larger one.
_PLACES_A_TOKEN, _FIRST_PLACES = 8, 2**18


@inlined
def _place_of(key: int, keys: np.ndarray) -> int:
    """Where the table has a key, or else room for it."""
    place = key * _SCATTER % len(keys)
    while keys[place] != key and keys[place] != _FREE:
        place = (place + 1) % len(keys)
    return place


@bare_kernel
def _pass_tokens(
    arcs: tuple[np.ndarray, ...],
    states: np.ndarray,
    scores: np.ndarray,
    words: int,
    tokens: tuple[np.ndarray, ...],
    table: tuple[np.ndarray, ...],
    taken: np.ndarray,
) -> None:
    """Fill in two rows of `tokens`, in turn. It stops if the table's `room` runs out.

    `taken` counts the tokens of its source that each arc has offered.
    """
    (first_arcs, sources, weights, arc_words), (values, histories) = arcs, tokens
    keys, last_seen, room = table
    nodes, start, count = len(first_arcs) - 1, len(states), values.shape[2] - 1
    values[0, start, 0] = 0.0
    for t in range(len(scores) + 1):
        now = t % 2
        for node in range(0 if t else start + 1, nodes):
            row = 1 - now if node < start else now
            earned = np.float64(scores[t - 1, states[node]]) if node < start else 0.0
            first, end, visit = first_arcs[node], first_arcs[node + 1], t * nodes + node
            # Inside a word, a node's two arcs mostly bring the same histories in the same order.
            if end - first == 2 and arc_words[first] < 0 and arc_words[first + 1] < 0:
                a, b, alike = sources[first], sources[first + 1], True
                from_a, from_b = weights[first], weights[first + 1]
                for n in range(count):
                    best = max(values[row, a, n] + from_a, values[row, b, n] + from_b)
                    history = histories[row, a, n]
                    values[now, node, n], histories[now, node, n] = best + earned, history
                    alike &= history == histories[row, b, n]
                if alike:
                    continue
            for arc in range(first, end):
                taken[arc] = 0
            kept = 0
            while kept < count:
                best, chosen = -np.inf, -1
                for arc in range(first, end):
                    value = values[row, sources[arc], taken[arc]] + weights[arc]
                    if value > best:
                        best, chosen = value, arc
                if chosen < 0:
                    break
                history = histories[row, sources[chosen], taken[chosen]]
                taken[chosen] += 1
                if arc_words[chosen] >= 0:
                    key = history * words + arc_words[chosen]
                    history = _place_of(key, keys)
                    room[0] -= keys[history] == _FREE
                    keys[history] = key
                    if not room[0]:
                        return
                if last_seen[history] != visit:
                    last_seen[history] = visit
                    values[now, node, kept], histories[now, node, kept] = best + earned, history
                    kept += 1
            for n in range(kept, count):
                values[now, node, n] = -np.inf


def _best_tokens(
    weighted: WeightedGraph, arc_words: np.ndarray, words: int, scores: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scores and histories of the end node's tokens, and each history's key."""
    graph, wanted = weighted.graph, min(_PLACES_A_TOKEN * len(scores) * count, _FIRST_PLACES)
    size = 2 << wanted.bit_length()
    arcs = graph.first_arcs.astype(np.intp), graph.sources, weighted.log_weights, arc_words
    while True:
        values = np.full((2, graph.nodes, count + 1), -np.inf)  # Best first, to minus infinity.
        histories, taken = np.zeros(values.shape, np.int64), np.zeros(len(arc_words), np.int64)
        keys, last_seen, room = np.full(size, _FREE), np.full(size, -1), np.array([size // 2])
        keys[0] = _FREE - 1  # The place of the history with no words.
        _pass_tokens.sized(len(scores) * len(graph.sources) * count)(
            arcs, graph.states, scores, words, (values, histories), (keys, last_seen, room), taken
        )
        if room[0]:
            return values[len(scores) % 2, -1], histories[len(scores) % 2, -1], keys
        size *= 4


def alternatives(
    network: WordNetwork,
    compile: Callable[[WordNetwork], WeightedGraph],
    scores: np.ndarray,
    spoken: Callable[[str], Hashable | None],
    count: int,
) -> Iterator[Path]:
    """Up to `count` paths through (frames, states) scores, best first.

    `spoken` says what a word counts as; None if it does not count.
    """
    numbers: dict[Hashable, int] = {}
    meanings = {
        word: numbers.setdefault(meaning, len(numbers))
        for word in network.words
        if (meaning := spoken(word)) is not None
    }
    weighted = compile(network)
    graph, scores = weighted.graph, np.require(scores, np.float32, ("C", "W"))
    # The last is for label -1, which begins no word.
    entry_words = np.array([*(meanings.get(entry.word or "", -1) for entry in graph.entries), -1])
    arc_words = entry_words[graph.labels]
    values, histories, keys = _best_tokens(weighted, arc_words, len(numbers), scores, count)
    for value, history in zip(values[: values.argmin()], histories.tolist(), strict=False):
        sentence = []
        while history:
            history, word = divmod(int(keys[history]), len(numbers))
            sentence.append(word)
        own = compile(saying(network, sentence[::-1], meanings))
        paths = (own.best_path(scores, beam) for beam in _BEAMS)
        yield next(path for path in paths if path and path.score > value - _ROUNDING)
