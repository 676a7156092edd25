"""Error rates of spoken-PIN checks on a corpus: of the words alone, and of both steps together."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from hmmdigits.acoustic.source_scores import score_sources
from hmmdigits.audio.noise import Noise
from hmmdigits.audio.sound import Audio
from hmmdigits.base import jit
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import some
from hmmdigits.base.progress import Progress, part
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.recordings import batches
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.recognizer.recognizer import Recognizer
from hmmdigits.scoring.roc import equal_error_rate
from hmmdigits.verify import pins
from hmmdigits.verify.background import (
    DEFAULT_FALSE_ACCEPTS,
    Background,
    check_false_accepts,
)
from hmmdigits.verify.comparison import Trials
from hmmdigits.verify.speech import read_speech
from hmmdigits.verify.trials import Acceptances, EnrolmentSplit, join_audio

_NOISE_SECONDS, _NOISE_RATE = 4, 16_000  # As long as a PIN, and of the widest band.
_HISS_LEVELS = (0, 1e-4, 1e-2, 0.2)  # From silence to as loud as speech.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class PinEvaluation:
    """Normalised scores of right and wrong words, and passes of the two-step check by kind."""

    genuine: np.ndarray
    impostor: np.ndarray
    checks: dict[str, Acceptances]  # Empty if the corpus cannot supply such trials.
    speakers: tuple[str, ...]

    @property
    def eer(self) -> float:
        """The equal error rate of the words alone, in per cent."""
        return 100 * equal_error_rate(self.genuine, self.impostor)

    def as_dict(self) -> dict[str, Any]:
        """As `pin evaluate --json` prints it."""
        checks = {kind: own.as_dict() for kind, own in self.checks.items()}
        return {"eer": self.eer, "checks": checks, "speakers": self.speakers}


def _pin_words(vocabulary: Vocabulary) -> list[str]:
    """The words that are each one place of a PIN."""
    places = {(place,) for place in pins.alphabet(vocabulary)}
    return [word for word in vocabulary.words if pins.canonical(vocabulary, [word]) in places]


def _word_scores(recognizer: Recognizer, utterances: Sequence[Utterance]) -> Iterator[np.ndarray]:
    """The true text's score, then each other word's in one place: a frame, over the best other."""
    vocabulary, random = recognizer.model.vocabulary, np.random.default_rng(0)
    digit = {word: pins.canonical(vocabulary, [word]) for word in _pin_words(vocabulary)}
    for utterance, (recording, lazy) in zip(
        utterances, score_sources(recognizer.model, utterances), strict=True
    ):
        pieces, said = list(lazy), vocabulary.resolve(utterance.words)
        if recording.error:
            raise recording.error
        at = int(random.integers(len(said)))
        others = [word for word in digit if digit[word] != digit[said[at]]]
        texts = ((*said[:at], word, *said[at + 1 :]) for word in (said[at], *others))
        forced = [recognizer.judge.decoder.align(text, pieces) for text in texts]
        scores = np.array(
            [path.score / clock.frames if path else -np.inf for path, clock in forced]
        )
        if np.isfinite(scores).sum() < 2:  # No sound, or too little: nothing is accepted.
            yield np.full(len(scores), -np.inf)
            continue
        second, best = np.sort(scores)[-2:]
        yield scores - np.where(scores == best, second, best)


def _not_speech(noise: StrPath | None) -> list[Audio]:
    """Silence, hiss at three levels, and every few seconds of the noises."""
    hiss = np.random.default_rng(0).standard_normal(_NOISE_SECONDS * _NOISE_RATE, np.float32)
    sounds = [Audio(hiss * np.float32(level), _NOISE_RATE) for level in _HISS_LEVELS]
    for clip in Noise.load(noise).clips if noise else ():
        parts = max(1, round(clip.seconds / _NOISE_SECONDS))
        sounds += [Audio(cut, clip.rate) for cut in np.array_split(clip.samples, parts)]
    return sounds


def _two_steps(
    recognizer: Recognizer,
    background: Background,
    split: EnrolmentSplit,
    each: int,
    noises: Sequence[Audio],
    false_accepts: float,
    progress: Progress,
) -> dict[str, Acceptances]:
    """The two steps of `SpeakerStore.verify_pin`, at the first try of people enrolled alone."""
    vocabulary, tested, people = recognizer.model.vocabulary, split.tested, len(split.speakers)
    groups, owners = split.joined(pins.MIN_DIGITS, each)
    spoken = (join_audio([tested[n].read() for n in group]) for group in groups)
    heard, clear, speech = [], [], []
    for sounds in batches(chain(spoken, noises)):
        speech += read_speech(sounds)
        for result in recognizer.decode_all(sounds, jobs=1):
            if isinstance(result, InputError):
                raise result
            heard.append(pins.heard_digits(vocabulary, result))
            clear.append(result.status == "ok")
        progress(len(heard) / (len(groups) + len(noises)), "PINs")
    trials = Trials(background, speech)
    passes = np.column_stack([trials.margins(v, false_accepts) > 0 for v in split.voices()])
    passes, noise_passes = np.split(passes, [len(groups)])
    own = passes[np.arange(len(groups)), owners]
    said = (pins.canonical(vocabulary, [tested[n].text for n in group]) for group in groups)
    # How many digits are wrong; -1 for another length.
    wrong = np.array(
        [
            sum(map(str.__ne__, true, found)) if len(true) == len(found) else -1
            for true, found in zip(said, heard, strict=False)
        ]
    )
    long_enough = [len(digits) >= pins.MIN_DIGITS for digits in heard[len(groups) :]]
    neighbours = pins.MIN_DIGITS * (len(pins.alphabet(vocabulary)) - 1)
    counts = {
        "right": (own[wrong == 0].sum(), len(groups)),
        "right_digits_only": ((wrong == 0).sum(), len(groups)),
        "right_voice_only": (own.sum(), len(groups)),
        "unclear": (clear[: len(groups)].count(False), len(groups)),
        "stranger": ((passes.sum(axis=1) - own)[wrong == 0].sum(), len(groups) * (people - 1)),
        # Of the PINs one digit away, just one passes.
        "one_digit_wrong": (own[wrong == 1].sum(), len(groups) * neighbours),
        "noise": (noise_passes[long_enough].sum(), noise_passes.size),  # Whatever the PIN.
    }
    return {kind: Acceptances(int(passed), total) for kind, (passed, total) in counts.items()}


def _usable(recognizer: Recognizer, corpus: Corpus) -> Corpus:
    """The recordings of the model's words, by speakers new to it if there are any."""
    vocabulary, words = recognizer.model.vocabulary, set(_pin_words(recognizer.model.vocabulary))
    kept = Corpus(u for u in corpus if (said := vocabulary.resolve(u.words)) and words >= set(said))
    if not kept or len(pins.alphabet(vocabulary)) < 2:
        problem = "this needs recordings of the model's words, and a model of two words or more."
        raise InputError(problem, "Choose the model for this corpus with -m.")
    if len(kept) < len(corpus):
        _log.warning("Left out %d recordings that are not of its words.", len(corpus) - len(kept))
    seen = [name for name in kept.speakers if name in recognizer.speakers]
    if len(seen) == len(kept.speakers):
        _log.warning("The model was trained on all these speakers, which flatters it.")
        return kept
    if seen:
        _log.warning("Left out, since the model was trained on them: %s", some(seen))
    return kept.without(seen)


