"""What the network learns to give: the teacher's features, less what tells voices apart.

The takes of each word are aligned to a chain of states. What varies within a state is the voice;
the targets keep the directions in which all speech varies most against that.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.features.encoder import unit
from hmmdigits.language.lexicon import Pronunciation
from hmmdigits.language.network import linear
from hmmdigits.search.graph import Compiler
from hmmdigits.search.viterbi import WeightedGraph
from hmmdigits.training.flat import flat_start, loosened
from hmmdigits.training.lda import Scatter, general_axes
from hmmdigits.training.pretraining.passages import Part

QUIET, TALK = -1, -2  # The classes of rows that are in no word's state.

_STATE_FRAMES = 5  # About half a phone.
_FEWEST_TAKES = 8  # With fewer, a word's states would be those takes themselves.
_SHRINKAGE = 0.1  # Keeps an axis along which these few words hardly vary from seeming the best.
_DAMPING = 0.25  # The strongest directions would otherwise be all that squared error cares for.
_ALIGNMENTS = 2  # The first mends the rough start. Each further one costs as much, and moves less.
_SCALE = 20  # From a cosine to a log score.
_SAMPLED = 10  # One row in so many shows how all speech varies.


class Targets(NamedTuple):
    """For every row of every part in turn; and last, for a pause that came from none."""

    rows: np.ndarray  # (rows + 1, dimension) float16
    classes: np.ndarray  # (rows + 1,) a word's state, QUIET or TALK


def _word_models(parts: Sequence[Part]) -> HmmSet:
    lengths = defaultdict(list)
    for part in parts:
        used = part.weights > 0
        for word, (first, end, _) in zip(part.words[used].tolist(), part.edges[used], strict=True):
            lengths[word].append(end - first)
    sizes = {
        word: int(np.clip(np.median(own) / _STATE_FRAMES, 4, 14))
        for word, own in sorted(lengths.items())
        if word and len(own) >= _FEWEST_TAKES
    }
    nothing = np.ones((3, 1))  # Only the topology is used.
    return loosened(flat_start(sizes, nothing, nothing, nothing[0]))


def _evenly(part: Part, hmms: HmmSet) -> np.ndarray:
    """Each row's class, with a word's states spread evenly over its loud frames."""
    classes = np.full(len(part.rows), QUIET)
    for own, word, (first, end, _) in zip(part.split(classes), part.words, part.edges, strict=True):
        loud = own[first // 2 : end // 2]
        states = np.array(hmms.units[word].states if word in hmms.units else [TALK])
        loud[:] = states[np.arange(len(loud)) * len(states) // len(loud)]
    return classes


def _realigned(
    parts: Sequence[Part], points: list[np.ndarray], classes: list[np.ndarray], hmms: HmmSet
) -> None:
    silence, count = hmms.units[SILENCE].states, len(hmms.mixtures)
    labels = (np.where(own == QUIET, silence[0], own) for own in classes)
    scatters = list(map(Scatter.of, points, labels, repeat(count)))
    means = sum(scatters[1:], scatters[0]).means.astype(np.float32)
    means[list(silence)] = means[silence[0]]
    compiler = Compiler(hmms, {word: (Pronunciation((word,)),) for word in hmms.units})
    graphs = {word: compiler.compile(linear([word])) for word in hmms.units if word != SILENCE}
    searches = {
        word: WeightedGraph(graph, graph.log_weights(hmms)) for word, graph in graphs.items()
    }
    directions = _SCALE * unit(means).T
    for part, rows, own in zip(parts, points, classes, strict=True):
        for word, take, states in zip(part.words, part.split(rows), part.split(own), strict=True):
            if word in searches and (
                path := searches[word].best_path(unit(take.astype(np.float32)) @ directions)
            ):
                states[:] = np.where(path.states >= silence[0], QUIET, path.states.astype(int))


def targets_of(parts: Sequence[Part], dimension: int) -> Targets:
    """Align the words, and project the teacher's rows."""
    hmms = _word_models(parts)
    classes = [_evenly(part, hmms) for part in parts]
    speech = np.concatenate(
        [p.rows[own != QUIET][::_SAMPLED] for p, own in zip(parts, classes, strict=True)]
    )

    def projected() -> list[np.ndarray]:
        scatters = map(Scatter.of, (p.rows for p in parts), classes, repeat(len(hmms.mixtures)))
        words = sum(scatters, next(scatters))
        centre, axes, ratios = general_axes(words, speech, dimension, _SHRINKAGE)
        axes *= ratios**-_DAMPING / np.mean(ratios ** (1 - 2 * _DAMPING)) ** 0.5
        centre, axes = centre.astype(np.float32), axes.astype(np.float32)
        return [((part.rows - centre) @ axes).astype(np.float16) for part in parts]

    points = projected()
    for _ in range(_ALIGNMENTS):
        _realigned(parts, points, classes, hmms)
    rows, labels = np.concatenate(projected()), np.concatenate(classes)
    pause = rows[labels == QUIET].mean(axis=0, dtype=np.float32)
    return Targets(np.vstack([rows, pause], dtype=np.float16), np.append(labels, QUIET))
