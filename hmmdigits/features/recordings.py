"""From whatever names some audio to its stretches: short recordings together, long ones lazily."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from hmmdigits.audio.formats import warn_cut_off
from hmmdigits.audio.read import BLOCK_SECONDS, read_audio, read_blocks
from hmmdigits.audio.sound import Audio
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Cutter, Stretch, cut_all


class Excerpt(Protocol):
    """A named span of a file, such as an utterance of a corpus. None is the file's own edge."""

    @property
    def path(self) -> Path: ...
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...
    @property
    def name(self) -> str: ...


Source = StrPath | bytes | Audio | Excerpt

S = TypeVar("S", bound=Source)

# A batch repays the cost of a call and still fits in the cache. Shards of a model follow it.
_BATCH_BYTES, _BATCH_SOURCES = 4 * 2**20, 256
_USUAL_BYTES_A_SECOND = 32_000  # Of 16-bit audio at 16 kHz.
_FINGERPRINT_SAMPLES = 512  # Enough that two takes never agree on them all.


@dataclass(frozen=True, slots=True)
class _ChannelExcerpt:
    path: Path
    start: float | None
    end: float | None
    name: str
    channel: int


def as_source(audio: Source | ArrayLike, rate: float | None) -> Source:
    """Tell samples, which need a rate, from the other ways to name audio."""
    if rate is None and isinstance(audio, np.ndarray | list | tuple):
        raise InputError("samples need their sample rate.", "Pass it, as in rate=16000.")
    if isinstance(audio, str | os.PathLike | bytes | Audio) or hasattr(audio, "path"):
        return cast(Source, audio)
    if rate is None:
        raise InputError(
            f"a {type(audio).__name__} is not audio.", "Pass a path, bytes or samples."
        )
    return Audio.from_array(cast(ArrayLike, audio), rate)


def one_channel(source: StrPath | bytes | Excerpt, channel: int | None) -> Source:
    """A source that is only that channel of another, counted from 1. None changes nothing."""
    if channel is None:
        return source
    if isinstance(source, bytes):
        return read_audio(source, channel=channel)
    if isinstance(source, str | os.PathLike):
        return _ChannelExcerpt(Path(source), None, None, str(source), channel)
    return _ChannelExcerpt(source.path, source.start, source.end, source.name, channel)


@dataclass(slots=True, eq=False)
class Recording:
    """A source's stretches. Unless they are a list, the rest is final only at their end."""

    name: str | None
    stretches: Iterable[Stretch] = ()
    rate: int = 0  # As it was recorded.
    seconds: float = 0.0
    error: InputError | None = None
    fingerprint: int = 0  # Of its first block.
    cut_off: bool = False  # Whether the file ends early or has a gap, so that words may be lost.


def fingerprint(samples: np.ndarray) -> int:
    """Equal for equal audio, whatever its name; 0 if there is no sound."""
    some = samples[:: 1 + len(samples) // _FINGERPRINT_SAMPLES].tobytes()
    return len(samples) << 32 | zlib.crc32(some) if some.strip(b"\0") else 0


def _name(source: Source) -> str | None:
    if isinstance(source, bytes | Audio):
        return None
    return str(source) if isinstance(source, str | os.PathLike) else source.name


def _path(source: StrPath | Excerpt) -> StrPath:
    return source if isinstance(source, str | os.PathLike) else source.path


def _blocks(source: Source) -> Iterator[Audio]:
    if isinstance(source, Audio):
        step, samples = BLOCK_SECONDS * source.rate, source.samples
        starts = range(0, len(samples) or 1, step)
        return (Audio(samples[n : n + step], source.rate, source.cut_off) for n in starts)
    if isinstance(source, str | os.PathLike | bytes):
        return read_blocks(source)
    channel = source.channel if isinstance(source, _ChannelExcerpt) else None
    return read_blocks(source.path, source.start, source.end, channel=channel)


def _warn_if_cut_off(recordings: Iterable[Recording]) -> None:
    names = (recording.name for recording in recordings if recording.cut_off and recording.name)
    warn_cut_off(names)


def _cut_long(front_end: FrontEnd, blocks: Iterable[Audio], into: Recording) -> Iterator[Stretch]:
    cutter = Cutter(front_end, into.rate)
    try:
        for block in blocks:
            into.seconds, into.cut_off = into.seconds + block.seconds, block.cut_off
            yield from cutter.feed(block.samples)
    except InputError as error:
        into.error = error
    else:
        _warn_if_cut_off([into])
        yield from cutter.finish()


def _try_feature_file(
    front_end: FrontEnd, source: Source, into: Recording, fault: InputError
) -> None:
    """What is not audio may be HTK features. If not, the recording keeps the audio's `fault`."""
    from hmmdigits.features.htk_conversion import stored_vectors
    from hmmdigits.features.htk_reader import is_feature_file, read_features

    path = source if isinstance(source, bytes | Audio) else _path(source)
    try:
        if isinstance(path, bytes | Audio) or not is_feature_file(path):
            raise fault
        if front_end.sturdy or into.name != str(path):
            raise InputError("it holds features, and this needs audio.", "Give the audio.", path)
        frames = stored_vectors(read_features(path), front_end)
    except InputError as error:
        error.path = error.path or into.name
        into.error = error
    else:
        into.seconds = len(frames) * front_end.frame_seconds
        into.stretches = [Stretch(0, frames, frames[:0, 0], stored=True)] if len(frames) else []


def open_recordings(front_end: FrontEnd, sources: Sequence[Source]) -> list[Recording]:
    """Read sources. One that cannot be read has an `error`; the others go on."""
    recordings = [Recording(_name(source)) for source in sources]
    short: dict[Recording, Audio] = {}
    for source, recording in zip(sources, recordings, strict=True):
        try:
            blocks = _blocks(source)
            head = list(islice(blocks, 2))
        except InputError as error:
            _try_feature_file(front_end, source, recording, error)
            continue
        recording.rate, recording.fingerprint = head[0].rate, fingerprint(head[0].samples)
        if len(head) > 1:
            recording.stretches = _cut_long(front_end, chain(head, blocks), recording)
        elif 1000 * head[0].seconds < front_end.window_ms:
            problem = f"the audio is shorter than one frame ({front_end.window_ms:g} ms)."
            recording.error = InputError(problem, "Record it again.", recording.name)
        else:
            recording.seconds, recording.cut_off = head[0].seconds, head[0].cut_off
            short[recording] = head[0]
    _warn_if_cut_off(short)
    for recording, stretches in zip(short, cut_all(front_end, list(short.values())), strict=True):
        recording.stretches = stretches
    return recordings


def _bytes(source: Source) -> float:
    """Roughly how much 16-bit audio a source holds, without opening it."""
    if isinstance(source, Audio):
        return 2 * len(source.samples)
    if isinstance(source, bytes):
        return len(source)
    if not isinstance(source, str | os.PathLike) and source.end is not None:
        return _USUAL_BYTES_A_SECOND * (source.end - (source.start or 0))
    try:
        return os.stat(_path(source)).st_size  # noqa: PTH116
    except (OSError, ValueError):
        return 0


def batches(sources: Iterable[S]) -> Iterator[list[S]]:
    """Runs of sources worth opening together. They depend on nothing but the sources."""
    batch: list[S] = []
    size = 0.0
    for source in sources:
        batch.append(source)
        size += _bytes(source)
        if size >= _BATCH_BYTES or len(batch) == _BATCH_SOURCES:
            yield batch
            batch, size = [], 0.0
    if batch:
        yield batch
