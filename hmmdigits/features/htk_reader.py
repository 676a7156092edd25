"""Reading HTK feature files: compressed or not, with or without a checksum, in any byte order."""

import struct
from dataclasses import dataclass

import numpy as np

from hmmdigits.audio.htk_waveform import HEADER_BYTES, HEADER_FIELDS
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, read_bytes
from hmmdigits.features.htk_kinds import Kind

MAX_FILE_BYTES = 2**31  # HTK's own offsets have 31 bits.

SCALE_ROWS = 4  # The scale and offset of a compressed file take the room of four frames.
_MODULUS = 36897  # Of HTK's checksum.
_MAX_VALUE = 1e15  # Squares must fit in float32.
_MAX_PERIOD = 10_000_000  # One second: a longer one shows the wrong byte order.


@dataclass(frozen=True, slots=True, eq=False)
class FeatureFile:
    """Feature vectors and what they are. The kind says nothing of storage (_C and _K)."""

    frames: np.ndarray  # (frames, dimension) float32
    period: int  # In ticks of 100 ns.
    kind: Kind


@dataclass(frozen=True, slots=True)
class _Header:
    order: str
    rows: int
    period: int
    width: int
    kind: Kind

    @property
    def file_bytes(self) -> int:
        return HEADER_BYTES + self.rows * self.width + 2 * ("K" in self.kind)


def _header(data: bytes) -> _Header | None:
    """The plausible reading of the header that comes nearest to the file's size."""
    readings = []
    for order in "><" if len(data) >= HEADER_BYTES else "":
        rows, period, width, code = struct.unpack_from(order + HEADER_FIELDS, data)
        kind = Kind.from_code(code)
        if kind and rows >= 0 and 0 < period <= _MAX_PERIOD and width > 0 and width % 2 == 0:
            readings.append(_Header(order, rows, period, width, kind))
    return min(readings, key=lambda header: abs(header.file_bytes - len(data)), default=None)


def stored_kind(path: StrPath) -> Kind | None:
    """The kind that a file's header gives, with its _C and _K; None if it has no such header."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            header = _header(file.read(HEADER_BYTES))
    except OSError:
        return None
    return header.kind if header else None


def is_feature_file(path: StrPath) -> bool:
    """Whether a file starts as HTK's features do. Waveforms and unreadable files do not."""
    return (kind := stored_kind(path)) is not None and kind.base != "WAVEFORM"


def checksum_of(body: bytes, order: str) -> int:
    """The checksum that follows the frames in a file."""
    words = np.frombuffer(body, order + "u2").astype(">u2")
    return int.from_bytes(words.tobytes()) % _MODULUS


def read_features(path: StrPath) -> FeatureFile:
    """Read a feature file, whichever its byte order."""
    data = read_bytes(path, MAX_FILE_BYTES)
    header, remedy = _header(data), "Make it again with HCopy."
    if header is None:
        raise InputError("this is not an HTK feature file.", remedy, path)
    kind, order = header.kind, header.order
    if kind.base in ("WAVEFORM", "DISCRETE", "IREFC") or "V" in kind:
        problem = f"files of kind {kind} are not supported as features."
        raise InputError(problem, "Use MFCC, PLP or FBANK, without _V.", path)
    if header.file_bytes > len(data):
        problem = f"it is cut off: its header claims {header.file_bytes:,} bytes of {len(data):,}."
        raise InputError(problem, remedy, path)
    shaped = header.rows >= SCALE_ROWS if "C" in kind else header.width % 4 == 0
    if not shaped or len(data) > header.file_bytes + 2:
        raise InputError("it is damaged: its header does not fit its size.", remedy, path)
    end = HEADER_BYTES + header.rows * header.width
    body = data[HEADER_BYTES:end]
    if "K" in kind and struct.unpack_from(order + "H", data, end)[0] != checksum_of(body, order):
        raise InputError("it is damaged: its checksum is wrong.", remedy, path)
    with np.errstate(all="ignore"):
        if "C" in kind:
            size = header.width // 2
            scale, offset = np.frombuffer(body, order + "f4", 2 * size).reshape(2, size)
            stored = np.frombuffer(body, order + "i2", offset=8 * size).reshape(-1, size)
            frames = (stored + offset) / scale
        else:
            frames = np.frombuffer(body, order + "f4").reshape(-1, header.width // 4)
    frames = frames.astype(np.float32)
    if not (abs(frames) < _MAX_VALUE).all():
        raise InputError("it is damaged: it holds NaN or huge values.", remedy, path)
    return FeatureFile(frames, header.period, kind.minus("CK"))
