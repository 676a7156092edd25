import numpy as np
import pytest

from hmmdigits.verify import voice
from hmmdigits.verify.background import FALSE_ACCEPTS, Background, shipped_background
from hmmdigits.verify.calibration import (
    speech_by_speaker,
    speech_in_rooms,
    stranger_thresholds,
    train_background,
)
from hmmdigits.verify.speech import FRONT_ENDS, WIDE, read_speech


def test_nearest_is_the_best_product_in_each_group():
    random = np.random.default_rng(0)
    known, rows = random.standard_normal((9, 3)), random.standard_normal((600, 3))
    expected = [[max(k @ row for k in part) for row in rows] for part in (known[:4], known[4:])]
    assert np.allclose(voice._nearest(known, rows, (0, 4)), expected, atol=1e-5)


def test_a_recording_scores_the_same_alone_and_in_a_batch(takes):
    background = shipped_background(WIDE)
    speech = read_speech(WIDE, takes(0))
    voices = [voice.Voice.learn(background, speech)]
    tried = [speech[0], speech[0][:0], *read_speech(WIDE, takes(1)[:1])]
    together = voice.mean_scores(*voice.total_scores(background, voices, tried))
    alone = [voice.mean_scores(*voice.total_scores(background, voices, [t]))[0] for t in tried]
    assert np.allclose(together, alone, atol=1e-5)
    assert together[0] > together[2] > together[1] == voice.NO_SPEECH


def test_peers_only_ever_lower_a_score():
    own = np.array([0.1, 0.1])
    assert np.allclose(voice.against_peers(own, np.array([[0.0, 0.1], [0.0, 0.2]])), [0.1, -0.1])
    assert np.array_equal(voice.against_peers(own, np.zeros((2, 0))), own)


@pytest.mark.parametrize("rate", FRONT_ENDS)
def test_thresholds_fall_with_more_speech_and_more_false_accepts(rate):
    background = shipped_background(rate)
    table = [[background.threshold(n, p) for n in (20, 70, 160)] for p in FALSE_ACCEPTS]
    assert (np.diff(table, axis=0) < 0).all()
    assert (np.diff(table, axis=1) < 0).all()


def test_a_new_background_can_be_measured_and_saved(corpus, tmp_path):
    people = speech_by_speaker(WIDE, corpus)
    train_background(WIDE, people[:2], speech_in_rooms(WIDE, corpus[:60])).save(tmp_path)
    thresholds = stranger_thresholds(Background.load(tmp_path, WIDE), people[2:])
    assert (np.diff(thresholds, axis=0) <= 0).all()
    assert thresholds[0, 0] > thresholds[0, -1]
