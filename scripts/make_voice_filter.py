"""Train the network with which `segment` tells words from other sounds. See docs/preparing.md."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from hmmdigits.audio.read import read_audio
from hmmdigits.augment.augmenter import Clip, Example
from hmmdigits.augment.scenes import UNSURE, SceneAugmenter
from hmmdigits.base import archive
from hmmdigits.cli.main import run
from hmmdigits.features.tdnn import RowLayout, Tdnn, mel_bank
from hmmdigits.features.voice_filter import FRONT_END, KIND, PATH, VERSION
from hmmdigits.training.descent import Descent, Loss, gradients, rounded
from hmmdigits.training.pretraining.distillation import Plan, untrained
from hmmdigits.training.pretraining.passages import Saying, passages
from hmmdigits.training.pretraining.stages import Listed, noise_powers
from scripts import pretraining_corpora as corpora

# It looks 0.8 s each way, and judges an hour of audio in about a second.
PLAN = Plan(64, 40, 96, (1, 2, 4, 8, 12), 1, 2000, 6000, rate=5e-3, variety=500)
RECORDINGS = 6000  # Enough to hold nearly every voice of the corpora.
CLEAN = 3e-3  # A clip must fall 25 dB under its peak, or its own noise would be labelled a voice.
DECAY = 0.1  # Of the weights, for each unit of the rate; as in pretraining.
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def clean_clips(listed: Sequence[Listed]) -> list[Clip]:
    clips = []
    for own in random.Random(0).sample(listed, min(RECORDINGS, len(listed))):
        for _, powers, *edges in passages(FRONT_END, [Saying(read_audio(own.path), *own[1:])]):
            if powers.sum(axis=1).min() < CLEAN:
                clips.append(Clip(powers, np.zeros(len(powers), int), own.speaker, *edges))
    return clips


def cross_entropy(batch: Sequence[Example]) -> Loss[float]:
    """Of the rows whose middle frames are surely a voice, or surely not."""
    labels = np.concatenate([example.labels for example in batch])

    def loss(odds: np.ndarray, layout: RowLayout) -> tuple[float, np.ndarray]:
        wanted = labels[layout.around(np.array([1]))].astype(np.float32)
        weights = (wanted != UNSURE) / np.float32(len(odds))
        softplus = np.logaddexp(0, odds)
        value = (weights * (softplus - wanted * odds)).sum()
        return float(value), weights * (np.exp(odds - softplus) - wanted)

    return loss


def trained(clips: Sequence[Clip], noises: Sequence[np.ndarray], plan: Plan = PLAN) -> Tdnn:
    augmenter = SceneAugmenter(mel_bank(FRONT_END), clips, 0, noises, plan.variety)
    network = untrained(FRONT_END, plan)
    descent, losses = Descent.start(network.layers, muon=True), []
    network = replace(network, layers=descent.layers)
    for done in range(plan.updates):
        batch: list[Example] = []
        while sum(len(example.labels) for example in batch) < plan.batch_frames:
            batch.append(augmenter.scene())
        powers = [example.powers for example in batch]
        value, slopes = gradients(network, FRONT_END, powers, cross_entropy(batch))
        descent.update(slopes, plan.rate * (1 - done / plan.updates), DECAY)
        losses.append(value)
        if len(losses) % 100 == 0:
            click.echo(f"Update {len(losses)} of {plan.updates}: loss {np.mean(losses[-100:]):.4f}")
    return rounded(network)


@click.command()
@click.option("--checkouts", type=FOLDER, required=True, help="As for scripts/pretrain.")
@click.option("--asterisk", type=FOLDER, default="/usr/share/asterisk", show_default=True)
@click.option("-o", "--output", type=Path, default=PATH, help="[default: in hmmdigits/models]")
def command(checkouts: Path, asterisk: Path, output: Path) -> None:
    """Train on the speech and the noises of pretraining."""
    if not (data := os.environ.get("HMMDIGITS_DATA")):
        raise click.UsageError("Set $HMMDIGITS_DATA; see docs/pretraining.md.")
    clips = clean_clips([r for r in corpora.speech(checkouts, Path(data), asterisk) if r.weight])
    noises = noise_powers(mel_bank(FRONT_END), corpora.noises(checkouts, asterisk))
    archive.save(output, KIND, VERSION, trained(clips, noises))


if __name__ == "__main__":
    run(command)
