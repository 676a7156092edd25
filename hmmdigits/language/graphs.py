"""Walks over directed graphs. None of them recurses, since a network can be very deep."""

from collections import deque
from collections.abc import Iterable, Sequence

Neighbours = Sequence[Iterable[int]]  # For each node, the nodes that its arcs lead to.


def distances(neighbours: Neighbours, roots: Iterable[int]) -> dict[int, int]:
    """The fewest arcs from any root to each node that can be reached."""
    found = dict.fromkeys(roots, 0)
    queue = deque(found)
    while queue:
        node = queue.popleft()
        for other in neighbours[node]:
            if other not in found:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def postorder(neighbours: Neighbours, roots: Iterable[int], seen: set[int]) -> list[int]:
    """Depth-first order, each node after those it leads to. Skips `seen`, and adds to it."""
    order = []
    stack = [(-1, iter(roots))]
    while stack:
        for other in stack[-1][1]:
            if other not in seen:
                seen.add(other)
                stack.append((other, iter(neighbours[other])))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]


def components(
    forward: Neighbours, backward: Neighbours, roots: Iterable[int], skip: set[int]
) -> list[list[int]]:
    """The strongly connected components in topological order, leaving out the nodes in `skip`."""
    seen = set(skip)
    finished = postorder(forward, roots, set(skip))
    return [postorder(backward, [node], seen) for node in reversed(finished) if node not in seen]
