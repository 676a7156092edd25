"""Forward-backward: the probability of each state at each frame, given the whole recording.

The forward pass works on probabilities, rescaled at every frame, and drops nodes that cannot
reach the end in the frames that are left, so its beam does not lose the last path. The backward
pass shares each node's posterior among its incoming arcs, in proportion to what they brought in.
It needs no scores, and visits only the few nodes whose posterior matters.

Where a beam is too wide for float64, each probability is held as its 64th root.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.base.jit import inlined
from hmmdigits.base.lanes import LANES, add_multiple, largest, load, rows, store, widened
from hmmdigits.base.machine_code import bare_kernel
from hmmdigits.search.graph import Graph
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.search.tiles import Tiles, first_slot, given_tiles, open_tiles, score_slot
from hmmdigits.search.trellis import UNREACHABLE

BEAM, WIDE_BEAM = 250.0, 650.0  # Natural logs; float64 reaches to 708.
_ROOT = 64  # Roots reach to 45,000, at several times the cost.
_STRAINED = 0.7  # A path this far towards a beam's edge is sought again with the next beam.
_NEGLIGIBLE = 1e-7  # Of a frame: float32 scores are no more exact.
_FAINT = 1e-20  # With a best value under this, the beam's edge would underflow.
_LOWEST = -1e38  # About the least float32. Minus infinity, less itself, is NaN.
_LOUDEST = 200  # A log likelihood may lie so far over the one that it is measured from.
_PRODUCT_RANGE = 1e150  # Frames' scales are multiplied so far, which spares a logarithm for each.
_LEAST_WINDOW = 256  # Stored values a frame, however long the recording: several words.
_MAX_CELLS = 40_000_000  # Stored forward values; past this a long recording's window is narrowed.

_Span = tuple[int, int, int, int, int]  # As trellis.py lays it out.


@dataclass(frozen=True, slots=True, eq=False)
class Posteriors:
    """The result for recordings laid end to end. One with no path adds nothing."""

    occupancy: np.ndarray  # (frames, the graph's used states); empty after `add_to_sums`.
    arc_counts: np.ndarray  # (arcs,) expected number of crossings
    log_likelihoods: np.ndarray  # (recordings,); minus infinity where there is no path


@inlined
def _span_of(spans: np.ndarray, row: int) -> _Span:
    """A row's span as plain numbers: passing an array in an inner loop counts its references."""
    return spans[row, 0], spans[row, 1], spans[row, 2], spans[row, 3], spans[row, 4]


@inlined
def _place(span: _Span, node: int) -> int:
    """Where a node's value is stored; -1 if it was not alive in that row."""
    low, high, empty_low, empty_high, offset = span
    if low <= node < high:
        return offset + node - low
    if empty_low <= node < empty_high:
        return offset + high - low + node - empty_low
    return -1


@inlined
def _between(low: int, high: int) -> Iterable[Any]:
    """Unsigned indices, which spare numba the test for counting from the end."""
    return range(np.uintp(low), np.uintp(high))


@inlined
def _exp(x: Any) -> Any:
    """exp(x) in float64, or 0 under -700: a series, squared 12 times."""
    x = np.maximum(x, -701) * (1 / 4096)
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(12):
        y = y * y
    return np.maximum(y - math.exp(-700), 0)


@inlined
def _plus(a: float, b: float, rooted: bool) -> float:
    """The sum of two probabilities."""
    if not rooted:
        return a + b
    low, high = min(a, b), max(a, b)
    if 2 * low <= high:  # It would add less than float64's last bit.
        return high
    return high * math.exp(math.log(1 + (low / high) ** _ROOT) / _ROOT)


@inlined
def _live_units(
    nodes: tuple[np.ndarray, ...], inflow: np.ndarray, low: int, high: int, left: int, floor: float
) -> tuple[int, int]:
    """Narrow a window to the whole units that are in the beam, and can end in `left` frames."""
    _, _, to_end, positions = nodes
    least = 0.0
    for node in _between(low, high):
        least = max(least, floor * inflow[node])
    if least == 0:
        return low, low
    low, high = _units_with(inflow, low, high, least, positions)
    while low < high and to_end[low] >= left:
        low += 1
    return (low - positions[low] if low < high else high), high


