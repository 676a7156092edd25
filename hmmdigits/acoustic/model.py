"""A whole model: all that decoding needs besides the audio."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import msgspec
import numpy as np

from hmmdigits.acoustic.calibration import Calibration
from hmmdigits.acoustic.gaussian_scorer import GaussianScorer
from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.acoustic.scorer import PIECE_FRAMES, Piece, Scorer
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch, grouped
from hmmdigits.language.network import WordNetwork
from hmmdigits.language.vocabulary import Vocabulary


class SearchSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a model is decoded unless the user says otherwise."""

    word_penalty: float = 0.0  # Added to the log score for each word.
    phone_penalty: float = -20.0  # The same, for each phone of the free phone loop.
    grammar_scale: float = 1.0
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    # The rest is for models with no calibration. If a free loop of the words scores this much
    # better than the grammar, with more words or fewer, there is no match.
    length_tolerance: Annotated[float, msgspec.Meta(ge=0)] | None = None
    # A word's confidence is a logistic curve of its margin over the filler.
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


@dataclass(frozen=True, eq=False)
class Model:
    """A front end, HMMs and their scorer, words and a default grammar."""

    front_end: FrontEnd
    hmms: HmmSet
    vocabulary: Vocabulary
    grammar: WordNetwork
    grammar_name: str
    search: SearchSettings
    provenance: Provenance = field(default_factory=Provenance)
    scorer: Scorer = field(default_factory=GaussianScorer)
    calibration: Calibration | None = None  # Without one, it cannot tell words from other speech.
    pause: tuple[str, ...] = (SILENCE,)  # The units of an optional pause; none if there are none.
    imported: bool = False  # From HTK, where a network allows only the pauses that it names.
    grammar_has_pauses: bool = False  # So the compiler adds none to it.

    def score(self, stretches: Iterable[Stretch]) -> Iterator[tuple[Stretch, Piece]]:
        """Score stretches in order: short ones together, a very long one in several pieces."""
        for group in grouped(stretches, PIECE_FRAMES, len):
            yield from self.scorer.score(self.front_end, self.hmms, group)

    def score_each(self, recordings: Sequence[Sequence[Stretch]]) -> list[list[Piece]]:
        """The pieces of each recording's stretches, all scored together."""
        pieces: dict[Stretch, list[Piece]] = {s: [] for stretches in recordings for s in stretches}
        for stretch, piece in self.score(pieces):
            pieces[stretch].append(piece)
        return [[piece for s in stretches for piece in pieces[s]] for stretches in recordings]
