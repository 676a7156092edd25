"""Working out how a folder's files are named, where only one reading makes sense."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import permutations

from hmmdigits.corpus.pattern import MAX_FIELDS, Fields, Pattern, words_of
from hmmdigits.language.shipped import covering_language
from hmmdigits.language.spelling import fold

# In these the first number is the text, by convention.
_CONVENTIONAL = (
    "{text}_{speaker}_{take}",
    "{speaker}/{text}_{take}",
    "{text}/{speaker}_{take}",
    "{speaker}/{text}/{take}",
)
# These need the names themselves to show which part is the text.
_OTHERS = (
    "{speaker}_{text}_{take}",
    "{speaker}_{take}_{text}",
    "{speaker}/{take}_{text}",
    "{speaker}/{text} {take}",
    "{speaker}/{text}{take}",
    "{text}/{speaker}/{take}",
    "{text}_{speaker}",
    "{speaker}_{text}",
    "{speaker}/{text}",
    "{speaker}/{speaker}_{text}",
    "{text}/{speaker}",
)
_NUMERAL = re.compile(r"\d+")
_PADDED = re.compile(r"0*[0-9]")
_TAKE = re.compile(r"(take|rep|trial|try|t)?[ -]?\d+\b.*", re.IGNORECASE)
_TEN_DIGITS = set("0123456789")
_SAMPLE = 400
_CHOICES = 6


def read_name(pattern: Pattern, stem: str) -> Fields | None:
    """Match a name, letting the speaker or the text contain `_` if digits show the boundary."""
    if fields := pattern.match(stem):
        return fields
    for wide in ("speaker", "text"):
        fields = pattern.match(stem, wide)
        if (
            fields
            and _is_spoken(fields.text)
            and not any(map(_is_spoken, fields.speaker.split("_")))
        ):
            return fields
    return None


def guess(stems: Sequence[str]) -> Pattern | None:
    """Return the pattern of the one sensible reading of most of these names, if there is one."""
    sample = _sample(stems)
    readings: dict[tuple[bool, bool], dict[tuple, Pattern]] = defaultdict(dict)
    for pattern in map(Pattern, _CONVENTIONAL + _OTHERS):
        found = [fits(pattern, stem) for stem in sample]
        texts = [fields.text for fields in found if fields]
        if 2 * len(texts) > len(sample) and _shows_text(pattern, stems):
            # Digits' names are better evidence than convention, and that than numerals alone.
            evidence = all(map(_is_spelt, texts)), pattern.source in _CONVENTIONAL
            readings[evidence].setdefault(tuple(f and f[:2] for f in found), pattern)
    best = list(readings[max(readings)].values()) if readings else []
    return best[0] if len(best) == 1 else None


def fits(pattern: Pattern, stem: str) -> Fields | None:
    """Read a name with a guessed pattern, unless the result would be nonsense."""
    fields = read_name(pattern, stem)
    if fields is None or "_" in fields.text or not _is_spoken(fields.text):
        return None
    if fields.take and not _TAKE.fullmatch(fields.take):
        return None
    if _NUMERAL.fullmatch(fields.speaker):
        return fields if _is_spelt(fields.text) and pattern.source in _CONVENTIONAL else None
    first = fields.speaker.split("_")[0]
    return None if _is_spoken(first) or _TAKE.fullmatch(fields.speaker) else fields


def unpadded(texts: Collection[str]) -> dict[str, str]:
    """The digit that each text stands for, if they are all digits padded with zeros: 07 is 7.

    One or two such texts could as well be numbers that start with a zero.
    """
    padded = len(texts) > 2 and all(map(_PADDED.fullmatch, texts))
    return {text: text[-1] for text in texts} if padded else {}


def choices(stems: Sequence[str]) -> list[str]:
    """Describe the likeliest `--pattern` values for these names, best first."""
    sample = _sample(stems)
    example = sample[len(sample) // 2]
    ranked = []
    for source in dict.fromkeys(_candidates(example)):
        pattern = Pattern(source)
        found = [fields for stem in sample if (fields := pattern.match(stem))]
        if shown := pattern.match(example):
            digits = unpadded({fields.text for fields in found})
            merit = sum(_merit(digits.get(text, text), who) for text, who, _ in found)
            speaker = f", said by {shown.speaker!r}" if shown.speaker else ""
            name = "/".join(example.split("/")[-pattern.depth :])
            text = digits.get(shown.text, shown.text)
            choice = f"--pattern '{source}' reads {name} as {text!r}{speaker}"
            ranked.append((len({fields.text for fields in found}) == 1, -merit, choice))
    return [choice for *_, choice in sorted(ranked, key=lambda row: row[:2])[:_CHOICES]]


def _sample(stems: Sequence[str]) -> Sequence[str]:
    return stems[:: len(stems) // _SAMPLE + 1]


@lru_cache(4096)
def _is_spoken(text: str) -> bool:
    """Whether all of a text is numerals, or digits' names in a shipped language."""
    words = words_of(text)
    spelt = {fold(word) for word in words if not _NUMERAL.fullmatch(word)}
    return covering_language(spelt) is not None if spelt else bool(words)


def _is_spelt(text: str) -> bool:
    return _is_spoken(text) and not _NUMERAL.search(text)


def _shows_text(pattern: Pattern, stems: Sequence[str]) -> bool:
    """Whether the part taken as text is surely not a take or a serial number."""
    found = [fields for stem in stems if (fields := fits(pattern, stem))]
    texts, takes = {fields.text for fields in found}, {fields.take for fields in found}
    texts = set(unpadded(texts).values()) or texts
    if pattern.source in _CONVENTIONAL:
        if takes != _TEN_DIGITS or texts == _TEN_DIGITS or not all(map(_NUMERAL.fullmatch, texts)):
            return True
        # The last number runs through the ten digits. If the first only counts, they are swapped.
        numbers = sorted(map(int, texts))
        return numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers)
    if all(map(_is_spelt, texts)):
        return True
    # Numerals are text only where there is no other number, and they are not a count from 1.
    return takes == {""} and (
        ("0" in texts and texts <= _TEN_DIGITS) or all(len(words_of(text)) > 2 for text in texts)
    )


def _candidates(stem: str) -> Iterator[str]:
    """Every way to take one part of a name, or its folder, as text and another as speaker."""
    name = stem.rpartition("/")[2]
    if re.fullmatch(r"[^\d_ -]+\d+", name):
        yield from ("{speaker}/{text}{take}", "{text}/{speaker}{take}")
    gap = next((gap for gap in "_ -" if gap in name), "_")
    count = name.count(gap) + 1
    if count < MAX_FIELDS:
        for text, speaker in permutations([*range(1, count + 1), 0], 2):
            parts = ["*"] * (count + 1)
            parts[text], parts[speaker] = "{text}", "{speaker}"
            if parts[1:].count("*") == 1:
                parts[parts.index("*", 1)] = "{take}"
            yield f"{parts[0]}/{gap.join(parts[1:])}".removeprefix("*/")
    yield from ("{speaker}/{text}", "{text}/*")


def _merit(text: str, speaker: str) -> int:
    like_text = 2 * _is_spoken(text) + 2 * (text in _TEN_DIGITS) + 3 * _is_spelt(text)
    return like_text - 3 * ("_" in text) - _is_spoken(speaker) - (not speaker)
