"""Whisper and our TDNN as one encoder. They err in different places, so together they err less."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hmmdigits.features.encoder import BandEncoder, FilterBank
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import centre_frequencies, emphasis_gains
from hmmdigits.features.stretches import Stretch


@dataclass(frozen=True, eq=False)
class JoinedEncoder:
    """Their rows side by side, at the first one's rate. The second hears the front end's bands."""

    first: BandEncoder
    second: BandEncoder

    @property
    def dimension(self) -> int:
        return self.first.dimension + self.second.dimension

    def rows_under(self, front_end: FrontEnd, frames: int) -> np.ndarray:
        return self.first.rows_under(front_end, frames)

    def encode(self, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        encoded = (part.encode(front_end, stretches) for part in (self.first, self.second))
        return list(map(partial(self._side_by_side, front_end), map(len, stretches), *encoded))

    def bank(self, front_end: FrontEnd) -> FilterBank:
        return self.first.bank(front_end)

    def encode_powers(
        self, front_end: FrontEnd, powers: Sequence[np.ndarray], rng: "np.random.Generator"
    ) -> list[np.ndarray]:
        shares = regrouping(self.bank(front_end).hertz, front_end)
        firsts = self.first.encode_powers(front_end, powers, rng)
        seconds = self.second.encode_powers(front_end, [own @ shares for own in powers], rng)
        return list(map(partial(self._side_by_side, front_end), map(len, powers), firsts, seconds))

    def fits(self, front_end: FrontEnd) -> bool:
        return self.first.fits(front_end) and self.second.fits(front_end)

    def describe(self) -> str:
        return f"{self.first.describe()}, and {self.second.describe()}"

    def _side_by_side(self, front_end: FrontEnd, length: int, *rows: np.ndarray) -> np.ndarray:
        under = [part.rows_under(front_end, length) for part in (self.first, self.second)]
        frames = under[0].searchsorted(np.arange(under[0][-1] + 1))
        return np.hstack([own[at[frames]] for own, at in zip(rows, under, strict=True)])


def regrouping(hertz: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """(bands, filters): from the spectrum's density at `hertz` to about a front end's outputs."""
    centres = centre_frequencies(front_end)
    corners = np.pad(centres, 1, "reflect", reflect_type="odd")
    triangles = [np.interp(hertz, corners[n : n + 3], (0, 1, 0)) for n in range(len(centres))]
    gains = np.gradient(hertz) * emphasis_gains(front_end, hertz / front_end.rate)
    return (np.array(triangles) * gains).T.astype(np.float32)
