"""Who said what in which file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hmmdigits.audio.sound import Audio

UNKNOWN_SPEAKER = "unknown"
# As `span_name` writes it, also at the end of a pattern in an MLF.
SPAN_NAME = re.compile(r"\[(\d+(?:\.\d+)?(?:e-\d+)?)-[\d.e+-]*\](?:\.rec)?$")

Transcript = tuple[str, ...]


def span_name(start: float | None, end: float | None) -> str:
    """What follows a file's name to mean part of it, such as `[1.5-2.25]`; "" for all of it."""
    if start is None and end is None:
        return ""
    return f"[{start or 0:.10g}-{'' if end is None else f'{end:.10g}'}]"


def split_span_name(name: str) -> tuple[str, float]:
    """The file that a name means, and where in it the span starts; 0 if it names no span."""
    span = SPAN_NAME.search(name)
    return (name[: span.start()], float(span[1])) if span else (name, 0.0)


@dataclass(frozen=True, slots=True)
class Utterance:
    """A recording, or the span of one from `start` to `end` seconds, with its words as written."""

    path: Path
    speaker: str
    words: tuple[str, ...]
    start: float | None = None
    end: float | None = None

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def name(self) -> str:
        """The path, then the span if there is one: `call.wav[1.5-2.25]`."""
        return f"{self.path}{span_name(self.start, self.end)}"

    def read(self) -> "Audio":
        """Read the audio."""
        from hmmdigits.audio.read import read_audio  # `score` needs no audio, and so no numpy.

        return read_audio(self.path, self.start, self.end)


class CorpusReading(NamedTuple):
    """What a reader made of some files, and a sentence that tells the user how."""

    utterances: list[Utterance]
    note: str = ""
