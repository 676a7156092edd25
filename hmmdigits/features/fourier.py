"""The power spectra of many frames, `LANES` at a time.

numpy's transform takes five times as long, and was two thirds of the cost of features. A job that
is too small to repay loading a kernel still uses it.
"""

from functools import lru_cache

import numpy as np

from hmmdigits.base.jit import inlined
from hmmdigits.base.lanes import LANES, TERMS, load, rows, store, transpose
from hmmdigits.base.machine_code import Fixed, bare_kernel

_SAMPLES_A_STEP = 800  # numpy transforms so many in the time of one interpreted step.


@lru_cache(maxsize=16)
def _tables(size: int) -> Fixed:
    """The cosine and sine of each bin's angle, and the row in which `_butterflies` leaves it."""
    angles, places = 2 * np.pi / size * np.arange(size // 2 + 1), np.zeros(1, np.intp)
    while len(places) < size // 2:
        places = np.concatenate([2 * places, 2 * places + 1])
    return Fixed((np.cos(angles).astype("f"), np.sin(angles).astype("f"), 2 * np.append(places, 0)))


@inlined
def _butterflies(tile: np.ndarray, cosines: np.ndarray, sines: np.ndarray) -> None:
    """The radix-2 transform, in place, of complex numbers that each fill two rows."""
    gap = len(tile) // 2
    while gap > 1:
        for place in range(0, gap, 2):
            angle = place * (len(tile) // 2 // gap)
            cosine, sine = cosines[angle], sines[angle]
            for low in range(place, len(tile), 2 * gap):
                one, two = tile[low:], tile[low + gap :]
                a, b, c, d = load(one, 0), load(one, 1), load(two, 0), load(two, 1)
                store(one, 0, a + c)
                store(one, 1, b + d)
                store(two, 0, (a - c) * cosine + (b - d) * sine)
                store(two, 1, (b - d) * cosine - (a - c) * sine)
        gap //= 2


@bare_kernel
def _transform(
    frames: np.ndarray, tables: tuple[np.ndarray, ...], tile: np.ndarray, powers: np.ndarray
) -> None:
    """Even and odd samples go through as one complex signal, and their spectra are then parted."""
    (cosines, sines, places), scale = tables, 0.5 / len(tile)
    for number in range(len(frames)):
        transpose(tile, frames[number])
        _butterflies(tile, cosines, sines)
        for k in range(len(powers)):
            own, mirror = tile[places[k] :], tile[places[len(powers) - 1 - k] :]
            a, b, c, d = load(own, 0), load(own, 1), load(mirror, 0), load(mirror, 1)
            real = (a + c + (b + d) * cosines[k] - (a - c) * sines[k]) * scale
            imaginary = (b - d - (a - c) * cosines[k] - (b + d) * sines[k]) * scale
            store(powers, (k, number), real * real + imaginary * imaginary)


def power_spectra(frames: np.ndarray) -> np.ndarray:
    """|rfft / size| squared, of (frames, size) float32. The size is a power of two."""
    count, size = frames.shape
    if size < TERMS or _transform.sized(frames.size // _SAMPLES_A_STEP) is not _transform:
        # A float32 factor keeps numpy on its float32 transform, which is twice as fast.
        return np.square(np.abs(np.fft.rfft(frames, norm="forward")))
    if count % LANES:
        frames = np.concatenate([frames, np.zeros((-count % LANES, size), np.float32)])
    powers = rows(size // 2 + 1, len(frames) // LANES)
    _transform(frames.reshape(-1, LANES, size), _tables(size), rows(size), powers)
    return powers.reshape(len(powers), -1)[:, :count].T
