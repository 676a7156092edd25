"""The first blocks of Whisper's audio encoder, in numpy, at a clip's own length."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 16_000  # This and the sizes below are those of the published weights.
STEP_SECONDS = 0.02  # From one output row to the next.
BANDS, POSITIONS, HEAD = 80, 1500, 64  # Mel bands; rows in 30 s; an attention head's width.

_WINDOW, _SHIFT = 400, 160  # 25 ms, every 10 ms.


def depth_of(width: int) -> int:
    """How many blocks the published encoder of this width has."""
    return {512: 6, 768: 12, 1024: 24, 1280: 32}.get(width, 4)


def shapes(width: int, blocks: int) -> dict[str, tuple[int, ...]]:
    """The tensors that are used, by their names within the published encoder."""
    layers: dict[str, tuple[int, ...]] = {"conv1": (width, BANDS, 3), "conv2": (width, width, 3)}
    for block in range(blocks):
        own = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        own |= {"fc1": (4 * width, width), "fc2": (width, 4 * width)}
        layers |= {f"layers.{block}.{name}": shape for name, shape in own.items()}
        layers |= {f"layers.{block}.{name}_layer_norm": (width,) for name in ("self_attn", "final")}
    weights = {f"{name}.weight": shape for name, shape in layers.items()}
    biases = {f"{name}.bias": shape[:1] for name, shape in layers.items() if "k_proj" not in name}
    return weights | biases | {"embed_positions.weight": (POSITIONS, width)}


def band_edges() -> np.ndarray:
    """The corners of the bands, in hertz, on Slaney's scale: linear to 1 kHz, then log."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, BANDS + 2)
    return np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))


@cache
def _mel_bank() -> np.ndarray:
    """(bins, bands) triangles of equal area."""
    bins = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = sliding_window_view(band_edges(), 3)
    bank = [np.interp(bins, own, (0, 2 / (own[2] - own[0]), 0)) for own in corners]
    return np.array(bank, np.float32).T


def band_powers(samples: np.ndarray) -> np.ndarray:
    """The (frames, bands) powers of 16 kHz samples; frame n is centred at n * 10 ms."""
    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[:-1:_SHIFT]
    spectrum = np.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1].astype(np.float32))
    return np.square(np.abs(spectrum)) @ _mel_bank()


def log_bands(powers: np.ndarray, floor_db: np.ndarray | float = 80) -> np.ndarray:
    """Whisper's input."""
    logs = np.log10(np.maximum(powers, 1e-10))
    return (np.maximum(logs, logs.max() - floor_db / 10) + 4) / 4


def standardised(rows: np.ndarray) -> np.ndarray:
    """Each row with a mean of 0 and a variance of 1."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.vecdot(rows, rows) / rows.shape[1] + 1e-5)[:, None]
    return rows


def _gelu(x: np.ndarray) -> np.ndarray:
    """By the tanh formula, which is within 0.0005 of the exact function."""
    y = x * x
    y *= 0.0356774
    y += 0.7978846
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y


@dataclass(frozen=True, eq=False)
class Whisper:
    """The float32 tensors that `shapes` lists."""

    tensors: Mapping[str, np.ndarray]

    @property
    def width(self) -> int:
        """The length of a block's output rows."""
        return len(self.tensors["conv1.bias"])

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the tensors' bytes, in the order of their names."""
        digest = sha256()
        for name in sorted(self.tensors):
            digest.update(np.ascontiguousarray(self.tensors[name], "<f4").data)
        return digest.hexdigest()

    def blocks(self, bands: np.ndarray, start: int = 0) -> Iterator[np.ndarray]:
        """Each block's (rows, width) output in turn, for up to 30 s of `log_bands`."""
        hidden = self._convolve("conv2", self._convolve("conv1", bands, 1), 2)
        hidden += self.tensors["embed_positions.weight"][start : start + len(hidden)]
        for block in range(sum(name.endswith("fc1.bias") for name in self.tensors)):
            name = f"layers.{block}."
            normed = self._norm(name + "self_attn_layer_norm", hidden)
            hidden = hidden + self._attend(name + "self_attn.", normed)
            normed = self._norm(name + "final_layer_norm", hidden)
            hidden += self._linear(name + "fc2", _gelu(self._linear(name + "fc1", normed)))
            yield hidden

    def _linear(self, name: str, rows: np.ndarray) -> np.ndarray:
        weight = self.tensors[name + ".weight"]
        result = rows @ weight.reshape(len(weight), -1).T
        if name + ".bias" in self.tensors:
            result += self.tensors[name + ".bias"]
        return result

    def _convolve(self, name: str, rows: np.ndarray, stride: int) -> np.ndarray:
        taps = sliding_window_view(np.pad(rows, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return _gelu(self._linear(name, np.ascontiguousarray(taps).reshape(len(taps), -1)))

    def _norm(self, name: str, rows: np.ndarray) -> np.ndarray:
        return standardised(rows) * self.tensors[name + ".weight"] + self.tensors[name + ".bias"]

    def _attend(self, name: str, rows: np.ndarray) -> np.ndarray:
        queries, keys, values = (
            self._linear(f"{name}{part}_proj", rows).reshape(len(rows), -1, HEAD).swapaxes(0, 1)
            for part in "qkv"
        )
        weights = (queries * HEAD**-0.5) @ keys.swapaxes(1, 2)
        weights -= weights.max(axis=2, keepdims=True)
        np.exp(np.maximum(weights, -50, out=weights), out=weights)  # Subnormal numbers are slow.
        mixed = weights @ values / weights.sum(axis=2, keepdims=True)
        return self._linear(name + "out_proj", mixed.swapaxes(0, 1).reshape(rows.shape))
