"""Who said what in which file."""

from dataclasses import dataclass
from pathlib import Path

from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import Audio

UNKNOWN_SPEAKER = "unknown"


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
        if self.start is None and self.end is None:
            return str(self.path)
        end = "" if self.end is None else f"{self.end:.10g}"
        return f"{self.path}[{self.start or 0:.10g}-{end}]"

    def read(self) -> Audio:
        """Read the audio."""
        return read_audio(self.path, self.start, self.end)
