from dataclasses import replace

import numpy as np
import pytest

from hmmdigits.augment.scenes import OTHER, VOICE, SceneAugmenter
from hmmdigits.features.spectrum import measure
from hmmdigits.features.tdnn import mel_bank
from hmmdigits.features.voice_filter import FRONT_END, shipped_filter, voice_odds
from hmmdigits.training.pretraining.stages import Listed
from scripts.make_voice_filter import PLAN, clean_clips, trained
from tests.vowels import recording, vowel


def test_the_shipped_weights_are_those_of_the_scripts_plan():
    network = shipped_filter()
    assert network.fits(FRONT_END)
    assert (network.dilations, len(network.layers[0].bias)) == (PLAN.dilations, PLAN.width)


@pytest.mark.parametrize("seconds", [1.2, 12.04, 12.6, 31])
def test_odds_stay_in_step_with_the_frames_across_pieces(seconds):
    starts = np.arange(seconds - 0.7, 0, -1.3)
    audio = recording(seconds, [(start, vowel()) for start in starts])
    bands = measure(FRONT_END, [audio.samples])[0][:, : FRONT_END.filters]
    (odds,), frames = voice_odds([bands]), (100 * starts).astype(int)
    amid = voice_odds([bands[:70], bands, bands[5:]])[1]
    np.testing.assert_allclose(amid, odds, atol=1e-3)
    assert len(odds) == len(bands)
    assert odds[frames + 15].min() > 0 > odds[frames + 55].max()


def test_the_script_teaches_a_new_network_to_find_the_voice(speech):
    clips = clean_clips([Listed(u.path, u.speaker, u.text) for u in speech[::5]])
    plan = replace(PLAN, dilations=(1, 2), updates=60, batch_frames=2000, variety=6)
    network, unseen = trained(clips, [], plan), SceneAugmenter(mel_bank(FRONT_END), clips, 1, [], 6)
    powers, labels = zip(*(unseen.scene() for _ in range(30)), strict=True)
    odds = np.concatenate(network.encode_powers(FRONT_END, powers))[:, 0]
    wanted = np.concatenate([own[:: network.stride] for own in labels])
    assert (odds[wanted == VOICE] > 0).mean() > 0.5
    assert (odds[wanted == OTHER] > 0).mean() < 0.1
