"""Scores for seen and unseen speakers, of one model or by cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from hmmdigits.acoustic.hmms import SILENCE
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.acoustic.source_scores import Scored, score_sources
from hmmdigits.audio.noise import Noise
from hmmdigits.base import jit
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import some, warn_of
from hmmdigits.base.progress import Progress, counted
from hmmdigits.base.workers import Workers, open_workers
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import UNKNOWN_SPEAKER, Utterance
from hmmdigits.features.recordings import Source, batches
from hmmdigits.recognizer.recognizer import Recognizer
from hmmdigits.scoring.alignment import Pair, align
from hmmdigits.scoring.counts import Counts, confusions
from hmmdigits.scoring.intervals import error_interval
from hmmdigits.scoring.reliability import Reliability, reliability
from hmmdigits.search.phone_loop import PhoneLoop
from hmmdigits.search.results import Result


@dataclass(frozen=True, slots=True)
class Trial:
    """What became of one recording."""

    utterance: Utterance
    seen: bool  # Whether the model was trained on its speaker.
    result: Result
    pairs: list[Pair]  # (said, heard) words; None for a deletion or an insertion.
    word: Counts
    phone: Counts | None
    error: InputError | None = None  # Why it could not be read; its words count as deleted.
    fingerprint: int = 0
    guessed_right: bool = False  # Whether the best guesses, doubtful or not, are the words said.

    @property
    def outcome(self) -> str:
        """A field of `Outcomes`. For a recording with no words, giving none is right."""
        if self.result.status != "ok":
            return "flagged" if self.word.total or self.result.words else "right"
        return "silently_wrong" if self.word.errors else "right"


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Sentences, by what a program that acts on `ok` would meet."""

    right: int = 0
    flagged: int = 0
    silently_wrong: int = 0

    @property
    def total(self) -> int:
        return self.right + self.flagged + self.silently_wrong


@dataclass(frozen=True, slots=True)
class Scores:
    """The counts of a group of recordings."""

    sentence: Counts
    word: Counts
    phone: Counts | None
    speakers: tuple[str, ...]
    interval: tuple[float, float] | None  # 95% for the word error, by resampling the speakers.
    outcomes: Outcomes

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Scores":
        words: dict[str, Counts] = defaultdict(Counts)
        for trial in trials:
            words[trial.utterance.speaker] += trial.word
        phones = [trial.phone for trial in trials if trial.phone is not None]
        speakers = tuple(sorted(words))
        voices = [words[name] for name in speakers if words[name].total]
        return cls(
            Counts.of_sentences(trial.word for trial in trials),
            sum(words.values(), Counts()),
            sum(phones, Counts()) if phones else None,
            speakers,
            error_interval(voices) if len(voices) > 1 else None,
            Outcomes(**Counter(trial.outcome for trial in trials)),
        )

    def as_dict(self) -> dict[str, Any]:
        counts = {"word": self.word.as_dict(), "phone": self.phone and self.phone.as_dict()}
        return counts | {"outcomes": asdict(self.outcomes)}


class Conditions(NamedTuple):
    """How a test was run, beyond what its recognisers hold."""

    noise: str | None = None  # The name of the file or folder of noise that was added.
    snr_db: float | None = None
    adapt: bool = False


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every trial, and its totals. `recognizers` has the one model tested, or one a fold."""

    trials: list[Trial]
    recognizers: list[Recognizer]
    conditions: Conditions = field(default_factory=Conditions)

    def _group(self, seen: bool) -> Scores | None:
        trials = [trial for trial in self.trials if trial.seen == seen]
        return Scores.of(trials) if trials else None

    @cached_property
    def seen(self) -> Scores | None:
        """For the model's training speakers; None if none was tested."""
        return self._group(True)

    @cached_property
    def unseen(self) -> Scores | None:
        """For everyone else; None if there was nobody."""
        return self._group(False)

    @cached_property
    def speakers(self) -> dict[str, Scores]:
        groups = defaultdict(list)
        for trial in self.trials:
            groups[trial.utterance.speaker].append(trial)
        return {name: Scores.of(groups[name]) for name in sorted(groups)}

    @property
    def confusions(self) -> Counter[Pair]:
        """How often each word was heard as each."""
        return confusions(trial.pairs for trial in self.trials)

    @cached_property
    def calibration(self) -> Reliability:
        """How often results of each confidence are right, among those that have words."""
        worded = [trial for trial in self.trials if trial.result.words]
        return reliability([t.result.confidence for t in worded], [t.guessed_right for t in worded])

    def as_dict(self) -> dict[str, Any]:
        """As `evaluate --json` prints it."""
        return {
            "seen": self.seen and self.seen.as_dict(),
            "unseen": self.unseen and self.unseen.as_dict(),
            "speakers": {name: scores.as_dict() for name, scores in self.speakers.items()},
        }


@dataclass(frozen=True, slots=True)
class Noisy:
    """Noise to mix into the recordings under test."""

    noise: Noise
    snr_db: float

    def source(self, utterance: Utterance) -> Source:
        """The recording with noise that depends only on its speaker and its file's name."""
        key = f"{utterance.speaker}/{utterance.path.stem}/{utterance.start or 0}"
        try:
            audio = utterance.read()
        except InputError:
            return utterance  # The decoder meets the same error, and reports it.
        return self.noise.add(audio, self.snr_db, key)


