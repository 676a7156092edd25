"""What the reader needs from the decoder of any audio format."""

from typing import Protocol

import numpy as np

from hmmdigits.errors import InputError


class Decoder(Protocol):
    """An open recording, read from start to end after at most one `skip`."""

    rate: int
    channels: int
    frames: int | None  # None where only decoding it all would tell.

    def skip(self, frames: int) -> None:
        """Pass over the first frames."""

    def read(self, frames: int) -> np.ndarray:
        """Return (frames, channels) of any number type; fewer frames only at the end."""

    def close(self) -> None:
        """Release the decoder, but not the file that it was given."""


def damaged(cause: str) -> InputError:
    """The error for a file that starts as audio but cannot be decoded."""
    return InputError(
        f"the audio is damaged or cut off ({cause.rstrip('. ')}).", "Copy or export it again."
    )
