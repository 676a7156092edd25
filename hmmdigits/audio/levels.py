"""How loud a recording is from moment to moment."""

import numpy as np

from hmmdigits.audio.sound import Audio

FRAME_SECONDS = 0.02


def frame_powers(audio: Audio) -> np.ndarray:
    """The power of each whole frame, without its DC offset."""
    size = round(FRAME_SECONDS * audio.rate)
    return audio.samples[: len(audio.samples) // size * size].reshape(-1, size).var(axis=1)
