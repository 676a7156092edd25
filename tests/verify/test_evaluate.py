from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import hmmdigits
from hmmdigits.base.errors import InputError
from hmmdigits.verify.pairings import evaluate_pairings
from hmmdigits.verify.pin_evaluate import evaluate_pins
from hmmdigits.verify.speaker_evaluate import evaluate_speakers
from hmmdigits.verify.svm import Machines, PaperMethod, paper_methods, resized
from hmmdigits.verify.trials import Acceptances, EnrolmentSplit


def test_enrolment_is_spread_over_the_digits_and_never_tried(corpus, caplog):
    split = EnrolmentSplit.of(corpus[:-15], 20, 4)
    assert split.left_out == ("synthetic04",)
    assert "synthetic04 (15)" in caplog.text
    assert set(Counter(u.text for u in split.enrolment[0]).values()) == {2}
    assert all("take03" in u.path.name for u in split.tested)
    for each, trials in ((None, 6), (5, 15)):
        groups, owners = split.joined(4, each)
        assert len(groups) == trials
        for group, owner in zip(groups, owners, strict=True):
            assert len(set(group)) == 4
            assert {split.tested[n].speaker for n in group} == {split.speakers[owner]}


@pytest.mark.parametrize("method", ["default", "kpca"])
def test_voices_are_told_apart_and_shuffled_names_are_not(corpus, method):
    result = evaluate_speakers(corpus, method)
    assert (result.genuine.size, result.impostor.size) == (40, 120)
    assert result.eer < 15
    mixed = (replace(u, speaker=str((n // 30 + n % 3) % 4)) for n, u in enumerate(corpus))
    assert evaluate_speakers(hmmdigits.Corpus(mixed), method).eer > 25


def test_strangers_are_only_those_enrolled_apart(corpus):
    result = evaluate_speakers(corpus, digits=4, strangers=True)
    assert (result.genuine.size, result.impostor.size) == (8, 16)


def test_what_cannot_be_evaluated_is_explained(corpus):
    with pytest.raises(InputError, match="2 speakers with 31 recordings"):
        evaluate_speakers(corpus, enrol=30)
    with pytest.raises(InputError, match="no --kernel"):
        evaluate_speakers(corpus, "pca", kernel="gaussian")


def test_resizing_keeps_a_plane():
    plane = np.add.outer(np.linspace(0, 1, 57), np.linspace(0, 2, 39))
    expected = np.add.outer(np.linspace(0, 1, 10), np.linspace(0, 2, 10))
    assert np.allclose(resized([plane], 10), expected.ravel())


@pytest.mark.parametrize("method", ["svm", "pca", "kpca"])
def test_shared_kernels_give_scikit_learns_own_scores(method):
    from sklearn.decomposition import PCA, KernelPCA
    from sklearn.svm import SVC

    speakers = np.arange(36) % 3
    rows = np.random.default_rng(0).standard_normal((36, 9)) + speakers[:, None]
    found = Machines(PaperMethod(method, components=3, svm="polynomial"), rows[:12], speakers[:12])
    rows = (rows - rows[:12].mean(axis=0)) / rows[:12].std(axis=0) / 3
    if reducer := {"pca": PCA(3), "kpca": KernelPCA(3, kernel="rbf", gamma=0.5)}.get(method):
        reduced = reducer.fit(rows[:12]).transform(rows)
    else:
        reduced = rows
    gamma = 1 / np.square(reduced[:12]).sum(axis=1).mean()
    machine = SVC(C=10, kernel="poly", degree=2, gamma=gamma, coef0=1)
    expected = machine.fit(reduced[:12], speakers[:12] == 1).decision_function(reduced[12:])
    raw = np.random.default_rng(0).standard_normal((36, 9)) + speakers[:, None]
    assert np.allclose(found.scores(raw[12:])[:, 1], expected, atol=0.02)
    assert len(set(paper_methods())) == 26


def test_pin_trials_are_counted(recognizer, corpus, caplog):
    result = evaluate_pins(recognizer, corpus[:60], trials=3)
    assert "trained on all these speakers" in caplog.text
    assert (result.genuine.size, result.impostor.size) == (60, 540)
    assert (result.genuine > 0).all()
    assert (result.impostor < 0).all()
    assert result.checks["right"] == Acceptances(6, 6)
    assert result.checks["stranger"] == Acceptances(0, 6)
    assert result.checks["one_digit_wrong"] == Acceptances(0, 6 * 36)
    assert result.checks["noise"] == Acceptances(0, 8)


def test_pin_trials_notice_one_voice_under_two_names(recognizer, corpus):
    twins = hmmdigits.Corpus(replace(u, speaker=name) for name in "ab" for u in corpus[:30])
    assert evaluate_pins(recognizer, twins, trials=2).checks["stranger"] == Acceptances(4, 4)


def test_the_gmm_recipe_is_the_papers(corpus):
    gmm = hmmdigits.train(corpus, "gmm", jobs=1)
    model, front_end = gmm.model, gmm.model.front_end
    assert (front_end.rate, front_end.window, front_end.shift) == (8000, 128, 64)
    assert model.hmms.mixtures.means.shape == (10 + 3, 8, 39)
    assert hmmdigits.evaluate(gmm, corpus).seen.word.accuracy > 90


def test_pairings_count_owners_and_strangers_on_each_channel(corpus):
    twins = [replace(u, speaker=name) for name in "ab" for u in corpus[:30]]
    pairings = evaluate_pairings(hmmdigits.Corpus([*twins, *corpus[90:]]), digits=6)
    found = {(p.enrolment, p.trial): p for p in pairings}
    assert len(found) == 20
    for same in ("microphone", "telephone", "same room"):  # Only the twins pass as each other.
        assert found[same, same].owners == Acceptances(3, 3)
        assert found[same, same].strangers == Acceptances(2, 6)
    for enrolment, trial in (("microphone", "room"), ("telephone", "noise"), ("telephone", "gsm")):
        assert found[enrolment, trial].genuine.mean() < found[enrolment, enrolment].genuine.mean()


def test_real_voices(data):
    corpus = hmmdigits.Corpus.load(data / "corpora" / "ar-asc")
    assert evaluate_speakers(corpus.only(corpus.speakers[:6])).eer < 2.5
