"""Finding the same audio under more than one name."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from pathlib import Path

from hmmdigits.corpus.utterance import Utterance

_TAIL_BYTES = 4096


def same_audio(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    """Group the utterances that are the same span of byte-identical files.

    Only files of equal size are opened, and only those that also end alike are read whole.
    Files that cannot be read are passed over.
    """
    tail, digest = cache(_tail), cache(_digest)
    keys: list[Callable[[Utterance], Hashable]] = [
        lambda u: (u.path.stat().st_size, u.start or 0, u.end),
        lambda u: tail(u.path),
        lambda u: digest(u.path),
    ]
    groups = [list(utterances)]
    for key in keys:
        groups = [alike for group in groups for alike in _split(group, key)]
    return groups


def _split(group: list[Utterance], key: Callable[[Utterance], Hashable]) -> list[list[Utterance]]:
    by_key = defaultdict(list)
    for utterance in group:
        try:
            by_key[key(utterance)].append(utterance)
        except OSError:
            continue
    return [alike for alike in by_key.values() if len(alike) > 1]


def _tail(path: Path) -> int:
    with path.open("rb", buffering=0) as file:
        file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
        return hash(file.read(_TAIL_BYTES))


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
