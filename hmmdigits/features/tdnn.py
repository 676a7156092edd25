"""A time-delay neural network (TDNN) on log mel bands.

A few frames go into each row of a residual stream. Each block then normalises the stream, looks
at a row and its neighbours at -d and +d, and adds the result of one layer of ReLUs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmdigits.features.encoder import FilterBank, once
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import centre_frequencies, measure, split_rows
from hmmdigits.features.stretches import Stretch
from hmmdigits.features.vectors import normalised_log_bands

_FURTHEST = 1000  # No layer of a real network looks further, in frames or rows.


class Layer(NamedTuple):
    """`rows @ weights + bias`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        result = rows @ self.weights
        result += self.bias
        return result


class Block(NamedTuple):
    """`inner` takes a whole row, then the first channels of the row before and of the row after."""

    dilation: int
    inner: Layer
    outer: Layer

    @property
    def shared(self) -> int:
        """How many channels of each neighbour it sees."""
        return (len(self.inner.weights) - len(self.outer.bias)) // 2


class RowLayout(NamedTuple):
    """The rows of stretches that lie end to end. No stretch sees another."""

    counts: np.ndarray  # (stretches,)
    frames: np.ndarray  # (rows,) the first frame that each row stands for
    firsts: np.ndarray  # (rows,) the first frame of its stretch
    lasts: np.ndarray  # (rows,) and the last

    @classmethod
    def of(cls, lengths: np.ndarray, stride: int) -> "RowLayout":
        counts, ends = -(-lengths // stride), lengths.cumsum()
        places = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        firsts = np.repeat(ends - lengths, counts)
        return cls(counts, firsts + stride * places, firsts, np.repeat(ends - 1, counts))

    def around(self, offsets: np.ndarray) -> np.ndarray:
        """(rows, offsets) frames. Past its edges, a stretch repeats its first or last frame."""
        return np.clip(self.frames[:, None] + offsets, self.firsts[:, None], self.lasts[:, None])

    def joined(self, dilation: int) -> np.ndarray:
        """(rows - dilation, 1): whether a row and the one so much later share a stretch."""
        return (self.firsts[dilation:] == self.firsts[:-dilation])[:, None]


class Activations(NamedTuple):
    """What a layer saw, kept for the gradient."""

    inputs: np.ndarray
    scales: np.ndarray  # (rows, 1): what normalising multiplied the stream by
    hidden: np.ndarray


@dataclass(frozen=True, eq=False)
class Tdnn:
    """The weights, and the numbers that say how they are applied."""

    stride: int  # Frames from one row to the next.
    offsets: tuple[int, ...]  # The frames that go into a row, counted from its first.
    centre: float  # The log bands are standardised by these two.
    spread: float
    epsilon: float | None  # Added to a row's mean square before normalising; None not to normalise.
    dilations: tuple[int, ...]  # Of each block.
    layers: tuple[Layer, ...]  # The stem, each block's two, and the head.

    @property
    def dimension(self) -> int:
        return len(self.layers[-1].bias)

    @property
    def blocks(self) -> list[Block]:
        return list(map(Block, self.dilations, self.layers[1:-1:2], self.layers[2:-1:2]))

    def fits(self, front_end: FrontEnd) -> bool:
        if len(self.layers) != 2 * len(self.dilations) + 2 or not all(
            a.ndim == 2 and b.shape == a.shape[1:] and np.isfinite(a.sum() + b.sum())
            for a, b in self.layers
        ):
            return False
        (inputs, width), reach = self.layers[0].weights.shape, (self.stride, *self.dilations)
        return (
            (inputs, width) == (len(self.offsets) * front_end.filters, len(self.layers[-1].weights))
            and all(0 < frames <= _FURTHEST for frames in reach)
            and all(abs(offset) <= _FURTHEST for offset in self.offsets)
            and front_end.sturdy
            and self.spread > 0
            and (self.epsilon is None or self.epsilon > 0)
            and all(
                block.outer.weights.shape == (len(block.inner.bias), width)
                and len(block.inner.weights) == width + 2 * block.shared
                and 0 <= block.shared <= width
                for block in self.blocks
            )
        )

    def forward(
        self, front_end: FrontEnd, powers: Sequence[np.ndarray], tape: list[Activations] | None
    ) -> tuple[np.ndarray, RowLayout]:
        """The rows of all the stretches. A `tape` gets the stem's, each block's and the head's."""
        lengths = np.array([len(own) for own in powers])
        layout = RowLayout.of(lengths, self.stride)
        logs = normalised_log_bands(front_end, np.concatenate(powers), lengths)
        logs = (logs - np.float32(self.centre)) / np.float32(self.spread)
        inputs = logs.take(layout.around(np.array(self.offsets)), axis=0)
        inputs = inputs.reshape(len(inputs), -1)
        stream = self.layers[0](inputs)
        keep = (lambda _: None) if tape is None else tape.append
        keep(Activations(inputs, stream[:0], stream[:0]))
        width = stream.shape[1]
        for block in self.blocks:
            d, shared, scales = block.dilation, block.shared, self._scales(stream)
            inputs = np.zeros((len(stream), width + 2 * shared), stream.dtype)
            own, joined = np.multiply(stream, scales, out=inputs[:, :width]), layout.joined(d)
            np.multiply(own[:-d, :shared], joined, out=inputs[d:, width : width + shared])
            np.multiply(own[d:, :shared], joined, out=inputs[:-d, width + shared :])
            hidden = block.inner(inputs)
            stream += block.outer(np.maximum(hidden, 0, out=hidden))
            keep(Activations(inputs, scales, hidden))
        scales = self._scales(stream)
        stream *= scales
        keep(Activations(stream, scales, stream[:0]))
        return self.layers[-1](stream), layout

    def _scales(self, stream: np.ndarray) -> np.ndarray:
        if self.epsilon is None:
            return np.ones((len(stream), 1), stream.dtype)
        return 1 / np.sqrt(np.vecdot(stream, stream) / stream.shape[1] + self.epsilon)[:, None]

    def rows_under(self, front_end: FrontEnd, frames: int) -> np.ndarray:
        return np.arange(frames) // self.stride

    @once
    def encode(self, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        return self.encode_powers(
            front_end, [s.measures[:, : front_end.filters] for s in stretches]
        )

    def encode_powers(
        self, front_end: FrontEnd, powers: Sequence[np.ndarray], rng: object = None
    ) -> list[np.ndarray]:
        rows, layout = self.forward(front_end, powers, None)
        return split_rows(rows, layout.counts.tolist())

    def bank(self, front_end: FrontEnd) -> FilterBank:
        return mel_bank(front_end)

    def describe(self) -> str:
        size = sum(layer.weights.size + layer.bias.size for layer in self.layers)
        return f"a TDNN of {size:,} weights"


def mel_bank(front_end: FrontEnd) -> FilterBank:
    """A front end's own filters."""
    return FilterBank(
        front_end.rate,
        centre_frequencies(front_end),
        lambda sounds: [own[:, : front_end.filters] for own in measure(front_end, sounds)],
    )
