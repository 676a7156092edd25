import pickle

import numpy as np
import pytest

from hmmdigits import InputError, Result
from hmmdigits.audio.sound import Audio
from hmmdigits.features import recordings
from hmmdigits.workflows.decode import decode

RATE = 16_000


def spoken(speech, digits, pause):
    """The first voice says digits with pauses: the samples, and each clip's span in seconds."""
    clips = [np.pad(speech[3 * d].read().samples, (0, int(pause * RATE))) for d in digits]
    ends = np.cumsum([len(clip) for clip in clips]) / RATE
    samples = np.concatenate(clips)
    samples += np.random.default_rng(0).normal(0, 0.003, len(samples)).astype(np.float32)
    return samples, list(zip([0, *ends[:-1]], ends - pause, strict=True))


def assert_within(result, spans):
    for word, (start, end) in zip(result.words, spans, strict=True):
        assert start <= word.start < word.end - 0.1 < end
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)


def test_four_digits_with_two_second_pauses_under_pin4(recognizer, speech):
    samples, spans = spoken(speech, [4, 0, 2, 2], pause=2)
    result = recognizer.using("pin4").decode(samples, rate=RATE)
    assert result.text == "four zero two two"
    assert result.in_numerals(recognizer.model.vocabulary).text == "4022"
    assert_within(result, spans)


def test_a_recording_of_several_blocks_decodes_and_aligns_with_right_times(recognizer, speech):
    digits = np.random.default_rng(0).integers(0, 10, 50).tolist()
    samples, spans = spoken(speech, digits, pause=0.5)
    result = recognizer.decode(samples, rate=RATE)
    assert result.text.split() == [speech[3 * digit].text for digit in digits]
    assert_within(result, spans)
    assert recognizer.align(samples, " ".join(map(str, digits)), rate=RATE).words == result.words


def test_a_path_its_bytes_and_its_samples_agree(recognizer, speech):
    path, samples = speech[9].path, speech[9].read().samples
    result = recognizer.decode(path)
    assert result.text == "three"
    assert recognizer.decode(path.read_bytes()) == result == recognizer.decode(samples, rate=RATE)
    with pytest.raises(InputError, match="rate"):
        recognizer.decode(samples)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_file_alone_and_in_a_batch_give_the_same(recognizer, speech, jobs, monkeypatch):
    monkeypatch.setattr(recordings, "_BATCH_SOURCES", 16)
    paths = [utterance.path for utterance in speech[::3]]
    for path, together in zip(paths, recognizer.decode_all(paths, jobs), strict=True):
        alone = recognizer.decode(path)
        assert [w.phones for w in alone.words] == [w.phones for w in together.words]
        assert alone.text == together.text
        assert alone.confidence == pytest.approx(together.confidence, abs=2e-4)


def test_no_path_or_a_bad_file_takes_only_its_own_place(recognizer, speech, tmp_path):
    (tmp_path / "long.gram").write_text(f"( {'seven ' * 8})")
    good, short = Audio(spoken(speech, [7] * 8, 0)[0], RATE), speech[0].path
    sources = [good, short, tmp_path / "missing.wav", Audio(np.zeros(9, "f"), RATE), good]
    first, empty, missing, tiny, last = recognizer.using(tmp_path / "long.gram").decode_all(sources)
    assert first.text == last.text == " ".join(["seven"] * 8)
    assert empty == Result(seconds=speech[0].read().seconds, status="no-match", judged=False)
    assert "missing.wav" in str(missing)
    assert "shorter than one frame" in str(tiny)


def test_a_beam_that_loses_the_path_is_widened(recognizer, speech):
    narrow = recognizer.using("pin4", min_confidence=0, beam=0.01)
    assert len(narrow.decode(spoken(speech, [1, 2], 0)[0], rate=RATE).words) == 4


def test_a_lower_word_penalty_gives_fewer_words(recognizer, speech):
    samples = spoken(speech, [1, 2, 3], 0)[0]
    tuned = (recognizer.using(word_penalty=p, min_confidence=0) for p in (-1e5, -40, 300))
    few, right, many = (len(own.decode(samples, rate=RATE).words) for own in tuned)
    assert (few, right) == (1, 3)
    assert many > 3


def test_alternatives_are_distinct_and_in_order(recognizer, speech):
    results = recognizer.using("isolated").nbest(speech[15].path, 20)
    assert (results[0].text, len({result.text for result in results})) == ("five", 10)
    assert [result.score for result in results] == sorted((r.score for r in results), reverse=True)


@pytest.mark.parametrize("seconds", [1, 40])
def test_with_no_alternative_the_status_comes_from_the_same_hearing(
    recognizer, seconds, monkeypatch
):
    silence, opened, blocks = Audio(np.zeros(seconds * RATE, "f"), RATE), [], recordings._blocks
    monkeypatch.setattr(recordings, "_blocks", lambda own: opened.append(own) or blocks(own))
    ((result,),) = decode(recognizer, [silence], nbest=3)
    assert (result.status, result.seconds, len(opened)) == ("no-input", seconds, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("( one |\n sevn )", "sevn.*'seven'"),
        ("# a comment\n( one )", "own.gram:1:1"),
        ("$d = one\n( $d )", "own.gram:1:9"),
        ("$d = one;\n$d = two;\n( $d )", "own.gram:2:1"),
        ("$d = one $d;\n( $d )", "own.gram:1:10"),
    ],
)
def test_a_bad_grammar_is_refused_before_any_audio(recognizer, tmp_path, text, message):
    (tmp_path / "own.gram").write_text(text)
    with pytest.raises(InputError, match=f"(?s){message}"):
        recognizer.using(tmp_path / "own.gram")


def test_text_that_cannot_be_aligned(recognizer, speech):
    with pytest.raises(InputError, match=r"'sevn'.*'seven'"):
        recognizer.align(speech[0].path, "sevn")
    with pytest.raises(InputError, match="too little sound"):
        recognizer.align(speech[0].path, "seven " * 30)


def test_results_cross_between_processes_whole(judged, speech):
    stream = judged.stream(16_000)
    updates = stream.feed(speech[0].read().samples) + stream.finish()
    results = [judged.decode(speech[0]), judged.decode(np.zeros(8000), 8000), *updates]
    assert results[0].words[0].phones and updates
    assert pickle.loads(pickle.dumps(results)) == results
