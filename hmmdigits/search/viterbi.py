"""Viterbi: the best path through a graph, fed with frames in pieces of any size.

The forward pass stores scores only; the way back is found by comparing a node's incoming arcs
again. Old rows are replaced by the few paths through them that still matter, so memory grows with
the length of a path and not with the size of the graph.
"""

from typing import NamedTuple

import numpy as np

from hmmdigits.base.jit import each, inlined, uncompiled
from hmmdigits.base.machine_code import Fixed, bare_kernel
from hmmdigits.search.graph import Graph
from hmmdigits.search.path import Path

_PIECE_CELLS = 2**20  # Stored values: 8 MB at a time,
_HELD_CELLS = 2**22  # and 32 MB before old rows are replaced by paths.
# A transcript of more nodes than this gets a beam, wide enough to cross a wrong word.
_EXACT_NODES, _ALIGNMENT_BEAM = 600, 1000.0
_LAG_FRAMES = 150  # By this far back, the paths to the live nodes have mostly merged.
_ARCS_A_FRAME, _SPARE_ARCS = 2, 16  # Room for most paths; a longer one is traced in parts.
_LOW, _HIGH, _EMPTY_LOW, _EMPTY_HIGH, _OFFSET = range(5)  # A span, as trellis.py lays it out.


def _follow_at_once(
    arcs: tuple[np.ndarray, ...], low: int, high: int, row: np.ndarray, into: np.ndarray
) -> None:
    """As `_follow`. Empty nodes lead to one another, so it goes on until none rises."""
    sources, targets, weights = (own[arcs[0][low] : arcs[0][high]] for own in arcs[1:])
    places = targets.astype(np.intp) - low
    while ((offers := row.take(sources) + weights) > into[places]).any():
        np.maximum.at(into, places, offers)


@uncompiled(_follow_at_once)
def _follow(
    arcs: tuple[np.ndarray, ...], low: int, high: int, row: np.ndarray, into: np.ndarray
) -> None:
    """Raise `into`, which holds the nodes `low` up to `high`, by their arcs from `row`."""
    firsts, sources, targets, weights = arcs
    for arc in range(firsts[low], firsts[high]):
        at = np.uintp(targets[arc] - low)
        into[at] = max(into[at], row[sources[arc]] + weights[arc])


@bare_kernel
def _advance(
    forward: tuple[np.ndarray, ...],
    scores: np.ndarray,
    beams: np.ndarray,
    padded: np.ndarray,
    span: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
) -> None:
    """Take the row `padded[1:]`, with windows `span`, through more frames. `beams` holds one."""
    (stay, step), others, (states, reach) = forward[:2], forward[2:6], forward[6:]
    row, start, beam = padded[1:], len(states), beams[0]
    low, high, empty_low, empty_high = span[0], span[1], span[2], span[3]
    used = 0
    for t in range(len(scores) + 1):
        if t and (low < high or empty_low == start):
            first, last = (low, high - 1) if low < high else (start, start)
            next_low = reach[first, 0]
            size = max(0, reach[last, 1] - next_low)
            fresh, frame = values[used : used + size], scores[t - 1]
            same, before = row[next_low : next_low + size], padded[next_low : next_low + size]
            stays, steps = stay[next_low : next_low + size], step[next_low : next_low + size]
            for n in each(size):
                fresh[n] = np.maximum(same[n] + stays[n], before[n] + steps[n])
            _follow(others, next_low, next_low + size, row, fresh)
            old, old_empty = row[low:high], row[empty_low:empty_high]
            for n in each(high - low):
                old[n] = -np.inf
            for n in each(empty_high - empty_low):
                old_empty[n] = -np.inf
            own = states[next_low : next_low + size]
            for n in each(size):
                same[n] = fresh[n] + frame[own[n]]
            low, high = next_low, next_low + size
            if beam < np.inf:
                floor = -np.inf
                for n in range(size):
                    floor = max(floor, same[n] - beam)
                for n in range(size):
                    same[n] = same[n] if same[n] >= floor else -np.inf
            while low < high and row[low] == -np.inf:
                low += 1
            while low < high and row[high - 1] == -np.inf:
                high -= 1
            empty_low = reach[low, 2] if low < high else len(row)
            empty_high = max(empty_low, reach[high - 1, 3]) if low < high else len(row)
        _follow(others, empty_low, empty_high, row, row[empty_low:])
        spans[t, _LOW], spans[t, _HIGH], spans[t, _OFFSET] = low, high, used
        spans[t, _EMPTY_LOW], spans[t, _EMPTY_HIGH] = empty_low, empty_high
        for begin, end in ((low, high), (empty_low, empty_high)):
            kept, window = values[used : used + end - begin], row[begin:end]
            for n in each(end - begin):
                kept[n] = window[n]
            used += end - begin


