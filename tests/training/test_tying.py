from dataclasses import replace

import numpy as np
import pytest

from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.acoustic.hmms import SILENCE, contexts
from hmmdigits.language.questions import Question
from hmmdigits.training.flat import left_to_right
from hmmdigits.training.tying import clone_triphones, derive_questions, tie
from tests.search.tasks import hmm_set

SOUNDS = {"a": 0, "m": 10, "n": 10.5, "N": 11, "p": -10, "t": -10.5, SILENCE: 30}
SEEN = [context for word in ("ma", "na", "pa", "ta", "N") for context in contexts(word)]
QUESTIONS = [
    Question("L_lips", frozenset("mp"), frozenset()),
    Question("L_nasal", frozenset("mnN"), frozenset()),
]


@pytest.fixture
def triphones():
    """One state a unit. The vowel is 4 higher after a nasal."""
    means = np.array(list(SOUNDS.values()), float).reshape(-1, 1, 1)
    mixtures = Mixtures(np.ones((len(means), 1)), means, np.ones(means.shape))
    hmms = clone_triphones(hmm_set(mixtures, **dict.fromkeys(SOUNDS, left_to_right(1))), SEEN)
    means = hmms.mixtures.means.copy()
    means[[hmms.units[name].states[0] for name in ("m-a", "n-a")]] += 4
    return replace(hmms, mixtures=replace(hmms.mixtures, means=means))


def vowel_after(hmms, phone):
    (state,) = hmms.spell([phone, "a"])[1][1].states
    return hmms.mixtures.means[state].item(), hmms.mixtures.variances[state].item()


def tied(hmms, questions=QUESTIONS, threshold=10, min_frames=10):
    return tie(hmms, np.full(len(hmms.mixtures), 100.0), SEEN, questions, threshold, min_frames)


def test_triphones_share_their_phones_transitions(triphones):
    assert len({triphones.units[f"{left}-a"].transitions for left in "mnpt"}) == 1
    assert len({triphones.units[f"{left}-a"].states for left in "mnpt"}) == 4


def test_the_telling_question_is_asked_and_an_unseen_triphone_follows_it(triphones):
    hmms = tied(triphones)
    assert hmms.trees["a"].roots[0].question.name == "L_nasal"
    assert [vowel_after(hmms, left) for left in "mnNpt"] == [(4, 1)] * 3 + [(0, 1)] * 2


def test_a_split_needs_its_gain_and_its_frames(triphones):
    gain = 0.5 * 400 * np.log(5)  # The pooled variance is 1 + 2 * 2.
    assert vowel_after(tied(triphones, threshold=gain - 1), "m") == (4, 1)
    assert vowel_after(tied(triphones, threshold=gain + 1), "m") == (2, 5)
    assert vowel_after(tied(triphones, min_frames=201), "m") == (2, 5)
    assert vowel_after(tied(triphones, questions=[]), "m") == (2, 5)


def test_derived_questions_group_phones_that_sound_alike(triphones):
    questions = derive_questions(triphones, np.full(len(triphones.mixtures), 100.0), SEEN)
    groups = [{p for p in SOUNDS if question.holds(p, None)} for question in questions]
    assert set("mnN") in groups
    assert set("pt") in groups


def test_a_split_needs_its_frames_on_the_smaller_side_too(triphones):
    lopsided = [Question("L_m", frozenset("m"), frozenset())]  # 100 frames against 300.
    assert vowel_after(tied(triphones, lopsided, min_frames=100), "m") == (4, 1)
    assert vowel_after(tied(triphones, lopsided, min_frames=101), "m") == (2, 5)
