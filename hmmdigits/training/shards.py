"""The training data in shards, which do not depend on the number of workers."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hmmdigits.base.errors import InputError
from hmmdigits.corpus.utterance import Transcript, Utterance
from hmmdigits.features.remembered import open_once
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import stretch_vectors


class SpilledArray:
    """An array that waits in a file if it is given a folder, so memory stays bounded."""

    def __init__(self, array: np.ndarray, folder: Path | None) -> None:
        self._array, self._path = array, None
        if folder is not None:
            handle, self._path = tempfile.mkstemp(".npy", dir=folder)
            with os.fdopen(handle, "wb") as file:
                np.save(file, array)
            self._array = array[:0].copy()

    def read(self) -> np.ndarray:
        return self._array if self._path is None else np.load(self._path)

    def __sizeof__(self) -> int:
        return self._array.nbytes


@dataclass(frozen=True, slots=True, eq=False)
class Shard:
    """Some recordings' frames, end to end; equal transcripts are neighbours."""

    transcripts: list[Transcript]  # In the model's words.
    vectors: SpilledArray
    report: "ShardReport"

    @property
    def lengths(self) -> list[int]:
        return self.report.lengths

    def __sizeof__(self) -> int:  # Dask places and spills data by its size.
        return self.vectors.__sizeof__()


@dataclass(frozen=True, slots=True)
class ShardReport:
    """What reading a shard found."""

    seconds: float
    rates: Counter[int]
    kept: list[int]  # Which of the recordings that it was given it holds.
    lengths: list[int]  # The frames of each of those.
    problems: list[InputError]
    fingerprints: set[int]


def read_shard(
    utterances: Sequence[Utterance],
    transcripts: Sequence[Transcript],
    folder: Path | None,
    front_end: FrontEnd,
) -> Shard:
    """Read recordings and work out their features. Unusable ones are reported and left out."""
    kept, stretches, lengths, problems, rates, seconds = [], [], [], [], Counter[int](), 0.0
    recordings = open_once(front_end, utterances)
    for number, recording in enumerate(recordings):
        own = list(recording.stretches)
        rates[recording.rate] += recording.rate > 0 and not recording.error
        if own and not recording.error:
            kept.append(number)
            stretches += own
            lengths.append(sum(map(len, own)))
            seconds += recording.seconds
        elif recording.error or transcripts[number]:
            silent = InputError("no sound stands out in it.", "Record it again.", recording.name)
            problems.append(recording.error or silent)
    prints = {recordings[n].fingerprint for n in kept}
    report = ShardReport(seconds, +rates, kept, lengths, problems, prints)
    frames = np.concatenate(
        stretch_vectors(front_end, stretches) or [np.zeros((0, front_end.dimension), "f")]
    )
    return Shard([transcripts[n] for n in kept], SpilledArray(frames, folder), report)


def report_of(shard: Shard) -> ShardReport:
    """What to bring back from a worker."""
    return shard.report
