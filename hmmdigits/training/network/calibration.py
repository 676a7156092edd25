"""A network's word penalty and rejection threshold, from how it reads generated strings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from hmmdigits.acoustic.model import Model
from hmmdigits.language.network import loop
from hmmdigits.scoring.alignment import align
from hmmdigits.scoring.counts import Counts
from hmmdigits.search.graph import Compiler
from hmmdigits.search.path import Path
from hmmdigits.search.results import margin
from hmmdigits.search.viterbi import Decoder
from hmmdigits.training.network.material import Example, Material

_PENALTIES = (-8, -14, -22, -32, -45, -60)
_ROUNDS, _ROUND_FRAMES = 4, 30_000  # The first round alone chooses the penalty.
# The threshold lies this far under that percentile of the right words, within these bounds.
_PERCENTILE, _ALLOWANCE, _BOUNDS = 3, 1.1, (-2.0, -1.0)

_Scored = tuple[tuple[str, ...], np.ndarray]  # Words, and (frames, states) scores.


def _scored(model: Model, material: Material) -> list[_Scored]:
    """A round of examples that hold words, and nothing that is no word."""
    examples: list[Example] = []
    frames = 0
    while frames < _ROUND_FRAMES or not examples:
        example = material.draw()
        frames += len(example.labels)
        if example.words and example.labels.max() < len(model.hmms.mixtures):
            examples.append(example)
    assert model.network
    scores = model.network.band_scores(model.front_end, [example.bands for example in examples])
    return [(example.words, own) for example, own in zip(examples, scores, strict=True)]


def _readings(
    model: Model, scored: Sequence[_Scored], penalty: float
) -> Iterator[tuple[Path | None, Counts]]:
    words = model.vocabulary
    graph = Compiler(model.hmms, words.lexicon).compile(loop(words.words), penalty)
    decoder = Decoder(graph, graph.log_weights(model.hmms))
    for said, scores in scored:
        path = decoder.best_path(scores)
        heard = [word.entry.word for word in path.words if word.entry.word] if path else []
        yield path, Counts.of(align(said, heard))


def calibrated(model: Model, material: Material) -> Model:
    """The model with the search settings that suit its network."""
    rounds = [_scored(model, material) for _ in range(_ROUNDS)]
    errors = {p: sum(c.errors for _, c in _readings(model, rounds[0], p)) for p in _PENALTIES}
    # Some generated words are drowned in noise, which favours a light penalty more than real
    # speech does. So the heaviest wins that is within chance of the best.
    fewest = min(errors.values())
    penalty = float(min(p for p in _PENALTIES if errors[p] <= fewest + fewest**0.5))
    margins = [
        margin(path, word)
        for path, counts in _readings(model, [one for own in rounds for one in own], penalty)
        if path and not counts.errors
        for word in path.words
        if word.entry.word
    ]
    weak = np.percentile(margins or [_BOUNDS[0]], _PERCENTILE)
    midpoint = round(float(np.clip(weak - _ALLOWANCE, *_BOUNDS)), 3)
    search = msgspec.structs.replace(
        model.search, word_penalty=penalty, confidence_midpoint=midpoint
    )
    return replace(model, search=search)
