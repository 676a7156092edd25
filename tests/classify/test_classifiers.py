import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from hmmdigits.classify.classifiers import NAMES, predict, scaled


def test_shared_matrices_give_what_separate_classifiers_do():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=150)
    raw = (rng.normal(size=(4, 30))[labels] + 2 * rng.normal(size=(150, 30))).astype(np.float32)
    known, new = np.arange(20, 110), np.arange(110, 150)
    table = scaled(raw, known)
    np.testing.assert_allclose(table, MinMaxScaler().fit(raw[known]).transform(raw), atol=1e-6)
    separate = [
        *(KNeighborsClassifier(k, weights="distance") for k in (1, 3, 5, 7, 9, 11)),
        *(SVC(kernel="poly", degree=degree, gamma=1) for degree in (1, 2, 3)),
        *(SVC(gamma=gamma) for gamma in (0.01, 0.05, 0.1)),
        GaussianNB(),
        *(RandomForestClassifier(n, max_features="log2", random_state=0) for n in (10, 15, 20)),
    ]
    guesses = predict(table, labels, [(known, new)])
    for name, own, model in zip(NAMES, guesses, separate, strict=True):
        expected = model.fit(table[known], labels[known]).predict(table[new])
        assert own[new].tolist() == expected.tolist(), name
    assert (guesses[:, :110] == -1).all()


def test_a_fold_may_hold_one_word_and_fewer_rows_than_neighbours():
    table = np.random.default_rng(0).random((3, 5), np.float32)
    guesses = predict(table, np.array([1, 1, 0]), [(np.array([0, 1]), np.array([2]))])
    assert (guesses[:, 2] == 1).all()
