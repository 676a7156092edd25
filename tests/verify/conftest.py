import numpy as np
import pytest

import hmmdigits
from hmmdigits.audio.sound import Audio
from hmmdigits.corpus.synthetic import synthesise
from hmmdigits.verify import pins
from hmmdigits.verify.store import SpeakerStore


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Four synthetic voices, with three takes of each digit."""
    pytest.importorskip("espeakng_loader")
    folder = tmp_path_factory.mktemp("voices")
    return synthesise(folder, "en", voices=4, takes=3, rate=16_000, channels=1, snr_db=35)


@pytest.fixture(scope="session")
def recognizer(corpus):
    return hmmdigits.train(corpus, "gaussian", jobs=1)


@pytest.fixture(scope="session")
def takes(corpus):
    """The first two takes of a voice's digits."""
    return lambda voice: [u for n, u in enumerate(corpus[30 * voice :][:30]) if n % 3 < 2]


@pytest.fixture(scope="session")
def say(corpus):
    """A voice saying digits, from its third takes."""

    def joined(voice, digits):
        parts = [corpus[30 * voice + 3 * int(d) + 2].read() for d in digits.replace(" ", "")]
        return Audio(np.concatenate([part.samples for part in parts]), 16_000)

    return joined


@pytest.fixture
def quick_hash(monkeypatch):
    monkeypatch.setattr(pins, "LOG_COST", 4)


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, takes):
    store = SpeakerStore(tmp_path_factory.mktemp("store") / "speakers.db")
    store.enrol("anna", takes(0))
    store.enrol("bo", takes(1))
    return store.path.read_bytes()


@pytest.fixture
def store(tmp_path, recognizer, enrolled, quick_hash):
    """Voice 0 is anna, with the PIN 4027; voice 1 is bo, with none."""
    (tmp_path / "speakers.db").write_bytes(enrolled)
    store = SpeakerStore(tmp_path / "speakers.db", recognizer)
    store.set_pin("anna", "4027")
    return store
