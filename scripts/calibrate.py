"""Fit a prior's calibration, on words and voices that pretraining left out.

Small models are trained as users would train them, from one voice to many, and each then hears
strangers. A small network learns, from the measures of each word that was heard, what it was.
"""

import csv
import logging
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from hmmdigits import Corpus, Recognizer, Utterance, train
from hmmdigits.acoustic.calibration import MEASURE_COUNT, Calibration, Verdict
from hmmdigits.acoustic.pretrained import Prior
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.base.messages import warning_once
from hmmdigits.features.remembered import remembering
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.scoring.alignment import align
from hmmdigits.search.judge import Heard
from hmmdigits.training.pretraining.stages import Listed
from scripts.pretraining_corpora import HELD_OUT_WORDS, is_held_out
from scripts.trials import CalibrationTrial, Language, Rng, trials

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
LIKE_DIGITS = {*DIGITS, "to", "too", "for", "won", "ate", "oh", "o"}
START = Calibration(
    hidden=np.zeros((MEASURE_COUNT + 1, 1)), output=np.zeros((2, len(Verdict))), voices=1000,
    headroom=0.0, sharpness=0.1, filler_score=-12.0,
)  # fmt: skip
# A user's voices count up to this. The large models here reach margins that those of other
# languages do not, so with more the calibration would doubt clear words.
MOST_VOICES = 5
# Speakers, and takes of each word by each. Models of one voice differ most from each other. With
# few models, the calibration learns to tell them apart, and is then wrong about a user's.
SIZES = (*[(1, 1)] * 12, *[(1, 3), (2, 1), (3, 2)] * 3, (4, 1), (5, 3), (6, 1), (8, 2), (15, 3))
TRIALS, HEARD = 2000, 500  # For each language; and how many of them each model hears.
_MEMBERS, _UNITS, _DECAY, _EPOCHS = 6, 48, 0.1, 70  # The best of a few on left-out trials.


def languages(listed: Sequence[Listed], checkouts: Path, data: Path) -> list[Language]:
    """Arabic digits; and English digits, as single words and in AN4's strings."""
    texts = {}
    for half in (checkouts / "speechocean762" / name for name in ("train", "test")):
        texts |= dict(line.split(maxsplit=1) for line in (half / "text").read_text().splitlines())
    with (data / "corpora/an4/train.tsv").open(encoding="utf-8", newline="") as file:
        texts |= {Path(r["path"]).stem: r["text"] for r in csv.DictReader(file, delimiter="\t")}
    found = {code: Language([], [], []) for code in HELD_OUT_WORDS}
    counts = defaultdict[str, int](int)
    for path, speaker, word, _ in listed:
        code, _, name = word.partition("/")
        said = tuple(texts.get(path.stem, "").lower().split())
        counts[word] += 1
        if name in DIGITS and (code == "ar" or counts[word] <= 30):
            found[code].known.append(Utterance(path, speaker, (name,)))
        # The filler has heard all other words, so they would be too easy to refuse.
        if word and is_held_out(speaker, word) and counts[word] <= 30:
            for own in found.keys() - ({code} if name in DIGITS else set()):
                found[own].unknown.append(path)
        elif said and set(said) <= set(DIGITS):
            found["en"].known.append(Utterance(path, speaker, said))
        elif not word and is_held_out(speaker, word):
            for own in ["ar", "en"] if said and not LIKE_DIGITS & set(said) else ["ar"]:
                found[own].talk.append(path)
    return list(found.values())


def _corpus(language: Language, speakers: int, takes: int, rng: Rng) -> Corpus:
    """Where nobody said all ten words, one voice is made of several people's single words."""
    names = rng.permutation(sorted({u.speaker for u in language.known})).tolist()
    wanted, counts, chosen = speakers * takes, defaultdict[object, int](int), []
    strings = speakers >= 5 and rng.random() < 0.5
    for u in sorted(language.known, key=lambda u: names.index(u.speaker)):
        needed = min(counts[word] for word in u.words) < wanted
        if needed and counts[u.speaker, u.words] < takes and (strings or len(u.words) == 1):
            chosen.append(u)
            for key in (*u.words, (u.speaker, u.words)):
                counts[key] += 1
    return Corpus(chosen)


