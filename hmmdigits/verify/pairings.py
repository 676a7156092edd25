"""Who gets in at a threshold, for each channel of enrolment against each channel of trial."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmdigits.audio.noise import Noise
from hmmdigits.base.files import StrPath
from hmmdigits.base.progress import Progress, counted, part
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.verify.background import (
    DEFAULT_FALSE_ACCEPTS,
    Background,
    check_false_accepts,
)
from hmmdigits.verify.comparison import Trials
from hmmdigits.verify.lines import CHANNELS, ENROLMENTS, PLACES, through
from hmmdigits.verify.pins import MIN_DIGITS
from hmmdigits.verify.speech import Speech
from hmmdigits.verify.trials import Acceptances, EnrolmentSplit, join_audio, learn_voice

_TRIALS = 180  # Shared among the speakers. More would add time, and no more pairs of people.


@dataclass(frozen=True, eq=False)
class Pairing:
    """Margins over the threshold, for people enrolled alone on one channel and tried on one."""

    enrolment: str
    trial: str
    genuine: np.ndarray
    impostor: np.ndarray

    @property
    def owners(self) -> Acceptances:
        return Acceptances(int((self.genuine > 0).sum()), self.genuine.size)

    @property
    def strangers(self) -> Acceptances:
        return Acceptances(int((self.impostor > 0).sum()), self.impostor.size)

    def as_dict(self) -> dict[str, Any]:
        """As `speakers evaluate --pairings --json` prints it."""
        passes = {"owners": self.owners.as_dict(), "strangers": self.strangers.as_dict()}
        return {"enrolment": self.enrolment, "trial": self.trial, **passes}


def evaluate_pairings(
    corpus: Corpus | StrPath,
    *,
    enrol: int = 20,
    digits: int = MIN_DIGITS,
    noise: StrPath | None = None,
    false_accepts: float = DEFAULT_FALSE_ACCEPTS,
    backgrounds: StrPath | None = None,
    progress: Progress | None = None,
) -> list[Pairing]:
    """Measure every pairing. The options are those of `speakers evaluate --pairings`."""
    check_false_accepts(false_accepts)
    background = Background.load(backgrounds)
    split = EnrolmentSplit.of(
        corpus if isinstance(corpus, Corpus) else Corpus.load(corpus), enrol, digits
    )
    noises, tested, people = Noise.load(noise) if noise else None, split.tested, len(split.speakers)
    groups, owners = split.joined(digits, most=-(-_TRIALS // people))
    speech: dict[str, list[Speech]] = defaultdict(list)
    for person in counted(range(people), people, part(progress, 0, 0.5), "simulating channels"):
        sounds = [join_audio([tested[n].read() for n in own]) for own in groups[owners == person]]
        for channel in (*CHANNELS, *PLACES):
            speech[channel] += through(channel, sounds, noises, person)
    tried = dict.fromkeys(ENROLMENTS, CHANNELS) | {place: (place,) for place in PLACES}
    trials = {
        channels: Trials(background, [one for channel in channels for one in speech[channel]])
        for channels in tried.values()
    }
    margins = defaultdict(list)
    for person in counted(range(people), people, part(progress, 0.5, 0.5), "trying everyone"):
        sounds = [take.read() for take in split.enrolment[person]]
        for first, channels in tried.items():
            heard = through(first, sounds, noises, seed=people + person)
            voice = learn_voice(split.speakers[person], heard)
            found = trials[channels].margins(voice, false_accepts).reshape(len(channels), -1)
            for second, row in zip(channels, found, strict=True):
                margins[first, second].append(row)
    own = np.arange(people)[:, None] == owners
    return [
        Pairing(*names, np.array(rows)[own], np.array(rows)[~own])
        for names, rows in margins.items()
    ]
