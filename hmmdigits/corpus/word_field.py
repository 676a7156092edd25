"""Which field of the names is the words: clips that share it sound like the same words."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple

import numpy as np

from hmmdigits.corpus.fields import ATOMS, WHOLE, Field
from hmmdigits.corpus.likeness import WordFit, WordLikeness, codes
from hmmdigits.corpus.listening import HeardClip
from hmmdigits.corpus.pattern import is_spelt, transcripts_of, words_of
from hmmdigits.corpus.utterance import Transcript
from hmmdigits.language.spelling import DIGITS, counting_numerals, digits, fold

LEAST_SHARE = 1 / 3  # Of the recordings. A download may hold as many again that have no words.

# The speech in one word. A date has more digits than a clip has room for.
_WORD_SECONDS = (0.1, 1.5)
# Right labels have a precision of 0.55 to 0.95, and labels that merge words half of that. Words
# that were cut from a string are blurred, but no other field makes such cuts fit at all.
_LEAST_PRECISION, _LEAST_STRING_PRECISION = 0.45, 0.3
_MOST_TWINNING = 0.8  # Right labels have about 0.4. Numbers that count a word's takes have 1.
_LEAST_BALANCE = 0.5  # A string's last word is often mumbled, but it fits at least half as well.
_MOST_SAMENESS = 0.45  # Different words have about 0.1, and takes of one word about 0.7.
_MOST_CHANCE = 0.002  # Several fields are tried, so each must be far less likely than 1 in 100.
_CLEAR_LEAD = 0.85  # A rival reading with this share of the best one's correlation leaves doubt.


class WordField(NamedTuple):
    """A field taken as the words."""

    field: Field
    transcripts: list[Transcript]  # For each clip; empty if its value cannot be words.
    in_words: bool  # Whether the clips are cut into their words, or taken whole.
    fit: WordFit
    clear: bool  # Whether the fit is good, and is no accident.

    @property
    def score(self) -> float:
        """A field that fewer names have explains less."""
        return self.fit.correlation * float(np.mean(list(map(bool, self.transcripts)))) ** 0.5


def transcripts(values: Sequence[str]) -> list[Transcript]:
    """Read a field's values as words: all numerals or all letters, or else none."""
    plain = {value for value in set(values) if _is_plain(value)}
    read = transcripts_of(plain)
    return [read.get(value, ()) for value in values]


@lru_cache(maxsize=2**14)
def _is_plain(value: str) -> bool:
    words = words_of(value)
    return tuple(ATOMS.findall(value)) == words and len(set(map(str.isdecimal, words))) == 1


def spoken_units(said: Sequence[Transcript]) -> list[Transcript]:
    """Each transcript as it is spoken: `402` is three words."""
    whole = counting_numerals(set(said))
    units = {
        words: tuple(fold(unit) for w in words for unit in (not whole and digits(w)) or [w])
        for words in set(said)
    }
    return [units[words] for words in said]


def compared(
    clips: Sequence[HeardClip],
    units: Sequence[Transcript],
    known: dict[tuple[int, ...], WordLikeness],
) -> tuple[WordLikeness, np.ndarray]:
    """The words of the clips that have some, and their labels."""
    counts = tuple(map(len, units))
    used = [n for n in range(WordLikeness.affordable(counts)) if counts[n]]
    if counts not in known:
        known[counts] = WordLikeness([clips[n] for n in used], [counts[n] for n in used])
    return known[counts], codes([unit for n in used for unit in units[n]])


def as_wholes(units: Sequence[Transcript]) -> list[Transcript]:
    """Each transcript as one unit."""
    return [(" ".join(own),) if own else () for own in units]


def word_fields(
    clips: Sequence[HeardClip], values: Mapping[Field, Sequence[str]]
) -> list[WordField]:
    """Measure every field that could be these clips' words; the best is first."""
    known: dict[tuple[int, ...], WordLikeness] = {}
    found, seen = [], set()
    for field, own in values.items():
        said = transcripts(own)
        units = spoken_units(said)
        lengths = [clip.seconds / len(u) for clip, u in zip(clips, units, strict=True) if u]
        if len(lengths) < max(2, LEAST_SHARE * len(clips)) or (key := tuple(said)) in seen:
            continue
        seen.add(key)
        if not _WORD_SECONDS[0] <= median(lengths) <= _WORD_SECONDS[1]:
            continue
        readings = []
        for in_words, labelled in _ways(units):
            words, labels = compared(clips, labelled, known)
            fit = words.fit(labels)
            clear = _is_clear(words, labels, fit, [own for own in labelled if own])
            readings.append(WordField(field, said, in_words, fit, clear))
        found.append(max(readings, key=lambda reading: (reading.clear, reading.score)))
    strings = [reading for reading in found if reading.clear and _is_string(reading)]
    found = [own for own in found if not any(_is_part(own, string) for string in strings)]
    return sorted(found, key=lambda reading: -reading.score)


