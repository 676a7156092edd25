import logging
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from hypothesis import settings

import hmmdigits
from hmmdigits.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and recorded HTK outputs."""
    folder = os.environ.get("HMMDIGITS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: run scripts/data, and set $HMMDIGITS_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def unpublished(data):
    """Find a part of the data that scripts/data cannot make, or skip the test."""

    def find(name):
        if not (data / name).exists():
            pytest.skip(f"needs {name} in $HMMDIGITS_DATA, which is not public")
        return data.resolve() / name

    return find


def published(name):
    """The name of published weights, once they are on this computer."""
    from hmmdigits.features.whisper_weights import load_whisper

    try:
        load_whisper(name, 1)
    except hmmdigits.InputError as error:
        pytest.skip(f"needs Whisper's weights: {error}")
    return name


@pytest.fixture(scope="session")
def whisper_base():
    return published("openai/whisper-base")


@pytest.fixture(scope="session")
def whisper_tiny():
    return published("openai/whisper-tiny")


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """Synthetic English digits at 16 kHz: six voices, three takes. Its files must not change."""
    from hmmdigits.corpus.synthetic import synthesise

    folder = tmp_path_factory.mktemp("speech")
    return synthesise(folder, "en", voices=6, takes=3, rate=16_000, channels=1)


@pytest.fixture(scope="session")
def recognizer(speech):
    """The `gaussian` recipe on all but the last voice of `speech`."""
    return hmmdigits.train(speech.without(speech.speakers[-1:]), "gaussian")


@pytest.fixture(scope="session")
def judged(speech):
    """The `default` recipe on three voices of `speech`."""
    return hmmdigits.train(speech.only(speech.speakers[:3]))


@pytest.fixture(scope="session")
def model_file(recognizer, tmp_path_factory):
    """`recognizer`, saved."""
    path = tmp_path_factory.mktemp("model") / "digits.model"
    recognizer.save(path)
    return path


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a `hmmdigits` command line in this process. What it logs is in `caplog`."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["hmmdigits", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        if isinstance(status := stopped.value.code, str):  # As Python treats sys.exit(message).
            status, err = 1, f"{err}{status}\n"
        return CompletedProcess(arguments, status or 0, out, err)

    yield run_command
    logging.getLogger("hmmdigits").setLevel(logging.NOTSET)
