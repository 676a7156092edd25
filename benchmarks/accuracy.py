"""Errors on unseen speakers under harder conditions: `python -m benchmarks.accuracy --help`."""

import json
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import click
import numpy as np

from hmmdigits import Corpus, Recognizer, Utterance, evaluate, train
from hmmdigits.audio.noise import Noise
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio, resample
from hmmdigits.cli.main import run
from hmmdigits.features.remembered import remembering
from hmmdigits.scoring.roc import equal_error_rate
from hmmdigits.workflows.evaluate import Evaluation, Scores

RATE = 16_000


def copied_at(corpus: Corpus, rate: int, folder: Path) -> Corpus:
    """Write each utterance to `folder` as a numbered 16-bit WAV file at `rate`."""
    copies = [Utterance(folder / f"{n}.wav", u.speaker, u.words) for n, u in enumerate(corpus)]
    for copy, utterance in zip(copies, corpus, strict=True):
        write_wav(copy.path, resample(utterance.read(), rate))
    return Corpus(copies)


def joined(corpus: Corpus, pause: float, folder: Path) -> Corpus:
    """Each speaker's clips in a random order, four to a file, `pause` seconds apart."""
    rng, strings = np.random.default_rng(0), []
    for speaker in corpus.speakers:
        own = corpus.only([speaker])
        order = rng.permutation(len(own)).tolist()
        for at in range(0, len(own), 4):
            clips = [own[n] for n in order[at : at + 4]]
            parts = [resample(clip.read(), RATE).samples for clip in clips]
            samples = np.concatenate([np.pad(part, (0, int(pause * RATE))) for part in parts])
            write_wav(path := folder / f"{len(strings)}.wav", Audio(samples, RATE))
            strings.append(Utterance(path, speaker, tuple(w for c in clips for w in c.words)))
    return Corpus(strings)


def wordless(noise: Path) -> dict[str, list[Audio]]:
    """One-second sounds that hold no word."""
    rng, times = np.random.default_rng(0), np.arange(RATE) / RATE
    clips = [resample(clip, RATE).samples for clip in Noise.load(noise).clips]
    after = np.maximum(times - 0.3, 0)
    sounds = {
        "noise": [c[n : n + RATE] for c in clips for n in range(0, len(c) - RATE + 1, RATE)],
        "tones": [np.sin(2 * np.pi * f * times) for f in (0, *np.geomspace(100, 3500, 12))],
        "knocks": [
            (np.sin(2 * np.pi * f * after) + rough * rng.standard_normal(RATE) * (after > 0))
            * np.exp(-after / decay)
            for f in (90, 200, 500, 1200)
            for decay in (0.005, 0.02, 0.06)
            for rough in (0, 1)
        ],
    }
    return {name: [Audio.from_array(0.3 * s, RATE) for s in own] for name, own in sounds.items()}


def confidences(recognizer: Recognizer, corpus: Corpus) -> list[float]:
    results = recognizer.using("isolated", min_confidence=0).decode_all(corpus)
    return [result.confidence for result in results]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("corpus", type=Path)
@click.option("--folds", default=5, show_default=True)
@click.option("--recipe", default="default", show_default=True)
@click.option("--grammar", default="isolated", show_default=True, help="For the plain rows.")
@click.option("--noise", type=Path, help="A folder of noise: adds the noisy and wordless rows.")
@click.option("--adapt", is_flag=True, help="Add the row for unsupervised adaptation.")
@click.option("--unknown", metavar="A,B", help="Only this: train without these words.")
@click.option("--jobs", type=int)
def command(
    corpus: Path,
    folds: int,
    recipe: str,
    grammar: str,
    noise: Path | None,
    adapt: bool,
    unknown: str | None,
    jobs: int | None,
) -> None:
    """Train as `crossval` does, and test each fold's model in several ways. Prints JSON."""
    trials, passed, sure = defaultdict(list), defaultdict(list), defaultdict(list)
    hidden = unknown.split(",") if unknown else []
    whole = Corpus.load(corpus)
    click.get_current_context().with_resource(remembering(whole))
    for known, new in whole.folds(folds):
        default = train(Corpus(u for u in known if u.text not in hidden), recipe, jobs=jobs)
        if hidden:
            for strange in (False, True):
                group = Corpus(u for u in new if (u.text in hidden) == strange)
                sure[strange] += confidences(default, group)
            continue

        def test(name: str, recognizer: Recognizer, tested: Corpus = new, **options) -> None:
            trials[name] += evaluate(recognizer, tested, phones=False, jobs=jobs, **options).trials

        plain = default.using(grammar, min_confidence=0)
        test("plain", plain)
        test("any number of words", free := default.using(min_confidence=0))
        test("all defaults", default)
        with tempfile.TemporaryDirectory() as folder:
            test("at 8 kHz", plain, copied_at(new, 8000, Path(folder)))
            for pause in (0.0, 0.4) if grammar == "isolated" else ():
                strings = joined(new, pause, Path(folder))
                test(f"strings, {pause} s apart", free, strings)
                test(f"all defaults, on strings {pause} s apart", default, strings)
        for snr in (20, 10, 5) if noise else ():
            test(f"noise at {snr} dB", plain, noise=noise, snr=snr)
        for name, sounds in wordless(noise).items() if noise else ():
            passed[name] += [not result.words for result in default.decode_all(sounds, jobs)]
        if adapt:
            test("adapted", plain, adapt=True)

    figures: dict[str, object] = {}
    for name, own in trials.items():
        scores = Scores.of(own)
        figures[name] = [round(x, 2) for x in (scores.word.error_rate, *(scores.interval or ()))]
        if name.startswith("all defaults"):
            figures[f"{name}: outcomes"] = asdict(scores.outcomes)
    if own := trials.get("all defaults"):
        figures["calibration error"] = round(Evaluation(own, []).calibration.error, 3)
    figures |= {f"no words from {k}": round(100 * np.mean(v), 1) for k, v in passed.items()}
    if hidden:
        figures["equal error rate"] = round(100 * equal_error_rate(sure[False], sure[True]), 2)
    click.echo(json.dumps(figures))


if __name__ == "__main__":
    run(command)
