"""The audio and the models that the sections share. Each is made when first needed."""

import os
from dataclasses import replace
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np

from hmmdigits import Corpus, Recognizer, Utterance, evaluate, train
from hmmdigits.audio.read import probe, write_wav
from hmmdigits.audio.sound import Audio
from hmmdigits.corpus.synthetic import synthesise


class Material:
    """Files in `folder`. The digits are fsdd's if $HMMDIGITS_DATA is set, and else synthetic."""

    def __init__(self, folder: Path, only: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.only = folder, only
        data = os.environ.get("HMMDIGITS_DATA")
        self.data = Path(data).resolve() if data else None
        self.source = "the Free Spoken Digit Dataset (fsdd)" if data else "synthetic speech"

    @cached_property
    def digits(self) -> Corpus:
        """3,000 isolated English digits at 8 kHz, by six speakers, in a fixed random order."""
        if self.data:
            corpus = Corpus.load(self.data / "corpora/fsdd/manifest.tsv")
        elif (self.folder / "synthetic/manifest.tsv").exists():
            corpus = Corpus.load(self.folder / "synthetic")
        else:
            corpus = synthesise(self.folder / "synthetic", "en", 6, 50, rate=8000, channels=1)
        return Corpus(corpus[n] for n in np.random.default_rng(0).permutation(len(corpus)).tolist())

    def manifest(self, times: float) -> Path:
        """A corpus of so many times the digits. Each repeat has its own link to their folder."""
        path = self.folder / f"digits-{times:g}.tsv"
        if not path.exists():
            home = Path(os.path.commonpath([u.path for u in self.digits]))
            rows = [f"{u.path.relative_to(home)}\t{u.speaker}\t{u.text}\n" for u in self.digits]
            lines: list[str] = []
            for copy in range(int(np.ceil(times))):
                if not (link := self.folder / f"copy{copy}").exists():
                    link.symlink_to(home)
                lines += (f"{link.name}/{row}" for row in rows)
            kept = "".join(lines[: round(times * len(rows))])
            path.write_text(f"path\tspeaker\ttext\n{kept}", encoding="utf-8")
        return path

    def model(self, recipe: str) -> Path:
        """A model of the digits."""
        path = self.folder / f"{recipe}.model"
        if not path.exists():
            train(self.digits, recipe).save(path)
        return path

    def recording(self, seconds: int, pace: float = 0.6) -> Corpus:
        """The digits in one file, a word every `pace` seconds, in faint noise: each word's span."""
        path, rate = self.folder / f"long-{seconds}-{pace:g}.wav", 8000
        if not path.with_suffix(".tsv").exists():
            fitting = cycle(u for u in self.digits if probe(u.path).seconds <= pace)
            samples = np.random.default_rng(0).standard_normal(seconds * rate, np.float32) * 2e-4
            spans, step = [], round(pace * rate)
            for at, clip in zip(range(0, len(samples) - step + 1, step), fitting, strict=False):
                said = clip.read().samples
                samples[at : at + len(said)] += said
                spans.append(Utterance(path, "all", clip.words, at / rate, (at + len(said)) / rate))
            write_wav(path, Audio(samples, rate))
            Corpus(spans).save(path.with_suffix(".tsv"))
        return Corpus.load(path.with_suffix(".tsv"))

    def as_wav(self, manifest: Path) -> Path:
        """A corpus as 16-bit WAV files, which HTK can read."""
        corpus, folder = (
            Corpus.load(manifest),
            self.folder / f"{manifest.parent.name}-{manifest.stem}",
        )
        if all(utterance.path.suffix == ".wav" for utterance in corpus):
            return manifest
        if not (folder / "manifest.tsv").exists():
            folder.mkdir(exist_ok=True)
            copies = Corpus(replace(u, path=folder / f"{u.path.stem}.wav") for u in corpus)
            for original, copy in zip(corpus, copies, strict=True):
                write_wav(copy.path, original.read())
            copies.save(folder / "manifest.tsv")
        return folder / "manifest.tsv"

    def warm_up(self) -> None:
        """Compile the kernels, if they are not yet, so that no measurement pays for that."""
        use_every_kernel(self.digits[:200])


def use_every_kernel(corpus: Corpus) -> None:
    """A small job that runs each compiled loop of training and decoding with Gaussians."""
    recognizer: Recognizer = train(corpus, "paper", jobs=1)
    evaluate(recognizer, corpus[:10], jobs=1)
    samples = np.concatenate([utterance.read().samples for utterance in corpus])
    recognizer.decode(np.resize(samples, 200 * 8000), rate=8000)
