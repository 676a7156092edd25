"""From the evidence about a word that was heard to the chances of what it really is."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

MEASURE_COUNT = 40  # One input for each of `MEASURES` in search/evidence.py.


class Verdict(IntEnum):
    """What a word of the free search may be."""

    RIGHT = 0
    LACKING = 1  # Right, but the search missed a word beside it.
    WRONG = 2  # Another word was said here; or, inside a sentence, something that is no word.
    SPEECH = 3  # Other speech, or a piece of the word beside it.
    NOISE = 4  # Nobody spoke.


@dataclass(frozen=True, eq=False)
class Calibration:
    """A network of one hidden layer on search/evidence.py's measures, and how those are taken."""

    hidden: np.ndarray  # (measures + 1, units); the last row is the bias
    output: np.ndarray  # (units + 1, verdicts)
    voices: int  # How many people the model heard say its usual word; in a prior, the most counted.
    # The most that a frame of a usual state can earn. It is high in a language whose sounds the
    # filler lacks, where other words earn more too.
    headroom: float
    sharpness: float  # From the scores of rival words to their log chances.
    filler_score: (
        float  # What the filler earns a frame in the free search: little, so no word hides.
    )

    def chances(self, measures: np.ndarray) -> np.ndarray:
        """From (words, measures) to (words, verdicts)."""
        units = np.tanh(measures @ self.hidden[:-1] + self.hidden[-1])
        return softmax(units @ self.output[:-1] + self.output[-1])

    def fits(self) -> bool:
        """Whether the numbers, as loaded from a file, are whole."""
        return (
            self.output.shape[1:] == (len(Verdict),)
            and self.hidden.shape == (MEASURE_COUNT + 1, len(self.output) - 1)
            and bool(np.isfinite(self.hidden.sum() + self.output.sum() + self.filler_score))
            and self.voices > 0
            and self.sharpness > 0
        )


def softmax(scores: np.ndarray) -> np.ndarray:
    """From each row's log scores to chances."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
