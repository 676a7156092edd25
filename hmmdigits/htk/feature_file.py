"""HTK feature files. Reading them is in `features`, because recognition also takes them."""

import struct

import numpy as np

from hmmdigits.audio.htk_waveform import HEADER_FIELDS
from hmmdigits.base.errors import LimitError
from hmmdigits.base.files import StrPath, replacing
from hmmdigits.features.htk_reader import SCALE_ROWS, FeatureFile, checksum_of, read_features

__all__ = ["FeatureFile", "read_features", "write_features"]

MAX_DIMENSION = 8191  # The header holds the bytes of a frame in 15 bits.
_LARGEST = 32767  # Compressed values are 16-bit integers.


def write_features(
    path: StrPath,
    features: FeatureFile,
    *,
    compressed: bool = False,
    checksum: bool = True,
    little_endian: bool = False,
) -> None:
    """Write a feature file."""
    order, frames = "<" if little_endian else ">", features.frames
    rows, size = frames.shape
    if size > MAX_DIMENSION:
        raise LimitError(f"HTK's files hold at most {MAX_DIMENSION:,} values a frame.", path=path)
    compressed = compressed and rows > 0
    body = _compress(frames, order) if compressed else frames.astype(order + "f4").tobytes()
    code = features.kind.plus("C" * compressed + "K" * checksum).code
    rows, width = (rows + SCALE_ROWS, 2 * size) if compressed else (rows, 4 * size)
    # Features can be made again, and waiting for the disk takes longer than making them.
    with replacing(path, durable=False) as file:
        file.write(struct.pack(order + HEADER_FIELDS, rows, features.period, width, code) + body)
        if checksum:
            file.write(struct.pack(order + "H", checksum_of(body, order)))


def _compress(frames: np.ndarray, order: str) -> bytes:
    low, high = frames.min(axis=0).astype(float), frames.max(axis=0).astype(float)
    varies = high - low > 1e-30  # A far smaller range would overflow the scale's float32.
    scale = np.divide(2 * _LARGEST, high - low, np.ones(len(low)), where=varies).astype(np.float32)
    offset = (scale * (high + low) / 2).astype(np.float32)
    stored = np.rint(frames.astype(float) * scale - offset).clip(-_LARGEST, _LARGEST)
    return np.array([scale, offset], order + "f4").tobytes() + stored.astype(order + "i2").tobytes()