def models(prior: Prior, language: Language, rng: Rng) -> Iterator[Recognizer]:
    with remembering(language.known), warning_once():
        for speakers, takes in SIZES:
            corpus = _corpus(language, speakers, takes, rng)
            yield train(corpus, jobs=1, prior=replace(prior, calibration=START))


def verdicts(
    trial: CalibrationTrial, heard: Sequence[str], middles: np.ndarray, vocabulary: Vocabulary
) -> np.ndarray:
    """What each word that was heard really is, given its middle in seconds."""

    def meant(words: Sequence[str]) -> list[str]:
        return [" ".join(vocabulary.scored_words([word])) for word in words]

    found = np.full(
        len(heard), Verdict.NOISE if trial.kind in ("noise", "music") else Verdict.SPEECH
    )
    lacks = []  # When the words that were missed were said.
    for start, end, words in trial.spans:
        inside = np.flatnonzero((middles >= start) & (middles <= end)).tolist()
        when = (start + end) / 2
        for truth, word in align(meant(words), meant([heard[n] for n in inside])):
            if word is None:
                lacks.append(when)
                continue
            when = middles[slot := inside.pop(0)]
            if truth or not words:
                found[slot] = Verdict.RIGHT if truth == word else Verdict.WRONG
    for when in lacks if len(kept := np.flatnonzero(found < Verdict.SPEECH)) else ():
        nearest = kept[np.abs(middles[kept] - when).argmin()]
        found[nearest] = max(found[nearest], Verdict.LACKING)
    return found


def examples(
    recognizer: Recognizer,
    tried: Sequence[CalibrationTrial],
    changed: Callable[[CalibrationTrial, Piece], Piece] = lambda _, piece: piece,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The measures and verdicts of the words that are heard in each trial."""
    model = recognizer.model
    for trial, pieces in zip(tried, model.score_each([t.stretches for t in tried]), strict=True):
        if found := (heard := Heard(recognizer.judge, [changed(trial, p) for p in pieces])).found:
            times = np.array([heard.clock.span(w.first, w.end) for w in found.path.spoken])
            yield found.measures, verdicts(trial, found.path.said, times.mean(1), model.vocabulary)


def fitted(start: Calibration, found: Sequence[tuple[np.ndarray, np.ndarray]]) -> Calibration:
    """Several small networks, whose log odds are averaged: side by side, they are one network."""
    measures, truths = map(np.concatenate, zip(*found, strict=True))
    logging.getLogger("hmmdigits").info("Fitting confidence to %d words", len(truths))
    centre, spread = measures.mean(axis=0), measures.std(axis=0)
    spread[spread < 1e-6] = np.inf  # A measure that never changes is left out.
    warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early is part of the smoothing.
    members = [
        MLPClassifier(
            (_UNITS,),
            "tanh",
            alpha=_DECAY,
            learning_rate_init=0.003,
            max_iter=_EPOCHS,
            random_state=seed,
        ).fit((measures - centre) / spread, truths)
        for seed in range(_MEMBERS)
    ]
    weights = np.hstack([own.coefs_[0] for own in members]) / spread[:, None]
    biases = np.concatenate([own.intercepts_[0] for own in members]) - centre @ weights
    output = np.vstack(
        [*(own.coefs_[1] for own in members), sum(m.intercepts_[1] for m in members)]
    )
    return replace(start, hidden=np.vstack([weights, biases]), output=output / len(members))


def calibrated(
    prior: Prior, listed: Sequence[Listed], noises: Sequence[Path], checkouts: Path, data: Path
) -> Prior:
    """The prior, with a calibration."""
    rng, found = np.random.default_rng(0), []
    for language in languages(listed, checkouts, data):
        pool = list(trials(language, noises, TRIALS, rng))
        for recognizer in models(prior, language, rng):
            strangers = [t for t in pool if not t.words or t.speaker not in recognizer.speakers]
            found += examples(
                recognizer, [strangers[n] for n in rng.permutation(len(strangers))[:HEARD]]
            )
    return replace(prior, calibration=fitted(replace(START, voices=MOST_VOICES), found))
