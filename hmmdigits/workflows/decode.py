"""Decoding or aligning many recordings; a bad one yields its error and the rest go on."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from hmmdigits.acoustic.source_scores import score_sources
from hmmdigits.base import jit
from hmmdigits.base.errors import InputError
from hmmdigits.base.progress import Progress, counted
from hmmdigits.base.workers import Forks, cores
from hmmdigits.features.recordings import Source, batches
from hmmdigits.recognizer.recognizer import MAX_ALTERNATIVES_SECONDS, Recognizer, all_pieces
from hmmdigits.search.results import Result

Outcome = list[Result] | InputError


def _alternatives(batch: Sequence[Source], recognizer: Recognizer, count: int) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for scored in score_sources(recognizer.model, batch):
        try:
            whole = scored._replace(pieces=all_pieces(scored, MAX_ALTERNATIVES_SECONDS))
            outcomes.append(recognizer.nbest(whole, count) or [recognizer.decode(whole)])
        except InputError as error:
            outcomes.append(error)
    return outcomes


def decode(
    recognizer: Recognizer,
    sources: Sequence[Source],
    nbest: int | None = None,
    numerals: bool = False,
    adapt: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Outcome]:
    """Each source's results, best first, in the order given."""
    if adapt:
        from hmmdigits.workflows.adapt import adapt_unsupervised

        recognizer = adapt_unsupervised(recognizer, sources, progress)
    outcomes: Iterable[Outcome]
    if nbest:
        rows = [(batch,) for batch in batches(sources)]
        if len(rows) > 1:
            jit.prefer_compiled()
        found = Forks(jobs or cores()).map(_alternatives, rows, recognizer, nbest)
        outcomes = chain.from_iterable(found)
    else:
        results = recognizer.decode_all(sources, jobs, fork=True)
        outcomes = (r if isinstance(r, InputError) else [r] for r in results)
    for outcome in counted(outcomes, len(sources), progress, "decoding"):
        if numerals and not isinstance(outcome, InputError):
            outcome = [result.in_numerals(recognizer.model.vocabulary) for result in outcome]
        yield outcome


def align(
    recognizer: Recognizer, pairs: Sequence[tuple[Source, str]], progress: Progress | None = None
) -> Iterator[Outcome]:
    """Each source's times for its text."""
    heard = (
        own
        for batch in batches(s for s, _ in pairs)
        for own in score_sources(recognizer.model, batch)
    )
    for (_, text), scored in zip(
        counted(pairs, len(pairs), progress, "aligning"), heard, strict=True
    ):
        try:
            yield [recognizer.align(scored, text)]
        except InputError as error:
            yield error