@inlined
def _units_with(
    values: np.ndarray, low: int, high: int, least: float, positions: np.ndarray
) -> tuple[int, int]:
    """The whole units of a window, from the first to the last that has a value of `least`."""
    while low < high and values[low] < least:
        low += 1
    while low < high and values[high - 1] < least:
        high -= 1
    return (low - positions[low], _unit_end(positions, high - 1)) if low < high else (low, high)


@inlined
def _unit_end(positions: np.ndarray, node: int) -> int:
    """The node after the last of this node's unit."""
    node += 1
    while node < len(positions) and positions[node]:
        node += 1
    return node


@inlined
def _rate(
    tiles: Tiles,
    number: int,
    states: np.ndarray,
    low: int,
    first: int,
    high: int,
    rated: tuple[np.ndarray, ...],
) -> None:
    """Give the nodes from `low` to `high` their states' `ratios` to the `tops`, over a tile.

    Those before `first` have them already. The tops are the best scores of the first call.
    """
    numbers, _, peaks, totals = tiles[3]
    tops, ratios, stamps = rated  # A state's ratios are good if it has the last of the stamps.
    base, top = first_slot(tiles, number), load(tops, 0)
    if first == low:
        top = np.minimum(top, _LOWEST)
    for node in _between(first, high):
        slot = base + states[node]
        if numbers[slot] != number:
            score_slot(tiles, number, states[node], slot)
        top = np.maximum(top, load(peaks, slot))
    if first == low or largest(top - load(tops, 0)) > _LOUDEST:
        store(tops, 0, top)
        first, stamps[-1] = low, stamps[-1] + 1
    for node in _between(first, high):
        state = states[node]
        if stamps[state] != stamps[-1]:
            logs = widened(load(peaks, base + state)) - widened(load(tops, 0))
            store(ratios, state, _exp(logs) * widened(load(totals, base + state)))
            stamps[state] = stamps[-1]


