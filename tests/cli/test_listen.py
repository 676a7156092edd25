import io
import json

import pytest

from hmmdigits.audio.sound import pcm16


@pytest.fixture
def listen(run, model_file, monkeypatch):
    def piped(data, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        return run("listen", "-m", model_file, *arguments)

    return piped


def test_raw_samples_and_wav_are_recognised(listen, speech):
    seven = next(u for u in speech if u.text == "seven")
    samples = pcm16(seven.read().samples)
    assert listen(samples.tobytes(), "--rate", 16_000).stdout == "seven\n"
    assert (
        listen(samples.repeat(2).tobytes(), "--rate", 16_000, "--channels", 2).stdout == "seven\n"
    )
    lines = listen(seven.path.read_bytes(), "-", "--json", "--numerals").stdout.splitlines()
    last = json.loads(lines[-1])
    assert (last["final"], last["text"]) == (True, "7")


@pytest.mark.parametrize(
    ("data", "message"),
    [(bytes(99), "--rate"), (b"fLaC" + bytes(99), "compressed"), (b"RIFF....", "this WAV")],
)
def test_input_that_would_be_misread_is_refused(listen, data, message):
    done = listen(data, "-")
    assert done.returncode == 1
    assert message in done.stderr
