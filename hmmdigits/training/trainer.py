"""Runs a recipe's steps over the shards."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, Context, HmmSet, contexts
from hmmdigits.acoustic.model import Model, Pass
from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import warn_of
from hmmdigits.base.progress import Progress, part
from hmmdigits.language.questions import Question
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.search.forward_backward import BEAM, WIDE_BEAM
from hmmdigits.training import flat, mixtures, passes, tying, update
from hmmdigits.training.data import TrainingData
from hmmdigits.training.statistics import Statistics
from hmmdigits.training.steps import FlatStart, Mix, Reestimate, Tie, Triphones

_MAX_FLOOR = 0.7  # Of the data's variance, however few the speakers.
_POOR_PASSES = 6  # After a flat start. In these, the narrow beam lost paths of long sentences.
_FEWEST_COMPARED = 30  # Among fewer recordings, words differ more than faults do.
_OUTLIER = 5.0  # Robust standard deviations under the speaker's usual score.


def flat_hmms(data: TrainingData, vocabulary: Vocabulary, step: FlatStart) -> HmmSet:
    """The HMMs that training starts from."""
    level = data.front_end.level_index if step.quiet_silence else None
    total, quiet = sum(data.map(passes.shard_moments, level), np.zeros(()))
    share = step.variance_floor + step.speaker_floor / len(data.speakers)
    floor = min(share, max(_MAX_FLOOR, step.variance_floor)) * flat.mean_and_variance(total)[1]
    size = step.word_states if vocabulary.whole_word else step.phone_states
    if step.lengthen_phones:
        lengths = [len(vocabulary.lexicon[word][0].phones) for word in vocabulary.words]
        size = max(size, math.ceil(step.word_states * len(lengths) / sum(lengths)))
    phones = {p for own in vocabulary.lexicon.values() for entry in own for p in entry.phones}
    sizes = dict.fromkeys(sorted(phones - {SILENCE}), size)
    if 0 < quiet[0, 0] < total[0, 0]:
        return flat.flat_start(sizes, total - quiet, quiet, floor)
    return flat.flat_start(sizes, total, total, floor)


class Trainer:
    """A model in training.

    `report` takes the share of the present step that is done, and a caption.
    """

    def __init__(
        self,
        data: TrainingData,
        model: Model,
        questions: Sequence[Question] | None,
    ) -> None:
        self.data, self.model, self._questions = data, model, questions
        self.report: Progress = part(None)
        self._passes_done, self._passes_due = 0, 1
        self._stage = "words" if model.vocabulary.whole_word else "monophones"
        self._graphs: list[Any] | None = None
        self._occupancy: np.ndarray | None = None
        self._scores = np.zeros(0)  # Each recording's, from the last pass with single Gaussians.
        self._unaligned: set[int] = set()

    @property
    def graphs(self) -> list[Any]:
        """Handles to each shard's graphs."""
        if self._graphs is None:
            lexicon = self.model.vocabulary.lexicon
            self._graphs = self.data.keep(passes.shard_graphs, self.model.hmms, lexicon)
        return self._graphs

    def note(self, text: str) -> None:
        """Keep a remark with the model."""
        provenance = self.model.provenance
        self.model = replace(
            self.model, provenance=replace(provenance, notes=(*provenance.notes, text))
        )

    def gather(self, hmms: HmmSet) -> Statistics:
        """One pass over the data."""
        total, parts = Statistics.zeros(hmms), []
        early = len(self.model.provenance.passes) < _POOR_PASSES
        beams = [WIDE_BEAM] if early else [BEAM, WIDE_BEAM]
        for own, scores in self.data.map(passes.shard_statistics, hmms, beams, beside=self.graphs):
            total += own
            parts.append(scores)
        scores = np.concatenate(parts)
        if not total.frames:
            problem = "every recording is too short for its words."
            raise InputError(problem, "Check the transcripts and the audio.")
        lost = set(np.flatnonzero(scores == -np.inf).tolist()) - self._unaligned
        self._unaligned |= lost
        self._warn("too short for their words, and left out", sorted(lost))
        if lost:
            self._check_trained()
        if hmms.mixtures.weights.shape[1] == 1:
            self._scores = scores
        return total

    def _check_trained(self) -> None:
        """A word with no aligned recording keeps the flat start, which outscores trained words."""
        vocabulary = self.model.vocabulary
        aligned = (u for n, u in enumerate(self.data.utterances) if n not in self._unaligned)
        heard = vocabulary.resolve({token for u in aligned for token in u.words})
        if unheard := ", ".join(repr(word) for word in self.data.words if word not in heard):
            problem = f"every recording of {unheard} is too short for its words."
            raise InputError(problem, "Record those words again, or take their rows out.")

    def reestimate(self, count: int) -> None:
        """Baum-Welch passes."""
        for _ in range(count):
            hmms, provenance = self.model.hmms, self.model.provenance
            statistics = self.gather(hmms)
            self._occupancy = update.occupancy(hmms, statistics)
            point = Pass(self._stage, statistics.log_likelihood / statistics.frames)
            provenance = replace(provenance, passes=(*provenance.passes, point))
            hmms = update.reestimate(hmms, statistics)
            self.model = replace(self.model, hmms=hmms, provenance=provenance)
            self._passes_done += 1
            caption = f"{self._stage}: log likelihood {point.log_likelihood:.3f}"
            self.report(min(1, self._passes_done / self._passes_due), caption)

    def run(self, step: Reestimate | Triphones | Tie | Mix) -> None:
        """Carry out one of the steps that train Gaussians."""
        hmms, self._passes_done, self._passes_due = self.model.hmms, 0, max(1, step.work)
        match step:
            case Mix():
                return self._mix(step)
            case Triphones() | Tie() if self.model.vocabulary.whole_word:
                return None
            case Triphones():
                self._restructure("triphones", tying.clone_triphones(hmms, self._contexts()))
            case Tie(threshold, least):
                frames, seen = self.occupancy(), self._contexts()
                questions = self._questions or tying.derive_questions(hmms, frames, seen)
                tied = tying.tie(hmms, frames, seen, questions, threshold, least)
                self._restructure("tied triphones", tied)
        return self.reestimate(step.passes)

    def occupancy(self) -> np.ndarray:
        """The frames that each state earned in the last pass."""
        if self._occupancy is None:
            self._occupancy = update.occupancy(self.model.hmms, self.gather(self.model.hmms))
        return self._occupancy

    def flag_outliers(self) -> None:
        """Name the recordings that fit their transcripts far worse than their speaker's others."""
        usable = np.flatnonzero(np.isfinite(self._scores))
        if len(usable) < _FEWEST_COMPARED:
            return
        names = [self.data.utterances[n].speaker for n in usable.tolist()]
        groups, scores = np.unique(names, return_inverse=True)[1], self._scores[usable]
        for group in range(groups.max() + 1):
            scores[groups == group] -= np.median(scores[groups == group])
        # 1.48 median deviations are one standard deviation. The floor spares a very even corpus.
        limit = -_OUTLIER * max(1.48 * float(np.median(np.abs(scores))), 0.5)
        worst = usable[np.argsort(scores)[: np.count_nonzero(scores < limit)]]
        self._warn("a poor fit to their transcripts (see `hmmdigits check`)", worst.tolist())

    def _mix(self, step: Mix) -> None:
        most = len(self.data.speakers) // max(step.speakers_per_gaussian, 1e-6)
        for size in step.to:
            old = self.model.hmms.mixtures
            earned = self.occupancy() // step.frames_per_gaussian
            sizes = np.minimum(earned, min(size, most)).astype(int)
            if (sizes <= (old.weights > 0).sum(axis=1)).all():
                continue
            hmms = replace(self.model.hmms, mixtures=mixtures.split(old, sizes))
            self.model = replace(self.model, hmms=hmms)
            self._stage = f"{hmms.mixtures.weights.shape[1]} Gaussians"
            self.reestimate(step.passes)

    def _contexts(self) -> list[Context]:
        lexicon = self.model.vocabulary.lexicon
        return [c for own in lexicon.values() for entry in own for c in contexts(entry.phones)]

    def _restructure(self, stage: str, hmms: HmmSet) -> None:
        self.model = replace(self.model, hmms=hmms)
        self._stage, self._graphs, self._occupancy = stage, None, None

    def _warn(self, fault: str, numbers: Sequence[int]) -> None:
        warn_of(f"These recordings are {fault}", (self.data.utterances[n].name for n in numbers))
