"""The loss that the English models are trained by, and the labels of a calibration."""

import numpy as np
import pytest

from hmmdigits import Recognizer
from hmmdigits.acoustic.calibration import Verdict
from hmmdigits.augment.augmenter import PAUSE
from scripts.calibrate import verdicts
from scripts.english import discrimination
from scripts.english.aligning import TAGS
from scripts.english.material import KINDS
from scripts.trials import CalibrationTrial, SpokenSpan

MODEL = Recognizer.load("en").model


def test_the_slopes_are_those_of_the_two_losses():
    rng, count = np.random.default_rng(0), len(MODEL.hmms.mixtures) + 2
    word = spoken("two", 3) + 2  # From the last kind of corpus.
    labels = [np.pad(word, 6, constant_values=PAUSE), np.full(9, PAUSE)]
    under = np.arange(sum(map(len, labels))) // 3
    arrays = [rng.standard_normal((size, 64), np.float32) for size in (under[-1] + 1, count)]
    criterion = discrimination.Criterion(MODEL, rng.integers(1, 50, (count, KINDS)))
    _, *slopes = criterion(*arrays, under, labels)
    for array, slope in zip(arrays, slopes, strict=True):
        step, totals = 0.02 * slope / np.linalg.norm(slope), []
        for sign in (1, -1):
            array += sign * step
            totals.append(criterion(*arrays, under, labels)[0] @ [1, discrimination._MMI_WEIGHT])
            array -= sign * step
        assert totals[0] - totals[1] == pytest.approx(2 * (slope * step).sum(), rel=0.02)


def spoken(word, frames_a_state):
    units = MODEL.hmms.spell(MODEL.vocabulary.lexicon[word][0].phones)
    states = np.repeat([state for _, unit in units for state in unit.states], frames_a_state)
    return discrimination.packed(states, np.full(len(states), TAGS[word]))


def test_one_long_word_does_not_pass_for_the_same_word_twice():
    count, twice = len(MODEL.hmms.mixtures) + 2, np.tile(spoken("six", 3), 2)
    criterion = discrimination.Criterion(MODEL, np.ones((count, KINDS)))
    directions, losses = np.eye(count, dtype=np.float32), []
    for heard in (twice, spoken("six", 6)):
        points = directions[discrimination.unpacked(heard, criterion.silence)[0]]
        losses.append(criterion(points, directions, np.arange(len(twice)), [twice])[0][1])
    assert losses[0] < 0.01 < 0.5 < losses[1]


def test_a_state_that_a_kind_of_corpus_lacks_is_hardly_pushed_away_from_its_voices():
    count, labels = len(MODEL.hmms.mixtures) + 2, [spoken("two", 3)]
    rival, pushes = discrimination.unpacked(spoken("nine", 1), 0)[0][4], []
    points = np.ones((len(labels[0]), 8), np.float32)
    directions = np.random.default_rng(0).normal(1, 0.1, (count, 8)).astype(np.float32)
    for frames in (1000, 0):
        counts = np.full((count, KINDS), 1000)
        counts[rival, :2] = frames, 2000 - frames
        criterion = discrimination.Criterion(MODEL, counts)
        slopes = criterion(points, directions, np.arange(len(points)), labels)[2]
        pushes.append(np.linalg.norm(slopes[rival]))
    assert pushes[1] < 0.5 * pushes[0]


def test_each_word_that_was_heard_gets_its_verdict():
    spans = [
        SpokenSpan(1, 3, ("zero", "two", "six")),
        SpokenSpan(3, 4, ()),
        SpokenSpan(4, 5, ("one",)),
    ]
    heard, middles = ["ten", "oh", "two", "four", "nine"], np.array([0.5, 1.2, 2, 3.5, 4.5])
    found = verdicts(CalibrationTrial("broken", "", spans, []), heard, middles, MODEL.vocabulary)
    assert [Verdict(own).name for own in found] == ["SPEECH", "RIGHT", "LACKING", "WRONG", "WRONG"]
    found = verdicts(
        CalibrationTrial("music", "", [], []), heard[:1], middles[:1], MODEL.vocabulary
    )
    assert found.tolist() == [Verdict.NOISE]
