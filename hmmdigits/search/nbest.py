"""The N best distinct sentences: each is the best path of the network without those before it."""

from collections.abc import Callable, Iterator

from hmmdigits.language.network import WordNetwork, excluding
from hmmdigits.search.path import Path


def alternatives(
    network: WordNetwork,
    best_path: Callable[[WordNetwork], Path | None],
    spoken: Callable[[str], str | None],
) -> Iterator[Path]:
    """Yield paths, best first. `spoken` names what a word counts as; None if it does not count."""
    found: list[list[str]] = []
    rest: WordNetwork | None = network
    while rest is not None and (path := best_path(rest)) is not None:
        yield path
        words = (spoken(word.entry.word) for word in path.words if word.entry.word is not None)
        found.append([word for word in words if word is not None])
        rest = excluding(network, found, spoken)
