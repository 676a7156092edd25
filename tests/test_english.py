"""The shipped English models, on real recordings that are easily misheard."""

from dataclasses import replace

import numpy as np
import pytest

from hmmdigits import Recognizer
from hmmdigits.audio.read import read_audio


@pytest.fixture(scope="module", params=["en", "en-neural"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def english(name, request):
    if name == "en-neural":
        request.getfixturevalue("whisper_base")
    return Recognizer.load(name)


def heard(recognizer, data, pattern, grammar=None):
    (path,) = data.glob(pattern)
    result = recognizer.using(grammar).decode(path).in_numerals(recognizer.model.vocabulary)
    return result.status, result.text


@pytest.mark.parametrize(
    ("pattern", "grammar"),
    [
        ("cases/speech/go.flac", None),
        ("cases/speech/letters.flac", None),
        ("cases/speech/nineteen.flac", "( < zero|one|two|three|four|five|six|seven|eight|nine > )"),
        ("cases/speech/626.wav", "pin4"),
        ("corpora/en-paused/audio/unknown/*0-1-6-4-7*", "pin4"),
    ],
)
def test_other_words_and_other_lengths_do_not_match(english, data, pattern, grammar):
    assert heard(english, data, pattern, grammar) == ("no-match", "")


def test_a_busy_tone_is_no_input(english, data):
    assert heard(english, data, "cases/speech/busy-tone.wav", "pin4") == ("no-input", "")


@pytest.mark.parametrize(
    ("pattern", "grammar", "number", "doubted_by"),
    [
        ("cases/speech/beep-then-0742.wav", None, "0742", []),
        ("cases/speech/666.wav", None, "666", ["en", "en-neural"]),
        ("corpora/an4/test/an417-fjlp-b.flac", None, "9169", []),  # "Enter" comes first.
        ("corpora/an4/train/cen6-fbbh-b.flac", None, "15044", []),  # With "oh".
        ("cases/audio/antiphase-0042.wav", "cases/speech/pin.jsgf", "0042", []),
    ],
)
def test_every_digit_is_heard_and_nothing_else(
    english, name, data, pattern, grammar, number, doubted_by
):
    found = heard(english, data, pattern, grammar and data / grammar)
    if name in doubted_by and found[0] != "ok":
        pytest.xfail(f"{name} asks again for a number that it should accept")
    assert found == ("ok", number)


@pytest.mark.parametrize(
    ("pattern", "number"),
    [
        ("cases/speech/gsm-835337.wav", "835337"),
        ("cases/speech/clipped-066907.wav", "066907"),
        ("corpora/en-paused/audio/unknown/*2-3-4-6-7*", "23467"),
    ],
)
def test_a_poor_recording_is_right_or_unsure(english, data, pattern, number):
    status, text = heard(english, data, pattern)
    assert (status, text) == ("ok", number) or status == "unsure"


def test_align_doubts_a_text_that_was_not_said(english, data):
    path = data / "cases/audio/291417.wav"
    assert english.align(path, "2 9 1 4 1 7").status == "ok"
    assert english.align(path, "5 5 5").status == "unsure"


def test_a_jsgf_grammar_gives_its_words(english, data):
    forced, grammar = english.using(min_confidence=0), data / "cases/speech/pin.jsgf"
    assert heard(forced, data, "cases/audio/antiphase-0042.wav", grammar) == ("ok", "0042")


def test_yes_beside_a_number_is_other_speech(english, data):
    yes, number = (
        read_audio(data / f"corpora/an4/train/{stem}-b.flac")
        for stem in ("an251-fash", "cen6-fbbh")
    )
    both = replace(yes, samples=np.concatenate([yes.samples, number.samples]))
    words = [word.word for word in english.decode(both).words]
    assert english.model.vocabulary.as_numerals(words) == "15044"
    assert english.using("yes-no").decode(yes).text == "yes"
