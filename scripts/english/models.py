"""From aligned English to a model that knows only its own words, and hears the rest as filler."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from random import Random

import msgspec
import numpy as np
from scipy.linalg import block_diag

from hmmdigits import Utterance
from hmmdigits.acoustic.cosine_scorer import CosineScorer
from hmmdigits.acoustic.hmms import SILENCE
from hmmdigits.acoustic.model import Model
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.augment.augmenter import Augmenter, Clip, Example
from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.features.encoder import BandEncoder, FilterBank, row_labels, unit
from hmmdigits.features.joined import JoinedEncoder
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.tdnn import Layer, RowLayout, Tdnn
from hmmdigits.language.named import find_grammar
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.training import kmeans
from hmmdigits.training.descent import Descent, gradients, rounded
from hmmdigits.training.lda import Scatter, discriminants
from hmmdigits.training.pretraining.priors import encoded_examples
from scripts.english import material, recorded
from scripts.english.aligning import AlignedStretch
from scripts.english.discrimination import SCALE, Criterion, kinds_of, packed, unpacked

_BATCH_FRAMES = 8000
_DECAY, _WARM_UP = 0.1, 30
_VARIETY = 600  # Generated sounds of each sort.
_LINE_SHARE = 0.4  # Of the draws of the models' own words, those that pass through a real codec.
# No child says a number in the corpora, so in some draws an adult's voice is raised by a ratio.
_CHILD_SHARE, _CHILD_PITCH = 0.25, (1.15, 1.45)
_CLIP_FRAMES = (60, 260)  # Longer speech is cut between words: the augmenter would cut through one.
_FITTED_FRAMES = 100_000  # Augmented, and as many plain: about a hundred rows for the usual state.
_ENCODED_FRAMES = 300_000  # The same, where only a head is trained. Whisper takes minutes for them.
_HEAD_RATE, _HEAD_EXAMPLES = 1e-3, 64
_DIMENSION, _SHRINKAGE, _PAUSE_KINDS = 160, 0.05, 8
# Chosen on the held-out speakers. Frames are far from independent, so a grammar's log weights
# must be scaled up before they can keep "eighty" from displacing "three".
_SEARCH = {"word_penalty": -15.0, "grammar_scale": 5.0, "min_confidence": 0.7}
_NO_BIAS = np.zeros(0, np.float32)

_log = logging.getLogger("hmmdigits")


def _cuts(starts: np.ndarray, frames: int, rng: np.random.Generator) -> Iterator[int]:
    yield (at := 0)
    while frames - at > _CLIP_FRAMES[1] and len(later := starts[starts > max(at, starts[0])]):
        yield (at := later[np.abs(later - at - rng.integers(*_CLIP_FRAMES)).argmin()])
    yield frames


def _variants(utterance: Utterance, kind: int, rng: np.random.Generator) -> Counter[tuple]:
    """How many of its draws there are for each (over a line, as a child)."""
    on_line = _LINE_SHARE * material.is_known(utterance)
    as_child = _CHILD_SHARE * (kind != material.HARDLY_ANY_NUMBERS)  # That corpus has real ones.
    chosen = rng.random((2, material.draws(utterance))) < [[on_line], [as_child]]
    return Counter(map(tuple, chosen.T.tolist()))


def clips_in(aligner: Model, bank: FilterBank, stretches: Sequence[AlignedStretch]) -> list[Clip]:
    """Each listed as often as it should be drawn. Only clips of one voice and line are joined."""
    clips, rng, silence = [], np.random.default_rng(0), aligner.hmms.units[SILENCE].states[0]
    for utterance, samples, states, tags, starts in stretches:
        kind = material.kind_of(utterance)
        labels = packed(states, tags, kind)
        for (line, child), count in _variants(utterance, kind, rng).items():
            pitch = Random(utterance.speaker).uniform(*_CHILD_PITCH) if child else 1.0
            heard = Audio(samples.astype(np.float32), 100 * round(bank.rate * pitch / 100))
            heard = resample(material.over_a_line(heard, rng) if line else heard, bank.rate)
            (powers,) = bank.stretch_powers([heard.samples])
            frames = (np.arange(len(states)) / pitch).round().astype(np.intp)  # At its own pace.
            powers = to_peak(powers.take(frames, 0, mode="clip"))
            group = f"{utterance.speaker} {line} {child}"
            for _ in range(count):
                for a, b in pairwise(_cuts(starts, len(states), rng)):
                    first, *_, last = np.flatnonzero(states[a:b] != silence).repeat(2)
                    clips.append(Clip(powers[a:b], labels[a:b], group, first, last + 1))
    return clips


def english(aligner: Model) -> Model:
    """The aligner with the shipped words, their grammar and their search settings."""
    vocabulary = Vocabulary.from_lexicon(recorded.WORDS, "en")
    return replace(
        aligner,
        vocabulary=vocabulary,
        grammar=vocabulary.bind(find_grammar("number", vocabulary), "number"),
        search=msgspec.structs.replace(aligner.search, **_SEARCH),
    )


def start_of_head(
    model: Model, encoder: BandEncoder, rows: np.ndarray, examples: Sequence[Example]
) -> tuple[Layer, np.ndarray, Criterion]:
    """From the examples' rows: LDA, each class's mean direction, and what to train them by."""
    silence, count = model.hmms.units[SILENCE].states[0], len(model.hmms.mixtures)
    labels = [row_labels(encoder, model.front_end, own.labels) for own in examples]
    classes = unpacked(np.concatenate(labels), silence)[0]
    spoken = classes != silence
    scatter = Scatter.of(rows, np.where(spoken, classes, -1), count)
    centre = scatter.sums.sum(axis=0) / spoken.sum()
    within, means = scatter.within / spoken.sum(), (scatter.means - centre)[scatter.counts > 0]
    within += _SHRINKAGE * within.trace() / len(within) * np.eye(len(within))
    axes = discriminants(within, means.T @ means / len(means), _DIMENSION)[0]
    axes /= ((rows[::10] - centre) @ axes).std()  # The optimiser's steps suit outputs near 1.
    lda = Layer(axes.astype(np.float32), (-centre @ axes).astype(np.float32))
    points = lda(rows)
    pauses = unit(kmeans.centres(points[~spoken], _PAUSE_KINDS))
    kinds = np.r_[silence, count : count + len(pauses) - 1]
    classes[~spoken] = kinds[(points[~spoken] @ pauses.T).argmax(axis=1)]
    scatter = Scatter.of(unit(points), classes, kinds[-1] + 1)
    means = scatter.means.astype(np.float32)
    means[scatter.counts == 0] = -pauses[0]  # A state with no rows must have some direction.
    counts = np.zeros((len(means), material.KINDS))
    np.add.at(counts, (classes, kinds_of(labels)), 1)
    return lda, unit(means), Criterion(model, counts)


def _rates(updates: int, peak: float) -> list[float]:
    return [peak * min((done + 1) / _WARM_UP, 1 - done / updates) for done in range(updates)]


def _report(losses: Sequence[np.ndarray], updates: int) -> None:
    if len(losses) % (every := max(1, updates // 20)) == 0:
        recent = np.mean(losses[-every:], axis=0)
        _log.info("Update %d of %d: cross-entropy %.3f, MMI %.4f", len(losses), updates, *recent)


class NetworkTraining:
    """The whole network, with LDA folded into its last layer, and the classes' directions."""

    def __init__(
        self, model: Model, network: Tdnn, clips: Sequence[Clip], noises: Sequence[np.ndarray]
    ) -> None:
        self._model, self._noises = model, noises
        rows, examples = encoded_examples(network, model.front_end, clips, noises, _FITTED_FRAMES)
        lda, directions, self._criterion = start_of_head(model, network, rows, examples)
        *body, head = network.layers
        head = Layer(head.weights @ lda.weights, lda(head.bias))
        self._descent = Descent.start((*body, head, Layer(directions, _NO_BIAS)), muon=True)
        self._network = replace(network, layers=self._descent.layers[:-1])

    def trained(self, clips: Sequence[Clip], updates: int, rate: float) -> Model:
        """The model after so many more updates."""
        front_end, network, descent = self._model.front_end, self._network, self._descent
        augmenter = Augmenter(network.bank(front_end), clips, 1, self._noises, _VARIETY)
        directions, losses = descent.layers[-1].weights, []

        def loss(outputs: np.ndarray, layout: RowLayout) -> tuple[np.ndarray, np.ndarray]:
            under = layout.frames.searchsorted(np.arange(layout.lasts[-1] + 1), "right") - 1
            values, slopes, turns = self._criterion(outputs, directions, under, labels)
            losses.append(values)
            return turns, slopes

        for own in _rates(updates, rate):
            powers, labels = zip(*augmenter.batch(_BATCH_FRAMES, descent.updates), strict=True)
            turns, slopes = gradients(network, front_end, powers, loss)
            descent.update([*slopes, Layer(turns, _NO_BIAS)], own, _DECAY)
            _report(losses, updates)
        same = np.eye(_DIMENSION, dtype=np.float32)
        rows = np.concatenate(network.encode_powers(front_end, [c.powers for c in clips[::100]]))
        return of_own_words(self._model, rounded(network), rows, 0 * same[0], same, directions)


