"""Which of the sound that the VAD finds is a voice, and not a bark, a knock or distant talk.

A small TDNN judges each frame. It knows no words, so it serves for any language. It is trained by
`scripts/make_voice_filter.py`. The pretrained network is ten times as slow, and worse at this.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from hmmdigits.base import archive
from hmmdigits.base.files import shipped
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import grouped
from hmmdigits.features.tdnn import Tdnn
from hmmdigits.features.vad import sliding_mean

PATH, KIND, VERSION = shipped("models") / "voice.filter", "filter", 1

# The telephone band, which every recording has, in filters narrow enough to show a voice's
# harmonics. The weights are trained on these bands: after any change, train them again.
FRONT_END = FrontEnd(
    rate=8000, window_ms=32, power=True, remove_offset=True, preemphasis=0.7, filters=40,
    low_hz=60, high_hz=3900, sturdy=True, floor_db=60, subtract_mean=0.5, loud=0,
)  # fmt: skip
_PIECE_FRAMES = 1200  # Levels are taken against a piece's peak, so a piece holds several words.
_CONTEXT_FRAMES = 150  # On each side of a piece: further than the network looks.
_GROUP_FRAMES = 2000  # Judged together: enough to keep BLAS busy, and still in the cache.
_SLAM, _SLAM_FRAMES = 10**0.6, 31  # A slam is 6 dB over the loudest voice, for under 0.3 s.


@cache
def shipped_filter() -> Tdnn:
    """The network that comes with hmmdigits."""
    return archive.load(PATH, KIND, VERSION, Tdnn)


def _judged(pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
    network = shipped_filter()
    groups = (network.encode_powers(FRONT_END, own) for own in grouped(pieces, _GROUP_FRAMES, len))
    pairs = zip(pieces, chain.from_iterable(groups), strict=True)
    return [rows[network.rows_under(FRONT_END, len(bands)), 0] for bands, rows in pairs]


def _past_slams(bands: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Beside a slam, words would seem to be distant talk. So listen again, with it turned down."""
    levels = bands.sum(axis=1) + 1
    limit = max(levels[odds > 0].max(initial=0), np.sort(levels)[-_SLAM_FRAMES:][0])
    if levels.max() < _SLAM * limit:
        return odds
    (again,) = _judged([bands * np.minimum(1, limit / levels)[:, None]])
    # What was turned down no longer has its own shape, so the first opinion of it stands.
    return np.where(sliding_mean((levels > _SLAM * limit) * 1.0, _SLAM_FRAMES) > 0, odds, again)


def voice_odds(recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each frame of FRONT_END's bands, the log odds that it is in a word said nearby."""
    pieces, starts = [], []
    for bands in recordings:
        for at in range(0, len(bands), _PIECE_FRAMES):
            # The last piece reaches further back, so that it is as long as the others.
            first = max(0, min(at, len(bands) - _PIECE_FRAMES) - _CONTEXT_FRAMES)
            pieces.append(bands[first : at + _PIECE_FRAMES + _CONTEXT_FRAMES])
            starts.append(at - first)
    judged = zip(map(_past_slams, pieces, _judged(pieces)), starts, strict=True)
    odds = np.concatenate([own[start:][:_PIECE_FRAMES] for own, start in judged])
    return split_rows(odds, list(map(len, recordings)))
