"""Reading a recording of any format, recognised by its content, and writing WAV."""

import io
import math
import os
import stat
import wave
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np

from hmmdigits.audio import wav
from hmmdigits.audio.channels import ALL_CHANNELS, Mixer
from hmmdigits.audio.formats import NO_POSITION, FormatReader, damaged, no_samples
from hmmdigits.audio.opening import HEADERLESS, open_format
from hmmdigits.audio.sound import Audio, check_channels, checked_rate, pcm16, scaled
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath, replacing

MAX_SECONDS = 12 * 3600.0  # Longer than any sitting, so a false header cannot keep us busy.
MAX_WHOLE_SAMPLES = 2**28  # 1 GiB: 93 minutes at 48 kHz. `read_blocks` has no such limit.
MAX_PIPED_BYTES = 2**30  # A pipe is held in memory, because decoders seek.
BLOCK_SECONDS = 30  # Most recordings are then one block, and a block is a few megabytes.

_BLOCK_VALUES = 2**23  # Blocks are shorter where rate times channels is very large.
_SHORT_BYTES = 2**20  # About one block at 16 kHz.
_END_SLACK = 0.1  # Seconds by which a rounded end time may overshoot the recording.
_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".sph", ".nist", ".htk", ".mp3", ".ogg", ".oga", ".opus"),
    *(".m4a", ".mp4", ".aac", ".3gp", ".amr", ".webm", ".weba", ".mka", ".wma"),
    *HEADERLESS,
)

AudioFile = StrPath | bytes


class AudioInfo(NamedTuple):
    """A recording as it is stored."""

    rate: int
    channels: int
    seconds: float


def is_audio_name(path: StrPath) -> bool:
    """Whether a file's extension marks it as audio, for picking recordings out of a folder."""
    return os.fspath(path).rstrip().lower().endswith(_SUFFIXES)