def with_head(
    model: Model,
    encoder: BandEncoder,
    clips: Sequence[Clip],
    noises: Sequence[np.ndarray],
    updates: int,
) -> Model:
    """Train only a projection and the directions, on examples that are encoded once."""
    front_end, rng, losses = model.front_end, np.random.default_rng(0), []
    rows, examples = encoded_examples(encoder, front_end, clips, noises, _ENCODED_FRAMES)
    lda, directions, criterion = start_of_head(model, encoder, rows, examples)
    unders = [encoder.rows_under(front_end, len(own.labels)) for own in examples]
    parts, centre = split_rows(rows, [own[-1] + 1 for own in unders]), rows.mean(axis=0)
    descent = Descent.start((Layer(lda.weights, lda(centre)), Layer(directions, _NO_BIAS)), True)
    head, directions = descent.layers[0], descent.layers[1].weights
    for rate in _rates(updates, _HEAD_RATE):
        chosen = rng.choice(len(examples), _HEAD_EXAMPLES, replace=False)
        inputs = np.concatenate([parts[n] for n in chosen]) - centre
        firsts = np.cumsum([0, *(len(parts[n]) for n in chosen)])
        under = np.concatenate([unders[n] + at for n, at in zip(chosen, firsts, strict=False)])
        labels = [examples[n].labels for n in chosen]
        values, slopes, turns = criterion(head(inputs), directions, under, labels)
        descent.update([Layer(inputs.T @ slopes, slopes.sum(axis=0)), Layer(turns, _NO_BIAS)], rate)
        losses.append(values)
        _report(losses, updates)
    return of_own_words(
        model,
        encoder,
        rows,
        centre - head.bias @ np.linalg.pinv(head.weights),
        head.weights,
        directions,
    )


