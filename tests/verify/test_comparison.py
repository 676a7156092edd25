from itertools import chain

import numpy as np
import pytest

from hmmdigits.audio.noise import Noise
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.augment.waveforms import band_pass, gsm, opus, telephone, with_hiss
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.verify import background_training, comparison
from hmmdigits.verify.background import FALSE_ACCEPTS, Background, shipped_background
from hmmdigits.verify.bands import Band, common_band
from hmmdigits.verify.comparison import NO_SPEECH, Trials
from hmmdigits.verify.frames import IN_CONTEXT
from hmmdigits.verify.lines import through
from hmmdigits.verify.pitch import PITCHES, pitch_counts, pitch_profile
from hmmdigits.verify.speech import Speech, read_speech
from hmmdigits.verify.trials import EnrolmentSplit, join_audio, takes_by_speaker
from hmmdigits.verify.voice import Voice


def test_nearest_is_the_best_product():
    random = np.random.default_rng(0)
    known, rows = random.standard_normal((9, 3)), random.standard_normal((600, 3))
    expected = [max(one @ row for one in known) for row in rows]
    assert np.allclose(comparison.nearest(known, rows), expected)
    assert (comparison.nearest(known[:0], rows) == -1).all()


@pytest.mark.parametrize("hertz", [80, 115, 170, 240, 380])
def test_pitch_is_found_without_its_fundamental(hertz):
    times, harmonics = np.arange(8000) / 16_000, np.arange(1, 3400 // hertz)[:, None]
    tone = (np.sin(2 * np.pi * hertz * harmonics * times) / harmonics).sum(axis=0)
    heard = resample(telephone(Audio(tone.astype(np.float32) / 4, 16_000)), 16_000)
    counts = pitch_counts(heard.samples, np.arange(5, 40))
    assert PITCHES[counts.argmax()] == pytest.approx(hertz, rel=0.02)


def test_a_stray_pitch_costs_only_its_share_of_the_overlap():
    low, high = np.eye(len(PITCHES))[[30, 100]]
    own, disturbed, other = pitch_profile(np.array([7 * low, 9 * low + 16 * high, high]))
    assert [own @ own, own @ disturbed, own @ other] == pytest.approx([1, 0.6, 0], abs=1e-3)


def test_the_band_is_that_of_the_speech_not_of_the_file(say):
    sound = say(0, "4627")
    upsampled = resample(telephone(sound), 48_000)
    bands = {
        Band.WIDE: [sound, opus(sound)],
        Band.TELEPHONE: [
            gsm(sound),
            upsampled,
            with_hiss(upsampled, 25, 0, np.random.default_rng(0)),
        ],
        Band.NONE: [band_pass(sound, 50, 1500), band_pass(sound, 1500, 7000)],
    }
    for band, sounds in bands.items():
        assert [speech.band for speech in read_speech(sounds)] == [band] * len(sounds)


def test_a_word_that_is_cut_tight_is_still_speech(data):
    words = [telephone(u.read()) for u in Corpus.load(data / "corpora" / "fsdd")[::47]]
    tight = [word for word in words if word.seconds < 0.5]
    frames = np.array([speech.frames() for speech in read_speech(tight)])
    assert frames.min() > 0
    assert frames.sum() > 50 * sum(word.seconds for word in tight)


def test_a_band_needs_most_of_the_speech():
    bands = [Band.WIDE, Band.TELEPHONE, Band.NONE]
    assert common_band(bands, [70, 30, 500]) is Band.WIDE
    assert common_band(bands, [50, 50, 0]) is Band.TELEPHONE
    assert common_band(bands, [0, 0, 9]) is common_band([], []) is Band.NONE


def test_a_recording_scores_the_same_alone_and_in_a_batch(takes, say):
    background, voice = shipped_background(), Voice.learn(Speech.joined(read_speech(takes(0))))
    tried = [Speech([]), *read_speech([say(0, "13"), telephone(say(0, "59")), say(3, "13")])]
    together = Trials(background, tried).margins(voice, 1)
    alone = [Trials(background, [one]).margins(voice, 1)[0] for one in tried]
    assert np.allclose(together, alone, atol=1e-5)
    assert min(together[1:3]) > 0 > together[3] > together[0] == NO_SPEECH


def test_peers_only_ever_lower_a_score():
    own, against = np.array([0.1, 0.1]), comparison.against_peers
    assert np.allclose(against(own, np.array([[0.0, 0.1], [0.0, 0.2]])), [0.1, -0.1])
    assert np.array_equal(against(own, np.zeros((2, 0))), own)


def test_thresholds_fall_with_more_false_accepts():
    for cohort in shipped_background().cohorts.values():
        assert (np.diff([cohort.threshold(rate) for rate in FALSE_ACCEPTS]) < 0).all()


def test_real_strangers_seldom_pass_as_someone_enrolled_alone(data):
    split = EnrolmentSplit.of(Corpus.load(data / "corpora" / "ar-asc"), 20, 4)
    tries = [join_audio([u.read() for u in own[-4:]]) for own in split.tests]
    trials = Trials(shipped_background(), read_speech(tries))
    passes = np.array([trials.margins(voice, 0.75) > 0 for voice in split.voices()])
    owners = np.eye(30, dtype=bool)
    assert passes[owners].mean() >= 0.9
    assert passes[~owners].mean() <= 0.015


@pytest.mark.parametrize("name", ["baby_1", "birds", "dog_1"])
def test_sharing_a_loud_noise_is_no_evidence_of_sharing_a_voice(data, name):
    noise = Noise.load(data / "corpora" / "noise" / "audio" / f"{name}.flac")
    takes = list(takes_by_speaker(Corpus.load(data / "corpora" / "ar-asc")).values())[10:18]
    tries = [join_audio([u.read() for u in own[-40::10]]) for own in takes]
    trials = Trials(shipped_background(), through("same noise", tries, noise))
    passes = 0
    for own in takes[:2]:
        heard = through("same noise", [u.read() for u in own[:20]], noise, seed=1)
        passes += (trials.margins(Voice.learn(Speech.joined(heard)), 0.75)[2:] > 0).sum()
    assert passes == 0


def test_measured_thresholds_let_in_the_share_that_they_state(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(background_training, "_PAIRINGS", {Band.WIDE: [("microphone",) * 2]})
    monkeypatch.setattr(background_training, "_COHORT_CHANNELS", {Band.WIDE: ["microphone"]})
    people = [[u.read() for u in corpus[30 * n :][:30]] for n in range(4)]
    halves = [(own[::3], own[1::3] + own[2::3]) for own in people]
    untried = background_training.train_background(own for own, _ in halves)
    measured = background_training.stranger_thresholds(untried, halves)
    background_training.with_thresholds(untried, [measured]).save(tmp_path)
    cohort = Background.load(tmp_path).cohort(IN_CONTEXT, Band.WIDE)

    # The same strangers, scored one recording at a time.
    tried = [read_speech(tests) for _, tests in halves]
    scores = []
    for person, (enrolment, _) in enumerate(halves):
        voice = Voice(Speech.joined(read_speech(enrolment)))
        template = comparison.Template(voice, cohort, Band.WIDE)
        for trial in chain(*tried[:person], *tried[person + 1 :]):
            if trial.frames(Band.WIDE) >= comparison.MIN_TRIAL_FRAMES:
                probes = comparison.Probes.of([trial], cohort, IN_CONTEXT, Band.WIDE)
                scores.append(template.scores(probes)[0])
    for rate in (2, 10):
        passed = 100 * np.mean(np.array(scores) > cohort.threshold(rate))
        assert passed == pytest.approx(0.5 * rate, abs=0.7)
