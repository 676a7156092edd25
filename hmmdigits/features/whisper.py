"""The first blocks of Whisper's audio encoder, in numpy, at a clip's own length."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmmdigits.features.spectrum import split_rows

RATE = 16_000  # This and the sizes below are those of the published weights.
STEP_SECONDS = 0.02  # From one output row to the next.
BANDS, POSITIONS, HEAD = 80, 1500, 64  # Mel bands; rows in 30 s; an attention head's width.

_WINDOW, _SHIFT = 400, 160  # 25 ms, every 10 ms.
_CACHED_BYTES = 2**18  # So many stay in a core's own cache from one step of a formula to the next.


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


def _gelu(rows: np.ndarray) -> np.ndarray:
    """In place, by the tanh formula, which is within 0.0005 of the exact function."""
    for x in np.array_split(rows, 1 + rows.nbytes // _CACHED_BYTES):
        y = x * x
        y *= 0.0356774
        y += 0.7978846
        y *= x
        np.tanh(y, out=y)
        y += 1
        x *= y
        x *= 0.5
    return rows


def _attention(*parts: np.ndarray) -> np.ndarray:
    """From one clip's queries, keys and values to a row for each query."""
    queries, keys, values = (own.reshape(len(own), -1, HEAD).swapaxes(0, 1) for own in parts)
    weights = (queries * HEAD**-0.5) @ keys.swapaxes(1, 2)
    weights -= weights.max(axis=2, keepdims=True)
    np.exp(np.maximum(weights, -50, out=weights), out=weights)  # Subnormal numbers are slow.
    mixed = weights @ values / weights.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(parts[0].shape)


class WhisperInput(NamedTuple):
    """One clip, of up to 30 s."""

    bands: np.ndarray  # From `log_bands`.
    wanted: slice = slice(None)  # Of its output rows. The others are only listened to.
    start: int = 0  # The position of its first row.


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
        from hashlib import sha256  # It loads OpenSSL, which other models can do without.

        digest = sha256()
        for name in sorted(self.tensors):
            digest.update(np.ascontiguousarray(self.tensors[name], "<f4").data)
        return digest.hexdigest()

    def blocks(self, clips: Sequence[WhisperInput]) -> Iterator[np.ndarray]:
        """Each block's output in turn: the wanted rows of the clips, end to end.

        No clip hears another. They go together because one clip's matrix products are too thin
        to keep BLAS busy.
        """
        parts = self._convolve("conv2", self._convolve("conv1", [c.bands for c in clips], 1), 2)
        positions, counts = self.tensors["embed_positions.weight"], list(map(len, parts))
        hidden = np.concatenate(
            [own + positions[c.start :][: len(own)] for c, own in zip(clips, parts, strict=True)]
        )
        places = split_rows(np.arange(len(hidden)), counts)
        wanted = [own[clip.wanted] for clip, own in zip(clips, places, strict=True)]
        rows, depth = np.concatenate(wanted), sum(n.endswith("fc1.bias") for n in self.tensors)
        for block in range(depth - 1):
            hidden = self._block(f"layers.{block}.", hidden, counts, slice(None), counts)
            yield hidden[rows]
        yield self._block(f"layers.{depth - 1}.", hidden, counts, rows, list(map(len, wanted)))

    def _block(
        self,
        name: str,
        rows: np.ndarray,
        counts: list[int],
        asked: slice | np.ndarray,
        asks: list[int],
    ) -> np.ndarray:
        """The output at the `asked` rows. Each clip has `counts` rows, and `asks` of those."""
        normed, attention = self._norm(name + "self_attn_layer_norm", rows), name + "self_attn."
        queries = split_rows(self._linear(attention + "q_proj", normed[asked]), asks)
        keys, values = (
            split_rows(self._linear(f"{attention}{p}_proj", normed), counts) for p in "kv"
        )
        result = self._linear(
            attention + "out_proj", np.concatenate([*map(_attention, queries, keys, values)])
        )
        result += rows[asked]
        normed = self._norm(name + "final_layer_norm", result)
        result += self._linear(name + "fc2", _gelu(self._linear(name + "fc1", normed)))
        return result

    def _linear(self, name: str, rows: np.ndarray) -> np.ndarray:
        weight = self.tensors[name + ".weight"]
        result = rows @ weight.reshape(len(weight), -1).T
        if name + ".bias" in self.tensors:
            result += self.tensors[name + ".bias"]
        return result

    def _convolve(self, name: str, clips: Sequence[np.ndarray], stride: int) -> list[np.ndarray]:
        padded = (np.pad(rows, ((1, 1), (0, 0))) for rows in clips)
        taps = [np.stack([r[:-2:stride], r[1:-1:stride], r[2::stride]], axis=2) for r in padded]
        rows = self._linear(name, np.concatenate(taps).reshape(-1, taps[0][0].size))
        return split_rows(_gelu(rows), list(map(len, taps)))

    def _norm(self, name: str, rows: np.ndarray) -> np.ndarray:
        rows = standardised(rows)
        rows *= self.tensors[name + ".weight"]
        rows += self.tensors[name + ".bias"]
        return rows
