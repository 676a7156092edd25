"""How far sound rises over the background: spectral subtraction on band powers."""

import numpy as np

from hmmdigits.audio.sound import Audio
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import measure

_SMOOTHED_FRAMES = 5
_NOISE_FRAMES = 150  # The background is estimated this often, from twice as many frames.
_NOISE_QUANTILE = 0.1
_OVERSUBTRACTION = 4.0  # The quantile lies under the noise's mean, and that under its peaks.
_WORD_DEPTH_DB = 25.0
_WORD_GAP_FRAMES = 20


def sliding_mean(values: np.ndarray, width: int) -> np.ndarray:
    """The mean of the odd number of rows centred on each row; the edges repeat."""
    padded = values[np.arange(-(width // 2), len(values) + width // 2).clip(0, len(values) - 1)]
    return (
        sum((padded[k : k + len(values)] for k in range(1, width)), padded[: len(values)]) / width
    )


def subtract_noise(bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split (frames, bands) powers into what stands over the background, and the background."""
    smooth = sliding_mean(bands, _SMOOTHED_FRAMES)
    noise = np.empty_like(smooth)
    for at in range(0, len(smooth), _NOISE_FRAMES):
        first = max(0, min(at - _NOISE_FRAMES // 2, len(smooth) - 2 * _NOISE_FRAMES))
        near = np.sort(smooth[first : first + 2 * _NOISE_FRAMES], axis=0)
        noise[at : at + _NOISE_FRAMES] = near[int(_NOISE_QUANTILE * len(near))]
    return np.maximum(smooth - _OVERSUBTRACTION * noise, 0), noise


def runs(on: np.ndarray, gap: int = 1) -> np.ndarray:
    """The (first, past-the-last) rows of each run of true values, joined over gaps under `gap`."""
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
    short = np.flatnonzero(edges[2::2] - edges[1:-1:2] < gap)
    return np.delete(edges, np.concatenate([2 * short + 1, 2 * short + 2])).reshape(-1, 2)


def trimmed(audio: Audio) -> Audio:
    """A recording of one word, without the pauses round it."""
    front_end = FrontEnd(
        rate=audio.rate, power=True, remove_offset=True, filters=20, low_hz=100, high_hz=7600
    )
    bands = measure(front_end, [audio.samples])[0][:, : front_end.filters]
    if not len(bands):
        return audio
    power = subtract_noise(bands)[0].sum(axis=1)
    spans = runs(power > power.max() * 10 ** (-_WORD_DEPTH_DB / 10), _WORD_GAP_FRAMES)
    if not len(spans):
        return audio
    first, end = max(spans, key=lambda span: np.sqrt(power[span[0] : span[1]]).sum())
    shift = front_end.shift
    return Audio(audio.samples[first * shift : (end - 1) * shift + front_end.window], audio.rate)
