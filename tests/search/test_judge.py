"""Statuses, from a `default` model of synthetic voices; other speech is synthetic Hindi."""

from dataclasses import replace

import numpy as np
import pytest

import hmmdigits
from hmmdigits import Corpus
from hmmdigits.audio.sound import Audio
from hmmdigits.corpus.synthetic import synthesise

RATE, ASIDES = 16_000, ["my number is", "that is all", "thanks"]


@pytest.fixture(scope="module")
def say(speech, tmp_path_factory):
    """A stranger's digits; `talk`, `beep`, `blur` and ASIDES; and pauses, given in seconds."""
    clips = {u.text: u.read().samples for u in speech.only(speech.speakers[3:4])}
    hindi = synthesise(tmp_path_factory.mktemp("talk"), "hi", 1, 1, rate=RATE, channels=1)
    clips["talk"] = np.concatenate([hindi[n].read().samples[3000:-3000] for n in (3, 6, 4, 5)])
    asides = synthesise(tmp_path_factory.mktemp("asides"), "en", 4, 1, ASIDES, RATE, 1)
    clips |= {u.text: u.read().samples for u in asides.only(asides.speakers[3:])}
    clips["beep"] = 20 * np.sin(np.arange(6000) * 2 * np.pi * 1000 / RATE)
    clips["blur"] = hindi[3].read().samples

    def audio(*parts):
        sounds = [clips[p] if isinstance(p, str) else np.zeros(int(p * RATE)) for p in parts]
        return Audio(np.concatenate(sounds, dtype="f"), RATE)

    return audio


def summary(result):
    return result.status, result.text


def finals(recognizer, audio):
    stream = recognizer.stream(RATE)
    return [summary(u) for u in stream.feed(audio.samples) + stream.finish() if u.final]


def test_each_status(judged, say):
    assert summary(judged.decode(say("four", "zero", "two"))) == ("ok", "four zero two")
    assert summary(judged.decode(say("talk"))) == ("no-match", "")
    assert summary(judged.decode(say(1))) == ("no-input", "")
    assert summary(judged.decode(say(0.5, "beep", 0.5, "beep"))) == ("no-input", "")


def test_a_doubtful_word_keeps_its_place_and_lowers_the_confidence(judged, say):
    plain, result = (judged.decode(say("four", *own, "two")) for own in ([], ["blur"]))
    assert summary(result) == ("unsure", "four ? two")
    assert result.in_numerals(judged.model.vocabulary).text == "4?2"
    assert result.words[1].word in judged.model.vocabulary.words
    assert result.confidence < judged.model.search.min_confidence < plain.confidence
    assert result.confidence == pytest.approx(
        np.prod([w.confidence for w in result.words]), abs=1e-3
    )


@pytest.mark.parametrize("parts", [(ASIDES[0], 0, 1), (0, 1, ASIDES[1]), ("beep", 0, 1)])
def test_other_sound_before_or_after_does_not_spoil_a_number(judged, say, parts):
    words = [("seven six", "zero two")[p].split() if p in (0, 1) else [p] for p in parts]
    audio = say(*(word for own in words for word in own))
    for grammar in ("loop", "pin4"):
        assert summary(judged.using(grammar).decode(audio)) == ("ok", "seven six zero two")


@pytest.mark.parametrize(("other", "side"), [("talk", 1), ("talk", -1), ("thanks", -1)])
def test_words_like_digits_beside_a_number_leave_it_whole_and_right_if_ok(judged, say, other, side):
    number = ["seven", "six", "zero", "two"]
    audio = say(*[other, *number[::side]][::side])
    result, pin = judged.decode(audio), judged.using("pin4").decode(audio)
    assert result.status == "unsure" or result.text == " ".join(number)
    assert " ".join(number) in " ".join(word.word for word in result.words)
    if other == "thanks" and pin.status == "no-match":
        pytest.xfail("it hears two doubtful digits in the word, and asks again")
    assert summary(pin) == ("ok", " ".join(number))


@pytest.mark.parametrize("kind", ["judged", "recognizer"])
@pytest.mark.parametrize("count", [3, 5, 6])
def test_a_grammar_neither_hides_nor_invents_a_word(kind, say, count, request):
    pin = request.getfixturevalue(kind).using("pin4")
    audio = say(*["seven", "two", "six", "zero", "four", "two"][:count])
    assert summary(pin.decode(audio)) == ("no-match", "")
    forced = pin.using(min_confidence=0).decode(audio)
    assert (forced.status, len(forced.words)) == ("ok", 4)


