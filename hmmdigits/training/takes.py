"""The recordings that an encoder's scorer is fitted to, each with the state of every frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.model import Model
from hmmdigits.augment.augmenter import Clip
from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.base.errors import InputError
from hmmdigits.corpus.utterance import Transcript, Utterance
from hmmdigits.features.encoder import Encoder, FilterBank
from hmmdigits.features.recordings import batches
from hmmdigits.features.remembered import open_once
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch
from hmmdigits.search.decoder import Decoder
from hmmdigits.training.trainer import Trainer


class _SizedUtterance(NamedTuple):
    utterance: Utterance
    words: Transcript
    frames: int


@dataclass(eq=False)
class Take:
    """A recording with its features. Realigning replaces `states`."""

    speaker: str
    words: Transcript
    states: np.ndarray  # (frames,)
    stretches: list[Stretch]
    rows: np.ndarray  # (rows, features)
    under: np.ndarray  # (frames,) the row that stands for each


def encoded(
    encoder: Encoder, front_end: FrontEnd, recordings: Sequence[list[Stretch]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each recording's rows, and the row under each of its frames."""
    rows = iter(encoder.encode(front_end, [s for own in recordings for s in own]))
    found = []
    for stretches in recordings:
        own = [next(rows) for _ in stretches]
        firsts = np.cumsum([0, *map(len, own)])
        under = [firsts[n] + encoder.rows_under(front_end, len(s)) for n, s in enumerate(stretches)]
        found.append((np.concatenate(own), np.concatenate(under)))
    return found


def clips_in(bank: FilterBank, takes: Sequence[Take], silence: int) -> list[Clip]:
    """The stretches that hold speech, as the augmenter takes them. Their labels are the states."""
    clips = []
    for take in takes:
        found = bank.stretch_powers([own.samples for own in take.stretches])
        parts = split_rows(take.states.astype(np.intp), list(map(len, take.stretches)))
        for powers, states in zip(found, parts, strict=True):
            if len(spoken := np.flatnonzero(states != silence)):
                powers = to_peak(powers[: len(states)])
                clips.append(Clip(powers, states, take.speaker, spoken[0], spoken[-1] + 1))
    return clips


def _read(batch: Sequence[_SizedUtterance], encoder: Encoder, model: Model) -> list[Take]:
    """Those that the model's Gaussians can align."""
    recordings, decoder = (
        open_once(model.front_end, [own.utterance for own in batch]),
        Decoder(model),
    )
    stretches, takes = [list(recording.stretches) for recording in recordings], []
    for own, recording, found in zip(batch, recordings, stretches, strict=True):
        if sum(map(len, found)) != own.frames:
            changed = InputError("it changed during training.", "Train again.", recording.name)
            raise recording.error or changed
    rows = encoded(encoder, model.front_end, stretches)
    for own, found, pieces, tables in zip(
        batch, stretches, model.score_each(stretches), rows, strict=True
    ):
        if path := decoder.align(own.words, pieces)[0]:
            takes.append(Take(own.utterance.speaker, own.words, path.states, found, *tables))
    return takes


def _sample(listed: Sequence[_SizedUtterance], frames: float) -> list[_SizedUtterance]:
    """About so many frames, shared evenly among the words and then among the speakers."""
    turns, ranks = Counter[object](), []
    for own in listed:
        turns[own.utterance.speaker, own.words] += 1
        ranks.append(turns[own.utterance.speaker, own.words])
    ties = np.random.default_rng(0).random(len(listed))
    mixed, turns, ranks = [listed[n] for n in np.argsort(ranks + ties)], Counter[object](), []
    for own in mixed:
        turns.update(own.words or [""])
        ranks.append(min(turns[word] for word in own.words or [""]))
    ordered = [mixed[n] for n in np.argsort(ranks, kind="stable")]
    enough = np.searchsorted(np.cumsum([own.frames for own in ordered]), frames)
    return ordered[: max(int(enough) + 1, ranks.count(1))]


def read_takes(trainer: Trainer, model: Model, encoder: Encoder, seconds: float) -> list[Take]:
    """Encode a sample of the training data."""
    data = trainer.data
    listed = [
        _SizedUtterance(utterance, data.resolved[utterance.words], frames)
        for utterance, frames in zip(data.utterances, data.lengths, strict=True)
    ]
    chosen = _sample(listed, seconds / model.front_end.frame_seconds)
    waiting = iter(chosen)
    rows = [([next(waiting) for _ in own],) for own in batches(c.utterance for c in chosen)]
    takes = []
    for done, own in enumerate(data.workers.map(_read, rows, encoder, model), 1):
        takes += own
        trainer.report(done / len(rows) / 3, "encoding")
    return takes
