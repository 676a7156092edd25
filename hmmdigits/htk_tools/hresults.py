"""HResults: score label files against their references."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from hmmdigits.base.files import read_text
from hmmdigits.base.messages import MAX_WARNED, itemised, plural
from hmmdigits.htk import score_tables as tables
from hmmdigits.htk.labels import Labelling
from hmmdigits.htk.mlf import MlfEntry
from hmmdigits.htk.model_list import split_triphone
from hmmdigits.htk.patterns import base_name, masked
from hmmdigits.htk_tools.arguments import Arguments, Options, tool
from hmmdigits.htk_tools.transcriptions import LABEL_OPTIONS, Transcriptions, label_entries, renamed
from hmmdigits.language.escapes import split_fields
from hmmdigits.scoring.alignment import Pair, align
from hmmdigits.scoring.counts import Counts, confusions

_IGNORED = "???"
_FILES_NAMED = 5  # In the head of the report, as in HTK's.
# A decoder loses a few files. Where more references have no hypothesis, the MLF also holds another
# set, such as the training data.
_LOST_FILES, _LOST_SHARE = 5, 0.05

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _ScoredFile:
    name: str
    reference: str
    pairs: list[Pair]
    counts: Counts
    empty: bool


def _score(arguments: Arguments, files: list[str], references: Transcriptions) -> list[_ScoredFile]:
    equivalents = {label: same for same, label in arguments.given.get("-e", ())}
    as_htk, depth = "--as-htk" in arguments, max(1, int(arguments.number("-d")))

    @cache
    def counted_as(label: str) -> str:
        label = split_triphone(label)[1] if "-s" in arguments else label
        for _ in equivalents:  # No chain is longer, and a cycle ends.
            label = equivalents.get(label, label)
        return label.upper() if "-c" in arguments else label

    def words(labels: Labelling) -> list[str]:
        return [word for label in labels if (word := counted_as(label.name)) != _IGNORED]

    def one(name: str, said: MlfEntry, heard: Sequence[Labelling]) -> _ScoredFile:
        choices = (align(words(said.labels), words(h), nist="-n" in arguments) for h in heard)
        pairs = min(choices, key=lambda pairs: Counts.of(pairs).errors)
        return _ScoredFile(name, references.name_for(name), pairs, Counts.of(pairs), not any(heard))

    scored, answered = [], set[str]()
    for entry in (e for path in files for e in label_entries(path, arguments.encoding, as_htk)):
        first, *others = found = references.of(entry.name)
        if any(other.pattern == first.pattern and other != first for other in others):
            _log.warning("%s has two references; as in HTK, the first counts.", entry.name)
        answered.update(reference.pattern for reference in found)
        scored.append(one(entry.name, first, entry.alternatives[:depth]))
    if as_htk:
        return [result for result in scored if not result.empty]
    firsts: dict[str, MlfEntry] = {}
    for reference in references.mlf:
        firsts.setdefault(reference.pattern, reference)
    missing = [
        one(renamed(reference.name, None, "rec"), reference, [()])
        for pattern, reference in firsts.items()
        if pattern not in answered and not {"*", "?"} & set(base_name(reference.name))
    ]
    tested = len(answered & firsts.keys())
    if not scored or len(missing) <= min(tested, max(_LOST_FILES, _LOST_SHARE * tested)):
        return scored + missing
    whole = sum((result.counts for result in (*scored, *missing)), Counts())
    _log.warning(
        "Left out, as in HTK: %s with no hypothesis, taken to be of another set. "
        "Counted as deletions, they would give Acc=%.2f, N=%d.",
        *(plural(len(missing), "reference"), whole.accuracy, whole.total),
    )
    return scored


def _report(
    arguments: Arguments, files: list[str], scored: list[_ScoredFile], listed: list[str]
) -> Iterator[str]:
    mask, nist_layout, show_files = arguments.text("-k"), "-h" in arguments, "-f" in arguments
    by_speaker = mask is not None
    wide = by_speaker and not nist_layout
    sources = (
        time.ctime(),
        arguments.each("-I") or [arguments.text("-L") or ""],
        files[:_FILES_NAMED],
    )
    if nist_layout:
        top, file_line = tables.nist_banner(*sources, show_files), tables.nist_file_line
    else:
        top, file_line = tables.banner(*sources, wide), tables.file_line
        if show_files:
            top = tables.rule("Sentence Scores") + top + tables.rule("File Results", wide=wide)
    yield top if show_files else ""
    for one in scored:
        if show_files:
            yield file_line(one.name.rpartition("/")[2], one.counts)
        if "-t" in arguments and one.counts.errors:
            yield tables.aligned(one.reference, one.name, one.pairs)
    yield "" if show_files else top

    speakers: dict[str, list[Counts]] = {}
    for one in scored if by_speaker else ():
        if (speaker := masked(mask or "", one.name)) is not None:
            speakers.setdefault(speaker, []).append(one.counts)
    speakers, parts = dict(sorted(speakers.items())), [one.counts for one in scored]
    if nist_layout:
        yield tables.nist_totals(parts, speakers if by_speaker else None)
    else:
        yield tables.speaker_results(speakers) if by_speaker else ""
        yield tables.overall(parts, wide)
    if "-p" in arguments:
        confused = confusions(one.pairs for one in scored)
        seen = sorted({label for pair in confused for label in pair if label is not None})
        yield tables.confusion_matrix(confused, list(dict.fromkeys([*listed, *seen])), wide)
    if not nist_layout:
        yield tables.rule(fill="=", wide=wide)
    if by_speaker and (failures := len(scored) - sum(map(len, speakers.values()))):
        yield f"\n** Speaker Pattern '{mask}' Failed {failures} Times **\n\n"


_OPTIONS: Options = LABEL_OPTIONS | {
    "-c": ("", "Ignore letter case."),
    "-d": ("N", "Score the best of the first N alternatives."),
    "-e": ("A B", "Count B as A; with ??? for A, ignore B."),
    "-f": ("", "Print each file's figures."),
    "-h": ("", "Print a table in NIST's layout."),
    "-k": ("MASK", "Print each speaker's figures; each % is a letter of the name."),
    "-n": ("", "Align with NIST's costs."),
    "-p": ("", "Print a confusion matrix."),
    "-s": ("", "Strip triphone contexts."),
    "-t": ("", "Print the alignment of each sentence with errors."),
    "--as-htk": ("", "Miscount as HTK does: skip missing hypotheses; score an unended last '.'."),
}


@tool("HResults", "LABELS [HYPOTHESES]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Score label files or MLFs, with HTK's report.

    \b
    Example:
      hmmdigits htk HResults -I words.mlf wordlist recout.mlf
    """
    references = Transcriptions(arguments, arguments.config())
    listed = split_fields(read_text(arguments.files[0], arguments.encoding), arguments.encoding)
    hypotheses = [line.source for line in arguments.data(1)]
    scored = _score(arguments, hypotheses, references)
    if empty := [one.name for one in scored if one.empty and one.counts.deletions]:
        rest = sum((one.counts for one in scored if not one.empty), Counts())
        _log.warning(
            "These have no hypothesis, and count as deletions:\n%s\n"
            "HTK leaves them out, as --as-htk does: Acc=%.2f, N=%d.",
            *(itemised(empty, len(empty), MAX_WARNED), rest.accuracy, rest.total),
        )
    print("".join(_report(arguments, hypotheses, scored, listed)), end="")
