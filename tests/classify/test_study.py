import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import get_tags

from hmmdigits import Corpus, InputError
from hmmdigits.classify import study as module
from hmmdigits.classify.study import ClassifierResult, study
from hmmdigits.classify.transformer import DynamicWindows
from hmmdigits.classify.windows import window_starts
from hmmdigits.cli.classify import command
from tests.vowels import write_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("vowels"))


@given(st.integers(400, 500_000))
def test_25_windows_cover_any_length_and_overlap_by_three_quarters(length):
    starts, width = window_starts(length)
    assert (len(starts), starts[0], starts[-1] + width) == (25, 0, length)
    np.testing.assert_allclose(np.diff(starts), width / 4, atol=1.2)


def test_test_speakers_have_no_say_in_the_search(corpus, monkeypatch):
    monkeypatch.setattr(module, "COUNTS", (3, 9))
    honest = study(corpus, ["lsf"], hmm=False)
    assert honest.test.speakers == ("s0", "s3") and honest.training.speakers == ("s1", "s2")
    assert honest.chosen("lsf").accuracy == 100
    wrong = {"alpha": "india", "india": "oscar", "oscar": "alpha"}
    lies = (replace(u, words=(wrong[u.text],)) for u in honest.test)
    misled = study(Corpus([*honest.training, *lies]), ["lsf"], hmm=False)
    np.testing.assert_array_equal(misled.curves["lsf"], honest.curves["lsf"])
    assert [r.coefficients for r in misled.results] == [r.coefficients for r in honest.results]
    assert misled.chosen("lsf").accuracy == 0


def test_accuracy_by_word():
    counts = Counter({("a", "a"): 6, ("a", "b"): 1, ("a", "c"): 1, ("b", "b"): 2})
    outcome = ClassifierResult("mfcc", 13, "NB", counts)
    assert outcome.accuracy == 80
    assert [outcome.of_word(w) for w in "abc"] == [(75, ["b", "c"]), (100, []), (None, [])]


def test_the_command_prints_json_or_tables_and_a_plot(corpus, tmp_path):
    arguments = [str(corpus[0].path.parent), "--coefficients", "9", "--features", "PLP,lsf"]
    results = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).stdout)["results"]
    assert len({(r["features"], r["classifier"]) for r in results}) == 32
    assert list(results[0]) == ["features", "coefficients", "classifier", "accuracy"]
    text = CliRunner().invoke(command, [*arguments, "--plot", str(tmp_path / "a.svg")]).stdout
    assert ["HMM", "100.00", "13", "100.00", "13"] in [line.split() for line in text.splitlines()]
    assert ">coefficients<" in (tmp_path / "a.svg").read_text()


def test_unusable_input_is_explained(corpus):
    with pytest.raises(InputError, match="three speakers"):
        study(corpus.only(["s0", "s1"]))
    with pytest.raises(InputError, match="one word a recording"):
        study(Corpus(replace(u, words=u.words * 2) for u in corpus))
    with pytest.raises(InputError, match="Did you mean 'lsf'"):
        study(corpus, ["lsp"])
    with pytest.raises(InputError, match="outside 2 to 59"):
        study(corpus, coefficients=60)


def test_the_transformer_works_in_a_pipeline(corpus):
    training, test = corpus.folds(2)[0]
    windows = DynamicWindows("lsf", 11, rate=8000)
    pipeline = clone(make_pipeline(windows, SVC())).fit(training, [u.text for u in training])
    assert pipeline.score([u.path for u in test], [u.text for u in test]) == 1
    first = corpus[0]
    table = windows.transform([first, first.path.read_bytes(), first.read().samples])
    assert table.shape == (3, 275) == (3, len(windows.get_feature_names_out()))
    np.testing.assert_allclose(table, table[[0, 0, 0]], atol=1e-6)


def test_the_transformer_takes_a_column_of_paths_and_says_so(corpus):
    windows, paths = DynamicWindows(rate=8000), [str(u.path) for u in corpus[:3]]
    for column in (np.array(paths)[:, None], np.array(paths, object), [[p] for p in paths]):
        np.testing.assert_array_equal(windows.fit_transform(column), windows.transform(paths))
    with pytest.raises(InputError, match="one recording"):
        windows.transform(paths[0])
    tags = get_tags(windows)
    assert (tags.input_tags.string, tags.input_tags.two_d_array) == (True, False)


def test_audio_on_both_sides_of_the_split_is_named(corpus, caplog):
    twin = replace(corpus.only(["s1"])[0], speaker="s0")
    study(Corpus([*corpus, twin]), ["lsf"], 9, hmm=False)
    assert f"Both trained and tested on:\n  {twin.name}" in caplog.messages