@inlined
def _forward(
    lanes: tuple[np.ndarray, ...],
    nodes: tuple[np.ndarray, ...],
    start: int,
    end: int,
    widest: int,
    tiles: Tiles,
    begin: int,
    frames: int,
    beam: float,
    unit_floor: float,
    rooted: bool,
    values: np.ndarray,
    spans: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    rated: tuple[np.ndarray, ...],
) -> float:
    """Store the rows of one recording, and return its log likelihood."""
    stay, step, first_others, sources, targets, weights = lanes
    (states, reach, to_end, positions), (padded, inflow, fresh) = nodes, scratch
    tops, ratios, _ = rated
    row, floor = padded[1:], math.exp(-beam)
    row[start] = 1.0
    low, high = 0, 0  # Row 0 is what the start node reaches.
    empty_low, empty_high = start, max(start + 1, reach[start, 3])
    next_low, next_high = reach[start, 0], max(reach[start, 0], reach[start, 1])
    total, product, used, rated_low, rated_high, edge = 0.0, 1.0, 0, 0, 0, next_high
    for t in range(frames + 1):
        for arc in range(first_others[empty_low], first_others[empty_high]):
            row[targets[arc]] = _plus(row[targets[arc]], row[sources[arc]] * weights[arc], rooted)
        if used + high - low + empty_high - empty_low > len(values):
            return -np.inf
        spans[t, 0], spans[t, 1], spans[t, 4] = low, high, used
        spans[t, 2], spans[t, 3] = empty_low, empty_high
        if t == frames:
            total += math.log(row[end]) + math.log(product) if row[end] > 0 else -np.inf

        for node in _between(next_low, next_high):
            inflow[node] = _plus(row[node] * stay[node], padded[node] * step[node], rooted)
        for arc in range(first_others[next_low], first_others[next_high]):
            brought = row[sources[arc]] * weights[arc]
            inflow[targets[arc]] = _plus(inflow[targets[arc]], brought, rooted)
        for node in _between(low, high):
            values[np.uintp(used)], row[node] = row[node], 0.0
            used += 1
        for node in _between(empty_low, empty_high):
            values[np.uintp(used)], row[node] = row[node], 0.0
            used += 1
        if t == frames:
            break

        low, high, left = next_low, next_high, frames - t
        if unit_floor:  # The window grows by one unit at most, and then keeps each of its nodes.
            high = min(high, _unit_end(positions, edge))
            first, edge = _live_units(nodes, inflow, low, high, left, unit_floor)
            low, high, left = max(low, first), min(high, edge), UNREACHABLE
            if low >= high:
                return -np.inf
        number, at = (begin + t) // LANES, np.uintp((begin + t) % LANES)
        if t == 0 or at == 0 or not rated_low <= low < rated_high:
            rated_high = low
        if high > rated_high:
            _rate(tiles, number, states, low, rated_high, high, rated)
            rated_low, rated_high = low, high
        top, best = 1.0 * tops[0, at], 0.0
        for node in _between(low, high):
            value = inflow[node] * ratios[states[node], at]
            fresh[node] = value if to_end[node] < left else 0.0
            best = max(best, fresh[node])
        if rooted or best < _FAINT:  # The frame's best state may be dead: measure from a live one.
            top, best, base = -np.inf, 1.0, first_slot(tiles, number)
            _, _, peaks, totals = tiles[3]
            for node in _between(low, high):
                alive, slot = inflow[node] > 0 and to_end[node] < left, base + states[node]
                score = (math.log(totals[slot, at]) + peaks[slot, at]) / (_ROOT if rooted else 1)
                fresh[node] = math.log(inflow[node]) + score if alive else -np.inf
                top = max(top, fresh[node])
            if top == -np.inf:
                return -np.inf
            for node in _between(low, high):
                fresh[node] = math.exp(fresh[node] - top)
        total, product = total + top, product * best
        if not _PRODUCT_RANGE > product > 1 / _PRODUCT_RANGE:
            total, product = total + math.log(product), 1.0
        least, scale = floor * best, 1 / best
        while fresh[low] < least:
            low += 1
        while fresh[high - 1] < least:
            high -= 1
        while high - low > widest:
            if fresh[low] < fresh[high - 1]:
                low += 1
            else:
                high -= 1
        for node in _between(low, high):
            row[node] = fresh[node] * scale if fresh[node] >= least else 0.0
        next_low, next_high, empty_low = reach[low, 0], reach[high - 1, 1], reach[low, 2]
        next_high, empty_high = max(next_low, next_high), max(empty_low, reach[high - 1, 3])
    return total


