"""Judging a take as soon as it is made."""

from typing import Literal

import numpy as np

from hmmdigits.audio.levels import frame_powers
from hmmdigits.audio.sound import Audio

_WORD_FRAMES = 5  # A word stays loud this long; the click of a key does not.
_FAINTEST_DB, _RISE_DB = -60.0, 6.0  # Under full scale; over the room's noise.
_FULL_SCALE, _CLIPPED_SECONDS = 0.99, 0.001


def fault(audio: Audio) -> Literal["silent", "clipped"] | None:
    """What is wrong with a take, if anything is. Stricter than `check`: a retake costs little."""
    powers = np.sort(frame_powers(audio))
    if len(powers) < 2 * _WORD_FRAMES:
        return "silent"
    if np.count_nonzero(np.abs(audio.samples) >= _FULL_SCALE) >= _CLIPPED_SECONDS * audio.rate:
        return "clipped"
    powers = powers[powers > 0]  # A microphone that is starting up sends zeros.
    if len(powers) < _WORD_FRAMES:
        return "silent"
    loud, quiet = 10 * np.log10(powers[[-_WORD_FRAMES, len(powers) // 10]])
    return "silent" if loud < max(_FAINTEST_DB, quiet + _RISE_DB) else None
