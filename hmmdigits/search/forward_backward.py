"""Forward-backward: the probability of each state at each frame, given the whole recording.

The forward pass works on probabilities, rescaled at every frame, and drops nodes that cannot
reach the end in the frames that are left, so its beam does not lose the last path. The backward
pass shares each node's posterior among its incoming arcs, in proportion to what they brought in.
It needs no scores, and visits only the few nodes whose posterior matters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmdigits.jit import inlined, kernel
from hmmdigits.search.graph import Graph
from hmmdigits.search.trellis import stored

BEAM, WIDE_BEAM = 250.0, 650.0  # Natural logs; float64 reaches to 708.
_STRAINED = 0.7  # A path this far towards the beam's edge is sought again with the wide beam.
_NEGLIGIBLE = 1e-7
_MAX_CELLS = 40_000_000  # Stored forward values; past this a long recording's window is narrowed.


@dataclass(frozen=True, slots=True, eq=False)
class Posteriors:
    """The result for recordings laid end to end. One with no path adds nothing."""

    occupancy: np.ndarray  # (frames, the graph's used states)
    arc_counts: np.ndarray  # (arcs,) expected number of crossings
    log_likelihoods: np.ndarray  # (recordings,); minus infinity where there is no path


@inlined
def _forward(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    reach: np.ndarray,
    to_end: np.ndarray,
    scores: np.ndarray,
    begin: int,
    frames: int,
    beam: float,
    values: np.ndarray,
    spans: np.ndarray,
) -> float:
    start, nodes = len(columns), len(to_end)
    widest, floor = len(values) // (frames + 1), math.exp(-beam)
    row, fresh = np.zeros(nodes), np.zeros(start)
    row[start] = 1.0
    low, high, first, last = 0, 0, start, start  # Row 0 is what the start node reaches.
    total, used = 0.0, 0
    for t in range(frames + 1):
        empty_low, empty_high = reach[first, 2], max(reach[first, 2], reach[last, 3])
        for node in range(empty_low, empty_high):
            value = 0.0
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                value += row[sources[arc]] * weights[arc]
            row[node] = value
        if t == 0:
            empty_low, empty_high = start, max(start + 1, empty_high)
        if used + high - low + empty_high - empty_low > len(values):
            return -np.inf
        spans[t, 0], spans[t, 1], spans[t, 4] = low, high, used
        spans[t, 2], spans[t, 3] = empty_low, empty_high
        for node in range(low, high):
            values[used] = row[node]
            used += 1
        for node in range(empty_low, empty_high):
            values[used] = row[node]
            used += 1
        if t == frames:
            break

        next_low, next_high, top = reach[first, 0], reach[last, 1], -np.inf
        for node in range(next_low, next_high):
            value = 0.0
            if to_end[node] < frames - t:
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    value += row[sources[arc]] * weights[arc]
            fresh[node] = value
            if value > 0:
                top = max(top, scores[columns[node], begin + t])
        if top == -np.inf:
            return -np.inf
        for node in range(low, high):
            row[node] = 0.0
        for node in range(empty_low, empty_high):
            row[node] = 0.0
        low, high, best = next_low, next_high, 0.0
        for node in range(low, high):
            if fresh[node] > 0:
                fresh[node] *= math.exp(scores[columns[node], begin + t] - top)
                best = max(best, fresh[node])
        total += top + math.log(best)
        while fresh[low] / best < floor:
            low += 1
        while fresh[high - 1] / best < floor:
            high -= 1
        while widest < nodes and 2 * (high - low) > widest:
            if fresh[low] < fresh[high - 1]:
                low += 1
            else:
                high -= 1
        for node in range(low, high):
            value = fresh[node] / best
            row[node] = value if value >= floor else 0.0
        first, last = low, high - 1
    return total + math.log(row[nodes - 1]) if row[nodes - 1] > 0 else -np.inf


@inlined
def _backward(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    begin: int,
    frames: int,
    values: np.ndarray,
    spans: np.ndarray,
    occupancy: np.ndarray,
    counts: np.ndarray,
) -> float:
    """Add posteriors; return the least forward value of a node that they pass through."""
    start, nodes = len(columns), len(first_arcs) - 1
    posterior, brought = np.zeros((2, nodes)), np.zeros(len(sources))
    posterior[frames % 2, nodes - 1] = 1.0
    weakest = 1.0
    for t in range(frames, -1, -1):
        low, width = spans[t, 0], spans[t, 1] - spans[t, 0]
        # The empty nodes backwards, since they feed each other; then the emitting ones.
        for step in range(width + spans[t, 3] - spans[t, 2] - 1, -1, -1):
            node = low + step if step < width else spans[t, 2] + step - width
            mass = posterior[t % 2, node]
            if mass == 0:
                continue
            posterior[t % 2, node] = 0.0
            if mass < _NEGLIGIBLE:
                continue
            before = t
            if node < start:
                before = t - 1
                occupancy[columns[node], begin + before] += mass
                weakest = min(weakest, values[spans[t, 4] + step])
            inflow = 0.0
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                brought[arc] = stored(values, spans, before, sources[arc], 0.0) * weights[arc]
                inflow += brought[arc]
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                share = mass * (brought[arc] / inflow)
                posterior[before % 2, sources[arc]] += share
                counts[arc] += share
    return weakest


@kernel
def _run(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    reach: np.ndarray,
    to_end: np.ndarray,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    occupancy = np.zeros(scores.shape, np.float32)
    counts, totals = np.zeros(len(sources)), np.zeros(len(lengths))
    begin = 0
    for number, frames in enumerate(lengths):
        values = np.empty(min((frames + 1) * len(to_end), max(_MAX_CELLS, 256 * frames)))
        spans = np.empty((frames + 1, 5), np.int64)
        own = np.zeros(len(sources))
        for beam in (BEAM, WIDE_BEAM):
            totals[number] = _forward(
                first_arcs, sources, weights, columns, reach, to_end, scores, begin, frames, beam,
                values, spans,
            )  # fmt: skip
            if beam == WIDE_BEAM:
                own[:], occupancy[:, begin : begin + frames] = 0, 0
            if totals[number] > -np.inf:
                weakest = _backward(
                    first_arcs, sources, weights, columns, begin, frames, values, spans,
                    occupancy, own,
                )  # fmt: skip
                if weakest > math.exp(-_STRAINED * beam):
                    break
        for arc in range(len(own)):
            counts[arc] += own[arc]
        begin += frames
    return occupancy, counts, totals


def forward_backward(
    graph: Graph, log_weights: np.ndarray, scores: np.ndarray, lengths: Sequence[int]
) -> Posteriors:
    """Run recordings of `lengths` frames, whose (frames, used states) `scores` lie end to end."""
    occupancy, counts, totals = _run(
        graph.first_arcs,
        graph.sources,
        np.exp(log_weights),
        graph.used_states[1],
        *graph.surveyed,
        np.ascontiguousarray(scores.T, np.float32),
        np.array(lengths, np.int64),
    )
    return Posteriors(occupancy.T, counts, totals)
