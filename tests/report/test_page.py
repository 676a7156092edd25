import base64
import io
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.image import imread

from hmmdigits import Corpus, evaluate
from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import Audio
from hmmdigits.report.page import write_report
from hmmdigits.report.page_images import spectrogram

NAME = '<script>"सीता" & سلمى'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def content(address):
    return base64.b64decode(address.partition(",")[2])


@pytest.fixture(scope="module")
def evaluation(recognizer, speech):
    """With two wrong transcripts and a missing file."""
    known = list(speech.only(speech.speakers[:1]))
    odd = [
        replace(known[0], speaker=NAME, words=("nine",)),
        replace(known[3], speaker=NAME, words=("<i>एक",)),
        replace(known[0], path=known[0].path.with_name("gone.wav")),
    ]
    return evaluate(recognizer, Corpus(known + odd))


def test_the_page_is_whole_and_holds_no_audio_or_markup_of_users(evaluation, speech, tmp_path):
    write_report(tmp_path / "r.html", evaluation)
    page = Page(tmp_path / "r.html")
    assert f"{evaluation.seen.word.error_rate:.2f}% word error" in page.text
    for expected in (NAME, "<i>एक", "gone.wav", "Said nine, heard zero", "Word network"):
        assert expected in page.text
    assert "script" not in page.tags
    assert page.tags.count("circle") >= len(evaluation.recognizers[0].model.provenance.passes)
    assert [source[:15] for source in page.sources] == ["data:image/png;"] * 2
    assert str(speech[0].path.parent) not in page.text
    assert not re.search(r"url\(|@import", page.text)


def test_audio_is_there_when_asked_for(evaluation, speech, tmp_path):
    write_report(tmp_path / "r.html", evaluation, audio=True)
    sounds = [s for s in Page(tmp_path / "r.html").sources if s.startswith("data:audio")]
    lengths = {len(read_audio(content(sound)).samples) for sound in sounds}
    assert lengths == {len(speech[n].read().samples) for n in (0, 3)}


def test_a_rising_tone_rises_in_the_picture():
    time = np.arange(16_000) / 16_000
    sweep = Audio(np.sin(2 * np.pi * 1800 * time**2).astype(np.float32), 16_000)
    brightest = imread(io.BytesIO(content(spectrogram(sweep))))[..., :3].sum(axis=2).argmax(axis=0)
    assert brightest[20] > brightest[100] > brightest[180]


def test_crossval_writes_a_report(run, speech, tmp_path):
    speech.only(speech.speakers[:2]).save(tmp_path / "two.tsv")
    done = run(
        "crossval", tmp_path / "two.tsv", "--recipe=gaussian", "--report", tmp_path / "r.html"
    )
    assert done.returncode == 0
    assert "95% interval" in Page(tmp_path / "r.html").text
