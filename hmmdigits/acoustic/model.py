"""A whole model: all that decoding needs besides the audio."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from hmmdigits.acoustic.encoder import Encoder
from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.acoustic.network import Network
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.spectrum import split_rows
from hmmdigits.features.stretches import Stretch, stretch_vectors
from hmmdigits.language.network import WordNetwork
from hmmdigits.language.vocabulary import Vocabulary

_PIECE_FRAMES = 4096


class SearchSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a model is decoded unless the user says otherwise."""

    word_penalty: float = 0.0  # Added to the log score for each word.
    phone_penalty: float = -20.0  # The same, for each phone of the free phone loop.
    grammar_scale: float = 1.0
    optional_silence: bool = True  # Allow a pause first, last and between words.
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    # Confidence is a logistic curve of a word's mean score a frame against the background.
    confidence_midpoint: float = -4.0
    confidence_slope: Annotated[float, msgspec.Meta(gt=0)] = 1.0


@dataclass(frozen=True, slots=True)
class Pass:
    """One point of the training curve."""

    stage: str
    log_likelihood: float  # A frame.


@dataclass(frozen=True, slots=True, eq=False)
class Provenance:
    """What a model was trained on, and how that went."""

    recipe: str = ""
    speakers: tuple[str, ...] = ()
    recordings: int = 0
    seconds: float = 0.0
    passes: tuple[Pass, ...] = ()
    notes: tuple[str, ...] = ()  # The estimate for new speakers, advice, credits.
    # Checksums of the recordings, to tell when one comes back under a test speaker's name.
    fingerprints: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))


class Piece(NamedTuple):
    """Consecutive frames of a recording, scored."""

    first: int
    scores: np.ndarray  # (frames, states) log likelihoods, less the background's


@dataclass(frozen=True, eq=False)
class Model:
    """Front end, HMMs, words and default grammar."""

    front_end: FrontEnd
    hmms: HmmSet
    vocabulary: Vocabulary
    grammar: WordNetwork
    grammar_name: str
    search: SearchSettings
    provenance: Provenance = field(default_factory=Provenance)
    # Either of these scores the states in place of the HMM set's own Gaussians.
    network: Network | None = None
    encoder: Encoder | None = None

    @cached_property
    def _anything(self) -> Mixtures:
        return self.hmms.mixtures.pooled()

    def vectors(self, stretches: Sequence[Stretch]) -> list[np.ndarray]:
        """What the Gaussians see of each stretch."""
        return stretch_vectors(self.front_end, stretches)

    def score_vectors(self, frames: np.ndarray) -> np.ndarray:
        """Each state's log likelihood less the background's: any state, or one broad Gaussian."""
        scores = self.hmms.mixtures.scores(frames)
        scores -= np.maximum(scores.max(axis=1, keepdims=True), self._anything.scores(frames))
        return scores

    def score(self, stretches: Iterable[Stretch]) -> Iterator[tuple[Stretch, Piece]]:
        """Score stretches in order: short ones together, a very long one in several pieces."""
        for group in _groups(stretches):
            if scorer := self.encoder or self.network:
                for stretch, scores in zip(
                    group, scorer.scores(self.front_end, group), strict=True
                ):
                    yield stretch, Piece(stretch.first, scores)
                continue
            frames = self.vectors(group)
            if len(group) == 1:
                for at in range(0, len(frames[0]), _PIECE_FRAMES):
                    scores = self.score_vectors(frames[0][at : at + _PIECE_FRAMES])
                    yield group[0], Piece(group[0].first + at, scores)
                continue
            parts = split_rows(self.score_vectors(np.concatenate(frames)), list(map(len, group)))
            for stretch, scores in zip(group, parts, strict=True):
                yield stretch, Piece(stretch.first, scores)

    def score_each(self, recordings: Sequence[Iterable[Stretch]]) -> list[list[Piece]]:
        """The pieces of each recording's stretches, all scored together."""
        owners = {stretch: n for n, stretches in enumerate(recordings) for stretch in stretches}
        pieces: list[list[Piece]] = [[] for _ in recordings]
        for stretch, piece in self.score(owners):
            pieces[owners[stretch]].append(piece)
        return pieces


def _groups(stretches: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    group: list[Stretch] = []
    frames = 0
    for stretch in stretches:
        if group and frames + len(stretch) > _PIECE_FRAMES:
            yield group
            group, frames = [], 0
        group.append(stretch)
        frames += len(stretch)
    if group:
        yield group
