"""Finding the recordings whose names do not follow the rest of their folder."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from hmmdigits.corpus.fields import shape
from hmmdigits.corpus.listening import Listener
from hmmdigits.corpus.utterance import Transcript
from hmmdigits.corpus.word_field import WordField, as_wholes, compared, spoken_units, transcripts

_CHECKED = 6  # Recordings of each unusual form of name: one may mislead, but hardly six.
_CHECKING_SECONDS = 80  # Of audio, for all of those.
_RARE = 4  # A word with this many times fewer takes than usual may be a slip, or noise.
_LEAST_AGREEMENT = 0.45  # Of an unusual form: about halfway from chance to the usual names.
_NO_WORD = 0.25  # The agreement of a folder such as `test`, which holds all words by one voice.
_LEAST_SPEECH = 0.7  # For each word, over the usual. One word that is read as two has about 0.5.
_MOST_LENGTH = 5  # For each word, over the usual. Recordings of noise are far longer.


def checked_transcripts(
    names: Sequence[str], reading: WordField, listener: Listener
) -> list[Transcript]:
    """Every name's words; none where recordings that are named like it do not sound right."""
    values = [reading.field.value(name) for name in names]
    units = spoken_units(transcripts(values))
    units = units if reading.in_words else as_wholes(units)
    takes = Counter(unit for own in units for unit in own)
    rare = max(1, median(takes.values()) / _RARE) if median(takes.values()) > _CHECKED / 2 else 0
    forms = defaultdict(list)
    for number, (name, own) in enumerate(zip(names, units, strict=True)):
        if own:
            stray = own if min(map(takes.__getitem__, own)) <= rare else ()
            kind = own[0].isdecimal(), len(own) == 1, stray
            forms[shape(name, reading.field), kind].append(number)
    usual, *unusual = sorted(forms.values(), key=len, reverse=True)
    kept = _sounding_right(usual, unusual, units, listener) if reading.clear else set(usual)
    # Without the odd values, the rest may turn out to be padded digits.
    return transcripts([value if n in kept else "" for n, value in enumerate(values)])


def _sounding_right(
    usual: list[int], unusual: list[list[int]], units: Sequence[Transcript], listener: Listener
) -> set[int]:
    picks = [form[:: max(1, len(form) // _CHECKED)][:_CHECKED] for form in unusual]
    listener.hear((number for own in picks for number in own), _CHECKING_SECONDS)
    picks = [[listener.copies.get(n, n) for n in own] for own in picks]
    wanted = dict.fromkeys([*(n for own in picks for n in own), *usual])
    heard = [n for n in wanted if units[n] and n in listener.clips]
    clips = [listener.clips[n] for n in heard]
    words, labels = compared(clips, [units[n] for n in heard], {})
    owners = np.array(heard)[words.owners]
    trusted = np.isin(owners, usual)
    agreement = words.agreement(labels, trusted)
    seconds = np.array([(clip.seconds, clip.whole_seconds) for clip in clips])[words.owners]
    seconds /= np.bincount(words.owners)[words.owners, None]
    seconds /= np.median(seconds[trusted] if trusted.any() else seconds, axis=0)

    kept = set(usual)
    for form, own in zip(unusual, picks, strict=True):
        if (theirs := np.isin(owners, own)).any():
            speech, length = np.median(seconds[theirs], axis=0)
            is_alike = np.nan_to_num(agreement[theirs]).mean() > _LEAST_AGREEMENT
            if is_alike and speech > _LEAST_SPEECH and length < _MOST_LENGTH:
                kept.update(form)
    no_words = {
        units[owners[labels == label][0]]
        for label in np.flatnonzero(np.bincount(labels) >= _CHECKED)
        if agreement[labels == label].mean() < _NO_WORD
    }
    return {n for n in kept if len(units[n]) > 1 or units[n] not in no_words}
