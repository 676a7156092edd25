"""HTK and hmmdigits in turn, on the same WAV files, with the paper's recipe on one core."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.material import Material
from benchmarks.meter import HMMDIGITS, cpu_seconds, in_turn, process, table
from hmmdigits import Corpus, Recognizer
from hmmdigits.acoustic.source_scores import Scored
from hmmdigits.base.workers import Threads
from hmmdigits.features.recordings import Source, batches, open_recordings
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.vectors import vectors
from hmmdigits.htk.models import read_models
from hmmdigits.htk_tools.installing import install_programs
from hmmdigits.training.data import TrainingData
from hmmdigits.training.trainer import Trainer

_SCRIPT = Path(__file__).parents[1] / "examples/paper.sh"
_ROUNDS = 3
_HEADER = ("Work", "Corpus", "HTK, CPU s", "hmmdigits, CPU s", "Ratio", "Notes")


class Task(NamedTuple):
    """A corpus, with its word penalty and HVite's tightest beam that loses no word."""

    name: str
    penalty: float
    beam: float
    left_out: str | None = None  # The test speaker, in place of the corpus's own test set.


TASKS = (Task("fsdd", 0, 150, "george"), Task("an4", -100, 600))


def _features(front_end: FrontEnd, sources: list[Source]) -> list[np.ndarray]:
    found = []
    for batch in batches(sources):
        stretches = [s for r in open_recordings(front_end, batch) for s in r.stretches]
        found += vectors(front_end, [stretch.measures for stretch in stretches])
    return found


class Race:
    """One task. Without HTK its times are NaN."""

    def __init__(self, material: Material, data: Path, task: Task) -> None:
        self.task, self.material = task, material
        files = data / "htk/tasks" / task.name
        self.train, self.test = (
            material.as_wav(self._part(data / "corpora" / task.name, part))
            for part in ("train", "test")
        )
        self.words = [
            *("--lexicon", files / "lexicon.txt", "--questions", files / "questions.hed"),
            *("--grammar", files / "grammar.txt"),
        ]
        self.work = material.folder / f"htk-{task.name}"
        self.model = material.folder / f"{task.name}.model"
        self.has_htk = bool(_tool("HERest"))
        self.log = ""  # What the script printed with HTK's programs.

    def _part(self, corpus: Path, part: str) -> Path:
        """The manifest of the part "train" or "test"."""
        if not (speaker := self.task.left_out):
            return corpus / f"{part}.tsv"
        whole, path = Corpus.load(corpus / "manifest.tsv"), f"{corpus.name}-{part}.tsv"
        own = Corpus(u for u in whole if (u.speaker == speaker) == (part == "test"))
        own.save(self.material.folder / path)
        return self.material.folder / path

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """The first row trains both systems, and the others use their models."""
        yield from self._whole_job()
        recognizer = Recognizer.load(self.model).using(word_penalty=self.task.penalty)
        yield from self._passes(recognizer)
        yield from self._decoding(recognizer)
        yield from self._front_end(recognizer.model.front_end)

    def _row(self, work: str, theirs: float, ours: float, notes: str = "") -> tuple[Any, ...]:
        shown = (theirs, f"{theirs / ours:.3g}x") if self.has_htk else ("-", "-")
        return work, self.task.name, shown[0], ours, shown[1], notes

    def _htk(self, tool: str, *arguments: object) -> float:
        return process(_tool(tool), *arguments, folder=self.work).cpu if self.has_htk else np.nan

    def _again(self, tool: str) -> float:
        """Repeat the script's last call of a tool, which the tool printed."""
        if not self.has_htk:
            return np.nan
        return self._htk(tool, *re.findall(rf"{tool} -A (.*)", self.log)[-1].split())

    def _script(self, programs: Path, work: Path) -> tuple[float, str, str]:
        """Run examples/paper.sh. Returns its CPU time, its output, and its size and accuracy."""
        shutil.rmtree(work, ignore_errors=True)
        path = f"PATH={programs.resolve()}{os.pathsep}{os.environ['PATH']}"
        settings = [path, f"PENALTY={self.task.penalty}", f"BEAM={self.task.beam}"]
        done = process("env", *settings, _SCRIPT, self.train, self.test, *self.words[1::2], work)
        size = np.count_nonzero(read_models([work / "hmmdefs"]).hmms.mixtures.weights)
        accuracy = float(re.findall(r"Acc=([-\d.]+)", done.output)[-1])
        return done.cpu, done.output, f"{size:,} Gaussians, {accuracy:.1f}%"

    def _same_script(self, theirs: float) -> tuple[Any, ...]:
        install_programs(programs := self.material.folder / "programs")
        ours, _, summary = self._script(programs, self.material.folder / f"our-{self.task.name}")
        return self._row("The same script on `htk install`", theirs, ours, f"hmmdigits: {summary}")

    def _whole_job(self) -> Iterator[tuple[Any, ...]]:
        task, theirs, notes = self.task, np.nan, ""
        if self.has_htk:
            theirs, self.log, summary = self._script(Path(os.environ["HTK_BIN"]), self.work)
            notes = f"HTK: {summary}. "
        training = ["train", self.train, "-o", self.model, "--recipe", "paper", *self.words]
        testing = ["evaluate", "-m", self.model, self.test, "--word-penalty", task.penalty]
        lines = training, [*testing, "--no-phones", "--json"]
        runs = [[process(HMMDIGITS, *line, "--jobs", 1) for line in lines] for _ in range(_ROUNDS)]
        ours = median(trained.cpu + tested.cpu for trained, tested in runs)
        scores = json.loads(runs[-1][1].output)
        accuracy = (scores["seen"] or scores["unseen"])["word"]["accuracy"]
        size = np.count_nonzero(Recognizer.load(self.model).model.hmms.mixtures.weights)
        notes += f"hmmdigits: {size:,} Gaussians, {accuracy:.1f}%"
        yield self._row("Paper recipe, WAV to word scores", theirs, ours, notes)
        yield self._same_script(theirs)

    def _passes(self, recognizer: Recognizer) -> Iterator[tuple[Any, ...]]:
        model = recognizer.model
        corpus = Corpus.load(self.train)
        data = TrainingData(corpus, model.vocabulary, model.front_end, Threads(), None)
        trainer = Trainer(data, model, None)
        frames = trainer.gather(model.hmms).frames
        theirs, ours = in_turn(
            _ROUNDS,
            lambda: self._again("HERest"),
            lambda: cpu_seconds(lambda: trainer.reestimate(1)),
        )
        notes = f"{frames / ours / 1000:,.0f}k frames/s"
        if self.task.name == "fsdd":
            takes = [u for u in corpus if u.text == corpus[0].text]
            speed = _hmmlearn_speed(_features(model.front_end, [*takes]))
            notes += f"; hmmlearn, on one word's 12 states: {speed / 1000:,.0f}k"
        yield self._row("One Baum-Welch pass at 14 mixtures", theirs, ours, notes)

    def _decoding(self, recognizer: Recognizer) -> Iterator[tuple[Any, ...]]:
        sources = [utterance.path for utterance in Corpus.load(self.test)]
        opened = [open_recordings(recognizer.model.front_end, b) for b in batches(sources)]

        def decode() -> None:
            fresh = Recognizer.load(self.model).using(word_penalty=self.task.penalty)
            for batch in opened:
                scored = fresh.model.score(s for r in batch for s in r.stretches)
                for recording, (_, piece) in zip(batch, scored, strict=True):
                    fresh.judge.recognise(Scored(recording, [piece]))

        theirs, ours = in_turn(5, lambda: self._again("HVite"), lambda: cpu_seconds(decode))
        notes = f"HVite's beam is {self.task.beam:g}; hmmdigits has none"
        yield self._row("Decoding at 14 mixtures", theirs, ours, notes)
        if self.task.name == "fsdd":
            theirs, ours = in_turn(
                _ROUNDS,
                lambda: self._one_file(),
                lambda: process(HMMDIGITS, "decode", "-m", self.model, sources[0]).cpu,
            )
            yield self._row("Decoding one file in a new process", theirs, ours)

    def _one_file(self) -> float:
        if not self.has_htk:
            return np.nan
        first = (self.work / "test.scp").read_text().split()[0]
        options = ("-H", "hmmdefs", "-i", "one.mlf", "-w", "wdnet")
        return self._htk("HVite", *options, "tridict", "tiedlist", first)

    def _front_end(self, front_end: FrontEnd) -> Iterator[tuple[Any, ...]]:
        sources: list[Source] = [u.path for m in (self.train, self.test) for u in Corpus.load(m)]
        theirs, ours = in_turn(
            _ROUNDS,
            lambda: self._again("HCopy"),
            lambda: cpu_seconds(lambda: _features(front_end, sources)),
        )
        yield self._row("Features from WAV files", theirs, ours, f"{len(sources):,} files")
        if self.task.name == "fsdd":
            hour = self.material.recording(3600)[0].path
            theirs, ours = in_turn(
                _ROUNDS,
                lambda: self._htk("HCopy", "-C", "code.cfg", hour, "hour.mfc"),
                lambda: cpu_seconds(lambda: _features(front_end, [hour])),
            )
            yield self._row("Features from one hour-long file", theirs, ours)


