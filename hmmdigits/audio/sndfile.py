"""WAV, FLAC, MP3, Ogg, SPHERE and the other formats that libsndfile decodes."""

import io
import os
from typing import BinaryIO

import numpy as np
import soundfile

from hmmdigits.audio.decoder import damaged

_UNKNOWN_LENGTH = 2**62
_OPEN_ENDED = b"\xff\xff\xff\xff"


class _Forward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each read, which garbles MP3 and fails on piped FLAC.
        return False


class _View:
    """A file as libsndfile should see it: some bytes replaced, and no seek that raises."""

    def __init__(self, file: BinaryIO, patches: dict[int, bytes]) -> None:
        self._file, self._patches = file, patches
        self._size, self._position = file.seek(0, os.SEEK_END), 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = min(max((0, self._position, self._size)[whence] + offset, 0), 2**62)
        return self._position

    def read(self, size: int) -> bytes:
        start = min(self._position, self._size)
        self._file.seek(start)
        data = bytearray(self._file.read(min(size, self._size - start)))
        for place, patch in self._patches.items():
            for index, byte in enumerate(patch, place - start):
                if 0 <= index < len(data):
                    data[index] = byte
        self._position += len(data)
        return bytes(data)


def _size_patches(head: bytes) -> dict[int, bytes]:
    """Mark a WAV whose writer never filled in its sizes as running to the end of the file."""
    place = head.find(b"data") + 4
    if head[:4] != b"RIFF" or place < 12 or head[place : place + 4] != bytes(4):
        return {}
    if head[place + 4 : place + 8].lower() in (b"list", b"id3 "):  # Truly empty, with tags.
        return {}
    return {4: _OPEN_ENDED, place: _OPEN_ENDED}


class SndfileDecoder:
    """A `Decoder` on libsndfile. `head` is the start of the file."""

    def __init__(self, file: BinaryIO, head: bytes) -> None:
        patches = _size_patches(head)
        file.seek(0)
        # A descriptor, not a name, so that the extension plays no part.
        on_disk = isinstance(file, io.FileIO) and not patches and os.name == "posix"
        try:
            self._sound = _Forward(os.dup(file.fileno()) if on_disk else _View(file, patches))
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string) from error
        self.rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        known = self._sound.format != "MP3" and self._sound.frames < _UNKNOWN_LENGTH
        self.frames: int | None = self._sound.frames if known else None

    def skip(self, frames: int) -> None:
        try:
            self._sound.seek(min(frames, self._sound.frames))
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string) from error

    def read(self, frames: int) -> np.ndarray:
        try:
            return self._sound.read(min(frames, self._sound.frames), "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string) from error

    def close(self) -> None:
        self._sound.close()