def joined(first: Model, second: Model) -> Model:
    """One model whose cosines are about the mean of theirs. They must have the same states."""
    a, b = first.scorer, second.scorer
    pauses = np.array([np.hstack(pair) for pair in product(a.pauses, b.pauses)])
    scorer = replace(
        a,
        encoder=JoinedEncoder(a.encoder, b.encoder),
        centre=np.hstack([a.centre, b.centre]),
        projection=block_diag(a.projection, b.projection),
        means=np.hstack([a.means, b.means]),
        pauses=pauses,
        fillers=np.vstack([np.hstack([a.fillers, b.fillers])[:-_PAUSE_KINDS], pauses]),
    )
    return replace(first, scorer=scorer)


def of_own_words(
    model: Model,
    encoder: BandEncoder,
    rows: np.ndarray,
    centre: np.ndarray,
    axes: np.ndarray,
    directions: np.ndarray,
) -> Model:
    """Keep the states of the shipped words. The states of all other English become the filler.

    The points of the encoder's `rows` get a spread of about 1, so that two models can be joined.
    """
    axes = (axes / ((rows[::10] - centre) @ axes).std()).astype(np.float16).astype(np.float32)
    hmms, directions = model.hmms, unit(directions).astype(np.float16).astype(np.float32)
    spellings = [(SILENCE,), *(entry.phones for own in recorded.WORDS.values() for entry in own)]
    units = {name: own for phones in spellings for name, own in hmms.spell(phones)}
    kept, silence = sorted({s for own in units.values() for s in own.states}), units[SILENCE].states
    units = {name: replace(u, states=tuple(map(kept.index, u.states))) for name, u in units.items()}
    pauses = directions[np.r_[silence[0], len(hmms.mixtures) : len(directions)]]
    fillers = np.vstack([np.delete(directions[: len(hmms.mixtures)], kept, axis=0), pauses])
    tables = directions[kept], np.zeros(len(kept), np.float32), pauses, fillers
    return replace(
        model,
        hmms=replace(hmms, mixtures=hmms.mixtures.take(np.array(kept)), units=units, trees={}),
        scorer=CosineScorer(encoder, centre, axes, *tables, -1.0, SCALE),
    )
