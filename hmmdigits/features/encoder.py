"""What the neural front ends have in common."""

from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import NamedTuple, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch

E = TypeVar("E")
_Encoding = Callable[[E, FrontEnd, Sequence[Stretch]], list[np.ndarray]]


class FilterBank(NamedTuple):
    """The bands that an encoder listens to, so that augmentation can work on their powers."""

    rate: int
    hertz: np.ndarray  # (bands,) centres
    powers: Callable[[Sequence[np.ndarray]], list[np.ndarray]]  # Samples to (frames, bands).

    def stretch_powers(self, sounds: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For the samples of stretches, which stop short of their last 25 ms window."""
        return self.powers([np.pad(own, (0, self.rate // 40)) for own in sounds])


class Encoder(Protocol):
    """A network that turns stretches into rows of features, each standing for a few frames."""

    @property
    def dimension(self) -> int: ...

    def rows_under(self, front_end: FrontEnd, frames: int) -> np.ndarray:
        """The row that stands for each frame of a stretch."""

    def encode(self, front_end: FrontEnd, stretches: Sequence[Stretch], /) -> list[np.ndarray]:
        """Each stretch's (rows, dimension) features."""

    def fits(self, front_end: FrontEnd) -> bool:
        """Whether the numbers, as loaded from a file, suit each other and the front end."""

    def describe(self) -> str:
        """A phrase for `hmmdigits info`."""


class BandEncoder(Encoder, Protocol):
    """One that can be trained on: it also hears band powers, which is what the augmenter makes."""

    def bank(self, front_end: FrontEnd) -> FilterBank:
        """Its bands."""

    def encode_powers(
        self, front_end: FrontEnd, powers: Sequence[np.ndarray], rng: "np.random.Generator"
    ) -> list[np.ndarray]:
        """As `encode`, for training, from the (frames, bands) powers of each stretch."""


def once(encode: _Encoding[E]) -> _Encoding[E]:
    """For an encoder's `encode`: a stretch's rows are remembered for as long as it lives."""
    encoded = WeakKeyDictionary[E, WeakKeyDictionary[Stretch, np.ndarray]]()

    def rows(encoder: E, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        known = encoded.setdefault(encoder, WeakKeyDictionary())
        if fresh := [stretch for stretch in stretches if stretch not in known]:
            known.update(zip(fresh, encode(encoder, front_end, fresh), strict=True))
        return [known[stretch] for stretch in stretches]

    return update_wrapper(rows, encode)


def row_labels(encoder: Encoder, front_end: FrontEnd, labels: np.ndarray) -> np.ndarray:
    """From a label for each frame to one for each row: that of its last frame but one."""
    under = encoder.rows_under(front_end, len(labels))
    return labels[(np.searchsorted(under, np.unique(under), "right") - 2).clip(0)]


def unit(rows: np.ndarray) -> np.ndarray:
    """Each row scaled to a length of 1; a row of zeros stays so."""
    return rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-6))[:, None]
