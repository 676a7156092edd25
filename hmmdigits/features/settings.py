"""Front-end settings: data that a recipe gives and a model keeps."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

_Share = Annotated[float, Meta(ge=0, le=1)]
_Hertz = Annotated[float, Meta(ge=0)]
# Frames of speech last about 25; this range only keeps out slips.
_Milliseconds = Annotated[float, Meta(ge=1, le=1000)]
_Seconds = Annotated[float, Meta(gt=0, le=25)]  # Whisper takes under 30 s at a time.
_Decibels = Annotated[float, Meta(gt=0, le=200)]  # Past the range of any recording.


class VadSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How the voice activity detector finds the stretches of sound."""

    groups: Annotated[int, Meta(ge=2, le=32)] = 6  # Pooling the bands steadies their levels.
    smoothing_seconds: _Seconds = 0.05
    hangover_seconds: _Seconds = 0.26  # Over a stop's closure; most of a live result's delay.
    lead_seconds: _Seconds = 0.25  # Kept before an onset, for weak first consonants.
    memory_seconds: _Seconds = 1.3  # How far back the noise floor and the peak are sought.
    rise_db: _Decibels = 10.0  # Over the floor, in the mean of the two groups that rise most.
    depth_db: _Decibels = 48.0  # The floor is never further than this under the recent peak.
    # Which group, strongest first, gives that peak. A tone fills only one or two.
    peak_rank: Annotated[int, Meta(ge=1)] = 1
    longest_seconds: _Seconds = 10.0  # A longer stretch is cut at the quietest frame of
    searched_seconds: _Seconds = 3.0  # its last so many seconds.
    brief_seconds: _Seconds = 0.5  # So short a file may be one trimmed word, with no floor to see.

    def __post_init__(self) -> None:
        if self.peak_rank > self.groups:
            raise ValueError("peak_rank is over the number of groups")
        if self.searched_seconds + self.smoothing_seconds >= self.longest_seconds:
            raise ValueError("longest_seconds must be over searched_seconds")


class FrontEnd(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How samples become feature vectors. The defaults give HTK's MFCC_0_D_A."""

    kind: Literal["mfcc", "plp", "lsf", "fbank"] = "mfcc"
    rate: Annotated[int, Meta(ge=2000, le=384_000)] = 16_000
    window_ms: _Milliseconds = 25.0
    shift_ms: _Milliseconds = 10.0
    whole_samples: bool = False  # Cut samples to 16-bit integers, as HTK does a mean of channels.
    remove_offset: bool = False  # Subtract each frame's mean.
    preemphasis: _Share = 0.97
    hamming: bool = True
    power: bool = False  # Filter the power spectrum, not the magnitude.
    filters: Annotated[int, Meta(ge=2, le=256)] = 26
    low_hz: _Hertz | None = None
    high_hz: _Hertz | None = None
    coefficients: Annotated[int, Meta(ge=1, le=256)] = 12  # For LSF, the predictor's order.
    lpc_order: Annotated[int, Meta(ge=1, le=256)] = 12  # For PLP.
    lifter: Annotated[int, Meta(ge=0, le=1000)] = 22
    c0: bool = True
    energy: bool = False
    raw_energy: bool = True  # Measured before pre-emphasis and the window.
    normalise_energy: bool = True
    energy_scale: float = 0.1
    energy_floor_db: _Decibels = 50.0
    drop_energy: bool = False  # Keep only the deltas of the energy (or c0), as HTK's _N does.
    subtract_mean: _Share = 0.0  # The share of the cepstral mean to take away.
    deltas: Annotated[int, Meta(ge=0, le=3)] = 2  # 2 is deltas and accelerations.
    delta_window: Annotated[int, Meta(ge=1, le=20)] = 2
    # Cut at pauses; scale each stretch to its loudest frame, with a floor `floor_db` under that.
    sturdy: bool = False
    floor_db: _Decibels = 50.0
    # A frame's level is its total power or, if this is set, that of the band so far down the
    # order of strength. A tone fills only a few bands, so it then sets no level.
    level_rank: Annotated[int, Meta(ge=0)] = 0
    loud: _Share = 0.01  # The mean is taken over frames with this share of the loudest's level.
    vad: VadSettings = VadSettings()
    # False after training on HTK feature files, which do not say how they were made from audio.
    from_audio: bool = True

    def __post_init__(self) -> None:
        if self.sturdy and not self.power:
            raise ValueError("a sturdy front end needs power = true")
        if self.level_rank > self.filters:
            raise ValueError("level_rank is over the number of filters")
        if self.kind == "mfcc" and self.coefficients > self.filters:
            raise ValueError("there are more coefficients than filters")
        if (self.low_hz or 0) >= min(self.high_hz or self.rate, self.rate / 2):
            raise ValueError("low_hz must be under high_hz and under half the rate")
        if self.drop_energy and not (self.deltas and (self.energy or self.c0)):
            raise ValueError("drop_energy needs deltas, and energy or c0")

    @property
    def window(self) -> int:
        """Samples in a frame, rounded down as HTK does."""
        return int(self.window_ms * self.rate / 1000 + 1e-6)

    @property
    def shift(self) -> int:
        """Samples from one frame to the next."""
        return int(self.shift_ms * self.rate / 1000 + 1e-6)

    @property
    def frame_seconds(self) -> float:
        """Seconds from one frame to the next."""
        return self.shift / self.rate

    @property
    def lags(self) -> int:
        """How many lags of each frame's autocorrelation are measured."""
        return self.coefficients + 1 if self.kind == "lsf" else 0

    @property
    def static_count(self) -> int:
        """How many values of a frame come from its spectrum: all but the energy and the deltas."""
        return self.filters if self.kind == "fbank" else self.coefficients + self.c0

    @property
    def dimension(self) -> int:
        """The length of a feature vector."""
        return (self.static_count + self.energy) * (1 + self.deltas) - self.drop_energy

    @property
    def level_index(self) -> int | None:
        """Which feature follows the loudness, if one does."""
        if self.drop_energy or not (self.energy or (self.c0 and self.kind != "fbank")):
            return None
        return self.dimension // (1 + self.deltas) - 1

    @property
    def plp_power(self) -> float:
        """The power that turns intensity into loudness: about a cube root."""
        return 0.33

    @property
    def cepstral_scale(self) -> float:
        return 1.0

    def frames_in(self, samples: int) -> int:
        """How many whole frames so many samples hold."""
        return max(0, (samples - self.window) // self.shift + 1)
