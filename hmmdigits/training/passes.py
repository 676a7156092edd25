"""The work that a pass does on one shard. Threads and a cluster run these same functions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.language.lexicon import Lexicon
from hmmdigits.language.network import linear
from hmmdigits.search.forward_backward import BEAM, WIDE_BEAM
from hmmdigits.search.graph import Compiler
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.training.flat import moments
from hmmdigits.training.shards import Shard
from hmmdigits.training.statistics import Statistics, accumulate

_QUIET = 0.2  # The share of a recording's range of levels, from the bottom, that starts silence.


class Graphs(NamedTuple):
    """The graphs of a shard's transcripts."""

    joined: JoinedGraphs
    recordings: np.ndarray  # As `accumulate` takes them.


def shard_moments(shard: Shard, level: int | None) -> np.ndarray:
    """The `moments` of all the frames, and of those that are quiet by the feature `level`."""
    frames = shard.vectors.read()
    quiet = np.zeros(len(frames), bool)
    if level is not None and len(frames):
        levels, lengths = frames[:, level], shard.lengths
        starts = np.cumsum(lengths) - lengths
        low, high = np.minimum.reduceat(levels, starts), np.maximum.reduceat(levels, starts)
        quiet = levels <= np.repeat(low + _QUIET * (high - low), lengths)
    return np.array([moments(frames), moments(frames[quiet])])


def shard_graphs(shard: Shard, hmms: HmmSet, lexicon: Lexicon) -> Graphs:
    """The graph of each transcript."""
    compiler = Compiler(hmms, lexicon)
    # A shard whose recordings were all left out still gets a graph.
    numbers = {words: n for n, words in enumerate(dict.fromkeys(shard.transcripts or [()]))}
    recordings = np.array([[numbers[words] for words in shard.transcripts], shard.lengths], int).T
    return Graphs(JoinedGraphs([compiler.compile(linear(words)) for words in numbers]), recordings)


def shard_statistics(
    shard: Shard, graphs: Graphs, hmms: HmmSet, beams: Sequence[float] = (BEAM, WIDE_BEAM)
) -> tuple[Statistics, np.ndarray]:
    """One pass: the statistics, and each recording's score a frame."""
    statistics, frames = Statistics.zeros(hmms), shard.vectors.read()
    scores = accumulate(statistics, hmms, graphs.joined, frames, graphs.recordings, beams)
    return statistics, np.divide(scores, graphs.recordings[:, 1])
