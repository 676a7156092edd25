"""Models that were saved by a release open, whole, in every later one."""

from pathlib import Path

import pytest

from hmmdigits import Recognizer

FOLDER = Path(__file__).parents[1] / "fixtures/model-v1"


@pytest.mark.parametrize(
    ("name", "starts", "score"),
    [("default", [0.18, 0.9, 1.86], -174.265), ("paper", [0.18, 0.89, 1.86], -625.842)],
)
def test_version_1_decodes_as_it_did(name, starts, score):
    recognizer = Recognizer.load(FOLDER / f"{name}.model")
    result = recognizer.decode(FOLDER / "synthetic.wav")
    assert result.text == "चार शून्य दो"
    assert [word.start for word in result.words] == starts
    assert result.score == pytest.approx(score, abs=0.1)
    assert result.in_numerals(recognizer.model.vocabulary).text == "402"
    assert recognizer.speakers == tuple(f"synthetic0{n}" for n in (1, 2, 3, 4))
    assert recognizer.model.provenance.passes