def _is_clear(
    words: WordLikeness, labels: np.ndarray, fit: WordFit, units: Sequence[Transcript]
) -> bool:
    if median(map(len, units)) == 1:
        fits = fit.precision >= _LEAST_PRECISION
    else:
        # A name that gives its word twice, as 7_7 does, would fit both halves of that word.
        is_varied = median(len(set(own)) for own in units) > 1
        fits = is_varied and fit.precision >= _LEAST_STRING_PRECISION
        fits = fits and words.balance(labels) >= _LEAST_BALANCE
    return (
        fits
        and fit.twinning <= _MOST_TWINNING
        and fit.sameness <= _MOST_SAMENESS
        and words.chance(labels) <= _MOST_CHANCE
    )


def _is_string(reading: WordField) -> bool:
    return (
        reading.in_words
        and median(len(own) for own in spoken_units(reading.transcripts) if own) > 1
    )


def _is_part(part: WordField, string: WordField) -> bool:
    """Whether it is only some of the string's words, which may fit as well as all of them do."""
    pairs = [(" ".join(a), " ".join(b)) for a, b in _shared(part, string)]
    return any(a != b for a, b in pairs) and all(f" {a} " in f" {b} " for a, b in pairs)


def _ways(units: Sequence[Transcript]) -> Iterator[tuple[bool, Sequence[Transcript]]]:
    """Digits are heard one by one. A phrase such as "zoom out" may also be heard whole."""
    yield True, units
    if any(len(own) > 1 and not own[0].isdecimal() for own in units):
        yield False, as_wholes(units)


def chosen(ranked: Sequence[WordField]) -> WordField | None:
    """The one reading that the evidence allows, if there is one."""
    if not ranked or not ranked[0].clear:
        return _by_spelling(ranked)
    best = ranked[0]
    rivals = [r for r in ranked if r.clear and r.score >= _CLEAR_LEAD * best.score]
    # Fields that group the clips alike, as in `7_seven`, sound alike. Only their form can decide.
    twins = [r for r in rivals if r is best or (not _is_string(best) and _group_alike(r, best))]
    first, *others = sorted(twins, key=_likeness_to_words, reverse=True)
    if any(_differ(r, first) and _kind(r) == _kind(first) for r in others):
        return None
    return None if any(all(_differ(r, twin) for twin in twins) for r in rivals) else first


def _by_spelling(ranked: Sequence[WordField]) -> WordField | None:
    """One take of each word gives nothing to compare. Then the digits' own names must show it."""
    found = []
    for reading in ranked:
        said = [" ".join(words) for words in reading.transcripts]
        if all(said) and (set(said) == set(DIGITS) or all(map(is_spelt, said))):
            found.append(reading)
    if len(found) != 1 or found[0].fit.sameness > _MOST_SAMENESS:
        return None
    once = len(set(found[0].transcripts)) == len(found[0].transcripts)
    return found[0] if once or found[0].fit.precision >= _LEAST_PRECISION else None


def _shared(first: WordField, second: WordField) -> list[tuple[Transcript, Transcript]]:
    return [(a, b) for a, b in zip(first.transcripts, second.transcripts, strict=True) if a and b]


def _differ(first: WordField, second: WordField) -> bool:
    """Whether they give other words to most clips, and not only to a few with odd names."""
    pairs = _shared(first, second)
    return 2 * sum(a != b for a, b in pairs) >= len(pairs)


def _group_alike(first: WordField, second: WordField) -> bool:
    pairs = set(_shared(first, second))
    return len(pairs) == len(dict(pairs)) == len({b for _, b in pairs})


def _kind(reading: WordField) -> tuple[bool, ...]:
    """Higher for values that look more like words than like an index of them."""
    said = {words for words in reading.transcripts if words}
    texts = {" ".join(words) for words in said}
    return (
        all(map(is_spelt, texts)),
        not set.intersection(*map(set, said)),
        not any(text[0].isdecimal() or len(text) == 1 for text in texts),
        texts <= set(DIGITS),
        reading.field.split is WHOLE,
    )


def _likeness_to_words(reading: WordField) -> tuple[tuple[bool, ...], int]:
    return _kind(reading), sum(map(bool, reading.transcripts))
