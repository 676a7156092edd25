"""Who is enrolled on which recordings of a corpus, and what is tried against them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hmmdigits.audio.sound import Audio, resample
from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import some
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.verify.comparison import MIN_TRIAL_FRAMES
from hmmdigits.verify.speech import Speech, read_speech
from hmmdigits.verify.voice import Voice

_log = logging.getLogger(__name__)


def takes_by_speaker(corpus: Corpus) -> dict[str, list[Utterance]]:
    """Each speaker's first take of every text, then their second, and so on."""
    counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    numbered = defaultdict(list)
    for utterance in corpus:
        counts[utterance.speaker, utterance.words] += 1
        numbered[utterance.speaker].append((counts[utterance.speaker, utterance.words], utterance))
    return {
        name: [utterance for _, utterance in sorted(numbered[name], key=lambda pair: pair[0])]
        for name in corpus.speakers
    }


def join_audio(sounds: Sequence[Audio]) -> Audio:
    """Recordings end to end, at the highest of their rates."""
    rate = max(sound.rate for sound in sounds)
    return Audio(np.concatenate([resample(sound, rate).samples for sound in sounds]), rate)


def learn_voice(name: str, recordings: Sequence[Speech]) -> Voice:
    """A speaker's voice, however little they say: a study may want to know what that costs."""
    try:
        return Voice.learn(Speech.joined(recordings), MIN_TRIAL_FRAMES)
    except InputError as error:
        raise InputError(f"{name}: {error.problem}", "Check their recordings.") from error


@dataclass(frozen=True, slots=True)
class Acceptances:
    """How many trials of one kind were accepted."""

    passed: int
    trials: int

    @property
    def percent(self) -> float:
        return 100 * self.passed / max(self.trials, 1)

    def as_dict(self) -> dict[str, float]:
        return {"passed": self.passed, "trials": self.trials, "percent": self.percent}


@dataclass(frozen=True, eq=False)
class EnrolmentSplit:
    """Each speaker's recordings to enrol on, and the rest."""

    speakers: tuple[str, ...]
    enrolment: list[list[Utterance]]
    tests: list[list[Utterance]]
    left_out: tuple[str, ...]

    @classmethod
    def of(
        cls, corpus: Corpus, enrol: int, least_tests: int, least_speakers: int = 2
    ) -> "EnrolmentSplit":
        """Enrol on the first takes. Speakers with too few are named and left out."""
        if enrol < 1 or least_tests < 1:
            raise InputError("enrolments and trials each need at least one recording.")
        takes, needed = takes_by_speaker(corpus), enrol + least_tests
        kept = {name: own for name, own in takes.items() if len(own) >= needed}
        if len(kept) < least_speakers:
            raise InputError(
                f"this needs {least_speakers} speakers with {needed} recordings each, "
                f"and the corpus has {len(kept)}.",
                "Record more, or lower --enrol.",
            )
        if few := tuple(name for name in takes if name not in kept):
            named = some([f"{name} ({len(takes[name])})" for name in few])
            _log.warning("Left out, with fewer than %d recordings: %s", needed, named)
        enrolment = [own[:enrol] for own in kept.values()]
        return cls(tuple(kept), enrolment, [own[enrol:] for own in kept.values()], few)

    @property
    def tested(self) -> list[Utterance]:
        """All the test recordings, speaker after speaker."""
        return [utterance for own in self.tests for utterance in own]

    def voices(self) -> Iterator[Voice]:
        """Each speaker's voice, as it was recorded."""
        return map(learn_voice, self.speakers, map(read_speech, self.enrolment))

    def joined(
        self, size: int, each: int | None = None, most: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(trials, size) random rows of `tested`, and each trial's speaker.

        A recording is used once at most, unless `each` asks for so many trials a speaker.
        Without that, a speaker has up to `most`.
        """
        random, first = np.random.default_rng(0), 0
        groups = []
        for own in self.tests:
            whole = len(own) // size
            rounds = -(-(each or whole) // whole)
            drawn = [random.permutation(len(own))[: whole * size] for _ in range(rounds)]
            groups.append(first + np.reshape(drawn, (-1, size))[: each or most])
            first += len(own)
        return np.concatenate(groups), np.repeat(range(len(groups)), list(map(len, groups)))
