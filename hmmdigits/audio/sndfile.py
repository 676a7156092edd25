"""WAV, FLAC, MP3, Ogg, SPHERE and the other formats that libsndfile decodes."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

import numpy as np
import soundfile

from hmmdigits.audio.decoder import FileView, damaged, read_past

_UNKNOWN_LENGTH = 2**62
_BIT_RATE_RANGE = 40  # MP3 frames run from 8 to 320 kbit/s.
_OPEN_ENDED = b"\xff\xff\xff\xff"


class _Forward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each read, which garbles MP3 and fails on piped FLAC.
        return False


def _size_patches(head: bytes) -> dict[int, bytes]:
    """Mark a WAV whose writer never filled in its sizes as running to the end of the file."""
    place = head.find(b"data") + 4
    if head[:4] != b"RIFF" or place < 12 or head[place : place + 4] != bytes(4):
        return {}
    if head[place + 4 : place + 8].lower() in (b"list", b"id3 "):  # Truly empty, with tags.
        return {}
    return {4: _OPEN_ENDED, place: _OPEN_ENDED}


def _states_length(file: BinaryIO, head: bytes) -> bool:
    """Whether an MP3's first frame, after any ID3 tag, is a Xing or Info header."""
    tag = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])) + 10
    resume = file.tell()
    file.seek(tag if head.startswith(b"ID3") else 0)
    frame = file.read(64)
    file.seek(resume)
    return b"Xing" in frame or b"Info" in frame


class SndfileDecoder:
    """A `Decoder` on libsndfile. `head` is the start of the file."""

    def __init__(self, file: BinaryIO, head: bytes) -> None:
        patches = _size_patches(head)
        # A descriptor, not a name, so that the extension plays no part.
        on_disk = isinstance(file, io.FileIO) and not patches and os.name == "posix"
        self._view = None if on_disk else FileView(file, patches)
        file.seek(0)
        with self._calling():
            self._sound = _Forward(self._view or os.dup(file.fileno()))
        if self._sound.format == "MP3" and not _states_length(file, head):
            # libsndfile stops at a length guessed from the first frame's bit rate and the
            # file's size, which can lose most of a variable-rate file.
            self._sound.close()
            self._view = FileView(file, stretch=_BIT_RATE_RANGE)
            with self._calling():
                self._sound = _Forward(self._view)
        self.rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        known = self._sound.format != "MP3" and self._sound.frames < _UNKNOWN_LENGTH
        self.frames: int | None = self._sound.frames if known else None

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with self._view.lent() if self._view else nullcontext():
                yield
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string) from error

    def skip(self, frames: int) -> None:
        frames = decoded = min(frames, self._sound.frames)
        if soundfile.SoundFile.seekable(self._sound):  # GSM and some other codecs are not.
            # An MP3 frame borrows bits from earlier ones, so the first after a seek are wrong.
            decoded = min(frames, self.rate) if self._sound.format == "MP3" else 0
        if frames > decoded:
            with self._calling():
                self._sound.seek(frames - decoded)
        read_past(self, decoded)

    def read(self, frames: int) -> np.ndarray:
        with self._calling():
            return self._sound.read(min(frames, self._sound.frames), "float32", always_2d=True)

    def close(self) -> None:
        self._sound.close()
