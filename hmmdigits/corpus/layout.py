"""Working out who said what from recordings' paths, by listening to a sample of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import itemised, plural, some
from hmmdigits.corpus.fields import TOKENS, Field, candidate_fields, originals, patterns
from hmmdigits.corpus.likeness import codes
from hmmdigits.corpus.listening import Listener
from hmmdigits.corpus.misnamed import checked_transcripts
from hmmdigits.corpus.paths import folded
from hmmdigits.corpus.pattern import Pattern, is_spoken, stem_of, transcripts_of
from hmmdigits.corpus.published import read_fsdd
from hmmdigits.corpus.speaker_field import (
    FEWEST_CLIPS,
    NOBODY,
    SpeakerField,
    outer_folder,
    possible_speakers,
    speaker_field,
)
from hmmdigits.corpus.utterance import UNKNOWN_SPEAKER, CorpusReading, Transcript, Utterance
from hmmdigits.corpus.word_field import LEAST_SHARE, WordField, chosen, transcripts, word_fields

_RUNS = 70  # Places in the corpus that are listened to; with their partners, 280 clips.
_SECONDS = 330  # Of audio at most, which takes about 2 s to hear.
_FITTING = 0.9  # Of the names must be read right by a pattern that is shown.
_TAKES = 5  # Nobody says one word more often than this, and no other word at all.
_STRAY_COPIES = 0.1  # For each clip heard. So many may have been filed under the wrong person.
_CHOICES = 6  # Patterns in one message.
_NO_SPEAKER = "No part of the names is clearly the speaker; if one is, give it with --pattern."


class Sample:
    """Some of a corpus's recordings, heard, and the fields of their names."""

    def __init__(self, utterances: Sequence[Utterance], root: Path | None) -> None:
        stems = [stem_of(utterance.path) for utterance in utterances]
        # A folder's own name says nothing: it is the same whoever speaks in it.
        top = stem_of(root / "x" if root else utterances[0].path).rpartition("/")[0]
        while top and not all(stem.startswith(f"{top}/") for stem in stems):
            top = top.rpartition("/")[0]
        self.names = originals([stem.removeprefix(f"{top}/") for stem in stems])
        self.listener = Listener(utterances)
        self.picked = _picked(self.names)
        self.listener.hear(self.picked, _SECONDS)
        self.keep(list(self.listener.clips))

    def keep(self, numbers: list[int]) -> None:
        """Go on with only these of the clips that were heard."""
        self.numbers = numbers
        self.clips = [self.listener.clips[number] for number in numbers]
        self.heard = [self.names[number] for number in numbers]
        self.values = candidate_fields(self.heard) if numbers else {}

    def speaker(self, words: Sequence[Transcript], text: Field | None) -> SpeakerField | None:
        """Find the speaker's field, given every recording's words."""
        if len(self.clips) < FEWEST_CLIPS:  # They may also be feature files.
            names = [self.names[number] for number in self.picked]
            return outer_folder(possible_speakers(names, candidate_fields(names), text))
        possible = [
            speaker
            for speaker in possible_speakers(self.heard, self.values, text)
            if self._copies_across(speaker) <= _STRAY_COPIES * len(self.clips)
        ]
        texts = codes([words[number] for number in self.numbers])
        return speaker_field(self.heard, self.clips, texts, possible) if possible else None

    def _copies_across(self, speaker: SpeakerField) -> int:
        """One recording is not by two people, so a backup's folder is no speaker."""
        pairs = ((self.names[a], self.names[b]) for a, b in self.listener.copies.items())
        return sum(speaker.value(a) != speaker.value(b) for a, b in pairs)


def _picked(names: Sequence[str]) -> list[int]:
    """Recordings at random, each with some whose names are near it in one order or another.

    Among thousands of speakers, a purely random sample would hardly hold one of them twice.
    """
    rng = np.random.default_rng(0)
    numbers = range(len(names))
    files = [name.rpartition("/")[2] for name in names]
    orders = [
        np.array(sorted(numbers, key=key))
        for key in (names.__getitem__, files.__getitem__, lambda n: files[n][::-1])
    ]
    places = [order.argsort() for order in orders]
    picked: dict[int, None] = {}
    for number in rng.permutation(len(names)).tolist():
        if len(picked) >= _RUNS * (1 + len(orders)):
            break
        picked[number] = None
        for order, place in zip(orders, places, strict=True):
            # The very next name is often only another take.
            picked[int(order[(place[number] + rng.integers(1, 10)) % len(names)])] = None
    return list(picked)


def read_names(folder: Path, recordings: Sequence[str], remedy: str) -> CorpusReading:
    """Read the words and the speakers from the names, or refuse with the likeliest patterns."""
    sample = Sample([Utterance(Path(file), UNKNOWN_SPEAKER, ()) for file in recordings], folder)
    ranked = word_fields(sample.clips, sample.values)
    if not (text := chosen(ranked)):
        if len(sample.clips) < FEWEST_CLIPS and (published := read_fsdd(folder, recordings)):
            return published
        problem = "listening does not show for certain which part of the names is the words"
        if len(sample.listener.errors) > len(sample.clips):
            first = sample.listener.errors[0]
            problem = f"most recordings cannot be read ({first}), so their names are unchecked"
        raise _refusal(problem, _choices(sample, ranked), remedy, folder)
    words = checked_transcripts(sample.names, text, sample.listener)
    if not all(words[number] for number in sample.numbers):
        sample.keep([number for number in sample.numbers if words[number]])
    speaker = sample.speaker(words, text.field)
    if speaker and speaker.doubtful:
        problem = f"{some(sorted(set(speaker.values)))} may be people, or only sittings"
        both = (_pattern(sample.heard, text.field, own) for own in (speaker, None))
        raise _refusal(problem, [_described(p, sample.heard) for p in both if p], remedy, folder)
    rows = zip(map(Path, recordings), _speakers(sample.names, words, speaker), words, strict=True)
    utterances = [Utterance(*row) for row in rows if row[-1]]
    example = utterances[0]
    pattern = _pattern(sample.heard, text.field, speaker)
    note = (
        f"Listening to {plural(len(sample.clips), 'recording')} showed how they are named"
        + (f" ({pattern.source})" if pattern else "")
        + f": {example.path.relative_to(folder)} is {example.text!r}"
        + (f", said by {example.speaker}." if speaker else f". {_NO_SPEAKER}")
    )
    return CorpusReading(utterances, note)


