"""The default recipe and adaptation, on synthetic speech and with the shipped model."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

import hmmdigits
from hmmdigits import Corpus, InputError, Recognizer
from hmmdigits.audio.noise import Noise
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.training.recipe import load_recipe
from hmmdigits.training.steps import Learn
from hmmdigits.workflows.adapt import adapt_unsupervised


def brief(updates):
    recipe = load_recipe("default")
    return msgspec.structs.replace(recipe, steps=(*recipe.steps[:-1], Learn(updates, width=64)))


@pytest.fixture(scope="module")
def trained(speech):
    return hmmdigits.train(speech.without(speech.speakers[-1:]), brief(900))


@pytest.fixture(scope="module")
def stranger(speech):
    return speech.only(speech.speakers[-1:])


@pytest.fixture(scope="module")
def shipped():
    return Recognizer.load()


def errors(recognizer, corpus, **options):
    trials = hmmdigits.evaluate(recognizer, corpus, phones=False, **options).trials
    return sum(trial.word.errors for trial in trials)


def test_it_reads_a_new_voice_and_says_what_to_expect(trained, stranger, tmp_path):
    trained.save(tmp_path / "m.model")
    assert errors(Recognizer.load(tmp_path / "m.model"), stranger) <= 1
    estimate, advice = trained.model.provenance.notes
    assert "without 1 of the 5 speakers" in estimate
    assert "more speakers" in advice


CHANGES = {
    "very quiet": lambda x: Audio(x * 1e-3, 16_000),
    "offset": lambda x: Audio(x + 0.3, 16_000),
    "clipped": lambda x: Audio(np.clip(x / np.abs(x).max() * 3, -1, 1), 16_000),
    "zeros round it": lambda x: Audio(np.pad(x, 20_000), 16_000),
    "8 kHz": lambda x: resample(Audio(x, 16_000), 8000),
    "48 kHz": lambda x: resample(Audio(x, 16_000), 48_000),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_is_indifferent_to(trained, speech, change, caplog):
    clips = speech[::11]
    heard = [trained.decode(CHANGES[change](u.read().samples)).text for u in clips]
    assert sum(text != u.text for text, u in zip(heard, clips, strict=True)) <= 1
    assert not caplog.records


@pytest.mark.parametrize("pause", [0, 8000])
def test_single_digits_teach_it_strings(trained, speech, pause):
    clips = speech.only(speech.speakers[:1])[::5]
    samples = np.concatenate([np.pad(u.read().samples, (0, pause)) for u in clips])
    assert trained.decode(samples, 16_000).text == " ".join(u.text for u in clips)


def test_silence_tones_and_knocks_give_no_words(shipped):
    rng, times = np.random.default_rng(0), np.arange(16_000) / 16_000
    knock = np.roll(np.exp(-times / 0.02), 5000)
    sounds = [0 * times, rng.standard_normal(16_000), knock * rng.standard_normal(16_000)]
    sounds += [np.sin(2 * np.pi * f * times) * shape for f in (150, 1000) for shape in (1, knock)]
    assert [shipped.decode(0.2 * sound, 16_000).text for sound in sounds] == [""] * len(sounds)


def test_real_noise_seldom_gives_words(shipped, data):
    clips = Noise.load(data / "corpora/noise").clips
    cuts = [
        c.samples[n:][: c.rate] for c in clips for n in range(0, len(c.samples) - 15_999, c.rate)
    ]
    assert np.mean([not shipped.decode(cut, 16_000).words for cut in cuts]) >= 0.95


def test_the_shipped_model_reads_a_stranger_who_pauses(shipped, data):
    corpus = Corpus.load(data / "corpora/en-paused")
    assert errors(shipped, corpus) <= 0.2 * sum(len(utterance.words) for utterance in corpus)


def test_a_sentence_that_loses_a_word_is_not_passed_off_as_whole(recognizer, speech):
    samples = np.concatenate([u.read().samples for u in speech[:12:3]])
    words = recognizer.using("pin4").decode(samples, 16_000).words
    strict = recognizer.using(min_confidence=max(word.confidence for word in words))
    assert strict.using("pin4").decode(samples, 16_000).words == ()
    assert 0 < len(strict.using("loop").decode(samples, 16_000).words) < 4


def test_training_twice_gives_the_same_file(speech, tmp_path):
    for jobs in (1, 2):
        hmmdigits.train(speech[::3], brief(20), jobs=jobs).save(tmp_path / f"{jobs}.model")
    assert (tmp_path / "1.model").read_bytes() == (tmp_path / "2.model").read_bytes()


@pytest.mark.parametrize("kind", ["trained", "recognizer"])
def test_adapting_fits_other_takes_better_and_forgets_no_word(kind, stranger, request, tmp_path):
    before = request.getfixturevalue(kind)
    for utterance in stranger:  # Played faster, the voice is far from any that the model knows.
        write_wav(tmp_path / utterance.path.name, Audio(utterance.read().samples, 20_000))
    stranger = Corpus(replace(u, path=tmp_path / u.path.name) for u in stranger)
    words = before.model.vocabulary.words[:7]
    takes = Corpus(u for u in stranger[::3] if u.text in words)
    after = hmmdigits.adapt(before, takes)
    others = [u for u in stranger[1::3] if u.text in words]
    scores = [sum(r.align(u, u.text).confidence for u in others) for r in (before, after)]
    assert scores[1] > scores[0]
    assert errors(after, stranger) <= errors(before, stranger) + 1
    assert set(after.speakers) - set(before.speakers) == set(stranger.speakers)


def test_adapting_is_to_one_person(recognizer, speech):
    with pytest.raises(InputError, match="--speaker synthetic01"):
        hmmdigits.adapt(recognizer, speech)


def test_unsupervised_adaptation_never_reads_the_transcripts(recognizer, stranger):
    wrong = Corpus(replace(u, words=("one",)) for u in stranger)
    heard = [
        [trial.result for trial in hmmdigits.evaluate(recognizer, corpus, adapt=True).trials]
        for corpus in (stranger, wrong)
    ]
    assert heard[0] == heard[1]
    assert heard[0] != [recognizer.decode(u) for u in stranger]


def test_with_nothing_to_learn_from_adaptation_changes_nothing(trained):
    assert adapt_unsupervised(trained, [Audio(np.zeros(8000, "f"), 8000), b"junk"]) is trained