def read_audio(
    source: AudioFile,
    start: float | None = None,
    end: float | None = None,
    *,
    max_seconds: float = MAX_SECONDS,
    channel: int | None = None,
) -> Audio:
    """Read a file, or a file's bytes, as mono; only from `start` to `end` seconds if given.

    `channel` picks one channel, counted from 1. With 0 they are mixed whatever they hold.
    """
    blocks, total = [], 0
    for block in read_blocks(source, start, end, max_seconds=max_seconds, channel=channel):
        blocks.append(block)
        total += len(block.samples)
        if total > MAX_WHOLE_SAMPLES:
            raise _named(too_long(MAX_WHOLE_SAMPLES // block.rate), source)
    if len(blocks) == 1:
        return blocks[0]
    samples = np.concatenate([block.samples for block in blocks])
    return Audio(samples, blocks[0].rate, blocks[-1].cut_off)


def read_blocks(
    source: AudioFile,
    start: float | None = None,
    end: float | None = None,
    *,
    max_seconds: float = MAX_SECONDS,
    channel: int | None = None,
) -> Iterator[Audio]:
    """Read as `read_audio` does, in blocks of at most BLOCK_SECONDS. There is at least one.

    The last block's `cut_off` speaks for them all.
    """
    if start is None and end is None:
        audio = _short_wav(source, channel)
        if audio is not None and audio.seconds <= min(max_seconds, BLOCK_SECONDS):
            yield audio
            return
    with _opened(source) as reader:
        yield from _blocks(reader, start or 0.0, end, max_seconds, channel)


def probe(source: AudioFile) -> AudioInfo:
    """Find a recording's rate, channels and length; from its header, where that is exact."""
    with _opened(source) as reader:
        frames = reader.frames
        if not frames:
            blocks = _blocks(reader, 0.0, None, MAX_SECONDS, ALL_CHANNELS)
            frames = sum(len(block.samples) for block in blocks)
        return AudioInfo(reader.rate, reader.channels, frames / reader.rate)


def write_wav(path: StrPath, audio: Audio, *others: Audio) -> None:
    """Save audio as 16-bit WAV. `others`, of the same rate and length, are further channels."""
    with replacing(path) as file:
        file.write(wav_bytes(audio, *others))


def wav_bytes(*channels: Audio) -> bytes:
    """The file that `write_wav` saves."""
    frames, file = pcm16(np.column_stack([own.samples for own in channels])), io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((len(channels), 2, channels[0].rate, len(frames), "NONE", ""))
        writer.writeframes(frames.tobytes())
    return file.getvalue()


def _short_wav(source: AudioFile, channel: int | None) -> Audio | None:
    """Read a short, faultless WAV in one step, as most corpora need; None for all else."""
    try:
        data = source if isinstance(source, bytes) else _short_file(source)
        header = wav.read_header(data) if wav.is_wav(data) and len(data) <= _SHORT_BYTES else None
        if not (header and header.form and header.size and header.end == len(data)):
            return None
        frames = header.form.frames(memoryview(data)[header.start : header.start + header.size])
        mixer = Mixer(header.form.rate, header.form.channels, channel)
        return Audio(mixer.mix(scaled(frames)), header.form.rate) if len(frames) else None
    except (OSError, ValueError, InputError):  # The longer way will say what is wrong.
        return None


def _short_file(path: StrPath) -> bytes:
    size = os.stat(path).st_size  # noqa: PTH116 (a Path costs as much as the read)
    if not 0 < size <= _SHORT_BYTES:  # A pipe has no size, and can be opened only once.
        return b""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


@contextmanager
def _opened(source: AudioFile) -> Iterator[FormatReader]:
    """Open a recording within the limits, and put its name on any error."""
    name = "" if isinstance(source, bytes) else os.fspath(source)
    try:
        with _seekable(source) as file, closing(open_format(file, name)) as reader:
            checked_rate(reader.rate)
            check_channels(reader.channels)
            yield reader
    except OSError as error:
        problem = InputError(f"cannot read it: {error.strerror}.", "Check the path.")
        raise _named(problem, source) from error
    except InputError as error:
        raise _named(error, source) from error.__cause__


def _named(error: InputError, source: AudioFile) -> InputError:
    return type(error)(error.problem, error.remedy, None if isinstance(source, bytes) else source)


def _seekable(source: AudioFile) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        file = io.FileIO(source)
    except ValueError as error:
        raise InputError("this cannot be the name of a file.", "Check the path.") from error
    if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return file
    copy = io.BytesIO()
    with file:
        while piece := file.read(_SHORT_BYTES):
            if copy.tell() + len(piece) > MAX_PIPED_BYTES:
                raise LimitError(
                    f"piped audio is limited to {MAX_PIPED_BYTES:,} bytes.", "Save it as a file."
                )
            copy.write(piece)
    return copy


def too_long(seconds: float) -> LimitError:
    """The error for audio over a limit."""
    return LimitError(f"the audio is longer than the limit of {seconds:,g} s.", "Split it.")


def _blocks(
    reader: FormatReader, start: float, end: float | None, max_seconds: float, channel: int | None
) -> Iterator[Audio]:
    rate, stop = reader.rate, math.inf if end is None else end
    if not 0 <= start < stop:
        raise InputError(
            f"there is no audio from {start:g} s to {stop:g} s.", "Put the start before the end."
        )
    first, last = (round(min(time * rate, NO_POSITION)) for time in (start, stop))
    if reader.frames is not None and min(last, reader.frames) - first > max_seconds * rate:
        raise too_long(max_seconds)
    mixer = Mixer(rate, reader.channels, channel)
    size = min(BLOCK_SECONDS * rate, _BLOCK_VALUES // reader.channels) // mixer.step * mixer.step
    if first:
        reader.skip(first)
    position, samples = first, None
    while position < last and len(frames := reader.read(min(size, last - position))):
        position += len(frames)
        if position - first > max_seconds * rate:
            raise too_long(max_seconds)
        if samples is not None:
            yield Audio(samples, rate)
        samples = mixer.mix(scaled(frames))
    remedy = "Give start and end in seconds, within the recording."
    if samples is None and (first or end is not None):
        raise InputError(f"there are no samples in the span from {start:g} s.", remedy)
    if samples is None:
        raise damaged("it ends before its first sample") if reader.cut_off else no_samples()
    if end is not None and position / rate < end - _END_SLACK:
        raise InputError(f"the audio ends at {position / rate:.2f} s, before {end:g} s.", remedy)
    yield Audio(samples, rate, reader.gapped or (reader.cut_off and position < last))
