"""Which differences between two written words do not matter."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

DIGITS = "0123456789"
SILENCE_PHONES = frozenset({"sil", "sp", "SIL", "SP"})

# What transcripts and grammars write for silence or the edge of a sentence, folded.
MARKERS = frozenset(
    {"sil", "sp", "silence", "<sil>", "!sil", "<s>", "</s>", "!enter", "!exit", "!null"}
    | {f"sent{joint}{edge}" for joint in "-_" for edge in ("start", "end")}
    | {f"{edge}{joint}sil" for joint in "-_" for edge in ("start", "end")}
)

# Keypad words such as * and # are not among these.
_PUNCTUATION = ".,;:!?¡¿…'\"‘’‚“”„«»‹›()[]{}-‐‑–—।॥،؛؟۔。、，！？"
_NUMERAL = re.compile(r"\d+(?:[-,]\d+)*")


@lru_cache(maxsize=2**14)  # More than the distinct words of most corpora.
def fold(token: str) -> str:
    """Remove letter case, joiners and other invisible characters; compose; make digits ASCII.

    Unlike `str.casefold`, this keeps ß apart from ss: Maße and Masse are two words.
    """
    parts = re.split("[ßẞ]", unicodedata.normalize("NFD", token))
    letters = "ß".join(part.casefold() for part in parts)
    visible = (letter for letter in letters if unicodedata.category(letter) != "Cf")
    return unicodedata.normalize("NFC", "".join(str(unicodedata.decimal(c, c)) for c in visible))


def bare(token: str) -> str:
    """The token without the punctuation round it."""
    return unicodedata.normalize("NFC", token).strip(_PUNCTUATION)


def digits(token: str) -> list[str]:
    """The digits of a numeral such as 402 or 4-0-2, in any script; none for any other token."""
    return re.findall(r"\d", token) if _NUMERAL.fullmatch(fold(token)) else []


def counting_numerals(transcripts: Collection[Sequence[str]]) -> set[str]:
    """The numerals, if each stands alone and they count past 9 with no gap: then 10 is "ten"."""
    numerals = {words[0] for words in transcripts if words and words[0].isdecimal()}
    numerals = set(map(fold, numerals)) - {"0"}
    counts = "10" in numerals and numerals == {str(n + 1) for n in range(len(numerals))}
    return numerals if counts and all(len(words) <= 1 for words in transcripts) else set()
