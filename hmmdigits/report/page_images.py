"""Spectrograms and sound as `data:` addresses."""

import base64
import struct
import zlib

import numpy as np

from hmmdigits.audio.read import wav_bytes
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import measure

# The band that every recording has, in frames close enough to show a short word's detail.
_BANDS = FrontEnd(rate=8000, filters=56, shift_ms=5, power=True, remove_offset=True)
_MOST_COLUMNS, _SHADES = 600, 32  # As fine as the page shows; more would only make it larger.
_RANGE_DB = 60  # From a vowel down to a quiet room.
# From quiet to loud. Each is lighter than the last, so the picture also reads in grey.
_COLOURS = [(16, 20, 42), (29, 62, 110), (17, 138, 140), (150, 214, 130), (255, 246, 190)]
_PLAYED_RATE = 16_000  # All of speech, in a third of the bytes of 48 kHz.


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _png(shades: np.ndarray) -> bytes:
    def chunk(name: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)

    steps, stops = np.linspace(0, 1, _SHADES), np.linspace(0, 1, len(_COLOURS))
    palette = np.column_stack([np.interp(steps, stops, part) for part in np.transpose(_COLOURS)])
    rows = np.pad(shades, ((0, 0), (1, 0)))  # Each starts with its filter: none.
    chunks = (
        chunk(b"IHDR", struct.pack(">II5B", shades.shape[1], len(shades), 8, 3, 0, 0, 0)),
        chunk(b"PLTE", palette.astype(np.uint8).tobytes()),
        chunk(b"IDAT", zlib.compress(rows.tobytes(), 9)),
        chunk(b"IEND", b""),
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def spectrogram(audio: Audio) -> str:
    """A PNG of mel bands up to 4 kHz, with time across."""
    samples = np.pad(resample(audio, _BANDS.rate).samples, _BANDS.window // 2)
    powers = measure(_BANDS, [samples])[0][:, : _BANDS.filters]
    powers = powers[:: -(-len(powers) // _MOST_COLUMNS)] + 1e-6
    levels = 1 + 10 * np.log10(powers / max(powers.max(), 1.0)) / _RANGE_DB
    shades = np.rint(np.clip(levels, 0, 1) * (_SHADES - 1)).astype(np.uint8)
    return _address("image/png", _png(shades.T[::-1]))


def playable(audio: Audio) -> str:
    """A WAV."""
    return _address("audio/wav", wav_bytes(resample(audio, min(audio.rate, _PLAYED_RATE))))
