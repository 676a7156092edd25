"""Make the shipped network, and the priors of it and of Whisper. See docs/pretraining.md."""

import json
import logging
import os
from dataclasses import replace
from pathlib import Path

import click

from hmmdigits.acoustic.model_file import SHIPPED
from hmmdigits.acoustic.pretrained import NETWORK_PRIOR, JoinedPrior, Prior, prior_name
from hmmdigits.base.workers import open_workers
from hmmdigits.cli.main import run
from hmmdigits.corpus.synthetic import synthesise
from hmmdigits.features.joined import JoinedEncoder
from hmmdigits.features.whisper_encoder import WhisperEncoder
from hmmdigits.training.pretraining.distillation import Plan
from hmmdigits.training.pretraining.stages import Listed, Pretraining, excerpts
from scripts import pretraining_corpora as corpora
from scripts.calibrate import calibrated

TEACHER = "openai/whisper-base"
WHISPERS = (TEACHER, "openai/whisper-tiny")  # These get priors.
TINY = Plan(32, 16, 48, (1, 2), 24, 60, 1500, 2e-2, variety=6, parts=2, prior_frames=6000)
FOLDER = click.Path(file_okay=False, path_type=Path)


def synthetic(folder: Path) -> list[Listed]:
    """Synthetic English digits as words, and Hindi ones as other speech."""
    words, talk = (synthesise(folder / code, code, voices=4, takes=2) for code in ("en", "hi"))
    listed = [Listed(u.path, u.speaker, u.text) for u in words]
    return listed + [Listed(u.path, u.speaker) for u in talk[::3]]


@click.command()
@click.argument("work", type=FOLDER)
@click.option("--checkouts", type=FOLDER, help="The folder that holds the corpora's repositories.")
@click.option("--asterisk", type=FOLDER, default="/usr/share/asterisk", show_default=True)
@click.option("--teacher", default=TEACHER, show_default=True)
@click.option("--plan", "changes", default="{}", help='As in \'{"width": 256, "updates": 500}\'.')
@click.option("--tiny", is_flag=True, help="A few seconds' run on synthetic speech, into WORK.")
@click.option("-o", "--output", type=FOLDER, default=SHIPPED, help="[default: hmmdigits/models]")
def command(
    work: Path,
    checkouts: Path | None,
    asterisk: Path,
    teacher: str,
    changes: str,
    tiny: bool,
    output: Path,
) -> None:
    """Pretrain, keeping each stage in the folder WORK. Run it again to go on after a stop."""
    work.mkdir(parents=True, exist_ok=True)
    logging.getLogger("hmmdigits").setLevel(logging.INFO)
    plan = replace(TINY if tiny else Plan(), **json.loads(changes))
    if tiny:
        listed, noises, output = synthetic(work), [], work
    elif checkouts and (data := os.environ.get("HMMDIGITS_DATA")):
        listed = corpora.speech(checkouts, Path(data), asterisk)
        noises = corpora.noises(checkouts, asterisk)
    else:
        raise click.UsageError("Give --checkouts and set $HMMDIGITS_DATA; see docs/pretraining.md.")
    with open_workers() as workers:
        stages = Pretraining(listed, noises, WhisperEncoder.of(teacher), plan, work, workers)
        network = stages.prior(stages.network())

    def finished(prior: Prior, name: str) -> None:
        if not tiny:
            prior = calibrated(prior, listed, noises, checkouts, Path(data))
        prior.save(output / name)

    network = network if tiny else replace(network, music=excerpts(corpora.music(asterisk)))
    finished(network, NETWORK_PRIOR)
    for whisper in map(WhisperEncoder.of, () if tiny else WHISPERS):
        prior = stages.prior(JoinedEncoder(whisper, network.encoder))
        finished(JoinedPrior.of(prior, whisper, network), prior_name(whisper))


if __name__ == "__main__":
    run(command)
