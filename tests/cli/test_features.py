import numpy as np
import pytest
from click.testing import CliRunner

from hmmdigits import train
from hmmdigits.audio.read import read_audio, write_wav
from hmmdigits.cli.features import command
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import features
from tests.vowels import recording, vowel, write_corpus


@pytest.fixture
def audio(tmp_path):
    write_wav(tmp_path / "$^$.wav", recording(3, [(2, vowel())]))
    return tmp_path / "$^$.wav"


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


@pytest.mark.parametrize("kind", ["mfcc", "plp", "lsf", "fbank"])
def test_features_are_printed_saved_and_plotted(audio, tmp_path, kind):
    expected = features(FrontEnd(kind=kind, rate=8000, power=kind == "plp"), read_audio(audio))
    printed = np.loadtxt(run(audio, "--features", kind).stdout.splitlines()[1:])
    np.testing.assert_allclose(printed[:, 1:], expected, atol=1e-4)
    run(audio, "--features", kind, "-o", tmp_path / "a.npy", "--plot", tmp_path / "a.svg")
    np.testing.assert_allclose(np.load(tmp_path / "a.npy"), expected, atol=1e-4)
    assert ">$^$.wav<" in (tmp_path / "a.svg").read_text()


def test_a_sturdy_model_skips_the_pauses(audio, tmp_path):
    train(write_corpus(tmp_path, 2, 2), "gaussian", features="lsf").save(tmp_path / "a.model")
    run(audio, "-m", tmp_path / "a.model", "-o", tmp_path / "a.csv")
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table.dtype.names[:2] == ("time", "lsf1") and 1.5 < table["time"][0] < 2


def test_the_recording_cannot_be_the_output(audio):
    assert ".npy" in str(run(audio, "-o", audio).exception)
    assert ".png" in str(run(audio, "--plot", audio).exception)
