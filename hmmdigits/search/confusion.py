"""A confusion network: the words of a search with no grammar, each with what else it may be.

It is made once for a recording, and then gives its chance to any sentence under any grammar. So a
grammar can neither hide a word that the audio plainly has, nor invent one that it lacks.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.calibration import Verdict
from hmmdigits.language.network import WordNetwork
from hmmdigits.search.path import Path

# How likely a sentence is that the grammar lacks, beside one that it has: with other words in the
# same places, or with more or fewer. People leave out a digit more often than they say a wrong one.
OTHER_WORDS, _OTHER_LENGTH = 0.02, 0.3
_PASSES_BY_CHANCE = 0.1  # The share of misheard numbers whose check digit is right all the same.
_MOST_ROOM = 100  # A grammar makes a missing word at most so many times likelier.
_NAMED = 0.8  # The share of wrong words that are simply another word, and not two, or half of one.
_LEAST = 1e-6  # No chance counts as less.
_MOST_WEIGHED = 50  # Slots. The chances of more would underflow.


def _along(arcs: tuple[np.ndarray, ...], values: np.ndarray) -> np.ndarray:
    """What reaches each node by one of the arcs, which are sources, targets and weights."""
    return np.bincount(arcs[1], values[arcs[0]] * arcs[2], len(values))


def _onward(arcs: tuple[np.ndarray, ...], values: np.ndarray) -> np.ndarray:
    """The same by any number of them, or none."""
    fresh = values
    while np.count_nonzero(fresh := _along(arcs, fresh)):
        values = values + fresh
    return values


class SentenceSums:
    """Adds up the chances of a grammar's sentences, each times its weight."""

    def __init__(self, network: WordNetwork, counted: Mapping[str, float]) -> None:
        """`counted` has the slots' words, each with the log weight that its chances hold."""
        self.outside = _PASSES_BY_CHANCE if network.check_digit else 1
        numbers = {word: n for n, word in enumerate(counted)}
        self._words = np.array([numbers.get(word or "", -1) for word in network.nodes])
        sources, targets, logs = map(np.array, zip(*network.arcs, strict=True))
        words = self._words[targets]
        weights = np.exp(logs - np.array([*counted.values(), 0])[words])
        self._spoken, self._empty = (
            (sources[own], targets[own], weights[own]) for own in (words >= 0, words < 0)
        )
        self._start, end = np.zeros((2, len(self._words)))
        self._start[0] = end[-1] = 1
        self._first = _along(self._spoken, _onward(self._empty, self._start))
        # What a path earns from each node to the end: with no word, and with any one.
        spoken, empty = ((own[1], own[0], own[2]) for own in (self._spoken, self._empty))
        end = _onward(empty, end)
        self._ends = np.array([end, _onward(empty, _along(spoken, end)) / len(counted)])

    def totals(self, chances: np.ndarray, skips: np.ndarray) -> list[float]:
        """Given the (slots, words) chances, and for each slot that of holding no word.

        The second total is with one more slot at the end, where all words are as likely.
        """
        values = self._start
        for n, (own, skip) in enumerate(zip(chances, skips.tolist(), strict=True)):
            entered = _along(self._spoken, _onward(self._empty, values)) if n else self._first
            values = entered * own[self._words] + skip * values
        return (self._ends @ values).tolist()


class Weighed(NamedTuple):
    """A sentence's chances."""

    words: np.ndarray  # Their product is the chance of the whole.
    fit: float  # That any sentence of the grammar was said.


