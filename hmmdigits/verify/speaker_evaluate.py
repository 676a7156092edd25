"""Error rates of speaker verification on a corpus."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from hmmdigits.base.errors import InputError, require
from hmmdigits.base.files import StrPath
from hmmdigits.base.progress import Progress, counted, part
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.scoring.roc import accept_rate_at, equal_error_rate
from hmmdigits.verify.background import DEFAULT_FALSE_ACCEPTS, shipped_background
from hmmdigits.verify.comparison import PEERS, Trials, against_peers, likest_first
from hmmdigits.verify.frames import IN_CONTEXT
from hmmdigits.verify.speech import Speech, read_speech
from hmmdigits.verify.svm import Machines, PaperMethod, paper_methods, read_mfccs, resized
from hmmdigits.verify.trials import EnrolmentSplit
from hmmdigits.verify.voice import Voice


@dataclass(frozen=True, eq=False)
class SpeakerEvaluation:
    """One method's scores. Rates are in per cent; times are the CPU's, without reading audio."""

    method: str
    dimension: int
    genuine: np.ndarray
    impostor: np.ndarray
    seconds: float  # To enrol everyone and score every trial.
    verify_seconds: float  # The scoring alone.
    speakers: tuple[str, ...]
    left_out: tuple[str, ...]

    @property
    def eer(self) -> float:
        """The equal error rate."""
        return 100 * equal_error_rate(self.genuine, self.impostor)

    @property
    def gar_at_far_1(self) -> float:
        """The genuine accept rate at 1% false accepts."""
        return 100 * accept_rate_at(self.genuine, self.impostor, 0.01)

    def as_dict(self) -> dict[str, Any]:
        """As `speakers evaluate --json` prints it."""
        names = ("method", "dimension", "eer", "gar_at_far_1", "seconds", "verify_seconds")
        trials = {"genuine_trials": self.genuine.size, "impostor_trials": self.impostor.size}
        return {name: getattr(self, name) for name in (*names, "speakers", "left_out")} | trials


# Given who is enrolled together: the dimension, and what gives their (trials, people) scores.
_Enrolled = tuple[int, Callable[[], np.ndarray]]


_ENROLLING = 0.3  # Of the progress bar.


class _Bench:
    """One set of trials, with features that all methods share."""

    def __init__(self, corpus: Corpus | StrPath, enrol: int, digits: int, strangers: bool) -> None:
        corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
        self._split = EnrolmentSplit.of(corpus, enrol, digits, 4 if strangers else 2)
        self._trials, self._owners = self._split.joined(digits)
        self._strangers = strangers
        self._squares: dict[int, np.ndarray] = {}

    @cached_property
    def _mfccs(self) -> list[np.ndarray]:
        known: list[Utterance] = [u for own in self._split.enrolment for u in own]
        bands = [voice.band for voice in self._split.voices()]
        return read_mfccs(median_low(bands).rate, known + self._split.tested)

    def default(self, progress: Progress | None = None) -> SpeakerEvaluation:
        people, reading = len(self._split.speakers), part(progress, 0, _ENROLLING)
        voices = list(counted(self._split.voices(), people, reading, "reading"))
        part(progress)(_ENROLLING, "trying the rest")
        tested = read_speech(self._split.tested)
        joined = [Speech.joined([tested[n] for n in rows]) for rows in self._trials]
        trials = Trials(shipped_background(), joined)
        heard = np.array([(Voice(own) if own.band else voices[0]).spectrum() for own in joined])

        def enrol(group: np.ndarray) -> _Enrolled:
            spectra = np.array([voices[n].spectrum() for n in group])

            def score() -> np.ndarray:
                alone = np.column_stack(
                    [trials.margins(voices[n], DEFAULT_FALSE_ACCEPTS) for n in group]
                )
                columns, order = [], likest_first(heard, spectra)
                for n in range(len(group)):
                    peers = order[order != n].reshape(len(order), -1)[:, :PEERS]
                    columns.append(against_peers(alone[:, n], np.take_along_axis(alone, peers, 1)))
                return np.column_stack(columns)

            return sum(map(len, IN_CONTEXT.orders)), score

        return self._run("default", enrol)

    def paper(self, method: PaperMethod) -> SpeakerEvaluation:
        for module in ("svm", "decomposition"):  # Before the clock starts.
            require(f"sklearn.{module}", "study")
        if method.size not in self._squares:
            self._squares[method.size] = resized(self._mfccs, method.size)
        people, takes = len(self._split.speakers), len(self._split.enrolment[0])
        known, tested = np.split(self._squares[method.size], [people * takes])

        def enrol(group: np.ndarray) -> _Enrolled:
            rows = np.concatenate(known.reshape(people, takes, -1)[group])
            machines = Machines(method, rows, np.repeat(range(len(group)), takes))
            return machines.dimension, lambda: machines.scores(tested)[self._trials].mean(axis=1)

        return self._run(method.name, enrol)

    def _run(self, name: str, enrol: Callable[[np.ndarray], _Enrolled]) -> SpeakerEvaluation:
        everyone = np.arange(len(self._split.speakers))
        genuine, impostor, scoring, began = [], [], 0.0, time.process_time()
        for group in (everyone[::2], everyone[1::2]) if self._strangers else (everyone,):
            dimension, score = enrol(group)
            enrolled = time.process_time()
            scores = score()
            scoring += time.process_time() - enrolled
            own = self._owners[:, None] == group
            genuine.append(scores[own])
            impostor.append(scores[~own.any(axis=1) if self._strangers else ~own].ravel())
        return SpeakerEvaluation(
            name, dimension, np.concatenate(genuine), np.concatenate(impostor),
            time.process_time() - began, scoring, self._split.speakers, self._split.left_out,
        )  # fmt: skip


def evaluate_speakers(
    corpus: Corpus | StrPath,
    method: str = "default",
    *,
    enrol: int = 20,
    digits: int = 1,
    strangers: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> SpeakerEvaluation:
    """Try every other recording against every speaker. Takes `speakers evaluate`'s options."""
    if method == "default":
        _refuse(options)
        return _Bench(corpus, enrol, digits, strangers).default(progress)
    paper = PaperMethod(method, **options)
    unused = {"svm": ("components", "kernel"), "pca": ("kernel",)}.get(method, ())
    _refuse([name for name in options if name in unused])
    part(progress)(0, paper.name)
    return _Bench(corpus, enrol, digits, strangers).paper(paper)


def compare_methods(
    corpus: Corpus | StrPath,
    *,
    enrol: int = 20,
    digits: int = 1,
    strangers: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> list[SpeakerEvaluation]:
    """The default method and then every cell of the paper's tables, on the same trials."""
    _refuse(options)
    bench, methods = _Bench(corpus, enrol, digits, strangers), paper_methods()
    results = [bench.default()]
    for method in methods:
        part(progress)(len(results) / (len(methods) + 1), method.name)
        results.append(bench.paper(method))
    return results


def _refuse(options: Sequence[str] | dict[str, Any]) -> None:
    if options:
        raise InputError(f"this method has no --{next(iter(options))}.", "Try --method kpca.")
