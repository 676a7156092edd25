"""What an encoder knows of all speech before it meets a user. scripts/pretrain makes these."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from hmmdigits.acoustic.calibration import Calibration
from hmmdigits.acoustic.conversion import from_record, to_record
from hmmdigits.acoustic.model_file import SHIPPED
from hmmdigits.acoustic.schema import VERSION, StoredPrior
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.base import archive
from hmmdigits.base.files import StrPath
from hmmdigits.features.encoder import BandEncoder
from hmmdigits.features.joined import JoinedEncoder
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.tdnn import Tdnn
from hmmdigits.features.whisper_encoder import WhisperEncoder

# The bands that the shipped network listens to. Audio at a lower rate leaves the top ones empty.
NETWORK_BANDS = {
    "rate": 16_000, "window_ms": 25.0, "shift_ms": 10.0, "remove_offset": True, "preemphasis": 0.97,
    "hamming": True, "power": True, "filters": 56, "low_hz": 60.0, "high_hz": 7600.0,
    "sturdy": True, "floor_db": 45.0, "level_rank": 8, "subtract_mean": 0.5, "loud": 0.01,
}  # fmt: skip
NETWORK_PRIOR = "network.prior"
NETWORK_FRONT_END = FrontEnd(**NETWORK_BANDS)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Prior:
    """At `(row - centre) @ basis`, different people's sayings of one sound spread by 1."""

    encoder: BandEncoder
    centre: np.ndarray  # (features,)
    basis: np.ndarray  # (features, dimension)
    pauses: np.ndarray  # (kinds, dimension): the centres of silence and noises
    speech: np.ndarray  # (kinds, dimension): the centres of all speech
    calibration: Calibration | None
    # (excerpts, frames, bands) log powers. Fine-tuning without them forgets that music is no word.
    music: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 0), np.float32))

    def points(self, rows: np.ndarray) -> np.ndarray:
        """(rows, features) to (rows, dimension)."""
        return (rows - self.centre) @ self.basis

    @property
    def tunable(self) -> "Prior | None":
        """That of the encoder's TDNN, whose features come last in each row; if it has one."""
        return self if isinstance(self.encoder, Tdnn) else None

    def tuned(self, network: Tdnn) -> "Prior":
        """With another TDNN in that one's place."""
        return replace(self, encoder=network)

    def save(self, path: StrPath) -> None:
        archive.save(path, "prior", VERSION, to_record(self, StoredPrior))

    @classmethod
    def load(cls, path: StrPath) -> "Prior":
        return from_record(archive.load(path, "prior", VERSION, StoredPrior), cls)


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedPrior(Prior):
    """That of a Whisper beside the network. Its file leaves the network to the network's prior."""

    encoder: JoinedEncoder
    network: Prior

    @classmethod
    def of(cls, prior: Prior, whisper: WhisperEncoder, network: Prior) -> "JoinedPrior":
        joined = replace(prior, encoder=JoinedEncoder(whisper, network.encoder))
        return cls(**vars(joined), network=network)

    @property
    def tunable(self) -> Prior:
        return self.network

    def tuned(self, network: Tdnn) -> Prior:
        return replace(self, encoder=replace(self.encoder, second=network))

    def save(self, path: StrPath) -> None:
        Prior.save(replace(self, encoder=self.encoder.first), path)  # type: ignore[arg-type]


def prior_name(whisper: WhisperEncoder) -> str:
    """The file of its prior."""
    return f"whisper-{whisper.checksum[:12]}.prior"


@cache
def network_prior() -> Prior:
    """The shipped network."""
    return Prior.load(SHIPPED / NETWORK_PRIOR)


def whisper_prior(source: str) -> Prior:
    """That of the Whisper weights at `source`. For weights that have none, one that is blank."""
    encoder = WhisperEncoder.of(source)
    if (path := SHIPPED / prior_name(encoder)).is_file():
        return JoinedPrior.of(Prior.load(path), encoder, network_prior())
    size = encoder.dimension
    none = np.zeros((0, size), np.float32)
    return Prior(encoder, np.zeros(size, np.float32), np.eye(size, dtype="f"), none, none, None)


def embed(audios: Sequence[Audio]) -> list[np.ndarray]:
    """Each whole recording's (rows, dimension) points from the shipped network, 30 ms apart."""
    prior, front_end = network_prior(), NETWORK_FRONT_END
    sounds = [resample(audio, front_end.rate).samples for audio in audios]
    padded = [np.pad(own, (0, max(0, front_end.window - len(own)))) for own in sounds]
    powers = prior.encoder.bank(front_end).powers(padded)
    rng = np.random.default_rng(0)
    return [prior.points(prior.encoder.encode_powers(front_end, [own], rng)[0]) for own in powers]
