import numpy as np
import pytest

from hmmdigits.audio.sound import Audio, resample
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Cutter, cut_all
from hmmdigits.training.recipe import load_recipe


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize(("recipe", "count"), [("gaussian", 3), ("paper", 1)])
def test_stretches_do_not_depend_on_the_pieces(speech, recipe, count, rate):
    front_end, rng = load_recipe(recipe).front_end, np.random.default_rng(0)
    samples = np.concatenate([np.pad(u.read().samples, (0, 24_000)) for u in speech[:9:3]])
    audio = resample(Audio(samples, 16_000), rate)
    (whole,) = cut_all(front_end, [audio])
    assert len(whole) == count
    for cuts in (0, 7, 500):
        cutter, found = Cutter(front_end, rate), []
        for piece in np.split(audio.samples, np.sort(rng.integers(0, len(audio.samples), cuts))):
            found += cutter.feed(piece)
            cutter.pending()
        for own, expected in zip(found + cutter.finish(), whole, strict=True):
            assert (own.first, len(own)) == (expected.first, len(expected))
            assert np.array_equal(own.samples, expected.samples)
            np.testing.assert_allclose(own.measures, expected.measures, rtol=1e-4, atol=1e-3)


def test_a_brief_recording_that_starts_in_its_word_is_kept_whole():
    front_end = FrontEnd(rate=8000, sturdy=True, power=True)
    fading = np.random.default_rng(0).standard_normal(3840) * np.repeat([1, 0.01], [3000, 840])
    ((stretch,),) = cut_all(front_end, [Audio.from_array(0.1 * fading, 8000)])
    assert (stretch.first, len(stretch)) == (0, front_end.frames_in(3840))
