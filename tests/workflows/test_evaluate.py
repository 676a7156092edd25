import shutil
from dataclasses import replace

import pytest

from hmmdigits import Corpus, crossval, evaluate

LEAK = "The model was trained on this same audio"


def listed(caplog, heading):
    """The items of each warning with this heading."""
    return [text.split("\n  ")[1:] for text in caplog.messages if text.startswith(heading)]


@pytest.fixture
def twin(speech, tmp_path):
    """A copy of the first voice's recording, under another name and as the last voice's."""
    path = shutil.copy(speech[0].path, tmp_path / "twin.wav")
    return replace(speech[0], path=path, speaker=speech.speakers[-1])


def test_evaluate_names_training_audio_under_an_unseen_speaker(recognizer, speech, twin, caplog):
    honest = [speech[0], *speech.only(speech.speakers[-1:])]
    evaluate(recognizer, Corpus(honest), phones=False)
    assert listed(caplog, LEAK) == []
    evaluate(recognizer, Corpus([*honest, twin]), phones=False)
    assert listed(caplog, LEAK) == [[twin.name]]


def test_crossval_names_copies_and_bad_files_once(speech, twin, tmp_path, caplog):
    (tmp_path / "bad.wav").write_text("not audio")
    bad, shares = replace(speech[1], path=tmp_path / "bad.wav"), []
    corpus = Corpus([*speech.only([*speech.speakers[:2], twin.speaker]), twin, bad])
    crossval(corpus, 3, "gaussian", phones=False, progress=lambda share, _: shares.append(share))
    assert listed(caplog, LEAK) == [[speech[0].name, twin.name]]
    for heading in ("Left out of training", "Counted as deletions"):
        ((item,),) = listed(caplog, heading)
        assert item.startswith(bad.name)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_crossval_reads_its_manifest_in_the_encoding_that_it_is_given(speech, tmp_path):
    names = dict(zip(speech.speakers, ("Łucja", "Michał"), strict=False))
    manifest = tmp_path / "manifest.tsv"
    Corpus(replace(u, speaker=names[u.speaker]) for u in speech.only(names)).save(manifest)
    manifest.write_bytes(manifest.read_text(encoding="utf-8").encode("cp1250"))
    found = crossval(manifest, 2, "gaussian", phones=False, encoding="cp1250")
    assert set(found.speakers) == set(names.values())