@pytest.mark.parametrize("seed", range(4))
def test_the_expected_length_adds_to_the_confidence(judged, say, seed):
    # In more noise the doubt is about which word was said, and a length cannot settle that.
    noise = np.random.default_rng(seed).normal(0, 0.02, 10 * RATE).astype("f")
    clean = say("seven", "two", "six", "zero").samples
    audio = Audio(clean + noise[: len(clean)], RATE)
    free, pin = (judged.using(own, min_confidence=0.01).decode(audio) for own in ("loop", "pin4"))
    assert free.text == pin.text == "seven two six zero"
    assert 1 - pin.confidence < 0.7 * (1 - free.confidence)


def test_a_word_that_the_grammar_lacks_is_no_match(judged, say):
    assert summary(judged.using(["one", "two"]).decode(say("seven"))) == ("no-match", "")


def test_a_recording_that_is_cut_off_is_unsure(judged, say):
    audio = replace(say("four", "two"), cut_off=True)
    assert summary(judged.decode(audio)) == ("unsure", "four two")


@pytest.mark.parametrize("kind", ["judged", "recognizer"])
def test_align_says_when_the_text_does_not_fit(kind, say, request):
    recognizer, audio = request.getfixturevalue(kind), say("four", "zero", "two")
    assert recognizer.align(audio, "4 0 2").status == "ok"
    assert summary(recognizer.align(audio, "4 6 2")) == ("unsure", "four ? two")


def test_only_the_first_alternative_can_be_ok(judged, say):
    first, *rest = judged.nbest(say("four", "two"), 3)
    assert first == judged.decode(say("four", "two"))
    assert [(own.status, own.confidence < 0.3, "?" in own.text) for own in rest] == [
        ("unsure", True, False)
    ] * 2
    assert {own.status for own in judged.nbest(say("talk"), 2)} == {"unsure"}


def test_a_stream_refuses_talk_ignores_noise_and_goes_on(judged, say):
    audio = say(1, "talk", 1, "beep", 2, "seven", 1)
    assert finals(judged, audio) == [("no-match", ""), ("ok", "seven")]
    assert finals(judged.using(min_confidence=1), audio)[-1] == ("unsure", "?")
    assert finals(judged.using("pin4"), say("talk", 1, "seven", 1, "six", "zero", 2, "two", 1)) == [
        ("no-match", ""),
        ("ok", "seven six zero two"),
    ]


def test_a_lone_doubtful_word_waits_to_be_judged_with_what_follows(judged, say):
    near, far = (say(1, "seven", pause, "two", 2) for pause in (0.35, 2))
    assert finals(judged, near) == [("ok", "seven"), ("ok", "two")]
    strict = judged.using(min_confidence=1)
    assert finals(strict, near) == [("unsure", "? ?")]
    assert finals(strict, far) == [("unsure", "?")] * 2


def test_evaluate_counts_outcomes_and_never_a_doubtful_word(judged, speech):
    four, two, six = (speech.only(speech.speakers[3:4])[3 * n] for n in (4, 2, 6))
    corpus = Corpus([four, replace(two, words=("six",)), six])
    scores = hmmdigits.evaluate(judged, corpus).unseen
    assert scores.as_dict()["outcomes"] == {"right": 2, "flagged": 0, "silently_wrong": 1}
    strict = hmmdigits.evaluate(judged.using(min_confidence=1), corpus).unseen
    assert (strict.outcomes.flagged, strict.word.hits, strict.word.deletions) == (3, 0, 3)


def test_a_check_digit_confirms_a_valid_number_and_never_hides_an_invalid_one(judged, say):
    valid, invalid = say("four", "two", "two", "six"), say("four", "two", "two", "five")
    checked, plain = (judged.using(name).decode(valid) for name in ("card4", "pin4"))
    assert summary(checked) == summary(plain) == ("ok", "four two two six")
    assert 1 - checked.confidence < (1 - plain.confidence) / 3
    assert judged.using("card4").decode(invalid).status != "ok"
