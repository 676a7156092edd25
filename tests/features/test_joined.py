"""Two encoders as one."""

from dataclasses import dataclass

import numpy as np
import pytest

from hmmdigits.acoustic.pretrained import NETWORK_FRONT_END
from hmmdigits.features.joined import JoinedEncoder, regrouping
from hmmdigits.features.tdnn import mel_bank
from hmmdigits.features.whisper_encoder import WhisperEncoder


@dataclass(frozen=True)
class Clock:
    """Each row holds the first frame that it stands for."""

    stride: int
    dimension = 1

    def rows_under(self, front_end, frames):
        return np.arange(frames) // self.stride

    def encode(self, front_end, stretches):
        return [np.arange(0, len(own), self.stride)[:, None] for own in stretches]


@pytest.mark.parametrize(("first", "second"), [(2, 3), (3, 2), (1, 4)])
def test_each_row_is_joined_to_the_other_encoders_row_for_the_same_time(first, second):
    joined = JoinedEncoder(Clock(first), Clock(second))
    stretches = [range(frames) for frames in range(1, 14)]
    for stretch, rows in zip(stretches, joined.encode(NETWORK_FRONT_END, stretches), strict=True):
        assert rows.tolist() == [[t, t - t % second] for t in stretch[::first]]
        assert joined.rows_under(NETWORK_FRONT_END, len(stretch))[-1] == len(rows) - 1
    assert joined.dimension == 2


@pytest.mark.parametrize("slope", [0.0, 1.0])
def test_whispers_bands_regrouped_have_the_shape_of_the_front_ends_own(slope):
    noise = np.fft.rfft(np.random.default_rng(0).standard_normal(160_000))
    sound = np.fft.irfft(noise / np.arange(500, 500 + len(noise)) ** slope).astype("f")
    bank = WhisperEncoder("", "", 0, (0, 1)).bank(NETWORK_FRONT_END)
    regrouped = bank.powers([sound])[0] @ regrouping(bank.hertz, NETWORK_FRONT_END)
    own = mel_bank(NETWORK_FRONT_END).powers([sound])[0]
    decibels = 10 * np.log10(regrouped.mean(axis=0) / own.mean(axis=0))
    assert np.abs(decibels - np.median(decibels)).max() < 2
