"""Other voices, rooms and channels, applied to band powers. The shapes are drawn once, in banks."""

import random
from functools import cache

import numpy as np

from hmmdigits.features.vectors import cosines

_WARP, _BEND = 0.1, 0.05  # Vocal tract length perturbation (VTLP), in shares of the band axis.
_DRIFT = 0.5  # The deviation of a log gain that wanders through a word.
_DYNAMICS = 0.15  # Powers are raised to 1 plus or minus this.
_ECHOING, _NARROW, _TEXTURED, _CLIPPED = 0.25, 0.35, 0.4, 0.12  # Shares of the examples.
_CODED = 0.2  # The share whose bands flutter, or are lost, as in a poor codec.
_BANK = 512  # Shapes of each kind: too many for a network to learn one by one.
ECHO_FRAMES = 512  # Longer examples get no echo, which is a square matrix of this size.
_ECHO_KEEPS = (0.5, 0.63, 0.74, 0.82, 0.87)  # Rooms whose sound dies away in 0.2 to 1 s.
_FAINT = 1e-9  # Weaker echoes are dropped: arithmetic on tiny floats is slow.


def to_peak(powers: np.ndarray) -> np.ndarray:
    """Scale band powers so that the loudest frame sums to 1."""
    return powers * (1 / (powers.sum(axis=1).max() + np.float32(1e-20)))


def _warps(size: int, rng: np.random.Generator) -> np.ndarray:
    """Matrices that move the bands by linear interpolation."""
    places = np.arange(size)
    stretch, bend = rng.uniform(-1, 1, (2, _BANK, 1))
    moved = places * (1 + _WARP * stretch) + _BEND * size * bend * np.sin(np.pi * places / size)
    distance = np.abs(np.clip(moved, 0, size - 1)[:, None, :] - places[:, None])
    return np.maximum(0, 1 - distance).astype(np.float32)


def _gains(size: int, orders: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Smooth curves over the bands, whose logs are weighted sums of cosines."""
    return np.exp(weights @ cosines(size, orders).T * (size / 2) ** 0.5).astype(np.float32)


def _field(size: int, rng: np.random.Generator, frames: int, span: int, depth: float) -> np.ndarray:
    """Gains by frame and band: a colour and a level that change smoothly every `span` frames."""
    orders = np.arange(6)
    knots = depth * rng.standard_normal((frames // span + 2, 6)) / np.maximum(orders, 1) ** 0.5
    whole, part = np.divmod(np.arange(frames), span)
    weights = knots[whole] + (knots[whole + 1] - knots[whole]) * part[:, None] / span
    return _gains(size, orders, weights)


def _narrow_bands(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The gains of telephones, and of audio that was recorded at a lower rate."""
    low = rng.choice([1, 1, 200, 300, 350], (_BANK, 1))
    high = rng.choice([3300, 3500, 3700, 3800, 3900, 5200], (_BANK, 1))
    gains = 1 / (1 + (low / hertz) ** 8) / (1 + (hertz / high) ** rng.uniform(20, 60, (_BANK, 1)))
    return (gains + 10 ** rng.uniform(-8, -4, (_BANK, 1))).astype(np.float32)


@cache
def _tail(keep: float) -> np.ndarray:
    weights = (1 - keep) * keep ** np.arange(ECHO_FRAMES)
    weights[0] = weights[weights < _FAINT] = 0
    lags = np.subtract.outer(np.arange(ECHO_FRAMES), np.arange(ECHO_FRAMES))
    return weights.astype(np.float32)[np.maximum(lags, 0)]


def echo(powers: np.ndarray, keep: float) -> np.ndarray:
    """The reverberation alone, in a room that keeps this share from one frame to the next."""
    return _tail(keep)[: len(powers), : len(powers)] @ powers


class Distortions:
    """Each method returns (frames, bands) powers changed in a new random way."""

    def __init__(self, hertz: np.ndarray, rng: np.random.Generator, rand: random.Random) -> None:
        size, orders = len(hertz), np.arange(1, 5)
        self._rand = rand
        self._warps = list(_warps(size, rng))
        self._colours = list(_gains(size, orders, rng.standard_normal((8 * _BANK, 4)) / orders))
        self._narrow = list(_narrow_bands(hertz, rng))
        self._drift = _field(size, rng, 16 * _BANK, 10, _DRIFT)
        self._flutter = np.exp(0.5 * rng.standard_normal((_BANK, size), np.float32))
        self._textures = [
            _field(size, rng, _BANK, span, depth)
            for span in (2, 4, 8, 16)
            for depth in (0.3, 0.6, 1.0)
        ]

    def gain(self, low_db: float, high_db: float) -> float:
        """A ratio of powers."""
        return 10 ** (self._rand.uniform(low_db, high_db) / 10)

    def cut(self, rows: np.ndarray, frames: int) -> np.ndarray:
        """So many frames from anywhere, going round at the end."""
        start = self._rand.randrange(len(rows))
        return rows.take(np.arange(start, start + frames), axis=0, mode="wrap")

    def warped(self, bands: np.ndarray) -> np.ndarray:
        """From another vocal tract."""
        return bands @ self._rand.choice(self._warps)

    def coloured(self, bands: np.ndarray) -> np.ndarray:
        """Through another microphone."""
        return bands * self._rand.choice(self._colours)

    def respoken(self, bands: np.ndarray) -> np.ndarray:
        """By another voice, with other stress, perhaps in an echoing room."""
        rand, frames = self._rand, len(bands)
        bands = self.warped(bands) * self.cut(self._drift, frames) + np.float32(1e-12)
        bands **= 1 + rand.uniform(-_DYNAMICS, _DYNAMICS)
        if rand.random() < _ECHOING and frames <= ECHO_FRAMES:
            bands += self.gain(-20, 0) * echo(bands, rand.choice(_ECHO_KEEPS))
        return self.coloured(bands)

    def overdriven(self, bands: np.ndarray) -> np.ndarray:
        """Perhaps clipped: loud frames are held down, and spray power over all the bands.

        The loudest frame of `bands` sums to 1.
        """
        if self._rand.random() >= _CLIPPED:
            return bands
        drive = bands.sum(axis=1, keepdims=True) * self.gain(0, 20)
        spray = self.coloured(np.full_like(bands[:1], self.gain(-15, 0) / bands.shape[1]))
        held = bands * (drive.max() / (1 + drive))
        return held + spray * (drive / (1 + drive)) ** 3

    def unsteady(self, bands: np.ndarray) -> np.ndarray:
        """A background that perhaps flutters."""
        if self._rand.random() < _TEXTURED:
            bands = bands * self.cut(self._rand.choice(self._textures), len(bands))
        return self.coloured(bands)

    def transmitted(self, bands: np.ndarray) -> np.ndarray:
        """Perhaps through a codec, and perhaps through a telephone."""
        if self._rand.random() < _CODED:
            bands = bands * self.cut(self._flutter, len(bands))
            lost = self._rand.randrange(bands.shape[1])
            bands[:, lost : lost + self._rand.randrange(bands.shape[1] // 8)] *= self.gain(-25, 0)
        return bands * self._rand.choice(self._narrow) if self._rand.random() < _NARROW else bands
