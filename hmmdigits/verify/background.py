"""What voices are like in general in each band, and how high strangers score there."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from hmmdigits.base import archive
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, shipped
from hmmdigits.verify.bands import Band
from hmmdigits.verify.frames import VectorLayout

VERSION = 2
DEFAULT_FALSE_ACCEPTS = 0.75  # Per cent; under 1 with room for the error of its measurement.
FALSE_ACCEPTS = (0.1, 0.2, 0.5, 0.75, 1.0, 2.0, 5.0, 10.0)  # Per cent.

_FILE = "voices.background"


def directions(deviations: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Transformed rows of unit length, whose products are cosines."""
    rows = deviations @ transform
    rows /= np.sqrt(np.vecdot(rows, rows) + 1e-12)[:, None]
    return rows


def check_false_accepts(false_accepts: float) -> None:
    """Refuse a rate that no threshold was measured for."""
    if not FALSE_ACCEPTS[0] <= false_accepts <= FALSE_ACCEPTS[-1]:
        raise InputError(
            f"there is no threshold for {false_accepts}% of false accepts.",
            f"Choose from {FALSE_ACCEPTS[0]:g} to {FALSE_ACCEPTS[-1]:g} per cent.",
        )


@dataclass(frozen=True, eq=False)
class Cohort:
    """Many people's vectors of one layout in one band, as `directions`."""

    mean: np.ndarray  # (dimension,)
    transform: np.ndarray  # (dimension, dimension): whitens how takes of one sound differ.
    everyone: np.ndarray  # (vectors, dimension), from `mean`, in all conditions
    centred: np.ndarray  # (quiet and noisy, vectors, dimension), each from its person's mean
    thresholds: np.ndarray  # For each of FALSE_ACCEPTS.

    @cached_property
    def rivals(self) -> np.ndarray:
        """`everyone`, in the precision that it is used in."""
        return self.everyone.astype(np.float32)

    def threshold(self, false_accepts: float) -> float:
        """The score that this percentage of strangers reach."""
        return float(np.interp(np.log(false_accepts), np.log(FALSE_ACCEPTS), self.thresholds))


def cohort_name(layout: VectorLayout, band: Band) -> str:
    """Its key in a background."""
    return f"{band.name.lower()} {layout.name}"


@dataclass(frozen=True, eq=False)
class Background:
    """A cohort for each layout and band."""

    cohorts: dict[str, Cohort]

    def cohort(self, layout: VectorLayout, band: Band) -> Cohort:
        return self.cohorts[cohort_name(layout, band)]

    def save(self, folder: StrPath) -> None:
        """Write it into a folder."""
        archive.save(Path(folder, _FILE), "background", VERSION, self)

    @classmethod
    def load(cls, folder: StrPath | None) -> "Background":
        """Read the one in a folder, or the package's."""
        return archive.load(Path(folder or shipped("models"), _FILE), "background", VERSION, cls)


@cache
def shipped_background() -> Background:
    """The background that comes with the package."""
    return Background.load(None)