@inlined
def _best_arc(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
    row: int,
    node: int,
) -> int:
    low, high, offset = spans[row, _LOW], spans[row, _HIGH], spans[row, _OFFSET]
    empty_low, empty_high = spans[row, _EMPTY_LOW], spans[row, _EMPTY_HIGH]
    best, chosen = -np.inf, first_arcs[node]  # Unsigned: numba makes a float of mixed kinds.
    for arc in range(first_arcs[node], first_arcs[node + 1]):
        source = sources[arc]
        if low <= source < high:
            at = offset + source - low
        elif empty_low <= source < empty_high:
            at = offset + high - low + source - empty_low
        else:
            continue
        if values[at] + weights[arc] > best:
            best, chosen = values[at] + weights[arc], arc
    return chosen


@bare_kernel
def _trace(
    backward: tuple[np.ndarray, ...],
    scores: np.ndarray,
    values: np.ndarray,
    spans: np.ndarray,
    place: np.ndarray,
    arcs: np.ndarray,
    emissions: np.ndarray,
) -> None:
    """Go back from `place` (node, row, free arcs) to row 0, or until no arc is free.

    It fills in `arcs` from their end, and each frame's score.
    """
    first_arcs, sources, weights, states = backward
    start, node, row, free = len(states), place[0], place[1], place[2]
    while free and (row or node > start):
        if node < start:
            row -= 1
            emissions[row] = scores[row, states[node]]
        free -= 1
        arcs[free] = _best_arc(first_arcs, sources, weights, values, spans, row, node)
        node = int(sources[arcs[free]])
    place[0], place[1], place[2] = node, row, free