def _refusal(problem: str, options: Sequence[str], remedy: str, folder: Path) -> InputError:
    if not options:
        return InputError(f"{problem}.", remedy, folder)
    problem += f". The likeliest readings:\n{itemised(options, len(options))}"
    return InputError(problem, f"Give the right --pattern. {remedy}", folder)


def name_speakers(utterances: Sequence[Utterance], root: Path | None) -> CorpusReading:
    """Find the speakers of recordings whose words are known."""
    sample = Sample(utterances, root)
    words = [utterance.words for utterance in utterances]
    speaker = sample.speaker(words, None)
    if not speaker or speaker.doubtful:
        return CorpusReading(list(utterances), _NO_SPEAKER)
    names = _speakers(sample.names, words, speaker)
    named = [replace(u, speaker=name) for u, name in zip(utterances, names, strict=True)]
    return CorpusReading(named, f"Listening showed who speaks: {sample.names[0]} is by {names[0]}.")


def _speakers(
    names: Sequence[str], words: Sequence[Transcript], speaker: SpeakerField | None
) -> list[str]:
    """Each name's speaker, in one spelling whatever its letter case."""
    spellings = {"": UNKNOWN_SPEAKER}
    values = (speaker.value(name) if speaker else "" for name in names)
    people = [spellings.setdefault(folded(value), value) for value in values]
    # Where some people put the word before their name, that word is no person.
    texts = Counter(person for person, _ in set(zip(people, words, strict=True)))
    takes, is_varied = Counter(people), max(texts.values()) > 2
    nobody = {p for p in takes if is_varied and texts[p] == 1 and takes[p] > _TAKES}
    nobody.update(filter(NOBODY.fullmatch, takes))
    nobody.add(UNKNOWN_SPEAKER)
    known = {key: name for key, name in spellings.items() if name not in nobody and key.isalpha()}

    def elsewhere(name: str) -> str:
        """Someone whose files are named in two ways must still be one person."""
        found = {known.get(token) for token in TOKENS.findall(folded(name))} - {None}
        return str(found.pop()) if len(found) == 1 else UNKNOWN_SPEAKER

    return [elsewhere(n) if p in nobody else p for n, p in zip(names, people, strict=True)]


def _pattern(names: Sequence[str], text: Field, speaker: SpeakerField | None) -> Pattern | None:
    """A pattern that reads these fields from nearly all the names that have them."""
    fields = dict(
        zip(("speaker", "group"), reversed(speaker.fields) if speaker else (), strict=False)
    )
    wanted = {name: (text.value(name), speaker.value(name) if speaker else "") for name in names}
    named = [name for name, (words, _) in wanted.items() if words]
    for example in named[:3]:
        for pattern in patterns(example, {"text": text, **fields}):
            found = ((pattern.match(f"/{name}"), wanted[name]) for name in named)
            if sum(bool(read and read[:2] == want) for read, want in found) >= _FITTING * len(
                named
            ):
                return pattern
    return None


def _choices(sample: Sample, ranked: Sequence[WordField]) -> list[str]:
    """Patterns that read the names, and what each makes of one: those that sound best first."""
    names = sample.heard if ranked else [sample.names[number] for number in sample.picked]
    values = sample.values if ranked else candidate_fields(names)
    scores = {reading.field: reading.score for reading in ranked}
    texts = {field: transcripts(own) for field, own in values.items()}
    texts = {f: said for f, said in texts.items() if np.mean([*map(bool, said)]) >= LEAST_SHARE}
    # A part that never changes is offered only if no other could be words.
    texts = {f: said for f, said in texts.items() if len(set(said) - {()}) > 1} or texts

    def merit(field: Field) -> tuple[float, ...]:
        said = {" ".join(words) for words in texts[field] if words}
        form = field.first == field.last, all(map(is_spoken, said))
        return round(max(scores.get(field, 0), 0), 1), *form

    def readings() -> Iterator[str]:
        for field in sorted(texts, key=merit, reverse=True)[: 2 * _CHOICES]:
            possible = possible_speakers(names, values, field)
            speakers: list[SpeakerField | None]
            if ranked and len(names) >= FEWEST_CLIPS:
                speakers = [speaker_field(names, sample.clips, codes(texts[field]), possible)]
            else:
                simple = [s for s in possible if s.fields[0].first == s.fields[0].last]
                speakers = [*sorted(simple, key=lambda s: len(set(s.values)) == 1)[:2]] or [None]
            for speaker in speakers:
                if pattern := _pattern(names, field, speaker):
                    yield _described(pattern, names)

    return list(dict.fromkeys(islice(readings(), _CHOICES)))


def _described(pattern: Pattern, names: Sequence[str]) -> str:
    found = {name: fields for name in sorted(names) if (fields := pattern.match(f"/{name}"))}
    name, (text, speaker, _) = list(found.items())[len(found) // 2]
    words = " ".join(transcripts_of({fields.text for fields in found.values()})[text])
    said = f"{words!r}, said by {speaker!r}" if speaker else repr(words)
    return f"--pattern '{pattern.source}' reads {name} as {said}"
