"""Score a file of hypotheses against a file of references, joining them by name."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import itemised, warn_of
from hmmdigits.corpus.mistakes import refuse_misplaced
from hmmdigits.corpus.paths import NearestName
from hmmdigits.htk.patterns import NameIndex, base_name
from hmmdigits.language.choose import scoring_vocabulary
from hmmdigits.scoring.alignment import Pair, align
from hmmdigits.scoring.counts import Counts, confusions
from hmmdigits.workflows.sentences import Sentence, has_spans, read_sentences, whole_files

_TELLING_ERRORS = 10  # With fewer, two files can share no word by chance.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Comparison:
    """Counts in all, and of words for each speaker that the references name."""

    sentences: Counts
    words: Counts
    speakers: dict[str, Counts]
    confusions: Counter[Pair]


def score(
    reference: StrPath,
    hypothesis: StrPath,
    language: str | None = None,
    encoding: str | None = None,
    as_written: bool = False,
) -> Comparison:
    """Score two TSV files or MLFs. A missing or empty hypothesis counts as deletions."""
    for path in (reference, hypothesis):
        refuse_misplaced(path)
    references = read_sentences(reference, encoding)
    if not references:
        raise InputError("there are no references in it.", "Check the path.", reference)
    hypotheses = read_sentences(hypothesis, encoding)
    if has_spans(references) != has_spans(hypotheses):
        references, hypotheses = whole_files(references), whole_files(hypotheses)
    joined = _join(references, Path(reference).parent, hypotheses, hypothesis)
    resolve: Callable[[tuple[str, ...]], Sequence[str]] = tuple
    if not as_written:
        tokens = {token for sentence in (*references, *hypotheses) for token in sentence.words}
        resolve = cache(scoring_vocabulary(tokens, language).scored_words)
    alignments, empty = [], []
    speakers: dict[str, Counts] = {}
    for said, heard in joined:
        words = resolve(heard.words) if heard else ()
        alignments.append(pairs := align(resolve(said.words), words))
        if pairs and not words:
            empty.append(f"{said.name} ({'empty' if heard else 'missing'})")
        if said.speaker:
            speakers[said.speaker] = speakers.get(said.speaker, Counts()) + Counts.of(pairs)
    warn_of("No hypothesis, so counted as deletions", empty)
    counts = list(map(Counts.of, alignments))
    total, confused = sum(counts, Counts()), confusions(alignments)
    if total.substitutions >= _TELLING_ERRORS and not {a for a, _ in confused} & {
        b for _, b in confused if b
    }:
        _log.warning("The two files share no word. Are they spelled alike? See --language.")
    return Comparison(Counts.of_sentences(counts), total, dict(sorted(speakers.items())), confused)


def _join(
    references: Sequence[Sentence], folder: Path, hypotheses: Sequence[Sentence], path: StrPath
) -> list[tuple[Sentence, Sentence | None]]:
    """Match by the same file, or else by pattern, or else by base name and nearest folders."""
    exact = {os.path.abspath(folder / said.name): n for n, said in enumerate(references)}  # noqa: PTH100
    written = {said.name: n for n, said in enumerate(references)}
    index = NameIndex(said.name for said in references)
    found: list[list[Sentence]] = [[] for _ in references]
    strays: list[Sentence] = []
    for heard in hypotheses:
        name = heard.name.removeprefix("*/").lstrip("*")
        same = written.get(heard.name, exact.get(os.path.abspath(name)))  # noqa: PTH100
        fitting = [same] if same is not None else index.fitting(name)
        # `u1` fits both `*/u1` and `*/*u1`, `*/1` fits neither: the closest name is meant.
        close = [n for n in fitting if base_name(references[n].name).lstrip("*") == base_name(name)]
        numbers = close or fitting[:1] or index.nearest(name)
        if len(numbers) > 1:
            both = " or ".join(references[n].name for n in numbers[:2])
            remedy = "Put the folder in its name."
            raise InputError(f"{heard.name} could be {both}.", remedy, path, heard.line)
        (found[numbers[0]] if numbers else strays).append(heard)
    if strays:
        nearest = NearestName(base_name(said.name) for said in references)
        items = (f"line {s.line}: {s.name}  {nearest(base_name(s.name))}" for s in strays)
        problem = f"these names match no reference:\n{itemised(items, len(strays))}"
        raise InputError(problem, "Correct or remove them. The references go first.", path)
    joined: list[tuple[Sentence, Sentence | None]] = []
    for said, matched in zip(references, found, strict=True):
        if matched[1:] and not re.search(r"[*?]", base_name(said.name)):
            problem = f"{matched[0].name} and {matched[1].name} both match {said.name}."
            remedy = "Remove one, or put the folders in the references' names."
            raise InputError(problem, remedy, path, matched[1].line)
        joined += [(replace(said, name=heard.name), heard) for heard in matched] or [(said, None)]
    return joined
