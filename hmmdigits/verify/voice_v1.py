"""A voice from a store of format version 1: up to 512 frames, in the order that they were said.

A frame has the cepstra 1 to 32 and 0 of a filter bank at 8 or 16 kHz, less half their local mean,
and then their deltas. Both turn back into smooth spectra, from which any band can be cut.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import centre_frequencies
from hmmdigits.features.vectors import cosines
from hmmdigits.verify.bands import FRONT_END, HERTZ, Band, band_of, emphasis
from hmmdigits.verify.frames import WITH_DELTAS, VectorLayout, cepstral_basis

# These and the orders are what such a store was written with, so they never change.
FILTER_BANKS = {
    rate: FrontEnd(rate=rate, filters=filters, low_hz=60, high_hz=0.475 * rate)
    for rate, filters in ((16_000, 64), (8000, 48))
}
_ORDERS = np.roll(np.arange(33), -1)
DIMENSION = 2 * len(_ORDERS)
_RUN_FRAMES = 20  # Under a word, so that many runs lie within one recording.
# The shares of runs that may seem to be from a telephone, or muffled, as some words do anywhere.
_BY_TELEPHONE, _MUFFLED = 0.15, 1 / 3
_BASS, _NO_BASS = HERTZ < 200, 10**-2.8  # A telephone leaves it 35 dB under its own band.


@cache
def _to_spectrum(rate: int) -> np.ndarray:
    """(cepstra, filters), to log powers at HERTZ."""
    hertz = centre_frequencies(FILTER_BANKS[rate])
    logs = np.linalg.pinv(cosines(len(hertz), _ORDERS))
    return np.array([np.interp(HERTZ, hertz, row) for row in logs], np.float32)


@dataclass(frozen=True, eq=False)
class Version1Voice:
    """It has no pitch, and too few frames in a row to simulate a room or noise."""

    rate: int
    frames: np.ndarray  # (frames, DIMENSION)
    layout: ClassVar[VectorLayout] = WITH_DELTAS
    pitch: ClassVar[None] = None

    @cached_property
    def _spectra(self) -> np.ndarray:
        """(frames, statics and deltas, filters)"""
        spectra = self.frames.reshape(len(self.frames), 2, -1) @ _to_spectrum(self.rate)
        tilt = np.log(emphasis(FRONT_END.rate) / emphasis(self.rate))
        spectra[:, 0] += (1 - self.layout.mean_share) * tilt
        return spectra

    @cached_property
    def band(self) -> Band:
        """Release 1 chose 16 kHz where most recordings were wide, but the rest may not be."""
        muffled, by_telephone = [], []
        for run in np.array_split(self._spectra[:, 0], -(-len(self.frames) // _RUN_FRAMES)):
            logs = run + run.mean(axis=0)  # With the half that was taken away.
            powers = np.exp(logs - logs.max())
            band, middle = band_of(powers), powers[:, Band.TELEPHONE.filters].mean()
            muffled.append(band is Band.NONE)
            by_telephone.append(band < Band.WIDE and powers[:, _BASS].mean() < _NO_BASS * middle)
        if np.mean(muffled) > _MUFFLED:
            return Band.NONE
        wide = self.rate == FRONT_END.rate and np.mean(by_telephone) <= _BY_TELEPHONE
        return Band.WIDE if wide else Band.TELEPHONE

    def spectrum(self) -> np.ndarray:
        statics = self._spectra[:, 0, Band.TELEPHONE.filters]
        return (statics.mean(axis=0) - statics.mean()) / (1 - self.layout.mean_share)

    def vectors(self, band: Band) -> list[np.ndarray]:
        cepstra = self._spectra[:, :, band.filters] @ cepstral_basis(band)
        return [np.hstack([cepstra[:, n, orders] for n, orders in enumerate(self.layout.orders)])]

    def noise(self, band: Band) -> np.ndarray:
        return self.vectors(band)[0][:0]
