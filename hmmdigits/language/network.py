"""The word network: every sentence that may be said, as a graph with words on its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

Arc = tuple[int, int, float]  # Source node, target node, log probability.


@dataclass(frozen=True, slots=True)
class WordNetwork:
    """Words on nodes; None marks an empty node.

    Node 0 is the start and the last node is the end. Both are empty; no arc enters the start or
    leaves the end. Every node lies on a path between them, and no cycle has only empty nodes.
    """

    nodes: tuple[str | None, ...]
    arcs: tuple[Arc, ...]

    @property
    def words(self) -> list[str]:
        """The distinct words, in order of first appearance."""
        return list(dict.fromkeys(word for word in self.nodes if word is not None))


def linear(words: Sequence[str]) -> WordNetwork:
    """Accept just this sentence."""
    return WordNetwork((None, *words, None), tuple((n, n + 1, 0.0) for n in range(len(words) + 1)))
