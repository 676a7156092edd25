"""What one Baum-Welch pass learns from some recordings. Statistics add."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.base.lanes import aligned
from hmmdigits.search.forward_backward import BEAM, WIDE_BEAM, add_to_sums
from hmmdigits.search.joined_graphs import JoinedGraphs

_NEGLIGIBLE = 4.54e-5  # Frames' worth: exp(-10). Nearly empty components then agree with HERest's.


@dataclass(slots=True, eq=False)
class Statistics:
    """Posterior-weighted sums, about the centre of the mixtures that they were gathered with."""

    sums: np.ndarray  # (states, components, terms) of expanded frames
    transitions: np.ndarray  # (slots + 1,) expected counts
    log_likelihood: float = 0.0
    frames: int = 0

    @classmethod
    def zeros(cls, hmms: HmmSet) -> "Statistics":
        sums = aligned(*hmms.mixtures.weights.shape, hmms.mixtures.terms, dtype=np.float64)
        sums.fill(0)
        return cls(sums, np.zeros(hmms.first_slots[-1] + 1))

    def __iadd__(self, other: "Statistics") -> "Statistics":
        self.sums += other.sums
        self.transitions += other.transitions
        self.log_likelihood += other.log_likelihood
        self.frames += other.frames
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        """A shard meets few of the states, and only their sums need to cross a network."""
        met = self.sums.any(axis=(1, 2))
        return met, self.sums[met], self.transitions, self.log_likelihood, self.frames

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        met, sums, self.transitions, self.log_likelihood, self.frames = state
        self.sums = np.zeros((len(met), *sums.shape[1:]))
        self.sums[met] = sums

    def moments(self, dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each component's occupancy, sum of frames and sum of their squares."""
        sums = self.sums
        return sums[..., 2 * dimension], sums[..., :dimension], sums[..., dimension : 2 * dimension]


def add_aligned(
    statistics: Statistics, expanded: np.ndarray, states: np.ndarray, components: np.ndarray
) -> None:
    """Add expanded frames that each belong wholly to one component of one state."""
    np.add.at(statistics.sums, (states, components), expanded.astype(np.float64))


def accumulate(
    statistics: Statistics,
    hmms: HmmSet,
    graphs: JoinedGraphs,
    frames: np.ndarray,
    recordings: ArrayLike,
    beams: Sequence[float] = (BEAM, WIDE_BEAM),
    unit_beam: float | None = None,
) -> list[float]:
    """Add recordings whose frames lie end to end; return their log likelihoods.

    `recordings` and the beams are those of `add_to_sums`.
    """
    graph = graphs.graph
    found = add_to_sums(
        statistics.sums,
        _NEGLIGIBLE,
        graphs,
        graph.log_weights(hmms),
        hmms.mixtures,
        frames,
        recordings,
        beams,
        unit_beam,
    )
    np.add.at(statistics.transitions, graph.slots, found.arc_counts)
    fitted = found.log_likelihoods > -np.inf
    statistics.log_likelihood += float(found.log_likelihoods[fitted].sum())
    statistics.frames += int(np.reshape(recordings, (-1, 2))[fitted, 1].sum())
    return found.log_likelihoods.tolist()
