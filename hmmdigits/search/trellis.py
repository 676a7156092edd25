"""What both searches share: windows of live nodes, and the store of their values.

A row holds the nodes' values after one frame; row 0 is from before the first. Only two windows
are kept, one of emitting nodes and one of empty nodes, so a long transcript costs no more a frame
than a short one. `spans[row]` is (low, high, empty low, empty high, offset into `values`).
"""

import numpy as np

from hmmdigits.base.machine_code import bare_kernel

UNREACHABLE = 2**30  # Frames; more than any recording has.


def survey(
    first_arcs: np.ndarray, sources: np.ndarray, start: int, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find each node's reach, and the fewest further frames that take it to one of the `ends`.

    If emitting nodes a to b are alive, so may be the empty nodes reach[a, 2] to reach[b, 3] in
    that row and the emitting nodes reach[a, 0] to reach[b, 1] in the next (upper ends excluded).
    """
    nodes = len(first_arcs) - 1
    reach, to_end = np.empty((nodes, 4), np.int64), np.full(nodes, UNREACHABLE, np.int64)
    reach[:] = start, 0, nodes, 0
    queue, queued = np.empty(nodes, np.int64), np.zeros(nodes, bool)
    to_end[ends], queue[: len(ends)] = 0, ends
    fill = _survey.sized(len(sources))
    fill(first_arcs, sources, start, reach, to_end, queue, len(ends), queued)
    return reach, to_end


@bare_kernel
def _survey(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    start: int,
    reach: np.ndarray,
    to_end: np.ndarray,
    queue: np.ndarray,
    added: int,
    queued: np.ndarray,
) -> None:
    nodes = len(to_end)
    for step in range(nodes):
        # Emitting nodes, then the empty ones backwards: each one's reach is whole when it is used.
        node = step if step < start else nodes - 1 - (step - start)
        low, high, empty_low, empty_high = node, node + 1, nodes, 0
        if node >= start:
            low, high = reach[node, 0], reach[node, 1]
            empty_low, empty_high = node, max(node + 1, reach[node, 3])
        for arc in range(first_arcs[node], first_arcs[node + 1]):
            own = reach[sources[arc]]
            own[0], own[1] = min(own[0], low), max(own[1], high)
            own[2], own[3] = min(own[2], empty_low), max(own[3], empty_high)
    for node in range(1, start):
        back = start - 1 - node
        for side in (0, 2):
            reach[back, side] = min(reach[back, side], reach[back + 1, side])
            reach[node, side + 1] = max(reach[node, side + 1], reach[node - 1, side + 1])

    # The queue is a ring, which holds no node twice.
    taken = 0
    while taken < added:
        node = queue[taken % nodes]
        queued[node], taken = False, taken + 1
        frames = to_end[node] + (node < start)
        for arc in range(first_arcs[node], first_arcs[node + 1]):
            source = sources[arc]
            if frames < to_end[source]:
                to_end[source] = frames
                if not queued[source]:
                    queue[added % nodes], queued[source] = source, True
                    added += 1
