"""HTK waveform files: a 12-byte header and 16-bit samples, in either byte order."""

import struct
from typing import BinaryIO

from hmmdigits.audio.raw import RawReader, SampleFormat
from hmmdigits.audio.sound import MAX_RATE, MIN_RATE, Audio, pcm16
from hmmdigits.audio.ticks import TICKS
from hmmdigits.base.files import StrPath, replacing

HEADER_FIELDS = "iihH"  # Frames, their period, bytes in each, and the kind of parameter.
HEADER_BYTES = struct.calcsize(f">{HEADER_FIELDS}")
_CHECKSUM = 0o10000  # The bit of the kind that HTK writes as _K.
_BASE_KIND = 0o77  # The bits that say MFCC, PLP and so on; 0 is a waveform.
# The period is a whole number of ticks, which these rates' periods are not.
_INEXACT_RATES = (11_025, 12_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)


def _headers(head: bytes) -> list[tuple]:
    if len(head) < HEADER_BYTES:
        return []
    return [(order, *struct.unpack_from(order + HEADER_FIELDS, head)) for order in "><"]


def is_htk_features(head: bytes, size: int) -> bool:
    """Whether a file of `size` bytes that starts like this holds HTK features, not samples."""
    return any(
        kind & _BASE_KIND and frames > 0 and size - HEADER_BYTES - frames * width in (0, 2)
        for _, frames, _, width, kind in _headers(head)
    )


def open_htk_waveform(file: BinaryIO, head: bytes) -> RawReader | None:
    """Open a file if `head`, its start, is a waveform header."""
    for order, frames, period, width, kind in _headers(head):
        plausible = frames >= 0 and TICKS // MAX_RATE <= period <= TICKS // MIN_RATE
        if plausible and width == 2 and kind in (0, _CHECKSUM):
            near = (rate for rate in _INEXACT_RATES if abs(TICKS / rate - period) < 1)
            encoding = "s16be" if order == ">" else "s16le"
            form = SampleFormat(encoding, next(near, round(TICKS / period)))
            return RawReader(file, form, HEADER_BYTES, 2 * frames)
    return None


def write_htk_waveform(path: StrPath, audio: Audio, *, little_endian: bool = False) -> None:
    """Save audio as an HTK waveform file. `read_audio` reads it back."""
    order = "<" if little_endian else ">"
    with replacing(path) as file:
        file.write(
            struct.pack(order + HEADER_FIELDS, len(audio.samples), TICKS // audio.rate, 2, 0)
        )
        file.write(pcm16(audio.samples).astype(order + "i2").tobytes())
