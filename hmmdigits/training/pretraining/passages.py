"""General speech, as the front end's bands beside the teacher's features of the same frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.audio.sound import Audio, resample
from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.features.encoder import BandEncoder
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import cut_all, grouped
from hmmdigits.features.vad import loud_span

_MARGIN = 12  # Frames kept round the loud ones, for weak consonants.
_DEPTH_DB, _OVER_NOISE_DB = (20, 30), 7.8  # A loud frame is so near the peak, and over the noise.
_FAINTEST = 0.01  # A stretch 20 dB under the loudest is a breath or someone else.
_PACK_FRAMES = 400  # Short clips go through the teacher together, which spares their padding.


class Saying(NamedTuple):
    """Some sound of one speaker's."""

    audio: Audio
    speaker: str
    word: str  # The same for all takes of one word; "" for a sentence.
    weight: float = 1.0  # How often it is drawn, against other speech of its length; 0 for never.


class Passage(NamedTuple):
    """A stretch of a saying."""

    saying: Saying  # With just this stretch's samples.
    powers: np.ndarray  # (frames, bands), an even number
    first: int  # The loud frames.
    end: int


def passages(front_end: FrontEnd, sayings: Sequence[Saying]) -> list[Passage]:
    """Each stretch of the sentences, and the loudest of each word."""
    found = []
    audios = [resample(saying.audio, front_end.rate) for saying in sayings]
    for saying, stretches in zip(sayings, cut_all(front_end, audios), strict=True):
        stretches.sort(key=lambda stretch: -stretch.measures.max())
        for stretch in stretches[: 1 if saying.word else None]:
            powers = to_peak(stretch.measures[:, : front_end.filters])
            total = powers.sum(axis=1)
            noise_db = 10 * np.log10(np.percentile(total, 10) + 1e-20)
            loud = loud_span(total, np.clip(-noise_db - _OVER_NOISE_DB, *_DEPTH_DB))
            a, b = max(0, loud.start - _MARGIN), min(len(total), loud.stop + _MARGIN)
            b -= (b - a) % 2
            audible = stretch.measures.max() > _FAINTEST * stretches[0].measures.max()
            if audible and loud.stop - loud.start > _MARGIN:
                audio = Audio(stretch.samples[a * front_end.shift : b * front_end.shift], 16_000)
                edges = loud.start - a, min(b, loud.stop) - a
                found.append(Passage(saying._replace(audio=audio), powers[a:b], *edges))
    return found


def encoded(
    encoder: BandEncoder, front_end: FrontEnd, own: Sequence[Passage], seed: int
) -> list[np.ndarray]:
    """Whisper's float16 rows for each passage: one for every two frames."""
    rng, bank = np.random.default_rng(seed), encoder.bank(front_end)
    order, rows = rng.permutation(len(own)).tolist(), dict[int, np.ndarray]()
    for pack in grouped(order, _PACK_FRAMES, lambda n: len(own[n].powers)):
        parts = [to_peak(p) for p in bank.powers([own[n].saying.audio.samples for n in pack])]
        (joined,) = encoder.encode_powers(front_end, [np.concatenate(parts)], rng)
        counts = [len(part) // 2 for part in parts]
        rows |= dict(zip(pack, split_rows(joined.astype(np.float16), counts), strict=True))
    return [rows[n] for n in range(len(own))]


class Part(NamedTuple):
    """Passages end to end, as they wait on disk."""

    powers: np.ndarray  # (frames, bands)
    rows: np.ndarray  # (frames / 2, features) from the teacher
    samples: np.ndarray
    edges: np.ndarray  # (passages, 3): the loud frames' first and end, and the length
    speakers: np.ndarray
    words: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls, front_end: FrontEnd, teacher: BandEncoder, own: Sequence[Saying], seed: int
    ) -> "Part":
        found = passages(front_end, own)
        return cls(
            np.concatenate([p.powers for p in found]),
            np.concatenate(encoded(teacher, front_end, found, seed)),
            np.concatenate([p.saying.audio.samples for p in found]).astype(np.float16),
            np.array([(p.first, p.end, len(p.powers)) for p in found]),
            *map(np.array, zip(*(p.saying[1:] for p in found), strict=True)),
        )

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """Each passage's share of an array that runs evenly through the part."""
        return split_rows(rows, (self.edges[:, 2] * len(rows) // self.edges[:, 2].sum()).tolist())
