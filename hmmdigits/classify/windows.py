"""Dynamic windowing: the same number of windows, and so of attributes, for a word of any length."""

from collections.abc import Sequence
from typing import Any, cast

import msgspec
import numpy as np

from hmmdigits.audio.sound import Audio, checked_rate, resample
from hmmdigits.base.errors import InputError, LimitError, suggest
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import measure_frames
from hmmdigits.features.vad import trimmed
from hmmdigits.features.vectors import statics

KINDS = ("mfcc", "plp", "lsf")
WINDOWS, OVERLAP, MAX_COEFFICIENTS = 25, 0.75, 59  # As Silva and others have them.
MAX_WORD_SECONDS = 10.0  # No word is so long, and the windows grow with the length.

_FILTERS = MAX_COEFFICIENTS + 1  # One bank serves every count.
_SHORTEST_SECONDS = 0.1  # A window then holds more samples than there are coefficients.


def front_end_for(kind: str, coefficients: int, rate: int) -> FrontEnd:
    """Settings that give `coefficients` values a window; for cepstra, c0 is one of them."""
    if kind not in KINDS:
        remedy = suggest(kind, KINDS) or f"Choose from {', '.join(KINDS)}."
        raise InputError(f"there are no features called {kind!r}.", remedy)
    if not 2 <= coefficients <= MAX_COEFFICIENTS:
        raise LimitError(f"{coefficients} coefficients is outside 2 to {MAX_COEFFICIENTS}.")
    cepstra = kind != "lsf"
    return FrontEnd(
        kind=cast(Any, kind),
        rate=checked_rate(rate),
        remove_offset=True,
        power=True,
        filters=_FILTERS,
        coefficients=coefficients - cepstra,
        lpc_order=coefficients - 1,
        c0=cepstra,
        subtract_mean=0.3,  # Only a part: a word's mean holds its vowel as well as the microphone.
        deltas=0,
        sturdy=True,
        floor_db=50.0 if cepstra else 35.0,  # Under each band for cepstra; under the whole for LSF.
    )


def word_of(audio: Audio, rate: int, trim: bool = True) -> np.ndarray:
    """The samples that the windows will cover, at `rate`."""
    audio = resample(audio, rate)
    audio = trimmed(audio) if trim else audio
    if audio.seconds > MAX_WORD_SECONDS:
        problem = f"the sound is longer than one word's limit of {MAX_WORD_SECONDS:g} s."
        raise LimitError(problem, "Cut it with `hmmdigits segment`.")
    return np.pad(audio.samples, (0, max(0, round(_SHORTEST_SECONDS * rate) - len(audio.samples))))


def window_starts(length: int) -> tuple[np.ndarray, int]:
    """Where the windows that just cover `length` samples start, and their width."""
    width = round(length / (1 + (WINDOWS - 1) * (1 - OVERLAP)))
    return np.linspace(0, length - width, WINDOWS).round().astype(np.intp), width


def measure_word(kind: str, rate: int, samples: np.ndarray) -> np.ndarray:
    """The (WINDOWS, measures) of a word, which serve for any number of coefficients."""
    front_end = front_end_for(kind, MAX_COEFFICIENTS, rate)
    starts, width = window_starts(len(samples))
    sized = msgspec.structs.replace(front_end, window_ms=1000 * width / rate)
    return measure_frames(sized, samples, starts)


def attributes(front_end: FrontEnd, words: Sequence[np.ndarray]) -> np.ndarray:
    """The (words, WINDOWS * coefficients) table for measured words."""
    if not words:
        return np.zeros((0, WINDOWS * front_end.dimension), np.float32)
    values = statics(front_end, np.concatenate(words), np.full(len(words), WINDOWS))
    return values.reshape(len(words), -1)
