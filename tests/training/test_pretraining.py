"""The tiny setting of scripts/pretrain, on synthetic speech."""

import logging
import re

import pytest

import hmmdigits
from hmmdigits.acoustic.pretrained import Prior
from hmmdigits.training.pretraining import stages
from scripts.pretrain import command


def test_it_learns_resumes_to_the_same_weights_and_serves_training(
    whisper_tiny, speech, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(stages, "_SAVE_EVERY", 20)
    save = stages._save

    def pretrain(*more):
        command([str(tmp_path), "--tiny", "--teacher", whisper_tiny, *more], standalone_mode=False)
        return (tmp_path / "network.prior").read_bytes()

    def interrupted(path, arrays):
        save(path, arrays)
        raise InterruptedError

    with caplog.at_level(logging.INFO, "hmmdigits"):
        whole = pretrain()
    first, _, last = map(float, re.findall(r"loss (\S+)", caplog.text))
    assert last < 0.8 * first
    next(tmp_path.glob("network-*.npz")).unlink()
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(stages, "_save", interrupted)
        pretrain()
    assert pretrain() == whole
    with pytest.raises(hmmdigits.InputError, match="began with other"):
        pretrain("--plan", '{"dimension": 16}')

    prior, known = Prior.load(tmp_path / "network.prior"), speech.speakers[:3]
    recognizer = hmmdigits.train(speech.only(known), prior=prior).using("isolated", None, 0)
    assert recognizer.model.scorer.encoder.dimension == 24
    assert hmmdigits.evaluate(recognizer, speech.without(known)).unseen.word.error_rate < 30