def evaluate_pins(
    recognizer: Recognizer,
    corpus: Corpus | StrPath,
    *,
    enrol: int = 20,
    trials: int = 20,
    noise: StrPath | None = None,
    false_accepts: float = DEFAULT_FALSE_ACCEPTS,
    backgrounds: StrPath | None = None,
    progress: Progress | None = None,
) -> PinEvaluation:
    """Measure both steps. The options are those of `hmmdigits pin evaluate`."""
    check_false_accepts(false_accepts)
    corpus = _usable(recognizer, corpus if isinstance(corpus, Corpus) else Corpus.load(corpus))
    progress = part(progress)
    jit.prefer_compiled()
    scores: list[np.ndarray] = []
    for batch in batches(corpus):
        scores += _word_scores(recognizer, batch)
        progress(0.5 * len(scores) / len(corpus), "words")
    genuine, impostor = np.array([s[0] for s in scores]), np.concatenate([s[1:] for s in scores])

    try:
        split = EnrolmentSplit.of(
            Corpus(u for u in corpus if len(u.words) == 1), enrol, pins.MIN_DIGITS
        )
    except InputError as error:
        _log.warning("No trials of both steps, which join single digits: %s", error)
        return PinEvaluation(genuine, impostor, {}, corpus.speakers)
    checks = _two_steps(
        pins.free(recognizer), Background.load(backgrounds), split, trials, _not_speech(noise),
        false_accepts, part(progress, 0.5, 0.5),
    )  # fmt: skip
    return PinEvaluation(genuine, impostor, checks, corpus.speakers)