@inlined
def _backward(
    arcs: tuple[np.ndarray, ...],
    end: int,
    frames: int,
    rooted: bool,
    positions: np.ndarray,
    unit_least: float,
    values: np.ndarray,
    spans: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> float:
    """Count the arcs, and replace each row by the posteriors of its emitting nodes that matter.

    A path ends in a unit at the window's edge that has no posterior of `unit_least`.
    Returns the least forward value of such a node.
    """
    (first_arcs, sources, weights), (counts, posterior, brought) = arcs, scratch
    posterior[frames % 2, end] = 1.0
    weakest, low, high = 1.0, end, 0  # These two bound the emitting nodes that have a posterior.
    for t in range(frames, -1, -1):
        span, now = _span_of(spans, t), np.uintp(t % 2)
        # The empty nodes backwards, since they feed each other; then the emitting ones.
        for emits in range(2 if t else 1):
            first, last = (low, high) if emits else (span[2], span[3])
            source_span, before = _span_of(spans, t - emits), np.uintp((t - emits) % 2)
            if emits:
                spans[t, 0], spans[t, 1], spans[t, 4] = low, high, span[4] + low - span[0]
                low, high = end, 0
            kept_low, kept_high = first, last
            if emits and unit_least:
                kept_low, kept_high = _units_with(
                    posterior[now], first, last, unit_least, positions
                )
            for back in range(last - first):
                node = np.uintp(last - 1 - back)
                mass, posterior[now, node] = posterior[now, node], 0.0
                if emits:
                    at = np.uintp(span[4] + last - 1 - back - span[0])
                    weakest = min(weakest, values[at] if mass >= _NEGLIGIBLE else 1.0)
                    values[at] = mass
                if mass < _NEGLIGIBLE or not kept_low <= last - 1 - back < kept_high:
                    continue
                inflow = 0.0
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    place = _place(source_span, sources[arc])
                    brought[arc] = values[np.uintp(place)] * weights[arc] if place >= 0 else 0.0
                    inflow = _plus(inflow, brought[arc], rooted)
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    source, share = sources[arc], brought[arc] / inflow
                    if rooted:
                        share = share**_ROOT if 2 * share > 1 else 0.0
                    share *= mass
                    posterior[before, source] += share
                    counts[arc] += share
                    if share > 0 and source < source_span[1]:
                        low, high = min(low, source), max(high, source + 1)
    return weakest


@inlined
def _add(
    sums: np.ndarray,
    occupancy: np.ndarray,
    states: np.ndarray,
    tiles: Tiles,
    begin: int,
    frames: int,
    values: np.ndarray,
    spans: np.ndarray,
    least: float,
) -> None:
    """The product of the posteriors and the frames, which is sparse: most posteriors are zero."""
    ring, (numbers, parts, _, totals) = tiles[1], tiles[3]
    base, expanded = 0, ring[0]
    for t in range(frames):
        low, high, _, _, offset = _span_of(spans, t + 1)
        number, at = (begin + t) // LANES, np.uintp((begin + t) % LANES)
        if t == 0 or at == 0:
            base, expanded = first_slot(tiles, number), ring[number % len(ring)]
        for node in _between(low, high):
            posterior, state = values[np.uintp(offset - low + np.intp(node))], states[node]
            if len(occupancy):
                occupancy[begin + t, state] += posterior
            if posterior < least:
                continue
            slot = base + state
            if numbers[slot] != number:
                score_slot(tiles, number, state, slot)
            posterior /= totals[slot, at]
            for component in range(parts.shape[1]):
                weight = posterior * parts[slot, component, at]
                if weight >= least:
                    add_multiple(sums[state, component], expanded[at], weight)


@inlined
def _cells(frames: int, nodes: int) -> int:
    """How many forward values a recording may store."""
    return min((frames + 1) * nodes, max(_MAX_CELLS, _LEAST_WINDOW * frames))


@bare_kernel
def _run(
    lanes: tuple[np.ndarray, ...],
    nodes: tuple[np.ndarray, ...],
    arcs: tuple[np.ndarray, ...],
    tiles: Tiles,
    recordings: np.ndarray,
    limits: np.ndarray,
    beams: np.ndarray,
    root: int,
    stored: tuple[np.ndarray, ...],
    forward_scratch: tuple[np.ndarray, ...],
    rated: tuple[np.ndarray, ...],
    backward_scratch: tuple[np.ndarray, ...],
    results: tuple[np.ndarray, ...],
) -> None:
    """A row of `recordings` is its graph's ranges and its frames.

    `limits` holds `_add`'s least, `_forward`'s unit floor and `_backward`'s unit least.
    """
    (all_values, spans), (sums, occupancy, arc_counts, totals) = stored, results
    first_arcs, counts, row = arcs[0], backward_scratch[0], forward_scratch[0][1:]
    begin = 0
    for number in range(len(recordings)):
        low, high, start, end, frames = _span_of(recordings, number)
        size = high - low + end - start
        values = all_values[: _cells(frames, size)]
        room = len(values) // (frames + 1)
        for beam in beams:
            totals[number] = _forward(
                lanes, nodes, start, end - 1, size if room >= size else room // 2, tiles,
                begin, frames, beam, limits[1], root > 1, values, spans, forward_scratch, rated,
            )  # fmt: skip
            good = totals[number] > -np.inf
            if good:
                weakest = _backward(
                    arcs,
                    end - 1,
                    frames,
                    root > 1,
                    nodes[3],
                    limits[2],
                    values,
                    spans,
                    backward_scratch,
                )
                good = weakest > math.exp(-_STRAINED * beam) or beam == beams[-1]
            for first, last in ((low, high), (start, end)):
                for node in _between(first, last):
                    row[node] = 0
                for arc in range(first_arcs[first], first_arcs[last]):
                    arc_counts[arc] += counts[arc] * good
                    counts[arc] = 0
            if good:
                _add(sums, occupancy, nodes[0], tiles, begin, frames, values, spans, limits[0])
                break
        begin += frames


def _posteriors(
    graph: Graph,
    log_weights: np.ndarray,
    nodes: tuple[np.ndarray, ...],
    tiles: Tiles,
    recordings: np.ndarray,
    least: float,
    beams: Sequence[float],
    unit_beam: float | None,
    sums: np.ndarray,
    occupancy: np.ndarray,
) -> Posteriors:
    low, high, start, end, lengths = recordings.T
    largest_graph, longest = (high - low + end - start).max(initial=0), lengths.max(initial=0)
    root = _ROOT if max(beams) > WIDE_BEAM else 1
    weights, states, arcs = np.exp(log_weights / root), len(sums), len(log_weights)
    counts, totals = np.zeros(arcs), np.empty(len(recordings))
    tops = rows(1)
    tops[:] = _LOWEST
    _run(
        graph.in_lanes(weights, 0.0),
        (*nodes, graph.positions),
        (graph.first_arcs, graph.sources, weights),
        tiles,
        recordings,
        np.array([least, math.exp(-unit_beam / root), least] if unit_beam else [least, 0, 0]),
        np.minimum(np.divide(beams, root), WIDE_BEAM),
        root,
        (np.empty(_cells(longest, largest_graph)), np.empty((longest + 1, 5), np.int64)),
        (np.zeros(graph.nodes + 1), np.empty(graph.nodes), np.empty(graph.nodes)),
        (tops, rows(states, dtype=np.float64), np.zeros(states + 1, np.int64)),
        (np.zeros(arcs), np.zeros((2, graph.nodes)), np.empty(arcs)),
        (sums, occupancy, counts, totals),
    )
    return Posteriors(occupancy, counts, totals * root)


def forward_backward(
    graph: Graph,
    log_weights: np.ndarray,
    scores: np.ndarray,
    lengths: Sequence[int],
    beams: Sequence[float] = (BEAM, WIDE_BEAM),
) -> Posteriors:
    """Run recordings of `lengths` frames, whose (frames, used states) `scores` lie end to end.

    The `beams` are tried in turn. A narrow one can lose the best path of a long recording while
    the models are still poor.
    """
    ranges = 0, graph.emitting, graph.emitting, graph.nodes
    return _posteriors(
        graph,
        log_weights,
        (graph.used_states[1], *graph.surveyed),
        given_tiles(scores),
        np.array([(*ranges, length) for length in lengths], np.int64).reshape(-1, 5),
        np.inf,
        beams,
        None,
        np.empty((scores.shape[1], 0, 0)),
        np.zeros(scores.shape, np.float32),
    )


def add_to_sums(
    sums: np.ndarray,
    least: float,
    graphs: JoinedGraphs,
    log_weights: np.ndarray,
    mixtures: Mixtures,
    frames: np.ndarray,
    recordings: ArrayLike,
    beams: Sequence[float],
    unit_beam: float | None = None,
) -> Posteriors:
    """As `forward_backward`, on Gaussians, which are scored only where they are in the beam.

    A recording is the number of its graph and its length; their `frames` lie end to end.
    Each Gaussian's `sums` get the expanded frames times those posteriors that reach `least`.
    A `unit_beam` is for a chain of units: it drops whole ones, before the frame's scores count.
    Even an infinite one drops those whose posteriors are all under `least`, as HTK does.
    """
    numbers, lengths = np.array(recordings, np.int64).reshape(-1, 2).T
    return _posteriors(
        graphs.graph,
        log_weights,
        (graphs.graph.states, *graphs.surveyed),
        open_tiles(mixtures, frames, lengths.max(initial=0)),
        np.column_stack([graphs.ranges[numbers], lengths]),
        least,
        beams,
        unit_beam,
        sums,
        np.empty((0, 0), np.float32),
    )
