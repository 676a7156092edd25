"""How often a voice is at each pitch, which no line or microphone changes."""

from functools import cache

import numpy as np

from hmmdigits.features.fourier import power_spectra
from hmmdigits.features.spectrum import frames_at
from hmmdigits.verify.bands import FRONT_END

# Hertz, 1.5% apart: from a low man to a child. Stores hold counts of these, so they never change.
PITCHES = np.geomspace(65, 450, 128)

_WINDOW, _FFT = 768, 1024  # 48 ms holds three periods of the lowest voice.
# Harmonics are sought where a telephone passes them and they are still clear. In hertz.
_PASS_BAND = (250, 350, 1200, 1900)
_BINS = 129  # Up to 2 kHz.
_COMPRESSION = 0.67  # Of magnitudes, so that one formant does not outvote the other harmonics.
_ENVELOPE_BINS = 25  # 390 Hz, which spans a harmonic of almost any voice.
_VOICED = 0.25  # A vowel's salience. No frame counts for more, or a whistle would outvote speech.
_BLUR = 0.05  # One person's pitch differs by about this share between takes.


@cache
def _tables() -> tuple[np.ndarray, ...]:
    """The window; each bin's weight; (bins, PITCHES) cosines that peak at harmonics; a mean."""
    taper = _FFT * np.pad(np.hanning(_WINDOW), (0, _FFT - _WINDOW))  # `power_spectra` divides.
    bins = np.arange(_BINS)
    hertz = bins * FRONT_END.rate / _FFT
    weights = np.interp(hertz, _PASS_BAND, (0, 1, 1, 0))
    comb = weights[:, None] * np.cos(2 * np.pi * hertz[:, None] / PITCHES)
    near = np.abs(bins[:, None] - bins) <= _ENVELOPE_BINS // 2
    return tuple(own.astype(np.float32) for own in (taper, weights, comb, near / near.sum(axis=0)))


def pitch_counts(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """How many of these frames have each of PITCHES. One that is hardly periodic counts little."""
    taper, weights, comb, moving_mean = _tables()
    padded = np.append(samples, np.zeros(_FFT, np.float32))
    windows = frames_at(padded, frames * FRONT_END.shift, _FFT) * taper
    spectra = power_spectra(windows)[:, :_BINS] ** (_COMPRESSION / 2)
    envelope = spectra @ moving_mean + 1e-12
    root = np.sqrt(envelope)
    salience = (spectra - envelope) / root @ comb / (root @ weights)[:, None]
    voiced = np.clip(salience.max(axis=1) / _VOICED, 0, 1) ** 2
    return np.bincount(salience.argmax(axis=1), voiced, len(PITCHES)).astype(np.float16)


@cache
def _blur() -> np.ndarray:
    return np.exp(-0.5 * (np.log(PITCHES[:, None] / PITCHES) / _BLUR) ** 2)


def pitch_profile(counts: np.ndarray) -> np.ndarray:
    """From (..., PITCHES) counts. The product of two profiles is their overlap, from 0 to 1."""
    blurred = counts @ _blur() + 1e-9
    return np.sqrt(blurred / blurred.sum(axis=-1, keepdims=True))
