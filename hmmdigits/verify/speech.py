"""What is kept of recordings: spectrograms without the pauses, each with its band and pitch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmdigits.audio.sound import Audio, resample
from hmmdigits.augment.filter_banks import ECHO_FRAMES
from hmmdigits.base import jit
from hmmdigits.features import voice_filter
from hmmdigits.features.recordings import Recording, Source, batches, open_recordings
from hmmdigits.features.spectrum import measure
from hmmdigits.features.stretches import Stretch
from hmmdigits.verify.bands import FRONT_END, Band, band_of, common_band
from hmmdigits.verify.frames import LOUD, Run, speech_weights, spread
from hmmdigits.verify.pitch import pitch_counts, pitch_profile

_STEPS_A_BEL = 20  # Levels are bytes: half decibels under the peak, down to 127 dB.
_POWERS = (10 ** (-np.arange(256) / _STEPS_A_BEL)).astype(np.float32)
_SUREST = 127  # The most that a signed byte holds.
# Frames. The voice filter misses a word that is cut tight, so it gets pauses around it. A longer
# recording gets none: they would make its noise seem a word too.
_ONE_WORD = 55
_FEW_RECORDINGS = 100  # numpy transforms so many words sooner than machine code loads.
_PITCH_STRIDE = 2  # Neighbouring frames have the same pitch.


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """Up to five seconds of one recording's sound."""

    levels: np.ndarray  # (frames, filters) bytes
    odds: np.ndarray  # (frames,) bytes, as a `Run` has them
    band: Band
    pitches: np.ndarray  # Its `pitch_counts`.

    @property
    def run(self) -> Run:
        return Run(_POWERS[self.levels], self.odds)

    @cached_property
    def spoken(self) -> int:
        """How many of its frames are speech."""
        return int(np.count_nonzero(speech_weights(self.run, Band.TELEPHONE)))


@dataclass(frozen=True, eq=False)
class Speech:
    """One trial, or all that a person enrolled with."""

    pieces: Sequence[Spectrogram]

    @cached_property
    def band(self) -> Band:
        """The widest band that it can be compared in."""
        return common_band([p.band for p in self.pieces], [p.spoken for p in self.pieces])

    @cached_property
    def pitch(self) -> np.ndarray:
        """Its `pitch_profile`."""
        counts = [piece.pitches for piece in self.within(Band.TELEPHONE)]
        return pitch_profile(np.sum(counts, axis=0, dtype=float))

    def within(self, band: Band) -> list[Spectrogram]:
        """The pieces that fill a band."""
        return [piece for piece in self.pieces if piece.band >= band]

    def frames(self, band: Band = Band.TELEPHONE) -> int:
        """How many frames of speech fill a band."""
        return sum(piece.spoken for piece in self.within(band))

    def sample(self, frames: int) -> "Speech":
        """Evenly spread pieces that fill the telephone band, of up to about so many frames."""
        pieces = self.within(Band.TELEPHONE)
        count = len(pieces) * frames // sum(len(piece.levels) for piece in pieces)
        return Speech([pieces[n] for n in spread(len(pieces), count)])

    @classmethod
    def joined(cls, parts: Sequence["Speech"]) -> "Speech":
        return cls([piece for part in parts for piece in part.pieces])


def _odds(sounds: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The voice filter's log odds, rounded down to bytes. It has the same frames as FRONT_END."""
    tail, rate = np.zeros(FRONT_END.window, np.float32), voice_filter.FRONT_END.rate
    narrow = [resample(Audio(np.append(own, tail), FRONT_END.rate), rate).samples for own in sounds]
    spans, padded = [], []
    for own, measures in zip(sounds, measure(voice_filter.FRONT_END, narrow), strict=True):
        frames = len(own) // FRONT_END.shift
        pause = np.zeros((_ONE_WORD * (frames <= _ONE_WORD), measures.shape[1]), np.float32)
        padded.append(np.concatenate([pause, measures[:frames], pause])[:, :-1])
        spans.append(slice(len(pause), len(pause) + frames))
    pairs = zip(voice_filter.voice_odds(padded) if padded else (), spans, strict=True)
    return [np.floor(odds[own]).clip(-_SUREST, _SUREST).astype(np.int8) for odds, own in pairs]


def _spectrograms(
    stretches: Sequence[Stretch], samples: np.ndarray, odds: np.ndarray
) -> Iterator[Spectrogram]:
    powers = np.concatenate([stretch.measures[:, :-1] for stretch in stretches]) + 1e-12
    for rows in np.array_split(np.arange(len(powers)), -(-len(powers) // ECHO_FRAMES)):
        own = powers[rows]
        levels = np.rint(-_STEPS_A_BEL * np.log10(own / own.max())).clip(0, len(_POWERS) - 1)
        loud = np.flatnonzero(Run(own, odds[rows]).loudness(Band.TELEPHONE) >= LOUD)[
            ::_PITCH_STRIDE
        ]
        pitches = pitch_counts(
            samples[rows[0] * FRONT_END.shift : (rows[-1] + 1) * FRONT_END.shift], loud
        )
        yield Spectrogram(levels.astype(np.uint8), odds[rows], band_of(own), pitches)


def _stretches(recording: Recording) -> list[Stretch]:
    stretches = list(recording.stretches)
    if recording.error:
        raise recording.error
    return stretches


def read_speech(sources: Sequence[Source]) -> list[Speech]:
    """The speech of each recording."""
    if len(sources) > _FEW_RECORDINGS:
        jit.prefer_kept()
    found = []
    for batch in batches(sources):
        heard = [_stretches(recording) for recording in open_recordings(FRONT_END, batch)]
        sounds = [np.concatenate([stretch.samples for stretch in own]) for own in heard if own]
        judged = zip(sounds, _odds(sounds), strict=True)
        for own in heard:
            pieces = _spectrograms(own, *next(judged)) if own else ()
            found.append(Speech([piece for piece in pieces if piece.spoken]))
    return found
