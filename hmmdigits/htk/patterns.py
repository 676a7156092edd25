"""File names in HTK's files: wildcard patterns, speaker masks, and the same name elsewhere."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

_EXTENSION = re.compile(r"\.(?:\*|\d?[A-Za-z][A-Za-z0-9]{0,4})$")
_WILD = re.compile(r"[*?]")


def without_extension(name: str) -> str:
    """`a\\u1.wav` as `a/u1`."""
    return _EXTENSION.sub("", name.replace("\\", "/"))


def base_name(name: str) -> str:
    """`a/u1.wav` as `u1`."""
    return without_extension(name).rpartition("/")[2]


def wildcard_regex(pattern: str, capture: bool = False) -> str:
    """The regular expression for a pattern. With `capture`, each `%` is a group of one letter."""
    wild = {"?": ".", "%": "(.)" if capture else "%"}
    runs = ["".join(wild.get(c) or re.escape(c) for c in run) for run in pattern.split("*")]
    # Each inner run takes its first place and keeps it, so matching never backtracks far.
    inner = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return runs[0] + (f"{inner}.*{runs[-1]}" if runs[1:] else "")


@lru_cache(maxsize=256)  # A command line has few masks, and an MLF few patterns with inner stars.
def _compiled(pattern: str, capture: bool) -> re.Pattern[str]:
    return re.compile(wildcard_regex(pattern, capture), re.DOTALL)


def matches(pattern: str, name: str) -> bool:
    """Whether `name` fits: `?` is one character and `*` any run, slashes included."""
    if not _WILD.search(pattern, 1) and not pattern.startswith("?"):  # Nearly always so.
        return name.endswith(pattern[1:]) if pattern.startswith("*") else name == pattern
    return _compiled(pattern, False).fullmatch(name) is not None


def masked(mask: str, name: str) -> str | None:
    """The characters of `name` under the mask's `%` signs, or None if it does not fit."""
    match = _compiled(mask, True).fullmatch(name)
    return "".join(match.groups()) if match else None


class NameIndex:
    """Finds which of many patterns a name fits, without trying each. Extensions are ignored."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [without_extension(pattern) for pattern in patterns]
        self._by_anchor: dict[str, list[int]] = defaultdict(list)  # By the last literal run.
        self._inner_lengths: set[int] = set()  # Of the runs that need not end a name.
        for number, pattern in enumerate(self._patterns):
            anchor = pattern.rstrip("*?").rpartition("*")[2].rpartition("?")[2]
            self._by_anchor[anchor].append(number)
            if pattern.endswith(("*", "?")):
                self._inner_lengths.add(len(anchor))
        self._lengths = {len(anchor) for anchor in self._by_anchor}

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        """By u1, b/u1 and a/b/u1."""
        found = defaultdict(list)
        for number, pattern in enumerate(self._patterns):
            for ending in _endings(pattern):
                found[ending].append(number)
        return found

    def fitting(self, name: str) -> list[int]:
        """The patterns that `name` fits, in order. `*/u1` also fits `u1` in no folder."""
        name = without_extension(name)
        rooted = f"/{name}"
        pieces = {rooted[-n:] if n else "" for n in self._lengths}
        for n in self._inner_lengths:
            pieces.update(rooted[at : at + n] for at in range(len(rooted) - n + 1))
        candidates = (
            n for piece in pieces & self._by_anchor.keys() for n in self._by_anchor[piece]
        )
        return sorted(
            n
            for n in candidates
            if matches(self._patterns[n], rooted if self._patterns[n][:2] == "*/" else name)
        )

    def nearest(self, name: str) -> list[int]:
        """The patterns that end in the same base name, and share most folders before it."""
        endings = _endings(without_extension(name))
        return next((self._by_ending[e] for e in endings if e in self._by_ending), [])


def _endings(name: str) -> list[str]:
    """Longest first."""
    parts = name.split("/")[-32:]  # Deeper than real folders, and it bounds the work.
    return ["/".join(parts[first:]) for first in range(len(parts))]
