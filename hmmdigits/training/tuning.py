"""Fine-tuning the pretrained network on augmented copies of a user's takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hmmdigits.acoustic.cosine_scorer import CosineScorer
from hmmdigits.augment.augmenter import PAUSE, Augmenter, Clip
from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.base.progress import Progress
from hmmdigits.features.encoder import unit
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.tdnn import RowLayout, Tdnn
from hmmdigits.training.descent import Descent, cosine_entropy, gradients, rounded
from hmmdigits.training.takes import Take

# Adam's highest rate, and the updates in which it rises. A higher one forgets more of pretraining.
_RATE, _WARM_UP = 5e-4, 10
_FROZEN_BLOCKS = 3  # Tuning the lowest blocks too takes a quarter more time, and gains nothing.
_BATCH_FRAMES = 1000  # Ten seconds of sound. More would steady each update, and slow it.
_VARIETY = 18  # Generated sounds of each sort; the network has met thousands already.


def _clips(front_end: FrontEnd, takes: Sequence[Take], silence: int) -> list[Clip]:
    clips = []
    for take in takes:
        parts = split_rows(take.states.astype(np.intp), list(map(len, take.stretches)))
        for stretch, states in zip(take.stretches, parts, strict=True):
            if len(spoken := np.flatnonzero(states != silence)):
                powers = to_peak(stretch.measures[:, : front_end.filters])
                clips.append(Clip(powers, states, take.speaker, spoken[0], spoken[-1] + 1))
    return clips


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
    updates: int,
    seed: int,
    report: Progress,
) -> Tdnn:
    """The scorer's network, trained to put each frame nearer to its state's mean."""
    assert isinstance(scorer.encoder, Tdnn)
    bank, clips = scorer.encoder.bank(front_end), _clips(front_end, takes, silence)
    augmenter = Augmenter(bank, clips, seed, noises, _VARIETY)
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
