"""Hits and errors, and the percentages made from them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import chain

from hmmdigits.scoring.alignment import Pair


@dataclass(frozen=True, slots=True)
class Counts:
    """What became of some reference labels. Add them up with `sum(parts, Counts())`.

    With no reference labels at all, the percentages are taken over one label, to stay finite.
    """

    hits: int = 0
    deletions: int = 0
    substitutions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "Counts":
        """Count an alignment."""
        hits = deletions = substitutions = insertions = 0
        for said, heard in pairs:
            if said == heard:
                hits += 1
            elif heard is None:
                deletions += 1
            elif said is None:
                insertions += 1
            else:
                substitutions += 1
        return cls(hits, deletions, substitutions, insertions)

    @classmethod
    def of_sentences(cls, sentences: Iterable["Counts"]) -> "Counts":
        """Count whole sentences: one with any error is a substitution."""
        wrong = Counter(sentence.errors > 0 for sentence in sentences)
        return cls(hits=wrong[False], substitutions=wrong[True])

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.hits + other.hits,
            self.deletions + other.deletions,
            self.substitutions + other.substitutions,
            self.insertions + other.insertions,
        )

    @property
    def total(self) -> int:
        """The number of reference labels, N."""
        return self.hits + self.deletions + self.substitutions

    @property
    def errors(self) -> int:
        """D + S + I."""
        return self.deletions + self.substitutions + self.insertions

    @property
    def correct(self) -> float:
        """H / N, in per cent."""
        return 100 * self.hits / max(self.total, 1)

    @property
    def accuracy(self) -> float:
        """(H - I) / N, in per cent. It can be negative."""
        return 100 * (self.hits - self.insertions) / max(self.total, 1)

    @property
    def error_rate(self) -> float:
        """(D + S + I) / N, in per cent."""
        return 100 * self.errors / max(self.total, 1)

    def as_dict(self) -> dict[str, float]:
        """The counts as `--json` prints them."""
        derived = {"total": self.total, "correct": self.correct, "accuracy": self.accuracy}
        return asdict(self) | derived


def confusions(alignments: Iterable[Iterable[Pair]]) -> Counter[Pair]:
    """How often each (said, heard) pair occurs, hits included."""
    return Counter(chain.from_iterable(alignments))
