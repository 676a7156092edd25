"""A fixed round of rooms, noises and codecs for band powers, the same at every call.

Each function takes (frames, bands) powers and a turn, which picks the next setting of its round.
"""

from functools import cache

import numpy as np

from hmmdigits.augment.filter_banks import ECHO_FRAMES, echo

# What an echo keeps from one frame to the next (0.4 and 0.6 s to die away), and its gain.
_ROOMS = ((0.7, 0.7), (0.8, 0.7), (0.7, 1.4), (0.8, 1.4))
_NOISE_SLOPES = (0.0, 1.0, 1.5)  # White, pink and nearly brown.
_NOISE_SHARE = 10**-1.6  # 16 dB under the speech.
_RUMBLE_HERTZ = 100  # Noise is flat under this, or rumble would hold its power.
_LOUD = 1e-3  # Speech is measured on the frames within 30 dB of the loudest.
_BINS = 3  # About so many bins of noise fill a band, which sets how much its power flutters.
_VALLEYS = 0.01  # A codec's noise fills the spectrum to 20 dB under each frame's mean.


@cache
def _flutters(bands: int) -> np.ndarray:
    return np.random.default_rng(0).gamma(_BINS, 1 / _BINS, (ECHO_FRAMES, bands)).astype(np.float32)


def _flutter(powers: np.ndarray, turn: int) -> np.ndarray:
    return np.roll(_flutters(powers.shape[1])[: len(powers)], turn, axis=1)


def echoing(powers: np.ndarray, turn: int) -> np.ndarray:
    """In a reverberant room."""
    keep, gain = _ROOMS[turn % len(_ROOMS)]
    return powers + gain * _flutter(powers, turn) * echo(powers, keep)


def hissing(powers: np.ndarray, turn: int, hertz: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """In steady noise. The bands lie at `hertz`, and pre-emphasis gave them those gains."""
    level = powers @ (1 / emphasis).astype(np.float32)
    slope = _NOISE_SLOPES[turn % len(_NOISE_SLOPES)]
    colour = np.gradient(hertz) / np.maximum(hertz, _RUMBLE_HERTZ) ** slope
    noise = _NOISE_SHARE * level[level >= _LOUD * level.max()].mean() * colour / colour.sum()
    return powers + _flutter(powers, turn) * (noise * emphasis).astype(np.float32)


def coded(powers: np.ndarray, turn: int) -> np.ndarray:
    """Through a codec of a low bit rate."""
    return (powers + _VALLEYS * powers.mean(axis=1, keepdims=True)) * np.sqrt(
        _flutter(powers, turn)
    )
