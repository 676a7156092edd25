"""The steps that a recipe can list, with their settings."""

from typing import Annotated

import msgspec
from msgspec import Meta

from hmmdigits.features import whisper_weights

# These ranges are far past any real recipe's. They only keep out slips and infinity.
_Passes = Annotated[int, Meta(ge=0, le=1000)]
_States = Annotated[int, Meta(ge=1, le=100)]
_Amount = Annotated[float, Meta(ge=0, le=1e12)]

_ENCODER_WORK = 30  # Such a step takes about as long as so many passes.


class BaseStep(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="do"):
    @property
    def work(self) -> int:
        """How long the step takes, at most, in passes of Baum-Welch."""
        return getattr(self, "passes", 0) * len(getattr(self, "to", [0]))


class FlatStart(BaseStep, frozen=True, tag="flat_start"):
    """Give every state the mean and variance of the data."""

    phone_states: _States = 3
    word_states: _States = 10
    lengthen_phones: bool = False  # Give phones more states, until the mean word has word_states.
    # The floor, as a share of the data's variance, is variance_floor + speaker_floor / speakers.
    variance_floor: Annotated[float, Meta(gt=0, le=100)] = 0.01
    speaker_floor: _Amount = 0.0
    quiet_silence: bool = False  # Start silence from the quiet frames, and words from the rest.

    @property
    def work(self) -> int:
        return 3  # Reading the audio comes with it.


class Reestimate(BaseStep, frozen=True, tag="reestimate"):
    """Embedded Baum-Welch."""

    passes: _Passes = 1


class Triphones(BaseStep, frozen=True, tag="triphones"):
    """Clone the phones into word-internal triphones. Whole-word models skip this."""

    passes: _Passes = 0


class Tie(BaseStep, frozen=True, tag="tie"):
    """Tie the triphones' states with decision trees. Whole-word models skip this."""

    threshold: _Amount = 350.0
    min_frames: _Amount = 100.0
    passes: _Passes = 0


class Mix(BaseStep, frozen=True, tag="split"):
    """Grow the mixtures to each size in turn, as far as the data allow."""

    to: Annotated[tuple[Annotated[int, Meta(ge=1, le=512)], ...], Meta(min_length=1)]
    passes: _Passes = 2
    frames_per_gaussian: Annotated[float, Meta(ge=1)] = 5.0
    speakers_per_gaussian: _Amount = 0.0


class EncoderStep(BaseStep, frozen=True):
    """Score the states on a pretrained encoder's features, in place of the Gaussians."""

    updates: Annotated[int, Meta(ge=0, le=10**7)] = 100  # Of fine-tuning.
    seed: Annotated[int, Meta(ge=0)] = 0

    @property
    def work(self) -> int:
        return _ENCODER_WORK


class Learn(EncoderStep, frozen=True, tag="network"):
    """On the shipped network's."""

    dimension: Annotated[int, Meta(ge=1, le=2048)] = msgspec.field(default=192, name="width")


class Encode(EncoderStep, frozen=True, tag="encoder"):
    """On Whisper's and the network's, side by side."""

    weights: str = whisper_weights.DEFAULT  # A name on the model hub, or a folder.
    dimension: Annotated[int, Meta(ge=1, le=512)] = 192


Step = FlatStart | Reestimate | Triphones | Tie | Mix | Learn | Encode
