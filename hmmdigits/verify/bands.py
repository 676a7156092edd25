"""The bands that voices are compared in, and which of them some speech really fills."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import centre_frequencies, emphasis_gains

# Stores hold this front end's outputs, so it never changes.
FRONT_END = FrontEnd(
    kind="fbank", rate=16_000, window_ms=32, remove_offset=True, power=True, filters=64,
    low_hz=60, high_hz=7600, sturdy=True,
)  # fmt: skip
HERTZ = centre_frequencies(FRONT_END)

# Parts of the spectrum in hertz, and the decibels against the telephone band under which each is
# empty. The window and mu-law's noise leak about -45 dB into an empty part.
_TREBLE = (6000, 7200, -33)
_TELEPHONE_ENDS = (340, 700, -30), (2400, 3200, -36)  # Just inside its pass band.
_NOISE_QUANTILE, _NOISE_MEAN = 0.1, 2  # Steady noise has a mean of about twice this quantile.
_MOST = 2 / 3  # With less of the speech, a wider band would lack too many of the words.


class Band(IntEnum):
    """Each holds those before it. Stores hold these numbers."""

    NONE = 0  # Too little of the spectrum to tell voices apart.
    TELEPHONE = 1  # Also for other audio at 8 kHz, whose bass told voices apart no better.
    WIDE = 2

    @property
    def filters(self) -> slice:
        """Its columns of the front end's outputs: 320 to 3,300 Hz, or all."""
        return (slice(0), slice(7, 45), slice(0, 64))[self]

    @property
    def rate(self) -> int:
        """The usual sample rate of audio in this band."""
        return FRONT_END.rate if self is Band.WIDE else FRONT_END.rate // 2


def emphasis(rate: int) -> np.ndarray:
    """The gain that pre-emphasis at this rate gives the power at each of HERTZ."""
    return emphasis_gains(FRONT_END, HERTZ / rate)


@cache
def _excesses() -> np.ndarray:
    """(filters, parts), from powers to how far each part's mean is over the least that fills it."""
    parts = (*_TELEPHONE_ENDS, _TREBLE)
    weights, telephone = np.zeros((len(HERTZ), len(parts))), Band.TELEPHONE.filters
    for column, (low, high, decibels) in zip(weights.T, parts, strict=True):
        first, end = np.searchsorted(HERTZ, (low, high))
        column[first:end] = 1 / (end - first)
        column[telephone] -= 10 ** (decibels / 10) / len(column[telephone])
    return weights


def band_of(powers: np.ndarray) -> Band:
    """The widest band that (frames, filters) powers fill with more than steady noise."""
    noise = _NOISE_MEAN * np.sort(powers, axis=0)[int(_NOISE_QUANTILE * len(powers))]
    speech = np.maximum(powers.mean(axis=0) - noise, 0)
    *ends, treble = speech @ _excesses() > 0
    return Band.NONE if not all(ends) else Band.WIDE if treble else Band.TELEPHONE


def common_band(bands: Sequence[Band], frames: Sequence[int]) -> Band:
    """The widest band that most of some pieces of speech fill, given each one's band and length."""
    held = np.bincount(np.array(bands, int), frames, len(Band))[::-1].cumsum()[::-1]
    least = max(_MOST * held[Band.TELEPHONE], 1)
    return max((band for band in Band if held[band] >= least), default=Band.NONE)
