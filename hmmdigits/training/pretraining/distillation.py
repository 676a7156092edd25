"""Teaching the TDNN to give, for augmented speech, the teacher's features of the clean speech."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import call

import numpy as np

from hmmdigits.acoustic.pretrained import NETWORK_FRONT_END
from hmmdigits.augment.augmenter import PAUSE, Augmenter, Clip, Example
from hmmdigits.base.workers import Workers
from hmmdigits.features.encoder import unit
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.tdnn import Layer, RowLayout, Tdnn, mel_bank
from hmmdigits.training.descent import Descent, Loss, cosine_entropy, gradients
from hmmdigits.training.lda import Scatter
from hmmdigits.training.pretraining.passages import Part
from hmmdigits.training.pretraining.targets import QUIET, Targets

_STRIDE, _OFFSETS = 3, range(-2, 5)  # A row stands for 30 ms, and sees 20 ms more on each side.
_CENTRE, _SPREAD = -4.0, 3.0  # Roughly, of the normalised log bands of speech.
_STATE_WEIGHT = 0.15  # Of the cross-entropy on words' states, beside the squared error.
_DECAY = 0.1  # Of the weights, for each unit of the rate.
_WARM_UP, _COOLING = 0.01, 0.6  # The shares of the updates in which the rate rises, and falls.
_DRAW_FRAMES = 60  # A passage is listed about once for so many frames of it.


@dataclass(frozen=True)
class Plan:
    """The network's shape, and how long it trains."""

    width: int = 192
    shared: int = 128  # The channels that a row sees of each neighbour.
    hidden: int = 384
    dilations: tuple[int, ...] = (1, 2, 1, 3, 1, 2, 4, 1)
    dimension: int = 160
    updates: int = 24_000
    batch_frames: int = 9000
    rate: float = 4e-3
    variety: int = 1000  # Generated sounds of each sort.
    parts: int = 48  # The files that the speech is kept in.
    prior_frames: int = 200_000  # About a hundred rows for each centre of a prior.

    @property
    def key(self) -> str:
        """Tells one plan's checkpoint from another's."""
        return f"{zlib.crc32(repr(self).encode()):08x}"


def untrained(front_end: FrontEnd, plan: Plan) -> Tdnn:
    """Random weights. Layers that write to the stream or the output start small."""
    rng = np.random.default_rng(0)

    def layer(inputs: int, outputs: int, gain: float) -> Layer:
        weights = rng.standard_normal((inputs, outputs), np.float32) * (gain / inputs**0.5)
        return Layer(weights, np.zeros(outputs, np.float32))

    layers = [layer(len(_OFFSETS) * front_end.filters, plan.width, 1.0)]
    for _ in plan.dilations:
        layers.append(layer(plan.width + 2 * plan.shared, plan.hidden, 1.4))
        layers.append(layer(plan.hidden, plan.width, 0.3))
    layers.append(layer(plan.width, plan.dimension, 0.2))
    return Tdnn(_STRIDE, tuple(_OFFSETS), _CENTRE, _SPREAD, 1e-6, plan.dilations, tuple(layers))


def clips_of(parts: Sequence[Part], powers: Sequence[list[np.ndarray]]) -> list[Clip]:
    """Clips whose labels are rows of the targets, each listed as often as it should be drawn."""
    clips, row, rng = [], 0, np.random.default_rng(0)
    for part, own in zip(parts, powers, strict=True):
        for bands, speaker, weight, (first, end, frames) in zip(
            own, part.speakers.tolist(), part.weights, part.edges.tolist(), strict=True
        ):
            clip = Clip(bands, row + np.arange(frames, dtype=np.int32) // 2, speaker, first, end)
            # A draw takes a whole word, but only about three times as much of a sentence.
            share = weight * max(1, (end - first) / (3 * _DRAW_FRAMES))
            clips += [clip] * int(2 * share + rng.random())
            row += frames // 2
    return clips


def distillation_loss(
    targets: Targets, directions: np.ndarray, batch: Sequence[Example]
) -> Loss[float]:
    """Squared error against the targets, and cross-entropy where the state is known."""
    labels = np.concatenate([example.labels for example in batch])

    def loss(outputs: np.ndarray, layout: RowLayout) -> tuple[float, np.ndarray]:
        under = labels[layout.around(np.arange(_STRIDE))]
        slopes = outputs - targets.rows[under].mean(axis=1, dtype=np.float32)
        error = float(np.square(slopes).mean())
        slopes *= 2 / outputs.shape[1]
        classes = targets.classes[under[:, _STRIDE // 2]]
        known = (classes >= 0) | (under == PAUSE).all(axis=1)
        entropy, more = cosine_entropy(outputs[known], directions, classes[known])
        slopes[known] += _STATE_WEIGHT * more
        return error + _STATE_WEIGHT * entropy / len(outputs), slopes / len(outputs)

    return loss


def state_directions(targets: Targets) -> np.ndarray:
    """The mean target of each word's state and last, where QUIET points, that of a pause."""
    words = targets.classes > QUIET
    means = Scatter.of(targets.rows[words], targets.classes[words], targets.classes.max() + 1).means
    return unit(np.vstack([means, targets.rows[-1]], dtype=np.float32))


def distil(
    network: Tdnn,
    descent: Descent,
    parts: Sequence[Part],
    targets: Targets,
    noises: Sequence[np.ndarray],
    plan: Plan,
    workers: Workers,
) -> Iterator[float]:
    """Make the updates that are left to the network's layers, yielding the loss of each.

    Two threads each take half of a batch. Then one updates while the other draws the next batch.
    """
    clips = clips_of(parts, [part.split(part.powers) for part in parts])
    augmenter = Augmenter(mel_bank(NETWORK_FRONT_END), clips, 0, noises, plan.variety)
    directions = state_directions(targets)

    def share(examples: Sequence[Example]) -> tuple[float, list[Layer]]:
        loss = distillation_loss(targets, directions, examples)
        return gradients(network, NETWORK_FRONT_END, [e.powers for e in examples], loss)

    batch = augmenter.batch(plan.batch_frames, descent.updates)
    while (done := descent.updates) < plan.updates:
        (loss, first), (other, second) = workers.map(share, [(batch[::2],), (batch[1::2],)])
        # Sums serve as well as means: no step depends on the slopes' scale.
        slopes = [Layer(*map(np.add, *pair)) for pair in zip(first, second, strict=True)]
        pace = min(1, (done + 1) / (_WARM_UP * plan.updates), (1 - done / plan.updates) / _COOLING)
        step = descent.update, slopes, pace * plan.rate, _DECAY
        _, batch = workers.map(call, [step, (augmenter.batch, plan.batch_frames, done + 1)])
        yield (loss + other) / 2
