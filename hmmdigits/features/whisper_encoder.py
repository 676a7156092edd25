"""Whisper's features as a front end. The weights stay outside the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hmmdigits.audio.sound import Audio, resample
from hmmdigits.base.errors import InputError
from hmmdigits.features import whisper
from hmmdigits.features.encoder import FilterBank, once
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch, grouped
from hmmdigits.features.whisper_weights import lasting_name, load_whisper

_STEP = round(whisper.STEP_SECONDS * whisper.RATE)
_USUAL_POWER = 70  # Of the loudest frame of speech whose samples are scaled to a peak of 1.
_GROUP_FRAMES = 4000  # Encoded together: enough to keep BLAS busy, in some tens of megabytes.


@dataclass(frozen=True)
class WhisperEncoder:
    """The standardised outputs of some blocks, side by side, for under 29 s of sound."""

    weights: str  # A name on the model hub, or a folder.
    checksum: str
    dimension: int
    blocks: tuple[int, int]  # From the first that is kept up to the one after the last.
    # Rows of silence before and after a clip. Whisper never met one that starts at once.
    padding: tuple[int, int] = (10, 15)
    # The floor under the peak, in the lowest band and the highest, so that a quiet room and
    # digital silence look alike. It is deeper where speech is weak.
    floor_db: tuple[float, float] = (48.0, 72.0)

    @classmethod
    def of(cls, source: str) -> "WhisperEncoder":
        """On the two blocks past the middle: earlier ones know too little, later ones no sounds."""
        name = lasting_name(source)
        middle = whisper.depth_of(load_whisper(name, 1).width) // 2
        weights = load_whisper(name, middle + 1)
        return cls(name, weights.checksum, 2 * weights.width, (middle - 1, middle + 1))

    def rows_under(self, front_end: FrontEnd, frames: int) -> np.ndarray:
        ratio = front_end.frame_seconds / whisper.STEP_SECONDS
        return (np.arange(frames) * ratio + 1e-6).astype(np.intp)

    @once
    def encode(self, front_end: FrontEnd, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        clips = []
        for stretch in stretches:
            audio = Audio(stretch.samples - stretch.samples.mean(), front_end.rate)
            samples = resample(audio, whisper.RATE).samples
            samples = samples / np.abs(samples).max(initial=1e-20)
            powers = whisper.band_powers(np.pad(samples, _STEP * np.array(self.padding)))
            clips.append(self._clip(powers, 1 + int(audio.seconds / whisper.STEP_SECONDS - 1e-6)))
        return self._rows(clips)

    def encode_powers(
        self, front_end: FrontEnd, powers: Sequence[np.ndarray], rng: "np.random.Generator"
    ) -> list[np.ndarray]:
        """Each starts at a random position, or the features would tell the time since its start."""
        (before, after), clips = self.padding, []
        for own in powers:
            scaled = own * (_USUAL_POWER / (own.sum(axis=1).max() + np.float32(1e-20)))
            padded = np.pad(scaled, ((2 * before + 1, 2 * after + 1), (0, 0)))
            start = int(rng.integers(max(1, whisper.POSITIONS // 2 - len(padded) // 2)))
            clips.append(self._clip(padded, (len(own) + 1) // 2, start))
        return self._rows(clips)

    def bank(self, front_end: FrontEnd) -> FilterBank:
        def powers(sounds: Sequence[np.ndarray]) -> list[np.ndarray]:
            # Its frame 1 is centred where a front end's frame 0 is.
            return [whisper.band_powers(np.pad(own, (0, _STEP // 2)))[1:] for own in sounds]

        return FilterBank(whisper.RATE, whisper.band_edges()[1:-1], powers)

    def fits(self, front_end: FrontEnd) -> bool:
        margins = all(0 < rows <= 100 for rows in self.padding)  # 25 s and these are under 30 s.
        return front_end.sturdy and margins and 0 <= self.blocks[0] < self.blocks[1] <= 32

    def describe(self) -> str:
        return f"features from {self.weights} (checksum {self.checksum[:12]})"

    def _clip(self, powers: np.ndarray, count: int, start: int = 0) -> whisper.WhisperInput:
        floor, first = (
            np.linspace(*self.floor_db, whisper.BANDS, dtype=np.float32),
            self.padding[0] + 1,
        )
        return whisper.WhisperInput(
            whisper.log_bands(powers, floor), slice(first, first + count), start
        )

    def _rows(self, clips: Sequence[whisper.WhisperInput]) -> list[np.ndarray]:
        weights, found = load_whisper(self.weights, self.blocks[1], self.checksum), []
        if weights.width * (self.blocks[1] - self.blocks[0]) != self.dimension:
            raise InputError("the model is damaged: it does not fit its encoder.", "Train again.")
        for group in grouped(clips, _GROUP_FRAMES, lambda clip: len(clip.bands)):
            outputs = islice(weights.blocks(group), *self.blocks)
            counts = [clip.wanted.stop - clip.wanted.start for clip in group]
            found += split_rows(np.hstack([*map(whisper.standardised, outputs)]), counts)
        return found
