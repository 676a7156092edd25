"""The one framing and spectrum path. Many recordings go through it at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hmmdigits.features.fourier import power_spectra
from hmmdigits.features.settings import FrontEnd

FULL_SCALE = 32768.0  # HTK's floors assume 16-bit sample values.
_BLOCK_SAMPLES = 2**17  # Frames are transformed in blocks that stay in the cache.
_BLOCK_FILTERS = 16  # BLAS fills its vectors with so many.


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def _fft_size(front_end: FrontEnd) -> int:
    # Padding keeps the lags from wrapping round.
    return 1 << (front_end.window + front_end.lags - 1).bit_length()


def _filter_rate(front_end: FrontEnd) -> float:
    """HTK places its filters by a sample period in whole units of 100 ns."""
    return 1e7 / int(1e7 / front_end.rate)


def _mel_points(front_end: FrontEnd) -> np.ndarray:
    nyquist = _filter_rate(front_end) / 2
    low, high = front_end.low_hz or 0.0, min(front_end.high_hz or nyquist, nyquist)
    return np.linspace(_mel(low), _mel(high), front_end.filters + 2)


def centre_frequencies(front_end: FrontEnd) -> np.ndarray:
    """The peak of each mel filter, in hertz."""
    return 700 * np.expm1(_mel_points(front_end)[1:-1] / 1127)


def emphasis_gains(front_end: FrontEnd, cycles: np.ndarray) -> np.ndarray:
    """What pre-emphasis multiplies the power by, at frequencies in cycles a sample."""
    return np.abs(1 - front_end.preemphasis * np.exp(2j * np.pi * cycles)) ** 2


def _filter_bank(front_end: FrontEnd) -> np.ndarray:
    """(bins, filters) triangles, linear in mel. They undo the transform's scaling by its size."""
    size = _fft_size(front_end)
    step = _filter_rate(front_end) / size
    bins = np.arange(size // 2 + 1)
    first = int((front_end.low_hz or 0) / step + 1.5)
    last = min(int((front_end.high_hz or front_end.rate) / step - 0.5), size // 2 - 1)
    points = _mel_points(front_end)
    distance = np.abs(_mel(bins * step)[:, None] - points[1:-1]) / (points[1] - points[0])
    used = (bins >= first) & (bins <= last)
    gain = size ** (1 + front_end.power)
    return (np.maximum(0, 1 - distance) * used[:, None] * gain).astype(np.float32)


@lru_cache(maxsize=16)
def _filter_blocks(front_end: FrontEnd) -> list[tuple[slice, slice, np.ndarray]]:
    """The bins, filters and weights of the bank's diagonal blocks. The rest of it is zeros."""
    bank, blocks = _filter_bank(front_end), []
    for first in range(0, front_end.filters, _BLOCK_FILTERS):
        filters = slice(first, min(first + _BLOCK_FILTERS, front_end.filters))
        used = np.flatnonzero(bank[:, filters].any(axis=1))
        bins = slice(used.min(initial=len(bank)), used.max(initial=0) + 1)
        blocks.append((bins, filters, bank[bins, filters].copy()))
    return blocks


@lru_cache(maxsize=16)
def _lag_basis(size: int, lags: int, low: float, high: float) -> np.ndarray:
    """(bins, lags), from a power spectrum to the autocorrelation of a band of it.

    The band, in shares of the rate, is stretched over the whole circle, so that no pole is spent
    on what lies outside it.
    """
    first = min(round(low * size), size // 2 - 1)
    last = max(first + 1, round(high * size))
    angles = np.linspace(0, np.pi, last - first + 1)
    basis = np.zeros((size // 2 + 1, lags))
    basis[first : last + 1] = 2 * size * np.cos(np.outer(angles, np.arange(lags)))
    basis[[first, last]] /= 2
    return basis


def analysed_band(front_end: FrontEnd) -> tuple[float, float]:
    """The lowest and highest frequency used, as shares of the rate."""
    rate = front_end.rate
    return (front_end.low_hz or 0) / rate, min((front_end.high_hz or rate) / rate, 0.5)


@lru_cache(maxsize=16)
def _taper(front_end: FrontEnd) -> np.ndarray:
    """The window's shape, then zeros up to the size of the transform."""
    shape = np.hamming(front_end.window) if front_end.hamming else np.ones(front_end.window)
    return np.pad(shape * FULL_SCALE, (0, _fft_size(front_end) - len(shape))).astype(np.float32)


def frames_at(samples: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """A row of contiguous samples from each start. numpy's own helper takes 20 us a call."""
    shape, step = (len(samples) - width + 1, width), samples.itemsize
    return np.ndarray(shape, samples.dtype, samples, 0, (step, step))[starts]


def _measure_block(
    front_end: FrontEnd, samples: np.ndarray, starts: np.ndarray, measures: np.ndarray
) -> None:
    """Fill in the `measures` of the frames that begin at `starts`."""
    taper, keep = _taper(front_end), np.float32(front_end.preemphasis)
    size, filters = len(taper), front_end.filters
    # Frames overlap, so the samples are pre-emphasised first, and each frame's first is put right.
    emphasised = np.zeros(starts[-1] + size, np.float32)
    np.subtract(samples[1:], keep * samples[:-1], out=emphasised[1 : len(samples)])
    frames, firsts = frames_at(emphasised, starts, size), samples[starts]
    frames[:, 0] = firsts - keep * firsts
    raw_energy = front_end.energy and front_end.raw_energy
    if front_end.remove_offset or raw_energy:
        raw = frames_at(samples, starts, front_end.window)
        if front_end.remove_offset:
            offsets = np.einsum("fs->f", raw)[:, None] / front_end.window
            frames -= offsets - keep * offsets  # Rounded as above, so that a constant leaves zero.
        if raw_energy:
            raw -= offsets if front_end.remove_offset else 0
            measures[:, -1] = np.vecdot(raw, raw) * FULL_SCALE**2
    frames *= taper
    if front_end.energy and not raw_energy:
        measures[:, -1] = np.vecdot(frames, frames)
    spectrum = power_spectra(frames)
    if front_end.lags:
        basis = _lag_basis(size, front_end.lags, *analysed_band(front_end))
        measures[:, filters:-1] = spectrum @ basis
    if not front_end.power:
        np.sqrt(spectrum, out=spectrum)
    for bins, own, weights in _filter_blocks(front_end):
        np.matmul(spectrum[:, bins], weights, out=measures[:, own])


def measure_frames(front_end: FrontEnd, samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Measure the frames at the rising `starts`: (frames, filter outputs + lags + the energy)."""
    measures = np.zeros((len(starts), front_end.filters + front_end.lags + 1), np.float32)
    samples = np.ascontiguousarray(samples, np.float32)
    rows = max(1, _BLOCK_SAMPLES // _fft_size(front_end))
    for at in range(0, len(starts), rows):
        own = starts[at : at + rows]
        under = samples[own[0] : own[-1] + front_end.window]
        if front_end.whole_samples:
            under = np.trunc(under * 2**15) / 2**15
        _measure_block(front_end, under, own - own[0], measures[at : at + rows])
    return measures


def measure(front_end: FrontEnd, recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Measure every whole frame of each array of samples, which are at the front end's rate."""
    if not recordings:
        return []
    sizes = np.array([len(samples) for samples in recordings])
    counts = np.array([front_end.frames_in(len(samples)) for samples in recordings])
    ends = np.cumsum(counts)
    offsets = np.cumsum(sizes) - sizes - (ends - counts) * front_end.shift
    starts = np.arange(ends[-1]) * front_end.shift + np.repeat(offsets, counts)
    joined = recordings[0] if len(recordings) == 1 else np.concatenate(recordings)
    return split_rows(measure_frames(front_end, joined, starts), counts.tolist())


class GrowingRows:
    """Rows of float32 in one buffer. It grows in place, so an hour's rows are held only once."""

    def __init__(self) -> None:
        self._bytes, self._count = bytearray(), 0

    def add(self, rows: np.ndarray) -> None:
        self._bytes += np.ascontiguousarray(rows, np.float32).data
        self._count += len(rows)

    def joined(self) -> np.ndarray:
        """All of them, which must be at least one. No more can be added."""
        return np.frombuffer(self._bytes, np.float32).reshape(self._count, -1)


def split_rows(rows: np.ndarray, lengths: Sequence[int]) -> list[np.ndarray]:
    """Undo a concatenation."""
    parts, at = [], 0
    for length in lengths:
        parts.append(rows[at : at + length])
        at += length
    return parts
