"""From sources of audio to a model's scores for them."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakSet

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.features.recordings import Recording, Source
from hmmdigits.features.remembered import open_once

_NARROWER = 0.9  # Of the model's band. 44.1 kHz is as good as 48.

_log = logging.getLogger(__name__)
_warned = WeakSet[HmmSet]()


class Scored(NamedTuple):
    """A recording's scores. A long one's come lazily, and only once."""

    recording: Recording
    pieces: Iterable[Piece]


def score_sources(model: Model, sources: Sequence[Source]) -> list[Scored]:
    """Read and score a batch."""
    recordings = open_once(model.front_end, sources)
    for recording in recordings:
        check_rate(model, recording.rate, recording.name)
    short = [r.stretches if isinstance(r.stretches, list) else [] for r in recordings]
    return [
        Scored(r, pieces if own is r.stretches else (p for _, p in model.score(r.stretches)))
        for r, own, pieces in zip(recordings, short, model.score_each(short), strict=True)
    ]


def check_rate(model: Model, rate: int, name: str | None = None) -> None:
    """Warn once if audio lacks a band that the model's scores rely on."""
    needed = model.scorer.needed_rate(model.front_end)
    if 0 < rate < _NARROWER * needed and model.hmms not in _warned:
        _warned.add(model.hmms)
        _log.warning(
            "%s is sampled at %d Hz, and this model needs the band of %d Hz audio, so expect "
            "errors. Train on recordings like it, or with the default recipe.",
            *(name or "The audio", rate, needed),
        )
