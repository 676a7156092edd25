"""Learning from augmented copies of a user's takes: their spread, and fine-tuning on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hmmdigits.acoustic.cosine_scorer import CosineScorer
from hmmdigits.acoustic.pretrained import Prior
from hmmdigits.acoustic.scorer import PIECE_FRAMES
from hmmdigits.augment.augmenter import PAUSE, Augmenter
from hmmdigits.base.progress import Progress
from hmmdigits.features.encoder import row_labels, unit
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import grouped
from hmmdigits.features.tdnn import RowLayout, Tdnn
from hmmdigits.training.descent import Descent, cosine_entropy, gradients, rounded
from hmmdigits.training.lda import Scatter
from hmmdigits.training.steps import EncoderStep
from hmmdigits.training.takes import Take, clips_in

# Adam's highest rate, and the updates in which it rises. A higher one forgets more of pretraining.
_RATE, _WARM_UP = 5e-4, 10
_FROZEN_BLOCKS = 3  # Tuning the lowest blocks too takes a quarter more time, and gains nothing.
_BATCH_FRAMES = 1000  # Ten seconds of sound. More would steady each update, and slow it.
_VARIETY = 18  # Generated sounds of each sort; the network has met thousands already.
_COPIED_FRAMES = 60  # For each state, at least. From one take a word, that is ten copies of it.
_COPIED_SHARE = 1 / 3  # Of many takes' frames. Encoding more would cost time, and move little.
_LEAST_WEIGHT = 0.5  # Of a copied row, in frames of a take. Else all count as much as the takes.


def copies_scatter(
    front_end: FrontEnd, prior: Prior, takes: Sequence[Take], silence: int, states: int, seed: int
) -> Scatter:
    """The statistics of the takes as other voices, rooms and lines would have them."""
    encoder, own = prior.encoder, sum(len(take.states) for take in takes)
    bank, frames = encoder.bank(front_end), max(_COPIED_FRAMES * states, _COPIED_SHARE * own)
    augmenter = Augmenter(bank, clips_in(bank, takes, silence), seed, (), _VARIETY)
    rng, parts = np.random.default_rng(seed), []
    for group in grouped(augmenter.batch(int(frames), seed), PIECE_FRAMES, lambda e: len(e.labels)):
        rows = encoder.encode_powers(front_end, [example.powers for example in group], rng)
        labels = np.concatenate([row_labels(encoder, front_end, e.labels) for e in group])
        labels[labels == PAUSE] = silence
        parts.append(Scatter.of(prior.points(np.concatenate(rows)), labels, states))
    return sum(parts[1:], parts[0]) * max(_LEAST_WEIGHT, own / frames)


def _loss(
    scorer: CosineScorer, labels: np.ndarray, outputs: np.ndarray, layout: RowLayout
) -> tuple[float, np.ndarray]:
    classes = labels[layout.around(np.ones(1, np.intp))[:, 0]]  # Of each row's middle frame.
    value, slopes = cosine_entropy(scorer.points(outputs), unit(scorer.means), classes)
    return value / len(outputs), slopes @ scorer.projection.T / len(outputs)


def fine_tuned(
    front_end: FrontEnd,
    scorer: CosineScorer,
    takes: Sequence[Take],
    noises: Sequence[np.ndarray],
    silence: int,
    step: EncoderStep,
    report: Progress,
) -> Tdnn:
    """The scorer's network, trained to put each frame nearer to its state's mean."""
    assert isinstance(scorer.encoder, Tdnn)
    bank, updates, seed = scorer.encoder.bank(front_end), step.updates, step.seed
    augmenter = Augmenter(bank, clips_in(bank, takes, silence), seed, noises, _VARIETY)
    layers, kept = scorer.encoder.layers, 1 + 2 * _FROZEN_BLOCKS
    descent = Descent.start(layers[kept:], muon=False)
    network = replace(scorer.encoder, layers=(*layers[:kept], *descent.layers))
    for done in range(updates):
        powers, labels = zip(*augmenter.batch(_BATCH_FRAMES, seed * updates + done), strict=True)
        states = np.concatenate(labels)
        loss = partial(_loss, scorer, np.where(states == PAUSE, silence, states))
        value, slopes = gradients(network, front_end, powers, loss, _FROZEN_BLOCKS)
        descent.update(slopes, _RATE * min((done + 1) / _WARM_UP, 1 - done / updates))
        report(done / updates, f"fine-tuning: cross-entropy {value:.2f}")
    return rounded(network)
