"""The English models' calibration, fitted as a prior's is, on speakers whom they never heard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hmmdigits import Recognizer, Utterance
from hmmdigits.acoustic.hmms import SILENCE
from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.training.fitting import calibration_for
from scripts import calibrate
from scripts.english import material, recorded
from scripts.pretraining_corpora import matching
from scripts.trials import CalibrationTrial, Language, Rng, pauses, trials

START = replace(calibrate.START, filler_score=-8.0)
_TAKES, _TAKES_A_VOICE = 30, 3  # Of each text, so that no word or voice outweighs the rest.
_ACCENT_LOSS, _WORD_LOSS = 2, 4  # A frame, at most. A clear word leads the filler by about 3.
_SPOKEN_ALONE = {"yes", "no", "star", "pound", "hash"}  # The default grammar has none of these.


def held_out_trials(
    held_out: Sequence[Utterance], checkouts: Path, noises: Sequence[Path], count: int
) -> list[CalibrationTrial]:
    """Numbers, other words, talk and noise, on clean and poor lines."""
    rng, language = np.random.default_rng(0), Language([], [], [])
    counts = Counter[object]()
    for utterance in (held_out[n] for n in rng.permutation(len(held_out))):
        words, voiced = set(utterance.words), (utterance.speaker, utterance.text)
        if material.is_known(utterance) and not words & _SPOKEN_ALONE:
            if counts[utterance.text] < _TAKES and counts[voiced] < _TAKES_A_VOICE:
                counts.update([utterance.text, voiced])
                language.known.append(utterance)
        elif not words & (calibrate.LIKE_DIGITS | recorded.WORDS.keys() - _SPOKEN_ALONE - {"and"}):
            (language.talk if len(words) > 1 else language.unknown).append(utterance.path)
    language.talk.extend(matching(checkouts, "Resemblyzer/*/librispeech_train-clean-100/*.flac"))
    tried = list(trials(language, noises, count, rng))
    # Talk is in these models' own language, so it often comes near to a digit.
    more = [*pauses(language.talk, rng), *trials(language, noises, count // 8, rng, {"talk": 1})]
    return more + tried


def _in_an_accent(model: Model, rng: Rng, trial: CalibrationTrial, piece: Piece) -> Piece:
    """With lower scores where the words are said, and much lower ones for some of them.

    The held-out speakers come from the corpora of the training, so their words fit too well. Fitted
    to those alone, a calibration passes over a stranger's weakest digit as other speech.
    """
    times = (piece.first + np.arange(len(piece.scores))) * model.front_end.frame_seconds
    losses, usual = np.zeros(len(times), np.float32), rng.uniform(0, _ACCENT_LOSS)
    for start, end, _ in (span for span in trial.spans if span.words):
        losses[(times >= start) & (times <= end)] = usual + max(
            0, rng.uniform(-_WORD_LOSS, _WORD_LOSS)
        )
    of_words = np.ones(piece.scores.shape[1], np.float32)
    of_words[[*model.hmms.units[SILENCE].states, -1]] = 0
    return piece._replace(scores=piece.scores - np.outer(losses, of_words))


def with_confidence(model: Model, tried: Sequence[CalibrationTrial]) -> Model:
    """The model, with a calibration of its own."""
    start = calibration_for(START, model.scorer, len(model.provenance.speakers))
    examples = partial(calibrate.examples, Recognizer(replace(model, calibration=start)), tried)
    found = [*examples(), *examples(partial(_in_an_accent, model, np.random.default_rng(1)))]
    return replace(model, calibration=calibrate.fitted(start, found))
