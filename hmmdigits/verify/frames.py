"""From band powers to the vectors that are compared: each frame's cepstra, and how they move."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from hmmdigits.features.vectors import cosines
from hmmdigits.verify.bands import HERTZ, Band

LOUD = 0.01  # Of the loudest frame's power: the vowels.

# Log odds from the voice filter. Frames of words have SPOKEN or more, even if they are cut short
# or come by telephone. Frames under _UNSPOKEN are some other sound.
SPOKEN, _UNSPOKEN = -1, -2

_AUDIBLE = 0.006  # Of the loudest word's power: other sounds under this hardly change a vector.
_TINY = 1e-12  # Stands for no power, and is under any that a spectrogram holds.
_DEPTH = 10**-3.5  # Speech is within 35 dB of the loudest frame.
_FLOOR = 1e-7  # 70 dB under it, there is only rounding and the window's leakage.
_NOISE_QUANTILE = 0.15  # Of each band's powers, which even fluent speech leaves to the noise.
# A frame's mean rise over that noise: the least for speech, and what earns half the weight.
# Frames of noise would match those of anyone else in the same room.
_LEAST_RISE, _HALF_RISE = 3.0, 30.0
_LOUDNESS_POWER = 0.15  # A frame 20 dB down has half the weight.
_FAR_MEAN = 0.1  # The whole mean counts as so many frames, for where no loud one is near.
_REACH = 12  # Frames each way, so that a vector spans about a syllable.
_LAGS = np.arange(-_REACH, _REACH + 1)


class Run(NamedTuple):
    """The frames of a few words."""

    powers: np.ndarray  # (frames, filters)
    odds: np.ndarray  # (frames,) the log odds that each is in a word said nearby

    def loudness(self, band: Band) -> np.ndarray:
        """Each frame's power in a band, as a share of the loudest in a word; about 0 if in none."""
        total = self.powers[:, band.filters].sum(axis=1) * (self.odds >= SPOKEN) + _TINY
        return total / total.max()


def _bell(centre: float, width: float) -> np.ndarray:
    weights = np.exp(-0.5 * ((_LAGS - centre) / width) ** 2)
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class VectorLayout:
    """What a vector is made of. Each block is the cepstra, filtered over time."""

    name: str
    taps: np.ndarray  # (blocks, lags)
    orders: tuple[range, ...]  # Each block's cepstra.
    mean_share: float  # So much of the local mean is taken from the first block.
    mean_reach: int  # Frames each way. A long mean would differ between a digit and a string.
    mean_level: float  # The share of the loudest frame's power that a frame of the mean needs.


# The frame, and the steps from it to 50 and 100 ms before and after.
IN_CONTEXT = VectorLayout(
    "context",
    np.array(
        [
            _bell(0, 1),
            *(_bell(*at) - _bell(0, 1) for at in ((-5, 1.2), (5, 1.2), (-10, 1.8), (10, 1.8))),
        ],
        np.float32,
    ),
    (range(22), range(14), range(14), range(8), range(8)),
    mean_share=0.55,  # With less, noise and rooms move every vector; with more, voices merge.
    mean_reach=25,
    mean_level=0.003,
)
# The frame and its deltas, which is all that a store of version 1 has.
WITH_DELTAS = VectorLayout(
    "deltas",
    np.array([_LAGS == 0, _LAGS * (np.abs(_LAGS) <= 2) / 10], np.float32),
    (range(1, 20), range(14)),
    mean_share=0.5,
    mean_reach=40,
    mean_level=LOUD,
)


def spread(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced indices under `count`."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def speech_weights(run: Run, band: Band) -> np.ndarray:
    """How much each frame says about the voice; 0 outside the words."""
    powers, level = run.powers[:, band.filters], run.loudness(band)
    noise = np.sort(powers, axis=0)[int(_NOISE_QUANTILE * len(powers))]
    rise = powers @ (1 / noise) / len(noise)
    spoken = (run.odds >= SPOKEN) & (level > _DEPTH) & (rise > _LEAST_RISE)
    return spoken * level**_LOUDNESS_POWER * rise / (rise + _HALF_RISE)


@cache
def cepstral_basis(band: Band) -> np.ndarray:
    """(filters, orders), from the logs of a band's powers to all their cepstra."""
    size = len(HERTZ[band.filters])
    return cosines(size, np.arange(size)).astype(np.float32)


def _local_mean(rows: np.ndarray, counted: np.ndarray, at: np.ndarray, reach: int) -> np.ndarray:
    """The mean of the counted rows near each row `at`; of them all, where none is near."""
    sums = np.zeros((len(rows) + 1, rows.shape[1] + 1), np.float32)
    sums[1:, :-1], sums[1:, -1] = rows * counted[:, None], counted
    sums = sums.cumsum(axis=0)
    near = sums[np.minimum(at + reach + 1, len(rows))] - sums[np.maximum(at - reach, 0)]
    near += _FAR_MEAN * sums[-1] / sums[-1, -1]
    return near[:, :-1] / near[:, -1:]


def _scaled(run: Run, band: Band) -> np.ndarray:
    """A band's powers, of which the loudest frame in a word sums to 1."""
    powers = run.powers[:, band.filters]
    return powers / powers[run.loudness(band).argmax()].sum()


def _vectors(run: Run, layout: VectorLayout, band: Band, at: np.ndarray) -> np.ndarray:
    basis = cepstral_basis(band)[:, : layout.orders[0].stop]
    cepstra = np.log(_scaled(run, band) + np.float32(_FLOOR)) @ basis
    blocks = layout.taps @ cepstra.take(at[:, None] + _LAGS, axis=0, mode="clip")
    mean = _local_mean(cepstra, run.loudness(band) >= layout.mean_level, at, layout.mean_reach)
    mean[:, 1:] *= layout.mean_share  # All of the level goes.
    blocks[:, 0] -= mean
    return np.hstack([blocks[:, n, own.start : own.stop] for n, own in enumerate(layout.orders)])


def speech_vectors(
    run: Run, layout: VectorLayout, band: Band, stride: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The vector and the weight of every `stride`th frame of speech."""
    weights = speech_weights(run, band)
    at = np.flatnonzero(weights)[::stride]
    return _vectors(run, layout, band, at), weights[at]


def noise_vectors(run: Run, layout: VectorLayout, band: Band) -> np.ndarray:
    """The vectors of what can be heard between the words."""
    heard = (run.odds < _UNSPOKEN) & (_scaled(run, band).sum(axis=1) > _AUDIBLE)
    return _vectors(run, layout, band, np.flatnonzero(heard))


@cache
def warp(layout: VectorLayout, band: Band, factor: float) -> np.ndarray:
    """The linear map of vectors that scales the frequency axis, as another vocal tract would."""
    hertz, basis = HERTZ[band.filters], cepstral_basis(band)
    moved = np.array([np.interp(hertz * factor, hertz, one) for one in np.eye(len(hertz))])
    whole = np.linalg.solve(basis, moved @ basis).astype(np.float32)
    orders = np.concatenate(layout.orders)
    blocks = np.repeat(range(len(layout.orders)), list(map(len, layout.orders)))
    return whole[np.ix_(orders, orders)] * (blocks[:, None] == blocks)
