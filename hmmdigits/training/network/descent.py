"""Gradient descent on frame cross-entropy.

The residual layers take orthogonalised momentum steps (Muon), which reach a given loss in far
fewer updates than Adam's; the other arrays take AdamW's.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hmmdigits.acoustic.network import Layout, Network, inputs
from hmmdigits.features.settings import FrontEnd
from hmmdigits.training.network.material import Example

_DILATIONS = (1, 2, 4, 8)  # Together they see a third of a second each way.
_BATCH_FRAMES = 1200
_ADAM_RATE, _ADAM_DECAY = 3e-3, 0.1
_MUON_RATE, _MUON_DECAY = 0.03, 0.02
_WARM_UP = 30
_SURVEYED_FRAMES = 40_000

Draw = Callable[[], Example]


def _batch(
    front_end: FrontEnd, draw: Draw, frames: int, gap: int
) -> tuple[np.ndarray, Layout, np.ndarray]:
    """Network inputs, their layout and their labels."""
    examples = []
    while frames > 0:
        examples.append(draw())
        frames -= len(examples[-1].labels)
    lengths = np.array([len(example.labels) for example in examples])
    layout = Layout.of(lengths, gap)
    features = inputs(front_end, np.concatenate([e.bands for e in examples]), lengths, layout)
    return features, layout, np.concatenate([e.labels for e in examples])[layout.centres]


def untrained(
    front_end: FrontEnd, draw: Draw, outputs: int, silence: int, width: int, seed: int
) -> Network:
    """Random weights, with the inputs' scales and the outputs' priors taken from some examples."""
    features, _, labels = _batch(front_end, draw, _SURVEYED_FRAMES, 1)
    counts = np.bincount(labels, minlength=outputs)
    counts = counts + 0.2 * counts.mean()
    rng, size = np.random.default_rng(seed), features.shape[1]
    shapes = [(size, width), *[(3, width, width)] * len(_DILATIONS), (width, outputs)]
    weights = [
        rng.standard_normal(s, np.float32) / np.float32(np.prod(s[:-1])) ** 0.5 for s in shapes
    ]
    return Network(
        mean=features.mean(axis=0),
        scale=1 / (features.std(axis=0) + np.float32(1e-3)),
        weights=(*weights[:-1], 0.1 * weights[-1]),
        biases=tuple(np.zeros(shape[-1], np.float32) for shape in shapes),
        dilations=_DILATIONS,
        silence=silence,
        log_priors=np.log(counts / np.median(counts)).astype(np.float32),
    )


def gradients(
    network: Network,
    features: np.ndarray,
    layout: Layout,
    labels: np.ndarray,
    heard: np.ndarray | None = None,
) -> tuple[float, list[np.ndarray]]:
    """The mean cross-entropy, and its gradient for each weight array and then each bias."""
    *layers, logits = network.forward(features, layout)
    if heard is not None:
        logits[:, ~heard] = -np.inf
    logits -= logits.max(axis=1, keepdims=True)
    error = np.exp(np.maximum(logits, -40, out=logits))  # Denormal numbers would be slow.
    error /= error.sum(axis=1, keepdims=True)
    right = np.arange(len(labels)), labels
    loss = -float(np.log(error[right]).mean())
    error[right] -= 1
    error /= len(labels)
    ones = np.ones(len(layout.mask), np.float32)
    weights, biases = [layers[-1][layout.rows].T @ error], [ones[: len(error)] @ error]
    upper = np.zeros_like(layers[-1])
    upper[layout.rows] = error @ network.weights[-1].T
    for n in range(len(network.dilations), 0, -1):
        taps, d, below = network.weights[n], network.dilations[n - 1], layers[n]
        inner = upper * (layers[n + 1] > below)
        weights.append(
            np.array([below[:-d].T @ inner[d:], below.T @ inner, below[d:].T @ inner[:-d]])
        )
        biases.append(ones @ inner)
        upper += inner @ taps[1].T
        upper[:-d] += inner[d:] @ taps[0].T
        upper[d:] += inner[:-d] @ taps[2].T
    inner = upper * (layers[1] > 0)
    return loss, [layers[0].T @ inner, *weights[::-1], ones @ inner, *biases[::-1]]


def _orthogonal(matrix: np.ndarray) -> np.ndarray:
    """A tall matrix with its singular values brought near 1, by Newton-Schulz steps."""
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * (gram @ gram) - 4.775 * gram)
    return matrix


def descend(
    network: Network,
    front_end: FrontEnd,
    draw: Draw,
    updates: int,
    report: Callable[[float], None] | None = None,
    speed: float = 1.0,
    heard: np.ndarray | None = None,
) -> Network:
    """A copy of the network after so many updates, at a rate that falls to nothing.

    Outputs that are not `heard` stay out of the contest, so words that the data lack are not
    trained away.
    """
    network = replace(
        network,
        weights=tuple(array.copy() for array in network.weights),
        biases=tuple(array.copy() for array in network.biases),
    )
    arrays: Sequence[np.ndarray] = (*network.weights, *network.biases)
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    for update in range(1, updates + 1):
        loss, slopes = gradients(
            network, *_batch(front_end, draw, _BATCH_FRAMES, network.gap), heard
        )
        pace = speed * min(update / _WARM_UP, 1 - (update - 1) / updates)
        for array, slope, mean, square in zip(arrays, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            if array.ndim == 3:
                step = _orthogonal((mean + 0.1 * (slope - mean)).reshape(-1, array.shape[2]))
                array *= 1 - pace * _MUON_RATE * _MUON_DECAY
                array -= pace * _MUON_RATE * step.reshape(array.shape)
                continue
            square += 0.01 * (slope * slope - square)
            array *= 1 - pace * _ADAM_RATE * _ADAM_DECAY * (array.ndim > 1)
            array -= pace * _ADAM_RATE * (1 - 0.99**update) ** 0.5 * mean / (np.sqrt(square) + 1e-8)
        if report:
            report(loss)
    return network
