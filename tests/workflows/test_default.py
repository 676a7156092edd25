"""The default recipe and adaptation, on synthetic speech and with the shipped model."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

import hmmdigits
from benchmarks.few_voices import first_takes
from hmmdigits import Corpus, InputError, Recognizer
from hmmdigits.acoustic.pretrained import network_prior
from hmmdigits.audio.noise import Noise
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.features import remembered
from hmmdigits.features.encoder import once
from hmmdigits.features.tdnn import Tdnn
from hmmdigits.features.whisper_encoder import WhisperEncoder
from hmmdigits.search.evidence import speech_scores
from hmmdigits.training import fitting, tuning
from hmmdigits.training.recipe import load_recipe
from hmmdigits.training.steps import Learn
from hmmdigits.workflows.adapt import adapt_unsupervised


def brief(updates):
    recipe = load_recipe("default")
    return msgspec.structs.replace(recipe, steps=(*recipe.steps[:-1], Learn(updates)))


@pytest.fixture(scope="module")
def trained(speech):
    return hmmdigits.train(speech.without(speech.speakers[-1:]), brief(20))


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
    (estimate,) = trained.model.provenance.notes
    assert "without 1 of the 5 speakers" in estimate
    tuned, shipped = trained.model.scorer.encoder, network_prior().encoder
    changed = [
        not np.array_equal(own.weights, other.weights)
        for own, other in zip(tuned.layers, shipped.layers, strict=True)
    ]
    assert changed == [False] * 7 + [True] * 11  # All but the stem and three blocks.


@pytest.mark.parametrize("recipe", ["default", "neural"])
def test_one_take_of_one_real_voice_serves_strangers(data, recipe, request):
    if recipe == "neural":
        request.getfixturevalue("whisper_base")
    corpus = Corpus.load(data / "corpora/fsdd/test.tsv")
    recognizer = hmmdigits.train(corpus.only(["theo"])[::5], recipe)
    assert errors(recognizer.using(min_confidence=0), corpus.without(["theo"])[::5]) <= 7
    expected, advice = recognizer.model.provenance.notes
    assert "from one voice" in expected
    assert "other voices (you have 1" in advice


def test_neural_tunes_the_network_beside_whisper_and_saves_both(whisper_base, speech, tmp_path):
    (tmp_path / "r.toml").write_text('based_on = "neural"\nsteps = [{do = "encoder", updates = 3}]')
    trained = hmmdigits.train(speech.only(speech.speakers[:4])[::3], tmp_path / "r.toml")
    trained.save(tmp_path / "m.model")
    loaded, clips = Recognizer.load(tmp_path / "m.model"), speech.only(speech.speakers[-1:])[::3]
    encoder = loaded.model.scorer.encoder
    assert encoder.first.weights == whisper_base
    assert (encoder.second.layers[-1].weights != network_prior().encoder.layers[-1].weights).any()
    assert list(loaded.decode_all(clips)) == list(trained.decode_all(clips))
    assert errors(loaded.using(min_confidence=0), clips) == 0


def test_augmented_copies_make_one_voice_serve_strangers_better(data, whisper_base, monkeypatch):
    """With Whisper's features, which have not learned to ignore rooms and lines as ours have."""
    corpus, found = first_takes(Corpus.load(data / "corpora/fsdd/test.tsv"), 1), []
    for copies in (tuning.copies_scatter, lambda *own: tuning.copies_scatter(*own) * 0):
        monkeypatch.setattr(fitting, "copies_scatter", copies)
        models = ((n, hmmdigits.train(corpus.only([n]), "neural")) for n in corpus.speakers)
        found += [sum(errors(m.using(min_confidence=0), corpus.without([n])) for n, m in models)]
    assert found[0] < 0.9 * found[1]


def test_fine_tuning_does_not_make_words_of_the_priors_music(speech):
    prior, corpus = network_prior(), speech.without(speech.speakers[-1:])[::3]
    leads = []
    for music in (prior.music[::2], prior.music[:0]):
        model = hmmdigits.train(corpus, brief(30), prior=replace(prior, music=music)).model
        rows = model.scorer.encoder.encode_powers(model.front_end, list(np.exp(prior.music[1::2])))
        scores, _ = model.scorer.score_rows(model.hmms, np.concatenate(rows))
        leads.append(speech_scores(scores, model.hmms.units["sil"].states).mean())
    assert leads[0] < leads[1]


def test_a_recipe_file_of_the_first_release_still_trains(speech, stranger, tmp_path):
    step = '{ do = "network", updates = 3, width = 112, seed = 1 }'
    (tmp_path / "old.toml").write_text(f'based_on = "gaussian"\nsteps = [{step}]')
    recognizer = hmmdigits.train(speech.without(stranger.speakers)[::3], tmp_path / "old.toml")
    assert errors(recognizer, stranger) <= 2


def test_recordings_with_no_words_are_ignored_sounds_and_no_voices(speech):
    nine = [u for u in speech if u.text == "nine"]
    others = [replace(u, words=(), speaker=f"room{n}") for n, u in enumerate(nine[:9])]
    digits = [u for u in speech.only(speech.speakers[:4])[::3] if u.text != "nine"]
    plain, told = (hmmdigits.train(Corpus(own), brief(0)) for own in (digits, digits + others))
    assert told.speakers == speech.speakers[:4]
    assert "1 of the 4 speakers" in told.model.provenance.notes[0]
    forced = (own.using(min_confidence=0) for own in (plain, told))
    before, after = (sum(own.decode(u).score for u in nine[9:]) for own in forced)
    assert after < before - 100


@pytest.mark.parametrize(("recipe", "kind"), [("default", Tdnn), ("neural", WhisperEncoder)])
def test_crossval_reads_and_encodes_each_recording_once(speech, recipe, kind, monkeypatch, request):
    if recipe == "neural":
        request.getfixturevalue("whisper_base")
    read, encoded, encode = [], [], kind.encode.__wrapped__
    opened = remembered.open_recordings
    monkeypatch.setattr(remembered, "open_recordings", lambda f, s: read.extend(s) or opened(f, s))
    monkeypatch.setattr(kind, "encode", once(lambda n, f, s: encoded.extend(s) or encode(n, f, s)))
    corpus = speech.only(speech.speakers[:3])[::3]
    assert hmmdigits.crossval(corpus, 3, recipe).unseen.word.total == len(corpus)
    assert len(read) == len(encoded) == len(corpus)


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
    forced = shipped.using(min_confidence=0)
    assert errors(forced, corpus) <= 0.2 * sum(len(utterance.words) for utterance in corpus)


def test_training_twice_gives_the_same_file(speech, tmp_path):
    for jobs in (1, 2):
        hmmdigits.train(speech[::3], brief(3), jobs=jobs).save(tmp_path / f"{jobs}.model")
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
    scores = [sum(r.align(u, u.text).score for u in others) for r in (before, after)]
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
