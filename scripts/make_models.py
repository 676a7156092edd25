"""Train the shipped English models: `python -m scripts.make_models --help`.

hmmdigits/models/MODELS.md says how they are made, and from which speech.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import click
import numpy as np

from hmmdigits import Utterance
from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.model_file import SHIPPED, load_model, save_model
from hmmdigits.acoustic.pretrained import network_prior
from hmmdigits.augment.augmenter import Clip
from hmmdigits.cli.main import run
from hmmdigits.features.encoder import BandEncoder
from hmmdigits.features.recordings import batches, open_recordings
from hmmdigits.features.whisper_encoder import WhisperEncoder
from hmmdigits.training.pretraining.stages import noise_powers
from scripts import pretraining_corpora
from scripts.english import aligning, confidence, material, models, recorded
from scripts.trials import CalibrationTrial

WHISPER = "openai/whisper-base"
# Updates, and their highest rate. The last are with the held-out speakers too. They are few, so
# that the calibration still fits.
TRAINING, LAST_TRAINING, HEAD_UPDATES = (600, 1e-3), (100, 4e-4), 250
TRIALS = 3000  # For a calibration. Whisper is slow, so `en-neural` hears half of them.
CREDIT = (
    "Trained on the Free Spoken Digit Dataset, AN4 (Copyright 1991-2005 Carnegie Mellon "
    "University), Speech Commands, speechocean762, Asterisk's prompts and synthetic speech "
    "(Kokoro). MODELS.md credits them. This model is licensed CC BY-SA 4.0."
)
FOLDER = click.Path(file_okay=False, path_type=Path)


def credited(model: Model, speech: Sequence[Utterance]) -> Model:
    """With the record of all that it learned from, so that `evaluate` knows those speakers."""
    opened = (own for batch in batches(speech) for own in open_recordings(model.front_end, batch))
    seconds, marks = zip(*((own.seconds, own.fingerprint) for own in opened), strict=True)
    provenance = replace(
        model.provenance,
        recipe="scripts/make_models.py",
        speakers=tuple(sorted({utterance.speaker for utterance in speech})),
        recordings=len(speech),
        seconds=sum(seconds),
        notes=(CREDIT,),
        fingerprints=np.array(sorted(set(marks) - {0}), np.int64),
    )
    return replace(model, provenance=provenance)


def kept(path: Path, make: Callable[[], Model]) -> Model:
    """A model from an earlier run, or else a new one."""
    if not path.exists():
        save_model(path, make())
    return load_model(path)


class Work:
    """The stages. Each model that they make waits in the work folder, so a new run goes on."""

    def __init__(self, folders: material.Folders) -> None:
        self._folders, self._home = folders, folders.work
        self._speech, self._held_out = material.english(folders)
        self._noises = pretraining_corpora.noises(folders.checkouts, folders.asterisk)
        lexicon = recorded.sentence_lexicon(folders.checkouts, folders.data)
        make = partial(aligning.trained_aligner, self._speech, lexicon)
        self._aligner = kept(self._home / "aligner.model", make)

    @cached_property
    def _stretches(self) -> tuple[list[aligning.AlignedStretch], ...]:
        return tuple(
            list(aligning.aligned(self._aligner, own)) for own in (self._speech, self._held_out)
        )

    @cached_property
    def _trials(self) -> list[CalibrationTrial]:
        return confidence.held_out_trials(
            self._held_out, self._folders.checkouts, self._noises, TRIALS
        )

    def _material(self, encoder: BandEncoder) -> tuple[Model, list[Clip], list[np.ndarray]]:
        bank = encoder.bank(self._aligner.front_end)
        clips = models.clips_in(self._aligner, bank, self._stretches[0])
        return models.english(self._aligner), clips, noise_powers(bank, self._noises)

    def _networks(self) -> tuple[Model, Model]:
        """The network without the held-out speakers, and with them."""
        first, last = self._home / "first.model", self._home / "last.model"
        if not last.exists():
            network = network_prior().encoder
            model, clips, noises = self._material(network)
            training = models.NetworkTraining(model, network, clips, noises)
            save_model(first, training.trained(clips, *TRAINING))
            more = models.clips_in(self._aligner, network.bank(model.front_end), self._stretches[1])
            save_model(last, training.trained(clips + 2 * more, *LAST_TRAINING))
        return load_model(first), load_model(last)

    def _head(self) -> Model:
        whisper = WhisperEncoder.of(WHISPER)
        model, clips, noises = self._material(whisper)
        return models.with_head(model, whisper, clips, noises, HEAD_UPDATES)

    def finished(self, name: str) -> Model:
        """With its calibration and credits."""
        (first, last), tried = self._networks(), self._trials
        if name == "en-neural":
            head, tried = kept(self._home / "head.model", self._head), tried[::2]
            first, last = models.joined(head, first), models.joined(head, last)
        calibration = confidence.with_confidence(first, tried).calibration
        return credited(replace(last, calibration=calibration), [*self._speech, *self._held_out])


@click.command()
@click.argument("work", type=FOLDER)
@click.argument("names", nargs=-1, type=click.Choice(["en", "en-neural"]))
@click.option("--data", type=FOLDER, required=True, envvar="HMMDIGITS_DATA")
@click.option("--checkouts", type=FOLDER, required=True, help="As for scripts/pretrain.")
@click.option("-o", "--output", type=FOLDER, default=SHIPPED, help="[default: hmmdigits/models]")
def command(work: Path, names: tuple[str, ...], data: Path, checkouts: Path, output: Path) -> None:
    """Train the models NAMES, or both. Each stage is kept in the folder WORK."""
    logging.getLogger("hmmdigits").setLevel(logging.INFO)
    stages = Work(material.Folders(data, checkouts, work))
    for name in names or ("en", "en-neural"):
        save_model(output / f"{name}.model", stages.finished(name))


if __name__ == "__main__":
    run(command)