class ConfusionNetwork:
    """Each word of the free search's `path` is a slot, which holds some word or none."""

    def __init__(
        self, path: Path, verdicts: np.ndarray, rivals: np.ndarray, alike: Mapping[str, np.ndarray]
    ) -> None:
        """`rivals` has the (slots, words) shares of what each slot is: itself, or else another.

        `alike` has a mask of the words that mean the same as each.
        """
        self.path, self._verdicts, self._alike = path, verdicts, alike
        right, lacking, wrong, speech, noise = verdicts.T
        self.none = np.maximum(speech + noise, _LEAST)
        self._whole, self._lacking = right / (right + lacking + _LEAST**2), lacking
        own = np.array([alike[word] for word in path.said])
        self._chances = rivals * np.where(own.T, right + lacking, _NAMED * wrong).T + _LEAST**2

    @property
    def has_speech(self) -> bool:
        return bool(self._verdicts[:, Verdict.NOISE].mean() < 0.5)

    @cached_property
    def _spans(self) -> np.ndarray:
        return np.array([(word.first, word.end) for word in self.path.spoken]).T

    def _slots_of(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The slot nearest to each word, and whether it is that word's own."""
        if path is self.path:
            return np.arange(len(path.spoken)), np.ones(len(path.spoken), bool)
        (firsts, ends), slots, overlaps = self._spans, [], []
        for word in path.spoken:
            at = max(0, int(ends.searchsorted(word.first)) - 1)
            near = slice(at, int(firsts.searchsorted(word.end)) + 1)
            shared = np.minimum(ends[near], word.end) - np.maximum(firsts[near], word.first)
            slots.append(at + int(shared.argmax()))
            overlaps.append(shared.max())
        order = np.lexsort(np.array([np.negative(overlaps), slots]))
        owns = np.zeros(len(slots), bool)
        owns[order[np.diff(np.take(slots, order), prepend=-1) > 0]] = True
        return np.array(slots), owns & (np.array(overlaps) > 0)

    def alone(self, path: Path) -> np.ndarray:
        """The chance of each word of a path, whatever stands beside it."""
        slots, owns = self._slots_of(path)
        chosen = self._chances[slots] * [self._alike[word] for word in path.said]
        return np.maximum(np.where(owns, chosen.sum(axis=1), self._lacking[slots]), _LEAST)

    def weighed(self, path: Path, sums: SentenceSums | None) -> Weighed:
        """The chances of a path's words, under the grammar of `sums`, or else under a loop."""
        (slots, owns), words = self._slots_of(path), self.alone(path)
        skips, nothing = self.none.copy(), float(self.none.prod())
        skips[slots[owns]] = 0
        passed = np.flatnonzero(skips)  # Each slot that the path passes over costs the next word.
        np.multiply.at(words, slots.searchsorted(passed).clip(0, len(slots) - 1), skips[passed])
        fit, whole = 1 - nothing, np.where(owns, self._whole[slots], 1)
        if sums and len(skips) <= _MOST_WEIGHED:
            said, placed = float(words.prod()), self._chances * (skips == 0)[:, None]
            alike = placed.copy()
            alike[slots[owns]] *= np.array([self._alike[word] for word in path.said])[owns]
            inside, ways = sums.totals(self._chances, self.none)[0], sums.totals(alike, skips)[0]
            if path is self.path and not ways:
                return Weighed(0 * words, 0.0)
            # All is set against the weight that the grammar gives to the path, in all its ways.
            times = ways / said if ways and owns.all() else 1.0
            same, longer = sums.totals(placed, skips)
            inside, same = inside / times, same / times
            in_places = float(np.where(skips, skips, 1 - self.none).prod())
            other_words = max(0.0, in_places - same)
            other_length = max(0.0, 1 - nothing - inside - other_words)
            inside = max(inside, said)
            outside = OTHER_WORDS * other_words + _OTHER_LENGTH * other_length
            total = inside + nothing + sums.outside * outside
            fit = inside / total
            if same:  # A word is likelier to be missing if the grammar has room for one.
                room = longer / same / times
                whole **= min(max(room, sums.outside * _OTHER_LENGTH), _MOST_ROOM)
            if 0 < said < 1:
                words = words ** (np.log(min(1, said / total)) / np.log(said))
        # Amid more talk than words, a word may well be a piece of the talk that resembles it.
        talk = float(self._verdicts[passed, Verdict.SPEECH].sum()) / len(words)
        return Weighed((words * whole) ** max(1, talk) ** 2, fit)
