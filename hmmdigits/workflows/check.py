"""Everything that is wrong with a corpus, in one go."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hmmdigits.base.files import StrPath
from hmmdigits.base.progress import Progress, part
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.spreadsheets import REMEDY, altered_numbers
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.workflows.check_audio import Inspection, inspect
from hmmdigits.workflows.check_transcripts import TranscriptCheck, hear_again
from hmmdigits.workflows.check_words import WordUse

# Worst first.
PROBLEMS = (
    *("unreadable", "silent", "spreadsheet", "transcript", "unknown-word", "duplicate"),
    *("cut-off", "clipped", "thin-word", "thin-speaker"),
)


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem: of a recording, or of the corpus as a whole if `utterance` is None."""

    utterance: Utterance | None
    problem: str
    detail: str
    weight: float = 0.0  # Orders the findings of one problem.

    def as_dict(self) -> dict[str, str]:
        """As `check --json` prints it. A span of a file is named in the detail."""
        path = str(self.utterance.path) if self.utterance else ""
        span = self.utterance.name.removeprefix(path) if self.utterance else ""
        return {"path": path, "problem": self.problem, "detail": f"{span} {self.detail}".strip()}


@dataclass(frozen=True, slots=True)
class Checkup:
    """The findings, worst first, and the corpus as it should probably be."""

    findings: list[Finding]
    corrected: Corpus  # With new transcripts, and without the recordings that cannot be used.


def _copies(corpus: Corpus, inspections: list[Inspection]) -> list[list[Utterance]]:
    """The usable recordings, grouped by their samples."""
    groups: dict[bytes, list[Utterance]] = {}
    for utterance, inspection in zip(corpus, inspections, strict=True):
        if inspection.digest:
            groups.setdefault(inspection.digest, []).append(utterance)
    return list(groups.values())


def _of_copies(first: Utterance, *others: Utterance) -> Iterator[Finding]:
    for other in others:
        detail = f"the same audio as {first.name}"
        detail += f", whose speaker is {first.speaker!r}" * (first.speaker != other.speaker)
        detail += f", whose text is {first.text!r}" * (first.words != other.words)
        yield Finding(other, "duplicate", detail, len(detail) - len(first.name))


def _of_words(
    utterance: Utterance, use: WordUse, checked: TranscriptCheck | None
) -> Iterator[Finding]:
    guess = f"Probably said: {' '.join(checked.words)}" if checked else ""
    if unknown := [use.unknown[w].strip() for w in use.said[utterance.words] if w in use.unknown]:
        yield Finding(utterance, "unknown-word", " ".join([*dict.fromkeys(unknown), guess]))
    elif checked:
        detail = f"the text is {utterance.text!r}. {guess}"
        yield Finding(utterance, "transcript", detail, checked.margin)


def check(
    corpus: Corpus | StrPath,
    *,
    language: str | None = None,
    lexicon: StrPath | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Checkup:
    """Check a corpus. The options are those of `hmmdigits check`."""
    if not isinstance(corpus, Corpus):
        corpus = Corpus.load(corpus, encoding=encoding, check=False)
    report = part(progress)
    altered = altered_numbers([utterance.text for utterance in corpus])
    use = WordUse(
        [u for u in corpus if u.text not in altered] or corpus,
        language,
        Path(lexicon) if lexicon else None,
        encoding,
    )
    report(0, "reading")
    inspections = inspect(corpus, jobs)
    findings = [
        Finding(utterance, problem, detail, weight)
        for utterance, inspection in zip(corpus, inspections, strict=True)
        for problem, (weight, detail) in inspection.faults.items()
    ]
    findings += [
        Finding(u, "spreadsheet", f"{altered[u.text]}. {REMEDY}")
        for u in corpus
        if u.text in altered
    ]
    groups = _copies(corpus, inspections)
    findings += [finding for group in groups for finding in _of_copies(*group)]
    usable = [group[0] for group in groups if group[0].text not in altered]

    doubted = {u: None for u in usable if use.unknown.keys() & use.said[u.words]}
    trusted = [u for u in usable if u not in doubted]
    settings = {"language": language, "lexicon": lexicon, "encoding": encoding}
    heard = hear_again(trusted, list(doubted), jobs, report, **settings)
    typed = dict.fromkeys(u for u in corpus if u.text not in altered)
    findings += [f for u in typed for f in _of_words(u, use, heard.get(u))]
    findings += [Finding(None, *thin) for thin in use.thin(usable)]
    findings.sort(key=lambda finding: (PROBLEMS.index(finding.problem), -finding.weight))

    # An unknown word may be a real one that the lexicon lacks, so only a near miss is replaced.
    mended = {u: h.words for u, h in heard.items() if u not in doubted or use.is_slip(u, h.words)}
    return Checkup(findings, Corpus(replace(u, words=mended.get(u, u.words)) for u in usable))
