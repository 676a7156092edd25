"""Many transcripts' graphs as one, so that one call of a kernel can go through them all."""

from collections.abc import Sequence

import numpy as np

from hmmdigits.search.graph import Graph
from hmmdigits.search.trellis import survey


class JoinedGraphs:
    """Graphs side by side, with no arc from one to another. They lose their words' labels."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(graph, name) for graph in graphs])

        sizes = np.array([(graph.emitting, graph.nodes - graph.emitting) for graph in graphs])
        ends = sizes.T.cumsum().reshape(2, -1).T
        firsts = ends - sizes
        # For each graph: where its emitting nodes begin and end, and where its empty ones do.
        self.ranges = np.stack([firsts, ends], axis=2).reshape(-1, 4)
        owners = np.arange(len(graphs)).repeat([len(graph.sources) for graph in graphs])
        pairs, emitting = np.stack([joined("sources"), joined("targets")]), sizes[owners, 0]
        pairs = pairs + np.where(pairs < emitting, firsts[owners, 0], firsts[owners, 1] - emitting)
        order = pairs[1].argsort(kind="stable")
        sources, targets = pairs[:, order].astype(np.uint32, order="C")
        self.graph = Graph(
            states=joined("states"),
            positions=joined("positions"),
            first_arcs=targets.searchsorted(np.arange(sizes.sum() + 1)).astype(np.uint32),
            sources=sources,
            targets=targets,
            slots=joined("slots")[order],
            biases=joined("biases")[order],
            labels=np.full(len(order), -1, np.int32),
            exits=joined("exits")[order],
            entries=[],
        )
        self.surveyed = survey(self.graph.first_arcs, sources, self.graph.emitting, ends[:, 1] - 1)