@bare_kernel
def _find_ancestors(
    backward: tuple[np.ndarray, ...],
    values: np.ndarray,
    spans: np.ndarray,
    nodes: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Set `seen` to 0 at the ancestors in row 0 of `nodes` in the last row, which it overwrites."""
    first_arcs, sources, weights, states = backward
    start, count = len(states), len(nodes)
    for row in range(len(spans) - 1, -1, -1):
        kept = 0
        for n in range(count):
            node = nodes[n]
            while node > start:
                node = sources[_best_arc(first_arcs, sources, weights, values, spans, row, node)]
            if seen[node] != row:
                seen[node] = row
                if row:
                    arc = _best_arc(first_arcs, sources, weights, values, spans, row - 1, node)
                    node = sources[arc]
                nodes[kept] = node
                kept += 1
        count = kept


class _Rows(NamedTuple):
    scores: np.ndarray
    values: np.ndarray
    spans: np.ndarray


class _Trail(NamedTuple):
    """A path through one piece, after the trail through the pieces before."""

    before: "_Trail | None"
    arcs: np.ndarray
    emissions: np.ndarray


def _forwards(parts: list[np.ndarray]) -> np.ndarray:
    """Join the parts of a path, which were found from its end."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts[::-1])


class WeightedGraph:
    """A graph with its arc weights, ready to be searched any number of times."""

    def __init__(self, graph: Graph, log_weights: np.ndarray) -> None:
        self.graph, self.log_weights = graph, log_weights
        lanes = graph.in_lanes(log_weights, -np.inf)
        self.forward = Fixed((*lanes, graph.states, graph.surveyed[0]))
        self.backward = Fixed((graph.first_arcs, graph.sources, log_weights, graph.states))
        self.steps_a_frame = 15 + (len(lanes[-1]) + graph.nodes) // 200
        # Before the first frame: the row, after one place of padding, and its windows.
        self.first_row = np.full(graph.nodes + 1, -np.inf)
        self.first_row[1 + graph.emitting] = 0.0
        self.first_span = np.array([0, 0, graph.emitting, graph.nodes, 0])

    @property
    def alignment_beam(self) -> float:
        """For the graph of a transcript: no beam, unless it is so long that one is needed."""
        return np.inf if self.graph.nodes <= _EXACT_NODES else _ALIGNMENT_BEAM

    def best_path(self, scores: np.ndarray, beam: float = np.inf) -> Path | None:
        """The best path for (frames, states) scores; None if there is none."""
        search = Search(self, beam)
        search.feed(scores)
        return search.path()


class Search:
    """One recording's or stream's way through a graph."""

    def __init__(self, weighted: WeightedGraph, beam: float = np.inf) -> None:
        self._weighted, self._beams = weighted, np.array([beam], np.float64)
        self._padded, self._span = weighted.first_row.copy(), weighted.first_span
        self._pieces: list[_Rows] = []
        self._trails: dict[int, _Trail] = {}  # By the node at which each meets the first piece.
        self._held = 0

    def feed(self, scores: np.ndarray) -> None:
        """Take more (frames, states) log scores."""
        weighted, nodes = self._weighted, self._weighted.graph.nodes
        step = min(max(16, _PIECE_CELLS // nodes), 2048)
        for at in range(0, len(scores), step):
            part = np.ascontiguousarray(scores[at : at + step], np.float32)
            values = np.empty((len(part) + 1) * nodes)
            spans = np.empty((len(part) + 1, 5), np.int64)
            _advance.sized(len(part) * weighted.steps_a_frame)(
                weighted.forward, part, self._beams, self._padded, self._span, values, spans
            )
            self._span = spans[-1]
            low, high, empty_low, empty_high, offset = self._span.tolist()
            used = offset + high - low + empty_high - empty_low
            if len(values) > max(2 * used, _PIECE_CELLS // 2):
                values = values[:used].copy()
            self._pieces.append(_Rows(part, values, spans))
            self._held += len(values) + part.size
            if self._held > _HELD_CELLS:
                self._settle()

    def arrivals(self) -> np.ndarray:
        """The best score by each arc into the graph's end, in the order of the network's arcs."""
        first_arcs, sources, weights, _ = self._weighted.backward
        return self._padded[1:][sources[first_arcs[-2] :]] + weights[first_arcs[-2] :]

    def path(self) -> Path | None:
        """The best path to the graph's end."""
        row, graph = self._padded[1:], self._weighted.graph
        node = graph.nodes - 1
        if not self._pieces or row[node] == -np.inf:
            return None
        score, arcs, emissions = float(row[node]), [], []
        for piece in reversed(self._pieces):
            node, *part = self._trace(piece, node)
            arcs.append(part[0])
            emissions.append(part[1])
        trail = self._trails.get(node)
        while trail:
            arcs.append(trail.arcs)
            emissions.append(trail.emissions)
            trail = trail.before
        return Path(graph, self._weighted.log_weights, _forwards(arcs), _forwards(emissions), score)

    def _trace(self, piece: _Rows, node: int) -> tuple[int, np.ndarray, np.ndarray]:
        """From a node in the last row: its ancestor in row 0, the arcs, each frame's score."""
        weighted, frames = self._weighted, len(piece.scores)
        place, emissions = np.array([node, frames, 0], np.int64), np.empty(frames, np.float32)
        trace, parts = _trace.sized(4 * frames), []
        while not place[2]:
            arcs = np.empty(_ARCS_A_FRAME * frames + _SPARE_ARCS, np.intp)  # It indexes fastest.
            place[2] = len(arcs)
            trace(weighted.backward, *piece, place, arcs, emissions)
            parts.append(arcs[place[2] :])
        return int(place[0]), _forwards(parts), emissions

    def _ancestors(self, piece: _Rows, nodes: np.ndarray) -> np.ndarray:
        """The distinct ancestors in row 0 of some nodes in the last row."""
        seen = np.full(self._weighted.graph.nodes, -1)
        _find_ancestors(self._weighted.backward, *piece[1:], nodes.copy(), seen)
        return np.flatnonzero(seen == 0)

    def _settle(self) -> None:
        """Replace all but the latest pieces by the paths through them to nodes that are alive."""
        lags = np.cumsum([len(piece.scores) for piece in reversed(self._pieces)])
        settled = int(np.count_nonzero(lags[:-1] >= _LAG_FRAMES))
        if not settled:
            return
        ends = [np.flatnonzero(self._padded[1:] > -np.inf)]
        for piece in self._pieces[:0:-1]:
            ends.append(self._ancestors(piece, ends[-1]))
        for piece, nodes in zip(self._pieces[:settled], reversed(ends), strict=False):
            traced = {node: self._trace(piece, node) for node in nodes.tolist()}
            self._trails = {
                node: _Trail(self._trails.get(origin), arcs, emissions)
                for node, (origin, arcs, emissions) in traced.items()
            }
        del self._pieces[:settled]
        self._held = 0