def _tool(name: str) -> str | None:
    return shutil.which(name, path=os.environ.get("HTK_BIN", ""))


def _hmmlearn_speed(takes: list[np.ndarray]) -> float:
    """Frames a second in a pass of GMMHMM with 14 diagonal Gaussians a state."""
    from hmmlearn.hmm import GMMHMM

    frames, shape = np.concatenate(takes, dtype=float), (12, 14)
    model = GMMHMM(*shape, covariance_type="diag", init_params="", n_iter=1)
    model.n_features, model.startprob_ = frames.shape[1], np.eye(12)[0]
    model.transmat_ = (np.eye(12) + np.roll(np.eye(12), 1, axis=1)) / 2
    model.means_ = frames[np.random.default_rng(0).integers(len(frames), size=shape)]
    model.weights_, model.covars_ = np.full(shape, 1 / 14), np.tile(frames.var(axis=0), (*shape, 1))
    model._init = lambda *_: model._init_covar_priors()  # Leave its k-means out of the timing.
    return len(frames) / cpu_seconds(lambda: model.fit(frames, list(map(len, takes))))


def measure(material: Material) -> None:
    """Print the table."""
    if not material.data:
        print("\nThe comparison with HTK needs fsdd and an4: set $HMMDIGITS_DATA.")
        return
    races = [Race(material, material.data, t) for t in TASKS if material.only in t.name]
    table("Against HTK", _HEADER, (row for race in races for row in race.rows()))
    if not all(race.has_htk for race in races):
        print("\nHTK was not found through $HTK_BIN, so these are hmmdigits' figures alone.")