def _phone_counts(
    recognizer: Recognizer, loop: PhoneLoop, words: Sequence[str], pieces: Iterable[Piece]
) -> Counts | None:
    """The free loop against the forced pronunciation; None if the model cannot say the words."""
    lexicon = recognizer.model.vocabulary.lexicon
    if not all(word in lexicon for word in words):
        return None
    path = recognizer.judge.decoder.align(words, pieces)[0]
    chosen = [w.entry.pronunciation for w in path.words] if path else [lexicon[w][0] for w in words]
    said = [phone for entry in chosen for phone in entry.phones if phone != SILENCE]
    return Counts.of(align(said, loop.phones(pieces)))


def _seen_speakers(recognizer: Recognizer) -> set[str]:
    """Who may not count as unseen, without case. A speaker with no name could be anyone."""
    return {name.casefold() for name in (*recognizer.speakers, UNKNOWN_SPEAKER)}


def _try_batch(
    utterances: Sequence[Utterance],
    recognizer: Recognizer,
    loop: PhoneLoop | None,
    noisy: Noisy | None,
) -> list[Trial]:
    vocabulary, seen = recognizer.model.vocabulary, _seen_speakers(recognizer)
    sources = [noisy.source(utterance) for utterance in utterances] if noisy else utterances
    trials, scored_words = [], cache(vocabulary.scored_words)
    for utterance, (recording, pieces) in zip(
        utterances, score_sources(recognizer.model, sources), strict=True
    ):
        pieces = list(pieces) if loop else pieces
        outcome = recognizer.judge.recognise(Scored(recording, pieces))
        result = outcome if isinstance(outcome, Result) else Result(status="no-input")
        words = vocabulary.resolve(utterance.words)
        heard = tuple(word.word for word in result.words if not word.doubtful)
        said = scored_words(utterance.words)
        pairs = align(said, scored_words(heard))
        phone = _phone_counts(recognizer, loop, words, pieces) if loop else None
        known = utterance.speaker.casefold() in seen
        trials.append(
            Trial(
                utterance,
                known,
                result,
                pairs,
                Counts.of(pairs),
                phone,
                recording.error,
                recording.fingerprint,
                scored_words(tuple(w.word for w in result.words)) == said,
            )
        )
    return trials


def _try_adapted(
    utterances: Sequence[Utterance],
    recognizer: Recognizer,
    loop: PhoneLoop | None,
    noisy: Noisy | None,
) -> list[Trial]:
    """One speaker's trials, after adapting to their audio alone."""
    from hmmdigits.workflows.adapt import adapt_unsupervised

    fitted = adapt_unsupervised(recognizer, map(noisy.source, utterances) if noisy else utterances)
    return [t for batch in batches(utterances) for t in _try_batch(batch, fitted, loop, noisy)]


def try_all(
    workers: Workers,
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    loop: PhoneLoop | None = None,
    noisy: Noisy | None = None,
    adapt: bool = False,
) -> Iterator[Trial]:
    """Decode and score each utterance: in order, or speaker by speaker if adapting."""
    speaker = attrgetter("speaker")
    people = (list(own) for _, own in groupby(sorted(utterances, key=speaker), speaker))
    rows = [(group,) for group in (people if adapt else batches(utterances))]
    if len(rows) > 1:
        jit.prefer_compiled()
    for done in workers.map(_try_adapted if adapt else _try_batch, rows, recognizer, loop, noisy):
        yield from done


def _check_words(recognizer: Recognizer, corpus: Corpus) -> None:
    vocabulary = recognizer.model.vocabulary
    said = set(vocabulary.resolve({token for utterance in corpus for token in utterance.words}))
    unknown = sorted(said - vocabulary.lexicon.keys())
    if said and len(unknown) == len(said):
        raise InputError(
            f"the transcripts ({some(unknown)}) share no word with the model "
            f"({some(vocabulary.words)}).",
            "Use the model for this corpus, or train with --language so that it knows numerals.",
        )
    warn_of("The model cannot say these, so they count as errors", unknown)


def evaluate(
    recognizer: Recognizer,
    corpus: Corpus | StrPath,
    *,
    phones: bool = True,
    adapt: bool = False,
    noise: StrPath | None = None,
    snr: float = 10.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Decode a corpus and score it. The options are those of `hmmdigits evaluate`."""
    corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
    _check_words(recognizer, corpus)
    seen = _seen_speakers(recognizer)
    maybe = [s for s in corpus.speakers if s.casefold() in seen and s not in recognizer.speakers]
    warn_of("These may be speakers whom the model was trained on, so they count as seen", maybe)
    model = recognizer.model
    has_phones = not (model.imported or model.vocabulary.whole_word)
    loop = PhoneLoop(model) if phones and has_phones else None
    noisy = Noisy(Noise.load(noise), snr) if noise else None
    with open_workers(jobs, scheduler) as workers:
        tried = try_all(workers, recognizer, corpus, loop, noisy, adapt)
        trials = list(counted(tried, len(corpus), progress, "decoding"))
    warn_of("Counted as deletions", (trial.error for trial in trials if trial.error))
    prints = set(model.provenance.fingerprints.ravel().tolist())
    leaked = (t.utterance.name for t in trials if not t.seen and t.fingerprint in prints)
    warn_of("The model was trained on this same audio, so it flatters the unseen figures", leaked)
    name = Path(noise).resolve().name if noise else None
    return Evaluation(trials, [recognizer], Conditions(name, snr if noise else None, adapt))
